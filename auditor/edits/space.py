"""Edits by character span, and the set of them that the rules allow in one text."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import NamedTuple, Protocol, runtime_checkable


class Edit(NamedTuple):
    """Replace `text[start:end]` with `new`."""

    start: int
    end: int
    new: str
    kind: str
    """Each kind has its own rate in the report: `synonym`, `keyboard`, `case` and so on."""
    confidence: float
    """How sure the rules are, from 0 to 1, that a reader accepts this edit on its own."""


Edits = tuple[Edit, ...]
"""Edits to one text, sorted by position."""


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The edited text. All that lies outside the edits stays as it is."""
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start], edit.new]
        done = edit.end
    return "".join(parts) + text[done:]


class Slot(NamedTuple):
    """A word or phrase of the text, and the edits that may replace it, surest first.

    An edit may reach past its slot, to mend an article for example.
    """

    start: int
    end: int
    options: Edits


@dataclass(frozen=True)
class Space:
    """All that the rules allow in one text. Plain data: judging a set of edits runs no model."""

    text: str
    words: int
    slots: tuple[Slot, ...]
    """In the text's order. Empty when nothing can be edited."""
    max_edits: int

    def confidence(self, edits: Edits) -> float:
        """The rules' confidence in the whole edited text; 0 where they forbid it.

        Taking an edit out of an allowed set leaves an allowed set.
        """
        if len(edits) > self.max_edits or any(a.end > b.start for a, b in pairwise(edits)):
            return 0.0
        return max(prod(edit.confidence for edit in edits), 1e-9)

    def changed(self, edits: Edits) -> float:
        """The share of the text's words that the edits change."""
        return len(edits) / self.words


@runtime_checkable
class Rules(Protocol):
    """Makes and judges edits. Never consults the target."""

    @property
    def for_readers(self) -> bool:
        """Findings must be minimal and rank by confidence; otherwise by similarity."""

    def space(self, text: str, *, visible_chars: int | None = None) -> Space:
        """The edits allowed within the first `visible_chars`. A pure function of its arguments."""
