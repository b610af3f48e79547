"""What is known of an example's edits before any query."""

from collections.abc import Sequence
from math import sqrt
from zlib import crc32

import numpy as np
from scipy import sparse

from auditor.data.example import Example
from auditor.edits import Edit, Space
from auditor.languages.base import WIDTH
from auditor.searches.guided.belief import Array
from auditor.surrogate import Surrogate, words_of

MAX_EDITS = 640
"""In a larger space, only the most promising edits are considered."""
WORD_BUCKETS = 1 << 16
KINDS = 16
CLASS_FEATURES = WIDTH + 7

_SENTENCE_WORDS = 20
_SHORT_EDIT_WORDS = 3


class Features:
    """The edits of one example as numbers. `pulls` are the surrogate's effects, normalised."""

    def __init__(
        self, example: Example, space: Space, surrogate: Surrogate, own: int, unit: float
    ) -> None:
        edits, language = space.edits, surrogate.language
        slots = np.repeat(range(len(space.slots)), [len(slot.options) for slot in space.slots])
        columns: dict[str, int] = {}
        old = _counts([space.text[edit.start : edit.end] for edit in edits], columns)
        new = _counts([edit.new for edit in edits], columns)
        for counts in old, new:
            counts.resize((len(edits), len(columns)))
        # A long edit repeats many of the words that it replaces, and those change nothing.
        long = np.maximum(old.sum(1), new.sum(1)) > _SHORT_EDIT_WORDS
        if long.any():
            repeated = sparse.diags_array(long.astype(float)) @ old.minimum(new)
            old, new = old - repeated, new - repeated
        words = list(columns)
        vectors = language.word_vectors(words)
        pulls = surrogate.effects(words, vectors) / unit
        frequency = np.array([language.zipf(word) for word in words])

        kept = np.arange(len(edits))
        if len(edits) > MAX_EDITS:
            change = (new - old) @ pulls
            kept = _most_promising(change.max(1) - change[:, own] + 0.3 * (new @ frequency), slots)
        old, new = old[kept], new[kept]
        self.edits: list[Edit] = [edits[index] for index in kept]
        self.slots = np.unique(slots[kept], return_inverse=True)[1]
        used = np.unique(np.concatenate([old.indices, new.indices]))
        self.change = (new - old)[:, used]
        """For each edit, the words that it adds less those that it removes."""
        self.vectors = vectors[used]
        self.buckets = np.array([crc32(words[i].encode()) % WORD_BUCKETS for i in used], dtype=int)
        self.bulk = np.sqrt(np.maximum(1, (old.sum(1) + new.sum(1)) / (2 * _SHORT_EDIT_WORDS)))
        """An edit of many words has an effect that is harder to foresee."""
        self.old_pulls, self.new_pulls = old @ pulls, new @ pulls
        self.reach = sqrt(_SENTENCE_WORDS / max(space.words, 5))
        """One word moves a long text less."""

        def mean(counts: sparse.csr_array, values: Array) -> Array:
            means: Array = counts @ values / np.maximum(counts.sum(1), 1)
            return means

        self.old_zipf, self.new_zipf = mean(old, frequency), mean(new, frequency)
        self.confidence = np.array([edit.confidence for edit in self.edits])
        self.kinds = np.array([_kind_number(edit.kind) for edit in self.edits])
        self.respelt = np.asarray(abs(self.change).sum(1) == 0)
        """Edits of letter case or punctuation, which many models do not see."""
        starts = np.array([edit.start for edit in self.edits])
        self.place = starts / len(space.text) - 0.5
        contrasts = [found.start() for found in language.contrast.finditer(space.text)]
        self.after_contrast = np.sign(starts - contrasts[-1]) if contrasts else 0 * self.place
        negated = {
            at: bool(language.negation.search(space.text, max(0, at - 40), at))
            for at in starts.tolist()
        }
        self.negated = np.array([negated[at] for at in starts.tolist()], dtype=float)

        echo = np.zeros((len(words), 2))
        if context := words_of(example.context or ""):
            echo[:, 0] = [word in context for word in words]
            nearest = _directions(vectors) @ _directions(language.word_vectors(context)).T
            echo[:, 1] = nearest.max(1)
        self.plain = np.column_stack(
            [
                np.ones(len(kept)),
                (self.new_zipf - self.old_zipf) / 2,
                (1 - self.confidence) * 2,
                old @ echo * 2,
                new @ echo * 2,
            ]
        )
        """With the change in meaning, what each class has its own weights for."""


_KIND_NUMBERS = {
    kind: number
    for number, kind in enumerate(
        "synonym keyboard swap drop double case punctuation spacing contraction lookalike".split()  # noqa: SIM905
    )
}


def _kind_number(kind: str) -> int:
    known = len(_KIND_NUMBERS)
    return _KIND_NUMBERS.get(kind, known + crc32(kind.encode()) % (KINDS - known))


def _counts(phrases: Sequence[str], columns: dict[str, int]) -> sparse.csr_array:
    rows = [[columns.setdefault(word, len(columns)) for word in words_of(p)] for p in phrases]
    ends = np.cumsum([0, *map(len, rows)])
    indices = np.array([column for row in rows for column in row], dtype=int)
    return sparse.csr_array((np.ones(len(indices)), indices, ends), (len(rows), len(columns)))


def _directions(vectors: np.typing.NDArray[np.float32]) -> Array:
    topical = vectors[:, :-1].astype(float)
    unit: Array = topical / np.linalg.norm(topical, axis=1, keepdims=True).clip(1e-9)
    return unit


def _most_promising(
    promise: Array, slots: np.typing.NDArray[np.intp]
) -> np.typing.NDArray[np.intp]:
    """The best edits, each slot's later ones counting for less so that many slots stay."""
    order = np.lexsort((-promise, slots))
    rank = np.empty(len(slots))
    rank[order] = np.arange(len(slots)) - np.searchsorted(slots, slots[order])
    return np.sort(np.argsort(np.log1p(rank) - promise, kind="stable")[:MAX_EDITS])
