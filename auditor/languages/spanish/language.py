"""Spanish, as checks and searches see it."""

import re
from collections.abc import Iterator

from auditor.edits import Edit
from auditor.languages.inflected import Inflected
from auditor.languages.passage import Passage
from auditor.languages.spanish import grammar

_UNOPENED = re.compile(r"(?:^|(?<=[.!?] ))\w[^.,;:!?¿¡\n]*([?!])")
_OPENING = {"?": "¿", "!": "¡"}


class Spanish(Inflected):
    keyboard = ("qwertyuiop", "asdfghjklñ", "zxcvbnm")
    contrast = re.compile(r"\b(?:pero|sino|sin embargo|no obstante|aun así)\b", re.IGNORECASE)
    negation = re.compile(
        r"\b(?:no|ni|nunca|jam[aá]s|sin|tampoco|nada|apenas)\W+(?:\w+\W+){0,2}$", re.IGNORECASE
    )
    numerals = re.compile(
        r"cero|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|(?:on|do|tre|cator|quin)ce|"
        r"(?:dieci|veint)\w+|treinta|(?:cuar|cincu|ses|set|och|nov)enta|cien|\w*cient[oa]s?|"
        r"quinient[oa]s|mil|mill[oó]n(?:es)?"
    )
    vetoes = grammar.VETOES

    forms = staticmethod(grammar.forms)

    def own_slips(self, passage: Passage, at: int) -> Iterator[tuple[str, str]]:
        if passage.lower(at) in _OPENING.values() and not passage.lower(at - 1).isalnum():
            yield "", "punctuation"

    def misleads(self, word: str, bare: str) -> bool:
        return "ñ" in word and bare in self.frequencies

    def respellings(self, passage: Passage) -> list[Edit]:
        marks = [
            (found.start(), found.start(), _OPENING[found[1]])
            for found in _UNOPENED.finditer(passage.text)
            if passage.editable(*found.span())
        ]
        opened = [Edit.of(passage.text, marks, "Inverted marks added")] if marks else []
        return super().respellings(passage) + opened
