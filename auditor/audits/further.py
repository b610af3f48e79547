"""The search beyond the sample, among the rows that look easiest to flip.

A text's first edited query is by far its likeliest to flip, so many rows with a query or two find
more than deeper searches of the sample. The rows are chosen for that, so they count in no rate.
"""

from collections.abc import Callable, Iterable, Mapping

from auditor.audits.check_run import CheckRun
from auditor.audits.first_labels import query_of
from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.engine.request import Claim, Request, Tier
from auditor.engine.scheduler import Job
from auditor.searches.base import Known

_LIKELIEST = 0.7
_WORTH = {True: 0.8, False: 0.6}
"""Of a new row's chance, by whether it has a label: some of its queries go to the original."""


def most_fruitful(checks: Iterable[CheckRun]) -> CheckRun | None:
    """Of those that can go beyond the sample, the one whose first queries flipped most often."""
    able = [check for check in checks if check.goes_further and check.tested_trials()]
    return max(able, key=_first_hits, default=None)


def further_jobs(
    check: CheckRun,
    rows: Mapping[Example, str | None],
    known: Known,
    wants: Callable[[str], bool],
    queries: int,
) -> dict[Example, Job]:
    """`rows` have their labels in the target's spelling. `wants` says which labels are tested."""
    labels = {str(row.label) for row in known.labelled}
    usable = [row for row, label in rows.items() if label is None or label in labels]
    if len(labels) < 2:
        return {}
    if usable and not all(map(wants, labels)):  # A first label is wasted on a row of another class.
        guesses = known.surrogate.logits([row.text for row in usable]).argmax(1)
        guessed = zip(usable, guesses, strict=True)
        usable = [row for row, at in guessed if rows[row] or wants(known.surrogate.labels[at])]
    if not usable:
        return {}
    chances = check.search.fragility(known, [row._replace(label=rows[row]) for row in usable])
    scale = _first_hits(check) * len(chances) / (sum(chances) or 1)

    def job(row: Example, chance: float) -> Job:
        claim, label = Claim(), rows[row]
        promise = min(_LIKELIEST, scale * chance) * _WORTH[label is not None]

        async def run() -> None:
            if label is not None:
                await Request([], Tier.EXTRA, promise)
                await check.search_further(row, Answer(label), claim, assumed=True)
                return
            [first] = await Request([query_of(row)], Tier.EXTRA, promise)
            check.terms.spent += 1
            if isinstance(first, Answer) and first.label in labels and wants(first.label):
                await check.search_further(row, first, claim, assumed=False)

        return Job(run(), claim)

    ranked = sorted(zip(usable, chances, strict=True), key=lambda pair: -pair[1])
    return {row: job(row, chance) for row, chance in ranked[:queries]}


def _first_hits(check: CheckRun) -> float:
    """The share of the sample's testable texts that the first query flipped."""
    trials = check.sample_trials()
    return (0.5 + sum(bool(t.trail) and t.trail[0][0] == 1 for t in trials)) / (1 + len(trials))
