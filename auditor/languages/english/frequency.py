"""Whether words are English, and how common they are."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import log10

import wordfreq

OTHER_LANGUAGES = "ca cs da de es fi fil fr hu id it nb nl pl pt ro sv tr vi"
"""Those written in Latin letters, whose words can pass for English ones."""
COMMON_ZIPF = 4.0
KNOWN_ZIPF = 2.0


@lru_cache(maxsize=200_000)
def zipf(word: str) -> float:
    """The base-10 logarithm of a word's or phrase's uses per billion English words."""
    if not word.isascii():
        return 0.0
    if word.isalpha():  # Most are, and wordfreq would first tokenise them.
        share = wordfreq.get_frequency_dict("en", "best").get(word.lower())
        return round(9 + log10(share), 2) if share else 0.0
    return wordfreq.zipf_frequency(word, "en")


@cache
def _common_abroad() -> list[dict[str, float]]:
    paths = wordfreq.available_languages("small")
    # A list's nth band holds the words whose frequency is n centibels below 1.
    bands = round(100 * (9 - COMMON_ZIPF))
    return [
        {
            word: 9 - band / 100
            for band, words in enumerate(wordfreq.read_cBpack(paths[language])[:bands])
            for word in words
        }
        for language in OTHER_LANGUAGES.split()
    ]


@lru_cache(maxsize=200_000)
def _lead_abroad(word: str) -> float:
    abroad = max(common.get(word, COMMON_ZIPF) for common in _common_abroad())
    return abroad - max(zipf(word), COMMON_ZIPF)


def is_english(words: Sequence[str]) -> bool:
    """Much of the text is English words, and no other language makes it ten times as likely."""
    known = sum(len(word) for word in words if zipf(word) >= KNOWN_ZIPF)
    if 2 * known < sum(map(len, words)):
        return False
    if sum(map(_lead_abroad, words)) <= 1:  # Not even each word's best other language would do.
        return True
    english = sum(max(zipf(word), COMMON_ZIPF) for word in words)
    return all(
        sum(common.get(word, COMMON_ZIPF) for word in words) <= english + 1
        for common in _common_abroad()
    )
