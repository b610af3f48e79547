"""Habits of punctuation. Marks within numbers and emoticons stay."""

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import HAN, LETTER, Rule, every, in_english, together
from auditor.edits import Span
from auditor.languages.passage import Passage

_FULL_STOP = r"(?<=\w)[.。]?\Z|(?<=\w )\.\Z"


def _ending(pattern: str, mark: str, wide: str) -> Rule:
    """Chinese takes the `wide` mark."""
    return together(
        every(rf"(?<!{HAN})(?:{pattern})", mark), every(rf"(?<={HAN})(?:{pattern})", wide)
    )


def _stretched(passage: Passage) -> list[Span]:
    """People draw out the last word of a message, and the words that carry its feeling."""
    words = [at for at, token in enumerate(passage.tokens) if token.is_word and passage.prose[at]]
    felt = [at for at in words if passage.tags[at] in ("JJ", "UH")]
    return [
        (token.end - 1, token.end, 4 * token.text[-1])
        for token in (passage.tokens[at] for at in sorted({*felt[:2], *words[-1:]}))
        if token.text.isalpha() and token.text.islower() and passage.editable(*token[:2])
    ]


PUNCTUATION = Family(
    "Habits of punctuation",
    "Use a tokeniser that parts words from punctuation, and train on texts with varied "
    "punctuation.",
    {
        "no-punctuation": Kind(
            "Punctuation left out",
            every(rf"(?<=\w) ?[.,;:!?]+(?=\s|\Z)|(?<={HAN})[，。！？；、.,;!?]+", ""),
        ),
        "spaced-marks": Kind(
            "A space before punctuation", every(r"(?<=\w)(?=[.,;:!?]+(?:\s|\Z))", " ")
        ),
        "closed-up-marks": Kind(
            "The space before punctuation taken out", every(r"(?<=\w) (?=[.,;:!?]+(?:\s|\Z))", "")
        ),
        "no-space-after": Kind(
            "No space after punctuation", every(rf"(?<=[\w ][.,;!?]) (?={LETTER})", "")
        ),
        "full-stop": Kind("A full stop added at the end", _ending(r"(?<=\w)\Z", ".", "。")),
        "no-final-mark": Kind("The final mark left out", every(r"(?<=\w) ?[.!?。！？]\Z", "")),
        "exclamation": Kind(
            "Exclamation marks at the end",
            {
                "one": _ending(_FULL_STOP, "!", "！"),
                "several": _ending(_FULL_STOP, "!!!", "！！！"),
            },
        ),
        "repeated-marks": Kind(
            "Repeated question or exclamation marks",
            every(r"[!?！？](?![!?！？])", lambda found: found[0] * 4),
        ),
        "ellipsis": Kind(
            "Dots in place of a full stop",
            _ending(rf"(?<=\w{{3}})(?:\.(?= )|。(?=\w))|{_FULL_STOP}", "...", "……"),
        ),
        "no-apostrophes": Kind(
            "Apostrophes left out", in_english(every(rf"(?<={LETTER})['’](?={LETTER})", ""))
        ),
        "no-hyphens": Kind(
            "Spaces in place of hyphens", every(rf"(?<={LETTER})-(?={LETTER})", " ")
        ),
        "semicolons": Kind(
            "Semicolons for commas",
            in_english(every(rf"(?<={LETTER}),(?= (?:but|so|I|it)\b)", ";")),
        ),
        "stretched": Kind(
            "Stretched letters",
            _stretched,
            r'Shorten runs of a letter with re.sub(r"(\w)\1{2,}", r"\1", text), or add character '
            "n-grams to the features.",
        ),
    },
)
