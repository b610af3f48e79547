"""Words and sentences by character span, alike for natural and pre-tokenised text."""

import re
from importlib.resources import files

from auditor.languages.base import Token

ASSETS = files("auditor.languages.english") / "assets"

_LETTERS = r"[\w\u0300-\u036f\u00ad\u200b-\u200d]+"
_CLITIC = r"['’](?:s|re|ve|ll|d|m)\b"
_TOKEN = re.compile(
    rf"\w+(?=n['’]t\b)|n['’]t\b|{_CLITIC}|{_LETTERS}(?:(?!{_CLITIC})[-'’]{_LETTERS})*|``|''|\S",
    re.IGNORECASE,
)
_ABBREVIATIONS = {"mr", "mrs", "ms", "dr", "st", "vs", "jr", "inc", "corp", "co", "gen", "sen"}


def tokenise(text: str) -> list[Token]:
    return [
        Token(*match.span(), match[0], match[0].lower().replace("’", "'"))
        for match in _TOKEN.finditer(text)
    ]


def sentences(text: str, tokens: list[Token]) -> list[range]:
    """The indices of each sentence's tokens."""
    starts = [0]
    for at in range(1, len(tokens)):
        last, gap = tokens[at - 1], text[tokens[at - 1].end : tokens[at].start]
        word = tokens[max(at - 2, 0)].lower
        abbreviated = word in _ABBREVIATIONS or (len(word) == 1 and word.isalpha())
        ended = last.text in "!?" or (last.text == "." and not abbreviated)
        if "\n" in gap or (gap and ended and tokens[at].text not in ".!?"):
            starts.append(at)
    return list(map(range, starts, [*starts[1:], len(tokens)]))


def asset_lines(name: str) -> list[str]:
    """The lines of a bundled text file, without comments and empty lines."""
    lines = (ASSETS / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
