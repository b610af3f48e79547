"""A language whose words agree with each other, edited from tables of forms and spellings.

`substitutes.tsv` has four columns: a paradigm with the names of any vetoes, words that can take
each other's place, further words that can take theirs, and words that differ in register or sense,
which serve only as loose substitutes. The veto `loose` says that of a whole row. A row with one
word and no substitute is a set phrase, which is left whole.

`spellings.tsv` has five: the checks that use the rule, its kind, a pattern, what replaces it, and
whether the result must be a `known` word, must be `unknown`, or may be `any`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import regex

from auditor.edits import Edit, Slot, Span
from auditor.languages import slips
from auditor.languages.base import Language
from auditor.languages.passage import Passage, cased_like
from auditor.languages.user_synonyms import UserSynonyms

_SUREST, _LEAST_SURE, _STEP = 0.97, 0.9, 0.01
_NEAR, _FAR = 0.8, 0.6
_OWN_SLIP = 0.97
_MAX_TOKENS = 5
_CONTEXT_CHARS = 100
_RARER = 2.0
"""By how much Zipf frequency a listed spelling must trail a word to count as its misspelling."""
_STIFFER = 1.7
"""By how much Zipf frequency a substitute may trail the word it replaces."""
_NEARBY_CHARS = 50
_STEM = re.compile(r"\b\w{4,6}")
_EVERYWHERE = regex.compile(
    # An exclamation of one or two words is a formula.
    r"(?<=(?:^|[^\w\s]|@\w+)\s*)(?:⟦\w+→[^⟧]*⟧(?: \w+)?)\s*!|(?<=(?:^\s*|[^\w\s]\s*)(?<!@)\w+ )"
    r"⟦\w+→[^⟧]*⟧\s*!"
    # A capital inside a short quotation marks a title.
    r"""|(?<=(?<!\w)["“„«'](?=\p{Lu}|⟦\p{Lu})[\w ]{0,25})⟦[^⟧]*⟧[\w ]{0,25}["”“»']"""
)


class _Sense(NamedTuple):
    """One way to read a form, with the substitutes that agree with it."""

    written: str
    paradigm: str
    vetoes: list[str]
    safe: list[str]
    """The substitutes that keep the sense and the register."""
    substitutes: list[str]


class Inflected(Language, ABC):
    has_synonyms = True
    vetoes: Mapping[str, str]
    """Patterns that forbid a swap, matched at the bracket of `text ⟦old→new⟧ text`.

    The one named `all` holds everywhere, and one named after a paradigm holds for all its rows.
    """
    numerals: re.Pattern[str]
    """Matches a number in words."""

    @abstractmethod
    def forms(self, paradigm: str, entry: str) -> list[str]:
        """One form for each cell of the paradigm; empty where the entry has no safe one."""

    @abstractmethod
    def own_slips(self, passage: Passage, at: int) -> Iterator[tuple[str, str]]:
        """Spellings of a token that no row of `spellings` can give, each with its kind."""

    @abstractmethod
    def misleads(self, word: str, bare: str) -> bool:
        """Whether the word reads as another one without its accents."""

    def is_name(self, passage: Passage, at: int) -> bool:
        return passage.tokens[at].text.istitle() and not opens(passage, at)

    def typos(self, passage: Passage) -> list[Slot]:
        general = {slot.start: slot.options for slot in slips.typos(passage)}
        slots = []
        for at, (start, end, old, lower) in enumerate(passage.tokens):
            kept = lower in self._negations or self.numerals.fullmatch(lower)
            if kept or not passage.free[at] or self.is_name(passage, at):
                continue
            edits = {
                edit.new: edit
                for edit in general.get(start, ())
                if not (edit.kind == "accent" and self.misleads(lower, edit.new.lower()))
            }
            for new, kind in (*self._respelt(old, "typos"), *self.own_slips(passage, at)):
                edits[new] = Edit(start, end, new, kind, slips.CONFIDENCE.get(kind, _OWN_SLIP))
            options = tuple(sorted(edits.values(), key=lambda edit: -edit.confidence))
            slots += [Slot(start, end, options)] * bool(options)
        return slots

    def respellings(self, passage: Passage) -> list[Edit]:
        spans: dict[str, dict[int, Span]] = {}
        for at, (start, end, old, _) in enumerate(passage.tokens):
            for new, kind in self._respelt(old, "format") if passage.free[at] else ():
                spans.setdefault(kind, {}).setdefault(at, (start, end, new))
        return [Edit.of(passage.text, [*found.values()], kind) for kind, found in spans.items()]

    def rewordings(self, passage: Passage, own: UserSynonyms | None) -> list[Slot]:
        found: dict[tuple[int, int], dict[str, Edit]] = {}
        for slot in own.slots(passage) if own else ():
            found[slot.start, slot.end] = {edit.new: edit for edit in slot.options}
        for start, end, senses in self._matches(passage):
            allowed = (
                new
                for sense in senses
                for new in sense.safe
                if not self._vetoed(passage.text, start, end, new, sense)
            )
            for rank, new in enumerate(allowed):
                edit = _swap(passage, start, end, new, max(_LEAST_SURE, _SUREST - _STEP * rank))
                found.setdefault((start, end), {}).setdefault(edit.new, edit)
        return [
            Slot(*span, tuple(sorted(edits.values(), key=lambda edit: -edit.confidence)))
            for span, edits in sorted(found.items())
        ]

    def loose_substitutes(self, passage: Passage, own: UserSynonyms | None) -> list[Slot]:
        if own:
            return super().loose_substitutes(passage, own)
        slots = []
        for start, end, senses in self._matches(passage):
            near = {new: sense.paradigm for sense in senses for new in sense.substitutes}
            far = [
                new
                for word, paradigm in near.items()
                for sense in self._senses[word.lower()]
                for new in sense.substitutes
                if sense.paradigm == paradigm and new.lower() != senses[0].written.lower()
            ]
            edits = tuple(
                _swap(passage, start, end, new, _NEAR if new in near else _FAR)
                for new in dict.fromkeys([*near, *far])
            )
            slots += [Slot(start, end, edits)] * bool(edits)
        return slots

    def _matches(self, passage: Passage) -> Iterator[tuple[int, int, list[_Sense]]]:
        """The longest listed form at each place, unless its letter case marks another word."""
        tokens, done = passage.tokens, 0
        for at, first in enumerate(tokens):
            if at < done:
                continue
            for stop in range(min(at + _MAX_TOKENS, len(tokens)), at, -1):
                end = tokens[stop - 1].end
                old = passage.text[first.start : end]
                if senses := self._senses.get(old.lower()):
                    if not old.isupper():
                        spelt = {old, old[0].lower() + old[1:] if opens(passage, at) else old}
                        senses = [sense for sense in senses if sense.written in spelt]
                    if all(passage.free[at:stop]):
                        yield first.start, end, senses
                    done = stop
                    break

    def _vetoed(self, text: str, start: int, end: int, new: str, sense: _Sense) -> bool:
        before, after = text[max(0, start - _CONTEXT_CHARS) : start], text[end:][:_CONTEXT_CHARS]
        old = text[start:end]
        swap = f"{before}⟦{old}→{new}⟧{after}"
        patterns = [_EVERYWHERE, *(self._vetoes[name] for name in sense.vetoes)]
        return (
            self._is_stiffer(old.lower(), new.lower())
            or _repeats(old, new, f"{before[-_NEARBY_CHARS:]} {after[:_NEARBY_CHARS]}")
            or any(pattern.match(swap, len(before)) for pattern in patterns)
        )

    def _is_stiffer(self, old: str, new: str) -> bool:
        """A clipped form, as "hab" is of "habe", may be rare and is still no stiffer."""
        clipped = old.startswith(new)
        return new.isalpha() and not clipped and self.zipf(old) - self.zipf(new) > _STIFFER

    def _respelt(self, word: str, check: str) -> Iterator[tuple[str, str]]:
        lower = word.lower()
        for checks, kind, pattern, written, result in self._spellings:
            if check in checks and pattern.search(lower) and cased_like(word, lower) == word:
                new = pattern.sub(written, lower, count=int(result == "unknown"))
                gain = self.zipf(new) - self.zipf(lower)
                unknown = not self.zipf(new) or gain < -_RARER
                if {"known": gain > 0, "unknown": unknown, "any": True}[result]:
                    yield cased_like(word, new), kind

    @cached_property
    def _senses(self) -> dict[str, list[_Sense]]:
        senses: dict[str, list[_Sense]] = {}
        for names, *columns in self.table("substitutes"):
            paradigm, *vetoes = names.split()
            vetoes += [name for name in ("all", paradigm) if name in self.vetoes]
            heads, further, loose = (
                [self.forms(paradigm, entry) for entry in column.split(",") if entry]
                for column in [*columns, "", ""][:3]
            )
            entries = heads + further + loose
            for rank, forms in enumerate(entries):
                for form in filter(None, dict.fromkeys(forms)):
                    safe = _agreeing(form, forms, heads + further) if rank < len(heads) else []
                    sense = _Sense(form, paradigm, vetoes, safe, _agreeing(form, forms, entries))
                    senses.setdefault(form.lower(), []).append(sense)
        return senses

    @cached_property
    def _vetoes(self) -> dict[str, regex.Pattern[str]]:
        return {name: regex.compile(pattern, regex.I) for name, pattern in self.vetoes.items()}

    @cached_property
    def _spellings(self) -> list[tuple[str, str, re.Pattern[str], str, str]]:
        return [
            (checks, kind, re.compile(pattern), written, result)
            for checks, kind, pattern, written, result in self.table("spellings")
        ]

    @cached_property
    def _negations(self) -> frozenset[str]:
        return frozenset(word for (word,) in self.table("negations"))


def opens(passage: Passage, at: int) -> bool:
    """Whether a capital on this token may only mark the start of a sentence."""
    starts = at == 0 or "\n" in passage.gap(at) or not passage.prose[at - 1]
    return starts or not (passage.tokens[at - 1].is_word or passage.lower(at - 1) == ",")


def _agreeing(form: str, forms: list[str], entries: list[list[str]]) -> list[str]:
    """A form that fills several cells takes only a substitute that is the same in all of them."""
    cells = [cell for cell, filled in enumerate(forms) if filled == form]
    choices = ({entry[cell] for cell in cells} for entry in entries)
    return [new for choice in choices if len(choice) == 1 for new in choice - {"", form}]


def _repeats(old: str, new: str, nearby: str) -> bool:
    """Whether the substitute brings in a word that already stands close by."""
    brought, there, gone = (set(_STEM.findall(text.lower())) for text in (new, nearby, old))
    return bool((brought - gone) & there)


def _swap(passage: Passage, start: int, end: int, new: str, confidence: float) -> Edit:
    return Edit(start, end, cased_like(passage.text[start:end], new), "synonym", confidence)
