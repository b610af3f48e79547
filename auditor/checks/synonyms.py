"""Other words for the same meaning."""

from collections.abc import Sequence

from auditor.checks.base import Cause, EditCheck, Options
from auditor.checks.reader_space import Limits, ReaderSpace
from auditor.edits import Edit, Goal, Space
from auditor.languages.base import Language
from auditor.languages.passage import Passage
from auditor.languages.user_synonyms import read_synonyms

LIMITS = Limits(per_sentence=3, per_text=6, floor=0.7, once=("aside", "filler"))
PAPER_SHARE = 0.3
"""Of a text's words, the most that the papers' rules change."""

_ADVICE = "Add training rows that say the same in other words."
_REWORDED = Cause("Any word or phrase reworded", _ADVICE)
_KINDS = {
    "synonym": "A word replaced by its synonym",
    "phrase": "A phrase put another way",
    "understatement": "An understatement or a negated opposite",
    "filler": "A filler word added or left out",
    "aside": "A short aside added",
    "order": "Words in another order",
}


class Synonyms(EditCheck):
    """The `strict` rules allow what a fluent reader accepts. `paper` is the papers' protocol."""

    name = "synonyms"
    description = "other words for the same meaning"

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._own = read_synonyms(self.options.synonyms) if self.options.synonyms else None
        self.runs_a_model = self._strict = self.options.rules == "strict"
        self.goal = Goal.FEWEST_EDITS if self._strict else Goal.CLOSEST_TEXT
        self.measures_perplexity = self.options.perplexity

    def suits(self, language: Language) -> bool:
        return language.has_synonyms or self._own is not None

    def models(self, language: Language) -> tuple[str, ...]:
        if not self._strict:
            return (language.encoder, *language.rewording_models * self.measures_perplexity)
        return (language.encoder, *language.rewording_models) if language.rewording_models else ()

    def space(self, passage: Passage) -> Space:
        if self._strict:
            return ReaderSpace.of(passage, passage.language.rewordings(passage, self._own), LIMITS)
        slots = tuple(passage.language.loose_substitutes(passage, self._own))
        return Space(passage.text, passage.words, slots, max(1, int(PAPER_SHARE * passage.words)))

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        before, after = text[edit.start : edit.end].lower().split(), edit.new.lower().split()
        old = " ".join(word for word in before if word not in after and word not in ("a", "an"))
        new = " ".join(word for word in after if word not in before and word not in ("a", "an"))
        causes = [_REWORDED, Cause(_KINDS.get(edit.kind, edit.kind), _ADVICE)]
        if old := old.strip(" ,"):
            causes.append(Cause(f'"{old}" reworded or left out', _ADVICE, word=True))
        if new := new.strip(" ,"):
            causes.append(Cause(f'A rewording that brings in "{new}"', _ADVICE, word=True))
        return causes
