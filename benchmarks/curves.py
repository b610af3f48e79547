"""What a search has achieved at each per-example limit, and the cost of matching another."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from benchmarks.runs import Result

SIMILARITY_TOLERANCE = 0.01
CHANGED_TOLERANCE = 0.01


class Point(NamedTuple):
    limit: int
    tested: int
    rate: float
    queries: float
    """Mean over all tested examples, with failures and the query for the first label."""
    similarity: float
    changed: float

    def matches(self, goal: "Point") -> bool:
        """Flips as many as `goal`, with findings that are about as good, or better."""
        return (
            self.rate >= goal.rate
            and self.similarity >= goal.similarity - SIMILARITY_TOLERANCE
            and self.changed <= goal.changed + CHANGED_TOLERANCE
        )

    def cells(self) -> list[str]:
        quality = [f"{self.similarity:.3f}", f"{self.changed:.1%}"]
        return [f"{self.rate:.1%}", f"{self.queries:.1f}", *quality]


def at_limit(results: Sequence[Result], limit: int) -> Point:
    """These runs, pooled, as they would have ended had each example stopped at `limit`."""
    queries = [1 + min(one.queries, limit) for result in results for one in result.check.outcomes]
    reached = (
        [step for step in trail if step[0] <= limit]
        for result in results
        for trail in result.trails.values()
    )
    best = [steps[-1] for steps in reached if steps]
    return Point(
        limit,
        len(queries),
        len(best) / len(queries),
        fmean(queries),
        fmean([similarity for _, similarity, _ in best] or [0]),
        fmean([changed for _, _, changed in best] or [0]),
    )


def at_every_limit(results: Sequence[Result], limit: int) -> list[Point]:
    """A point at each limit where a finding appears or improves, and at `limit` itself."""
    steps = {step[0] for result in results for trail in result.trails.values() for step in trail}
    return [at_limit(results, lower) for lower in sorted(steps | {limit})]


def cheapest(points: Iterable[Point], goal: Point) -> Point | None:
    matching = (point for point in points if point.matches(goal))
    return min(matching, key=lambda point: point.queries, default=None)


def on_examples_of(results: Sequence[Result], others: Sequence[Result]) -> list[Result]:
    """Each result, cut down to the examples that its counterpart tested too."""
    cut = []
    for result, other in zip(results, others, strict=True):
        shared = {one.example for one in other.check.outcomes}
        outcomes = [one for one in result.check.outcomes if one.example in shared]
        trails = {example: trail for example, trail in result.trails.items() if example in shared}
        check = result.check.model_copy(update={"outcomes": outcomes})
        cut.append(result.model_copy(update={"check": check, "trails": trails}))
    return cut
