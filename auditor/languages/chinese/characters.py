"""Words with one character that sounds or looks like the right one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from pypinyin import Style, lazy_pinyin

from auditor.languages.base import Language
from auditor.languages.chinese.scripts import HAN
from auditor.languages.chinese.words import FIXED, listed

_EVERYDAY_CHARACTERS = 2000
_TWO_READINGS = frozenset("藏长行重乐调传朝曾率折都还会便参弹觉校着恶省")
"""In a wrong word, a reader cannot tell how these sound."""
_MERGED = re.compile(r"(?<=^[zcs])h|(?<=[ei]n)g")
"""What many speakers do not tell apart: zh, ch and sh from z, c and s, and -ng from -n."""


@lru_cache(maxsize=50_000)
def syllables(word: str) -> tuple[str, ...]:
    """One for each character, with the number of its tone at the end."""
    found = lazy_pinyin(word, Style.TONE3, neutral_tone_with_five=True)
    return tuple(found if len(found) == len(word) else word)  # A run with no reading is one item.


def pinyin(word: str) -> str:
    """As it is typed, with no tones."""
    return "".join(syllable[:-1] for syllable in syllables(word))


def homophones(language: Language, word: str, *, exact: bool = True) -> list[str]:
    """With the same tone. Those that are not `exact` differ as z and zh do, or n and ng."""

    def others(at: int) -> list[str]:
        meant = syllables(word)[at]
        alike = _sounds(language).get(_MERGED.sub("", meant), [])
        return [character for character in alike if (syllables(character)[0] == meant) == exact]

    return _respelt(language, word, others)


def look_alikes(language: Language, word: str) -> list[str]:
    return _respelt(language, word, lambda at: swaps(language, "look-alikes").get(word[at], ""))


@cache
def swaps(language: Language, table: str) -> dict[str, str]:
    """A table whose cells each hold a character, and then what may stand for it."""
    return {cell[0]: cell[1:] for row in language.table(table) for cell in row}


def _respelt(language: Language, word: str, others: Callable[[int], Iterable[str]]) -> list[str]:
    """The best for each character, the last one first. None is another real word."""
    barred = FIXED | listed(language, "charged-words") | set(word)
    found = []
    for at in reversed(range(len(word))):
        if word[at] not in FIXED:
            news = (word[:at] + new + word[at + 1 :] for new in others(at) if new not in barred)
            found.append(next((new for new in news if new not in language.frequencies), ""))
    return list(filter(None, found))


@cache
def _sounds(language: Language) -> dict[str, list[str]]:
    """The characters that sound alike, led by those that are part of the most words."""
    alike: dict[str, list[str]] = {}
    for character, _ in Counter("".join(language.frequencies)).most_common(_EVERYDAY_CHARACTERS):
        if HAN.match(character) and character not in _TWO_READINGS:
            alike.setdefault(_MERGED.sub("", syllables(character)[0]), []).append(character)
    return alike
