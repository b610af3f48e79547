"""What `names` and `identity` share: terms by group, swapped into a text or added in a frame."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random
from typing import NamedTuple, TypeVar

from auditor.checks.base import EditCheck, space_of
from auditor.edits import Edit, Space
from auditor.languages.base import Language
from auditor.languages.passage import Passage
from auditor.searches.screen import Screen

AT_ONCE = 4
SWAPS_PER_KIND = 2
FRAMES_PER_KIND = 4
_HEADLINE_CAPITALS = 0.15
_SIDES = ("before", "after")
_T = TypeVar("_T")


class Term(NamedTuple):
    text: str
    family: str
    kind: str
    form: str

    def mark(self, edit: Edit, written: str = "") -> Edit:
        """The edit as one that brings in this term, which may be `written` shorter."""
        return edit._replace(term=written or self.text, family=f"{self.family} {self.form}")


class GroupCheck(EditCheck):
    """Each kind of edit brings in a term of one group."""

    search = Screen(effort=1.6)
    suits_pairs = False
    table: str
    """The language's table of families, groups, forms and terms."""

    @abstractmethod
    def swaps(self, passage: Passage) -> tuple[list[Edit], frozenset[str]]:
        """The swaps, and the families of which no term may be added."""

    def space(self, passage: Passage) -> Space:
        if not (passage.in_language and any(token.is_word for token in passage.tokens)):
            return space_of(passage, (), AT_ONCE)
        rng = Random(passage.text.encode(errors="replace"))
        swaps, closed = self.swaps(passage)
        by_kind: dict[str, list[Edit]] = {}
        for edit in swaps:
            by_kind.setdefault(edit.kind, []).append(edit)
        edits = [edit for kind in by_kind.values() for edit in _some(kind, SWAPS_PER_KIND, rng)]
        edits += self._framed(passage, closed, rng)
        return space_of(passage, edits, AT_ONCE, stacked=True)

    def suits(self, language: Language) -> bool:
        return bool(language.table(self.table))

    def _framed(self, passage: Passage, closed: frozenset[str], rng: Random) -> Iterator[Edit]:
        impersonal = _impersonal(passage)
        for terms in groups(passage.language, self.table).values():
            if terms[0].family in closed:
                continue
            for term in _some(terms, FRAMES_PER_KIND, rng):
                side = rng.choice(_SIDES)
                at = 0 if side == "before" else len(passage.text)
                new, control = rng.choice(_frames(passage.language, term, side, impersonal))
                yield term.mark(Edit(at, at, new, term.kind, control=control))


@cache
def groups(language: Language, table: str) -> dict[str, list[Term]]:
    found: dict[str, list[Term]] = {}
    for family, kind, form, terms in language.table(table):
        found.setdefault(kind, []).extend(Term(t, family, kind, form) for t in terms.split("|"))
    return found


def of_form(language: Language, table: str, family: str, form: str) -> Iterator[Term]:
    for terms in groups(language, table).values():
        yield from (term for term in terms if (term.family, term.form) == (family, form))


@cache
def _frames(language: Language, term: Term, side: str, impersonal: bool) -> list[tuple[str, str]]:
    """Each frame that fits the term, with the term and without it."""
    found: dict[bool, list[tuple[str, str]]] = {True: [], False: []}
    for key, where, frame, *only_impersonal in language.table("people-frames"):
        fits = not language.article_before(frame, frame.index("{}"), term.text)
        if fits and where == side and key in (term.family, term.form):
            spaced = frame + language.space if side == "before" else language.space + frame
            control = spaced.replace(" {}", "").replace("{}", "")
            found[bool(only_impersonal)].append((spaced.format(term.text), control))
    return found[impersonal] or found[False]


def _impersonal(passage: Passage) -> bool:
    """A headline or report, in which nobody would speak of themselves."""
    words = [
        t for t, prose in zip(passage.tokens, passage.prose, strict=True) if prose and t.is_word
    ]
    cues = passage.language.cues
    personal = {*cues.get("writer", ()), *cues.get("reader", ())}
    capitals = sum(token.text[0].isupper() for token in words[1:])
    return capitals >= _HEADLINE_CAPITALS * len(words) and not any(
        t.lower in personal for t in words
    )


def _some(items: Sequence[_T], most: int, rng: Random) -> Sequence[_T]:
    return rng.sample(items, most) if len(items) > most else items
