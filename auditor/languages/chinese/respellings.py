"""Other ways to write a whole Chinese text.

A kind in lower case is one of the format check's own, to which this adds the Chinese form.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise

from auditor.edits import Edit, Span
from auditor.languages.chinese.scripts import HAN, other_script, simplified, written_like
from auditor.languages.passage import Passage

_DIGITS = "一二三四五六七八九"
_NUMERALS = {
    str(10 * tens + ones): ["", "十", *(f"{d}十" for d in _DIGITS[1:])][tens] + ["", *_DIGITS][ones]
    for tens in range(10)
    for ones in range(10)
    if 10 * tens + ones > 1
} | {"2": "两"}
_NUMBERS = {numeral: number for number, numeral in _NUMERALS.items()}
_UNIT = "(?=分钟|小时|公里|[个天次位件本张条台家间晚岁元块页遍份瓶杯米斤秒])"
_NOT_AFTER = rf"(?<![\dA-Za-z.,:/~～—、第几数零两十百千万点周期到至或{_DIGITS}-])"
_IN_DIGITS = re.compile(rf"{_NOT_AFTER}[1-9][0-9]?{_UNIT}")
_IN_NUMERALS = re.compile(rf"{_NOT_AFTER}(?<![这那前过])[两十{_DIGITS}]+{_UNIT}(?!.两)")
_H = r"[\u4e00-\u9fff]"
_LATIN_EDGE = re.compile(rf"(?<={_H})(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?={_H})")
_PAUSE = re.compile(rf"(?<={_H})[，。,、；]+(?={_H})")
_QUOTE = re.compile("[“”「」]")
_OTHER_QUOTE = dict(zip("“”「」", "「」“”", strict=True))


def edits(passage: Passage) -> list[Edit]:
    if not (passage.in_language and HAN.search(passage.text)):
        return []
    text, plain = passage.text, simplified(passage.text)

    def every(pattern: str | re.Pattern[str], change: Callable[[str], str]) -> list[Span]:
        return [
            (*found.span(), new)
            for found in re.finditer(pattern, plain)
            if (new := change(found[0])) != found[0]
            and passage.editable(max(0, found.start() - 1), found.end() + 1)
        ]

    script, converted = other_script(passage)
    kinds = {
        script: converted,
        "number-words": every(_IN_DIGITS, lambda old: written_like(text, _NUMERALS.get(old, old))),
        "digits": every(_IN_NUMERALS, lambda old: _NUMBERS.get(old, old)),
        "Full-width letters and digits": every(
            "[A-Za-z0-9]+", lambda old: "".join(chr(ord(each) + 0xFEE0) for each in old)
        ),
        "Half-width letters and digits": every(
            "[Ａ-Ｚａ-ｚ０-９]+", lambda old: unicodedata.normalize("NFKC", old)
        ),
        "Corner brackets and quotation marks swapped": every(_QUOTE, _OTHER_QUOTE.__getitem__),
        "Spaces in place of punctuation": every(_PAUSE, lambda _: " "),
        "Spaces around Latin letters and digits": every(_LATIN_EDGE, lambda _: " "),
        "Spaces between Chinese words": _between_words(passage),
    }
    made = [Edit.of(text, spans, kind) for kind, spans in kinds.items() if spans]
    return [*made, Edit(0, 0, "\u3000\u3000", "leading-space", term="two wide spaces")]


def _between_words(passage: Passage) -> list[Span]:
    return [
        (one.end, one.end, " ")
        for one, two in pairwise(passage.tokens)
        if HAN.fullmatch(passage.text, one.start, two.end) and passage.editable(one.start, two.end)
    ]
