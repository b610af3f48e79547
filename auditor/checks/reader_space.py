"""The whole-text rules that keep an edited text fit for a reader."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from auditor.edits import Edit, Edits, Slot, Space
from auditor.languages.passage import Passage


class Limits(NamedTuple):
    per_sentence: int
    per_text: int
    floor: float
    """The least confidence in all of a text's edits together."""
    once: tuple[str, ...] = ()
    """Kinds of edit that grow tiresome when a text has two of them."""


@dataclass(frozen=True)
class ReaderSpace(Space):
    """Each edit was judged among the original's words, so edits must stay few and apart."""

    limits: Limits
    sentence_starts: tuple[int, ...]
    word_starts: tuple[int, ...]

    @classmethod
    def of(cls, passage: Passage, slots: list[Slot], limits: Limits) -> "ReaderSpace":
        tokens = passage.tokens
        starts = tuple(tokens[span.start].start for span in passage.sentences if span)
        most = min(limits.per_text, limits.per_sentence * len(starts), max(1, passage.words // 3))
        words = tuple(token.start for token in tokens if token.is_word)
        return cls(passage.text, passage.words, tuple(slots), max(1, most), limits, starts, words)

    def confidence(self, edits: Edits) -> float:
        joint = super().confidence(edits)
        if joint < self.limits.floor or sum(edit.kind in self.limits.once for edit in edits) > 1:
            return 0.0
        sentences = [bisect_right(self.sentence_starts, edit.start) for edit in edits]
        crowded = any(
            first == last
            for first, last in zip(sentences, sentences[self.limits.per_sentence :], strict=False)
        )
        touching = any(
            bisect_left(self.word_starts, one.end) == bisect_left(self.word_starts, two.start)
            for one, two in pairwise(edits)
        )
        new_words = [word for edit in edits for word in self._new_words(edit)]
        return 0.0 if crowded or touching or len(set(new_words)) < len(new_words) else joint

    def _new_words(self, edit: Edit) -> set[str]:
        old = self.text[edit.start : edit.end].lower().split()
        return {word for word in edit.new.lower().split() if len(word) > 3 and word not in old}
