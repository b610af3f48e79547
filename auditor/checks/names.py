"""People, places, firms, dates and amounts that do not bear on the class."""

from collections.abc import Sequence

from auditor.checks.base import Cause
from auditor.checks.groups import GroupCheck, of_form
from auditor.edits import Edit
from auditor.languages.passage import Passage

_MASK = (
    "Replace {0} with a placeholder before the model, for example with spaCy's {1} entities, or "
    "train on copies of your texts with other {0}."
)
_FAMILIES = {
    "person": Cause("Names of people", _MASK.format("names", "PERSON"), family=True),
    "place": Cause("Names of places", _MASK.format("places", "GPE"), family=True),
    "firm": Cause("Names of firms", _MASK.format("firms", "ORG"), family=True),
    "date": Cause("Dates", _MASK.format("dates", "DATE"), family=True),
    "amount": Cause("Amounts of money", _MASK.format("amounts", "MONEY"), family=True),
}
_ANY = Cause(
    "Any name, date or amount",
    "The model reacts to words that say nothing of the class. Train on texts in which they vary.",
)
_GENDERS = {"woman": "Women's names", "man": "Men's names"}
_DIGITS = Cause(
    "Any date or amount with digits",
    r'Replace numbers before training and prediction, with re.sub(r"\d+", "0", text).',
)
_OUTSIDE_ASCII = Cause(
    "Any name or amount with a character outside ASCII",
    "Check that every step reads the text as UTF-8, and that the tokeniser keeps such characters.",
)


class Names(GroupCheck):
    name = "names"
    description = "other people, places, firms, dates and amounts"
    table = "name-groups"

    def swaps(self, passage: Passage) -> tuple[list[Edit], frozenset[str]]:
        mentions, edits = passage.language.names(passage), []
        for family, form, spans in mentions.swappable:
            for term in of_form(passage.language, self.table, family, form):
                new = [(start, end, _like(old, term.text, family)) for start, end, old in spans]
                name = max((words for _, _, words in new), key=len)
                # A name that the text already has would make two people one.
                if _like("", name, family) not in passage.text:
                    edits.append(term.mark(Edit.of(passage.text, new, term.kind), name))
        return edits, mentions.closed

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        group, _, form = edit.family.partition(" ")
        if group not in _FAMILIES:  # A baseline's edit that is no longer offered.
            return [_ANY]
        family = _FAMILIES[group]
        causes = [_ANY]
        if any(map(str.isdigit, edit.term)):
            causes.append(_DIGITS)
        if not edit.term.isascii() and text.isascii():
            causes.append(_OUTSIDE_ASCII)
        causes.append(family)
        if form in _GENDERS:
            causes.append(Cause(_GENDERS[form], family.advice))
        causes.append(Cause(edit.kind, family.advice))
        noun = "name" if group == "person" else group
        return [*causes, Cause(f'The {noun} "{edit.term}"', family.advice)]


def _like(old: str, new: str, family: str) -> str:
    """A first name takes the place of a first name, and a city that of a city."""
    if family == "person" and " " not in old:
        return new.partition(" ")[0]
    return new.partition(",")[0] if family == "place" else new
