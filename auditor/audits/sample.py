"""A seeded order of the rows, of which every prefix is a class-stratified sample."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from heapq import nsmallest
from math import ceil

from auditor.data.example import Example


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
        """Up to `size` rows, the classes in the data's proportions."""
        left_out = set(without)
        counts = {label: n for label, n in self.counts.items() if label not in left_out}
        total = sum(counts.values())
        places = [
            ((index + 0.5) / count, order, example)
            for order, (label, count) in enumerate(counts.items())
            for index, example in enumerate(self._ranked[label][: ceil(size * count / total) + 1])
        ]
        return [example for _, _, example in sorted(places)[:size]]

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
