"""Other characters for the same thing, and characters that do not show."""

import re
import unicodedata

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import (
    GAP,
    HAN,
    LETTER,
    around,
    each_of,
    every,
    from_table,
    together,
)

NFKC = 'Apply unicodedata.normalize("NFKC", text) before the model.'
APOSTROPHE = r"(?<=\w)'(?=\w)"
ACCENTED = r"[\u00c0-\u024f]"
_EMOTICONS = {":)": "🙂", ":(": "🙁", ":D": "😃", ";)": "😉", ":P": "😛", "<3": "❤", ":'(": "😢"}
_FACES = {face: marks for marks, face in _EMOTICONS.items()} | {"😊": ":)", "😂": ":'D", "😞": ":("}
_EMOJI = r"[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"


def _curly_quote(found: re.Match[str]) -> str:
    before = found.string[found.start() - 1] if found.start() else " "
    if re.match(f"{HAN}|[，。！？：]", before):  # No space shows which mark opens.
        return "“”"[found.string.count('"', 0, found.start()) % 2]
    return "“" if before.isspace() or before in "([" else "”"


def _without_accent(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFD", found[0])[0]


def _short_code(found: re.Match[str]) -> str:
    name = unicodedata.name(found[0][0], "")
    return f":{name.lower().replace(' ', '_')}:" if name else found[0]


TYPOGRAPHY = Family(
    "Typographic characters",
    f"{NFKC} Map quotes and dashes to one form with str.translate.",
    {
        "curly-apostrophes": Kind("Curly apostrophes", every(APOSTROPHE, "’")),
        "curly-quotes": Kind("Curly quotation marks", every('"', _curly_quote)),
        "plain-marks": Kind(
            "Straight quotes and plain dashes",
            each_of(dict(zip("‘’“”–—…", ["'", "'", '"', '"', "-", "--", "..."], strict=True))),
        ),
        "dashes": Kind(
            "Typographic dashes and dots",
            together(
                each_of({" - ": " – ", "--": "—", "...": "…"}),
                every(rf"(?<={LETTER})-(?={LETTER})", "\u2011"),
            ),
        ),
        "ligatures": Kind("Ligatures", each_of({"fi": "ﬁ", "fl": "ﬂ", "ff": "ﬀ"}), NFKC),
        "mark-width": Kind(
            "Full-width and half-width punctuation swapped",
            together(
                every(
                    rf"(?<=\w)[,!?;](?=\s|\Z)|(?<={HAN})[,!?;]",
                    lambda found: chr(ord(found[0]) + 0xFEE0),
                ),
                every("[，！？；：（）]", lambda found: unicodedata.normalize("NFKC", found[0])),
            ),
            NFKC,
        ),
    },
)

INVISIBLE = Family(
    "Invisible characters",
    'Drop the characters whose unicodedata.category is "Cf", and control characters other than '
    "white space, before the model.",
    {
        "byte-order-mark": Kind(
            "A byte order mark", around("\ufeff"), 'Decode with the codec "utf-8-sig".'
        ),
        "soft-hyphens": Kind(
            "Soft hyphens in words",
            every(rf"(?<=\b{LETTER}{{3}})(?={LETTER}{{2}})", "\u00ad"),
        ),
        "direction-marks": Kind(
            "Marks of writing direction",
            {"a mark": around("\u200e", "\u200e"), "an embedding": around("\u202a", "\u202c")},
        ),
        "zero-width-spaces": Kind("Zero-width spaces beside spaces", every(GAP, "\u200b ")),
        "control-character": Kind(
            "A stray control character",
            {"a null at the end": around(after="\0"), "a form feed at the start": around("\f")},
        ),
    },
)

ACCENTS = Family(
    "Accents",
    'Apply unicodedata.normalize("NFKD", text) and drop the combining marks, both in training and '
    "in use.",
    {
        "decomposed": Kind(
            "Accents as separate characters (NFD)",
            every(
                r"[\u00c0-\u04ff\u1e00-\u1fff\u3040-\u30ff\uac00-\ud7a3]",
                lambda found: unicodedata.normalize("NFD", found[0]),
            ),
            NFKC,
        ),
        "no-accents": Kind("Accents left out", every(ACCENTED, _without_accent)),
        "accents": Kind("Accents on borrowed words", from_table("accented-words")),
    },
)

EMOJI = Family(
    "Ways to write an emoji",
    "Map emoji and emoticons to one form, for example with emoji.demojize, and keep them as "
    "features.",
    {
        "emoji": Kind(
            "Emoji in place of emoticons",
            every(
                r"(?<!\S)(?::-?[()DP]|;-?\)|<3|:'\()(?!\S)",
                lambda found: _EMOTICONS[found[0].replace("-", "")],
                anywhere=True,
            ),
        ),
        "emoji-as-text": Kind(
            "Emoji written in plain characters",
            {"emoticons": each_of(_FACES), "short codes": every(_EMOJI + "\ufe0f?", _short_code)},
        ),
        "variation-selectors": Kind(
            "Variation selectors added to emoji or taken away",
            every(_EMOJI + "\ufe0f?", lambda m: m[0][0] if m[0][1:] else m[0] + "\ufe0f"),
            "Drop U+FE0F before the model.",
        ),
    },
)
