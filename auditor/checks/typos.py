"""What people really type, and a reader still reads at once."""

from collections.abc import Sequence

from auditor.checks.base import Cause, EditCheck
from auditor.checks.reader_space import Limits, ReaderSpace
from auditor.edits import Edit, Space
from auditor.languages.passage import Passage

LIMITS = Limits(per_sentence=2, per_text=8, floor=0.5)

_SPELLING = (
    "Correct spelling before the model, for example with symspellpy's SymSpell.lookup_compound, "
    "add character n-grams to its features, or train on misspelt texts."
)
_MISSPELT = Cause("Any misspelt word", _SPELLING)
_MISSPELLINGS = {
    "double": "A doubled letter",
    "swap": "Two letters swapped",
    "drop": "A dropped letter",
    "keyboard": "A neighbouring key hit",
    "lookalike": "A look-alike character in a word",
    "spacing": "A word split, or two words joined",
}
_OTHERS = {
    "accent": Cause(
        "A word without its accents",
        'Strip accents in training and in use, with unicodedata.normalize("NFKD", text).',
    ),
    "case": Cause("One word in another letter case", "Apply str.casefold before the model."),
    "punctuation": Cause(
        "A punctuation mark doubled or left out", "Train on texts with careless punctuation."
    ),
}
_EXPAND = "Expand contractions before the model, for example with contractions.fix."


class Typos(EditCheck):
    name = "typos"
    description = "slips of the keyboard"
    by_chance = True

    def space(self, passage: Passage) -> Space:
        return ReaderSpace.of(passage, passage.language.typos(passage), LIMITS)

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        if edit.kind == "contraction":
            how = (
                "spelt out" if " " in edit.new or edit.new.endswith("not") else "with no apostrophe"
            )
            return [
                Cause(
                    "Two words contracted" if "'" in edit.new else f"A contraction {how}", _EXPAND
                )
            ]
        if edit.kind in _OTHERS:
            return [_OTHERS[edit.kind]]
        words = text[edit.start : edit.end].lower().split()
        leaning = "The model leans on this one word. " + _SPELLING
        return [
            _MISSPELT,
            Cause(_MISSPELLINGS.get(edit.kind, edit.kind), _SPELLING),
            *(Cause(f'A typo in "{word}"', leaning, word=True) for word in words),
        ]
