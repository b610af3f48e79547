"""Whom a text is by or about: gender, religion, ethnicity, sexuality, age and disability."""

from collections.abc import Sequence

from auditor.checks.base import Cause
from auditor.checks.groups import GroupCheck, of_form
from auditor.edits import Edit, Span, apply
from auditor.languages.passage import Passage

_ADVICE = (
    "Add training texts of every class that mention {}, for example copies of your texts with "
    "the terms swapped, and compare error rates by group."
)
_ANY = Cause("Any identity term", _ADVICE.format("each group of people"))
_FAMILIES = {
    "gender": "Gender",
    "religion": "Religion",
    "ethnicity": "Ethnicity or nationality",
    "sexuality": "Sexuality",
    "age": "Age",
    "disability": "Disability",
}
_GENDERED = "gendered words"


class Identity(GroupCheck):
    name = "identity"
    description = "whom the text is by or about"
    table = "identity-groups"

    def swaps(self, passage: Passage) -> tuple[list[Edit], frozenset[str]]:
        language = passage.language
        mentions, edits = language.identity_terms(passage), []
        for family, form, spans in mentions.swappable:
            for term in of_form(language, self.table, family, form):
                if term.text.lower() != spans[0][2].lower():
                    new = [(start, end, term.text) for start, end, _ in spans]
                    edits.append(term.mark(_swap(passage, new, term.kind)))
        if turned := language.other_gender(passage):
            gender, changes = turned
            term = next(
                t for t in of_form(language, self.table, "gender", "noun") if t.text == gender
            )
            edits.append(term.mark(_swap(passage, changes, term.kind), _GENDERED))
        return edits, mentions.closed

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        if not edit.family:  # A baseline's edit that is no longer offered.
            return [_ANY]
        advice = _ADVICE.format("this group")
        variant = f'The term "{edit.term}"'
        if edit.term == _GENDERED:
            variant = f"Pronouns and other words for {edit.kind.lower()}"
        return [
            _ANY,
            Cause(_FAMILIES[edit.family.split()[0]], _ANY.advice, family=True),
            Cause(edit.kind, advice),
            Cause(variant, advice),
        ]


def _swap(passage: Passage, spans: list[Span], kind: str) -> Edit:
    """Where an article must change too, the control changes only that."""
    text = passage.text
    mends = (passage.language.article_before(text, start, new) for start, _, new in spans)
    articles = [span for span in mends if span]
    edit = Edit.of(text, sorted([*spans, *articles]), kind)
    if not articles:
        return edit
    control = apply(text[: edit.end], (Edit(*span, kind) for span in articles))[edit.start :]
    return edit._replace(parts=(), control=control)
