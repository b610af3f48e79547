"""A seeded order of the rows, of which every prefix is a class-stratified sample."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from heapq import nsmallest
from math import ceil

from auditor.data.example import Example

_RARE_SHARE = 0.2
_FEW_CLASSES = 20


class Pool:
    """The first rows of each class in the seed's order. The file's order plays no part."""

    def __init__(self, examples: Iterable[Example], seed: int, size: int) -> None:
        """Keep enough of each class to draw `size` rows from any choice of classes."""
        salt = f"{seed}\0"

        def rank(example: Example) -> bytes:
            content = f"{salt}{example.context}\0{example.text}"
            return blake2b(content.encode(), digest_size=8).digest()

        by_label: dict[str | None, list[Example]] = defaultdict(list)
        for example in examples:
            by_label[example.label].append(example)
        labels = sorted(by_label, key=lambda label: (label is None, label))
        self.counts = {label: len(by_label[label]) for label in labels}
        self._ranked = {label: nsmallest(size, by_label[label], key=rank) for label in labels}

    @property
    def labels(self) -> list[str]:
        return [label for label in self.counts if label is not None]

    def rows(self) -> list[Example]:
        return [example for ranked in self._ranked.values() for example in ranked]

    def draw(self, size: int, *, without: Iterable[str] = ()) -> list[Example]:
        """Up to `size` rows, the classes in the data's proportions, but no rare one too rare."""
        counts = self._counts(without)
        least = _least_rows(counts)
        shares = {label: max(count, least * (label is not None)) for label, count in counts.items()}
        total = sum(counts.values())
        places = [
            ((index + 0.5) / share, order, example)
            for order, (label, share) in enumerate(shares.items())
            for index, example in enumerate(self._ranked[label][: ceil(size * share / total) + 1])
        ]
        return [example for _, _, example in sorted(places)[:size]]

    def weights(
        self, sample: Iterable[Example], *, without: Iterable[str] = ()
    ) -> dict[str | None, float]:
        """What a row of each class counts for, if the sample favours rare classes."""
        counts = self._counts(without)
        least = _least_rows(counts)
        if all(count >= least for label, count in counts.items() if label is not None):
            return {}
        drawn = Counter(example.label for example in sample if example.label in counts)
        scale = drawn.total() / max(1, sum(counts[label] for label in drawn))
        weights = {label: round(scale * counts[label] / rows, 6) for label, rows in drawn.items()}
        return weights if len(set(weights.values())) > 1 else {}

    def in_proportion(self, rows: Iterable[Example]) -> list[Example]:
        """In an order whose first rows have the classes in the data's proportions."""
        seen: Counter[str | None] = Counter()

        def place(row: Example) -> float:
            seen[row.label] += 1
            return (seen[row.label] - 0.5) / self.counts[row.label]

        return sorted(rows, key=place)

    def _counts(self, without: Iterable[str]) -> dict[str | None, int]:
        left_out = set(without)
        return {label: n for label, n in self.counts.items() if label not in left_out}

    def balanced(self, size: int, *, without: Iterable[str] = ()) -> list[Example]:
        """Up to `size` labelled rows, each class in turn."""
        left_out = {*without, None}
        places = [
            (index, order, example)
            for order, (label, ranked) in enumerate(self._ranked.items())
            if label not in left_out
            for index, example in enumerate(ranked[:size])
        ]
        return [example for _, _, example in sorted(places)[:size]]

    def fingerprint(self) -> str:
        return blake2b(repr((self.counts, self.rows())).encode(), digest_size=16).hexdigest()


def _least_rows(counts: dict[str | None, int]) -> float:
    """A class with fewer rows is drawn as if it had so many."""
    if not 1 < len(counts) <= _FEW_CLASSES:
        return 0
    return sum(counts.values()) * min(_RARE_SHARE, 0.5 / len(counts))
