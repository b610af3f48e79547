"""Capitals and small letters."""

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import (
    LETTER,
    Rule,
    each_word,
    every,
    longest_words,
    together,
)

_RUN = rf"{LETTER}+(?:['’]{LETTER}+)*"


def _whole_text(upper: bool) -> Rule:
    """Handles and hashtags mean the same in any case, unlike links and code."""
    change = str.upper if upper else str.lower
    return together(
        every(_RUN, lambda found: change(found[0])),
        every(r"(?<!\S)[@#]\w+", lambda found: change(found[0]), anywhere=True),
    )


CASE = Family(
    "Letter case",
    "Apply str.casefold before the model, both in training and in use.",
    {
        "upper-case": Kind("Text in capitals", _whole_text(upper=True)),
        "lower-case": Kind("Text in lower case", _whole_text(upper=False)),
        "title-case": Kind("Every word capitalised", each_word(lambda w: w[0].upper() + w[1:])),
        "sentence-case": Kind(
            "Sentences that start with a capital",
            every(rf"(?:^|(?<=[.!?] )){LETTER}", lambda found: found[0].upper()),
        ),
        "stressed-capitals": Kind("A few words in capitals", longest_words(str.upper)),
    },
)
