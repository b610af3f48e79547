"""The `paraphrases` check: the edits that a rewordings file holds for each text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from auditor.checks.base import Cause, EditCheck, Options
from auditor.checks.paraphrases import screening
from auditor.checks.paraphrases.file import RewordingsFile
from auditor.edits import Edit, Edits, Slot, Space, apply, differences
from auditor.languages.passage import Passage

NOT_IN_FILE = "not in the rewordings file"
MAX_SPANS = 3
"""Each alternative was written among the original's words, so a text takes only a few."""

_ADVICE = "Add training rows that say the same in other words, such as those of the findings."
_ANY = Cause("Any rewording by the writer", _ADVICE)
_KINDS = {
    screening.SPAN: Cause("A phrase put another way", _ADVICE),
    screening.WHOLE: Cause("The whole text put another way", _ADVICE),
}


@dataclass(frozen=True)
class _Rewordings(Space):
    def changed(self, edits: Edits) -> float:
        changes = differences(self.text, apply(self.text, edits))
        words = sum(len(self.text[start:end].split()) for start, end, _ in changes)
        return min(1.0, max(1, words) / self.words)


class Paraphrases(EditCheck):
    """A whole paraphrase is one edit that covers the text, and so excludes all others."""

    name = "paraphrases"
    description = "rewordings that a writer made for each text"
    judged, any_row = True, False

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self.file = RewordingsFile(self.options.rewordings)

    def longest(self, chars: int) -> int:
        return screening.longest(chars)

    def space(self, passage: Passage) -> Space:
        edits = screening.screened(passage, self.file[passage.text]).edits
        places = groupby(edits, key=lambda edit: (edit.start, edit.end))
        slots = tuple(Slot(start, end, tuple(options)) for (start, end), options in places)
        return _Rewordings(passage.text, passage.words, slots, MAX_SPANS)

    def why_no_edits(self, text: str) -> str | None:
        return "no usable rewording" if text in self.file else NOT_IN_FILE

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        causes = [_ANY, _KINDS[edit.kind]]
        if edit.kind == screening.SPAN:
            part = " ".join(text[edit.start : edit.end].lower().split())
            causes.append(Cause(f'"{part}" put another way', _ADVICE, word=True))
        return causes
