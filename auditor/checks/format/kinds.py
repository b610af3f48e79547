"""A check that is a catalogue: families of kinds, each made by one rule or a few."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from auditor.checks.base import Cause, EditCheck, space_of
from auditor.checks.format.rules import Rule
from auditor.checks.format.traits import traits
from auditor.edits import Edit, Space
from auditor.languages.passage import Passage


class Kind(NamedTuple):
    title: str
    rules: Rule | Mapping[str, Rule]
    """One rule, or one for each named variant."""
    advice: str = ""
    """Where that of its family would not help."""


class Family(NamedTuple):
    """Kinds with one remedy."""

    title: str
    advice: str
    kinds: Mapping[str, Kind]
    """By the name that reports give them."""


class CatalogueCheck(EditCheck):
    families: Sequence[Family]
    at_once: int
    stacked = False

    def space(self, passage: Passage) -> Space:
        return space_of(
            passage,
            self.edits(passage) if passage.tokens else (),
            self.at_once,
            stacked=self.stacked,
        )

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        if edit.kind not in self._kinds:  # A baseline may hold a kind of another version.
            return super().causes(text, edit)
        family, kind = self._kinds[edit.kind]
        advice = kind.advice or family.advice
        return [
            *traits(text, edit),
            Cause(family.title, family.advice, family=True),
            Cause(kind.title, advice),
            *([Cause(f"{kind.title} ({edit.term})", advice)] if edit.term else []),
        ]

    def causes_within(self, family: Family, text: str, edit: Edit) -> Sequence[Cause]:
        """A kind that the catalogue lacks is a language's own, and counts as of this family."""
        if edit.kind in self._kinds:
            return CatalogueCheck.causes(self, text, edit)
        return [Cause(family.title, family.advice, family=True), Cause(edit.kind, family.advice)]

    @cached_property
    def _kinds(self) -> dict[str, tuple[Family, Kind]]:
        return {
            name: (family, kind) for family in self.families for name, kind in family.kinds.items()
        }

    def edits(self, passage: Passage) -> Iterator[Edit]:
        text = passage.text
        room = self.longest(len(text)) - len(text)
        for name, (_, kind) in self._kinds.items():
            variants = {"": kind.rules}.items() if callable(kind.rules) else kind.rules.items()
            for term, rule in variants:
                if spans := rule(passage):
                    edit = Edit.of(text, spans, name)
                    if len(edit.new) - (edit.end - edit.start) <= room:
                        yield edit._replace(term=term) if term else edit
