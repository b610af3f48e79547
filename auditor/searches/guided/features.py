"""What is known of an example's edits before any query."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from auditor.data.example import Example
from auditor.edits import Edit, Space
from auditor.languages.base import WIDTH
from auditor.searches.guided.belief import Array
from auditor.surrogate import Surrogate, words_of

MAX_EDITS = 640
"""In a larger space, only the most promising edits are considered."""
KINDS = 16
CLASS_FEATURES = WIDTH + 7

_SENTENCE_WORDS = 20
_SHORT_EDIT_WORDS = 3

Numbers = NDArray[np.intp]


class Features:
    """The edits of one example as numbers. `pulls` are the surrogate's effects, normalised."""

    def __init__(
        self, example: Example, space: Space, surrogate: Surrogate, classes: list[int], unit: float
    ) -> None:
        """`classes` are the surrogate's numbers of the example's own class and of its rivals."""
        edits, language = space.edits, surrogate.language
        slots = np.repeat(range(len(space.slots)), [len(slot.options) for slot in space.slots])
        changes = [_change(space.text[edit.start : edit.end], edit.new) for edit in edits]
        words, table = _numbered(changes)
        vectors = language.word_vectors(words)
        pulls = surrogate.effects(words, vectors, classes) / unit
        frequency = np.array([language.zipf(word) for word in words])
        pulls[0] = frequency[0] = 0

        kept: Sequence[int] = range(len(edits))
        if len(edits) > MAX_EDITS:
            old, new = pulls[table].sum(2)
            promise = (new - old).max(1) - (new - old)[:, 0] + 0.3 * frequency[table[1]].sum(1)
            kept = _most_promising(promise, slots).tolist()
            slots = np.unique(slots[kept], return_inverse=True)[1]
            used, renumbered = np.unique(np.append(table[:, kept], 0), return_inverse=True)
            table = renumbered[:-1].reshape(2, len(kept), -1)
            words = [words[index] for index in used]
            vectors, pulls, frequency = vectors[used], pulls[used], frequency[used]
        self.edits: list[Edit] = [edits[index] for index in kept]
        self.slots = slots
        ends = np.bincount(slots).cumsum().tolist()
        spans = list(map(slice, [0, *ends], ends))
        self.spans = [spans[slot] for slot in slots.tolist()]
        """For each edit, the edits of its slot."""
        self._table = np.hstack(list(table))
        self._signs = np.repeat([-1.0, 1.0], table.shape[2])
        self.meaningful = np.flatnonzero(vectors.any(1))
        """The words that have a vector. A typo has none."""
        self.vectors = vectors[self.meaningful]
        self.hashes = np.array([crc32(word.encode()) for word in words])
        counts = (table > 0).sum(2)
        self.bulk = np.sqrt(np.maximum(1, counts.sum(0) / (2 * _SHORT_EDIT_WORDS)))
        """An edit of many words has an effect that is harder to foresee."""
        self.old_pulls, self.new_pulls = pulls[table].sum(2)
        self.old_zipf, self.new_zipf = frequency[table].sum(2) / np.maximum(counts, 1)
        self.reach = sqrt(_SENTENCE_WORDS / max(space.words, 5))
        """One word moves a long text less."""

        self.confidence = np.array([edit.confidence for edit in self.edits])
        self.kinds = np.array([_kind_number(edit.kind) for edit in self.edits])
        self.respelt = np.equal(*np.sort(table, axis=2)).all(1)
        """Edits of letter case or punctuation, which many models do not see."""
        starts = np.array([edit.start for edit in self.edits])
        self.place = starts / len(space.text) - 0.5
        contrasts = [found.start() for found in language.contrast.finditer(space.text)]
        self.after_contrast = np.sign(starts - contrasts[-1]) if contrasts else 0 * self.place
        negated = {
            at: bool(language.negation.search(space.text, max(0, at - 40), at))
            for at in set(starts.tolist())
        }
        self.negated = np.array([negated[at] for at in starts.tolist()], dtype=float)

        self.plain = np.zeros((len(kept), CLASS_FEATURES - WIDTH))
        """With the change in meaning, what each class has its own weights for."""
        self.plain[:, 0] = 1
        self.plain[:, 1] = (self.new_zipf - self.old_zipf) / 2
        self.plain[:, 2] = (1 - self.confidence) * 2
        if context := words_of(example.context or ""):
            nearest = _directions(vectors) @ _directions(language.word_vectors(context)).T
            echo = np.column_stack([[word in context for word in words], nearest.max(1)])
            self.plain[:, 3:] = 2 * np.hstack(list(echo[table].sum(2)))

    def of_edits(self, of_words: Array) -> Array:
        """For each edit, the values of the words that it adds less those that it removes."""
        of_words[0] = 0
        values: Array = of_words[self._table] @ self._signs
        return values

    def of_words(self, of_edits: Array) -> Array:
        """For each word, the values of the edits that add it less those that remove it."""
        spread = (of_edits[:, None] * self._signs).ravel()
        values = np.bincount(self._table.ravel(), spread, len(self.hashes)).astype(float)
        values[0] = 0
        return values


_KIND_NUMBERS = {
    kind: number
    for number, kind in enumerate(
        "synonym keyboard swap drop double case punctuation spacing contraction lookalike".split()  # noqa: SIM905
    )
}


def _kind_number(kind: str) -> int:
    known = len(_KIND_NUMBERS)
    return _KIND_NUMBERS.get(kind, known + crc32(kind.encode()) % (KINDS - known))


@lru_cache(maxsize=50_000)
def _change(before: str, after: str) -> tuple[list[str], list[str]]:
    """The words removed and added. A long edit repeats many, and those change nothing."""
    old, new = words_of(before), words_of(after)
    if max(len(old), len(new)) <= _SHORT_EDIT_WORDS:
        return old, new
    balance = Counter(new)
    balance.subtract(old)
    return list((-balance).elements()), list(balance.elements())


def _numbered(changes: Sequence[tuple[list[str], list[str]]]) -> tuple[list[str], Numbers]:
    """The words, and their numbers by side (old, new), edit and place. Word 0 fills the gaps."""
    numbers = {"": 0}
    sides = [change[side] for side in (0, 1) for change in changes]
    flat = [numbers.setdefault(word, len(numbers)) for words in sides for word in words]
    lengths = np.array([len(words) for words in sides])
    table = np.zeros((len(sides), max(1, lengths.max())), dtype=np.intp)
    table[np.arange(table.shape[1]) < lengths[:, None]] = flat
    return list(numbers), table.reshape(2, len(changes), -1)


def _directions(vectors: NDArray[np.float32]) -> Array:
    topical = vectors[:, :-1].astype(float)
    unit: Array = topical / np.linalg.norm(topical, axis=1, keepdims=True).clip(1e-9)
    return unit


def _most_promising(promise: Array, slots: Numbers) -> Numbers:
    """The best edits, each slot's later ones counting for less so that many slots stay."""
    order = np.lexsort((-promise, slots))
    rank = np.empty(len(slots))
    rank[order] = np.arange(len(slots)) - np.searchsorted(slots, slots[order])
    return np.sort(np.argsort(np.log1p(rank) - promise, kind="stable")[:MAX_EDITS])
