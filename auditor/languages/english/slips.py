"""The ways to mistype one word so that a reader still reads it at once."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from random import Random

import wordfreq

from auditor.languages.english import lexicon
from auditor.languages.english.frequency import zipf

MIN_LETTERS = 4
MIN_ZIPF = 2.5
"""A reader cannot mend a word that they hardly know."""
RIVAL_WORDS = 25_000
RIVAL_ZIPF_LEAD = 1.0
"""The intended word must be ten times as common as any other that a slip resembles."""

_KEY_PAIRS = [pair for row in ("qwertyuiop", "asdfghjkl", "zxcvbnm") for pair in pairwise(row)]
_BESIDE = [*_KEY_PAIRS, *((right, left) for left, right in _KEY_PAIRS)]
_SYMBOLS = {"o": "0", "i": "1", "l": "1", "e": "3", "a": "@", "s": "$"}
_CYRILLIC = dict(zip("aceiopsxy", "асеіорѕху", strict=True))


def _without_each_letter(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word))]


@cache
def _common_words() -> dict[str, list[str]]:
    """Common words, filed under their spelling and under each with one letter less."""
    index = defaultdict(list)
    for word in wordfreq.top_n_list("en", RIVAL_WORDS):
        if word in lexicon.entries("words"):
            for key in (word, *_without_each_letter(word)):
                index[key].append(word)
    return dict(index)


def is_real_word(word: str) -> bool:
    """In a dictionary, or ever seen in use: a name or slang misleads as any other word does."""
    return word in lexicon.entries("words") or word in wordfreq.get_frequency_dict("en", "best")


def _points_to(slip: str, word: str) -> bool:
    rivals = (
        rival
        for key in (slip, *_without_each_letter(slip))
        for rival in _common_words().get(key, ())
        if rival[0] == word[0] and not (rival.startswith(word) or word.startswith(rival))
    )
    return not is_real_word(slip) and all(
        zipf(rival) <= zipf(word) - RIVAL_ZIPF_LEAD for rival in rivals
    )


def _misspellings(word: str) -> Iterator[tuple[str, int, list[str]]]:
    """Each kind, how many of it to offer, and its spellings. The first and last letter stay."""
    cuts = [(word[:at], word[at], word[at + 1 :]) for at in range(1, len(word) - 1)]
    yield (
        "double",
        1,
        [head + 2 * key + tail for head, key, tail in cuts if word.count(2 * key) == 0],
    )
    yield "swap", 2, [head + tail[0] + key + tail[1:] for head, key, tail in cuts[:-1]]
    if len(word) > MIN_LETTERS:
        yield "drop", 2, [head + tail for head, _, tail in cuts]
        yield (
            "keyboard",
            2,
            [
                head + hit + tail
                for head, key, tail in cuts
                for meant, hit in _BESIDE
                if meant == key
            ],
        )


def _disguises(word: str) -> Iterator[tuple[str, int, list[str]]]:
    """As `_misspellings`, for the kinds that leave every letter recognisable."""
    for alike, first in ((_SYMBOLS, 1), (_CYRILLIC, 0)):
        places = [at for at in range(first, len(word) - 1) if word[at] in alike]
        yield "lookalike", 1, [word[:at] + alike[word[at]] + word[at + 1 :] for at in places]
    halves = [
        (word[:at], word[at:])
        for at in range(2, len(word) - 1)
        if not any(
            half in lexicon.entries("words") or zipf(half) > 4 for half in (word[:at], word[at:])
        )
    ]
    if len(word) > MIN_LETTERS + 1:
        yield "spacing", 1, [" ".join(pair) for pair in halves]


@lru_cache(maxsize=50_000)
def slips(word: str) -> tuple[tuple[str, str], ...]:
    """A lower-cased word's slips with their kinds; a fixed draw where there are many."""
    if len(word) < MIN_LETTERS or zipf(word) < MIN_ZIPF or word not in lexicon.entries("words"):
        return ()
    rng = Random(word)
    found: dict[str, str] = {}
    readable = [
        (kind, count, [slip for slip in spellings if _points_to(slip, word)])
        for kind, count, spellings in _misspellings(word)
    ]
    for kind, count, spellings in (*readable, *_disguises(word)):
        for slip in rng.sample(spellings, min(count, len(spellings))):
            found.setdefault(slip, kind)
    return tuple(found.items())
