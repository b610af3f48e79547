"""What happens to a text on its way to a classifier, while its words stay the same."""

from collections.abc import Iterator, Sequence

from auditor.checks.base import Cause
from auditor.checks.format import (
    characters,
    letter_case,
    markup,
    numbers,
    punctuation,
    repeats,
    spelling,
    white_space,
)
from auditor.checks.format.kinds import CatalogueCheck
from auditor.edits import Edit
from auditor.languages.passage import Passage
from auditor.searches.screen import Screen


class Format(CatalogueCheck):
    name = "format"
    description = "how the same words are written or encoded"
    search = Screen(effort=2.5)
    at_once = 6
    stacked = True  # No one pipeline would make several of these changes together.
    families = (
        letter_case.CASE,
        white_space.WHITE_SPACE,
        punctuation.PUNCTUATION,
        characters.TYPOGRAPHY,
        characters.INVISIBLE,
        characters.ACCENTS,
        characters.EMOJI,
        markup.MARKUP,
        markup.ESCAPES,
        numbers.NUMBERS,
        spelling.SPELLING,
        repeats.REPEATS,
    )

    def edits(self, passage: Passage) -> Iterator[Edit]:
        yield from super().edits(passage)
        yield from passage.language.respellings(passage)

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        return self.causes_within(spelling.SPELLING, text, edit)

    def longest(self, chars: int) -> int:
        return int(1.5 * chars) + 400
