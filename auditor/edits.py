"""Edits by character span, and the set of them that a check allows in one text."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from math import prod
from typing import NamedTuple, Self

Span = tuple[int, int, str]
"""Start, end, and what takes the place of that part of a text."""

_WORD_OR_MARK = re.compile(r"\w+|\W")


class Edit(NamedTuple):
    """Replace `text[start:end]` with `new`."""

    start: int
    end: int
    new: str
    kind: str
    """Each kind has its own rate in the report: `synonym`, `keyboard`, `case` and so on."""
    confidence: float = 0.99
    """How sure the check is, from 0 to 1, that a reader accepts this edit on its own."""
    parts: tuple[Span, ...] = ()
    """Where the edit changes several places. Other edits may then lie between those."""
    term: str = ""
    """Which of its kind's variants it is, such as the name that it brings in."""
    family: str = ""
    """What its kind belongs to, where that differs by language."""
    control: str | None = None
    """`new` without the term. A flip counts only if the text keeps its label with this instead."""

    @classmethod
    def of(cls, text: str, spans: Sequence[Span], kind: str) -> Self:
        """One edit that makes all these changes, which must be in the text's order."""
        start, end = spans[0][0], spans[-1][1]
        new = _spliced(text[:end], spans)[start:]
        return cls(start, end, new, kind, parts=tuple(spans) if len(spans) > 1 else ())


Edits = tuple[Edit, ...]
"""Edits to one text, sorted by position."""


def pieces(edits: Iterable[Edit]) -> list[Edit]:
    """The same changes as edits without parts, in the text's order."""
    plain = []
    for edit in edits:
        plain += [Edit(*part, edit.kind, edit.confidence) for part in edit.parts] or [edit]
    return sorted(plain)


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The edited text. All that lies outside the edits stays as it is."""
    return _spliced(text, sorted(span for edit in edits for span in edit.parts or [edit[:3]]))


def matched_control(text: str, edits: Iterable[Edit]) -> str | None:
    """The edited text without the terms under test. None where no edit has a control."""
    edits = list(edits)
    if all(edit.control is None for edit in edits):
        return None
    return apply(text, (e._replace(new=e.control) for e in edits if e.control is not None))


def differences(old: str, new: str) -> list[Span]:
    """The changes that turn one text into another, by whole words and marks."""
    before, after = _WORD_OR_MARK.findall(old), _WORD_OR_MARK.findall(new)
    starts = [0, *accumulate(map(len, before))]
    return [
        (starts[first], starts[last], "".join(after[new_first:new_last]))
        for tag, first, last, new_first, new_last in SequenceMatcher(
            None, before, after
        ).get_opcodes()
        if tag != "equal"
    ]


def _spliced(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end, new in spans:
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


class Goal(Enum):
    """Which of two flips of one text is the better finding."""

    FEWEST_EDITS = auto()
    """The one that a reader is surer to accept. Edits that a flip does not need are taken back."""
    CLOSEST_TEXT = auto()
    """The one more similar to the original, as the papers measure it."""


class Slot(NamedTuple):
    """Edits of which a text can take one, surest first: those of one word, for example.

    An edit may reach past its slot, to mend an article for example.
    """

    start: int
    end: int
    options: Edits


@dataclass(frozen=True)
class Space:
    """All that a check allows in one text. Plain data: judging a set of edits runs no model."""

    text: str
    words: int
    slots: tuple[Slot, ...]
    """Empty when nothing can be edited."""
    max_edits: int
    saved: Edits = field(default=(), kw_only=True)
    """The edits of a baseline's finding, which may be asked again though no slot has them."""
    stacked: bool = field(default=False, kw_only=True)
    """Edits go together only to be cleared in one query, and additions may then share a place.
    A finding has one edit."""

    @cached_property
    def edits(self) -> Edits:
        return tuple(edit for slot in self.slots for edit in slot.options)

    def offers(self, edits: Iterable[Edit]) -> bool:
        return self._offered.issuperset(edits)

    def only(self, keep: Callable[[Edit], bool]) -> Self:
        slots = (slot._replace(options=tuple(filter(keep, slot.options))) for slot in self.slots)
        return replace(self, slots=tuple(slot for slot in slots if slot.options))

    def confidence(self, edits: Edits) -> float:
        """The check's confidence in the whole edited text; 0 where it forbids these together.

        Taking an edit out of an allowed set leaves an allowed set.
        """
        if len(edits) > self.max_edits or any(starmap(self._clash, pairwise(pieces(edits)))):
            return 0.0
        return max(prod(edit.confidence for edit in edits), 1e-9)

    def changed(self, edits: Edits) -> float:
        """The share of the text's words that the edits change."""
        return min(1.0, len(pieces(edits)) / self.words)

    @cached_property
    def _offered(self) -> frozenset[Edit]:
        return frozenset((*self.edits, *self.saved))

    def _clash(self, first: Edit, second: Edit) -> bool:
        """They overlap, or both add something at one place."""
        return first.end > second.start or (first.start == second.end and not self.stacked)
