"""Where words begin and end, and which of them may be misspelt."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import rjieba

from auditor.languages.base import Language, Token
from auditor.languages.chinese.scripts import HAN, simplified
from auditor.languages.passage import Passage

FIXED = frozenset("不没未无非别否勿莫零一二两三四五六七八九十百千万亿半")
"""Negations and numerals, which no slip takes away or brings in."""
_GRADED = re.compile("(很|非常|[太挺真较](?=[好差大小快慢贵高低多少烂棒远近脏旧]$))(.+)")
_NAME_TAGS = ("nr", "ns", "nt", "nz")
_COMMON_ZIPF = 3.3


def joined(text: str, letters: list[Token]) -> list[Token]:
    """The tokens, with the characters of each word put together."""
    # A character's token may go on, with a variation selector for example.
    tokens, ends = [], {token.start + 1: token.end for token in letters}
    for run in HAN.finditer(text):
        start = run.start()
        for word in _cut(simplified(run[0])):
            end = ends.get(start + len(word), start + len(word))
            tokens.append(Token(start, end, text[start:end], text[start:end]))
            start += len(word)
    return sorted(tokens + [token for token in letters if not HAN.match(token.text)])


def _cut(run: str) -> Iterator[str]:
    # The dictionary lists some adjectives together with an adverb such as "very".
    for word in rjieba.cut(run):
        yield from graded.groups() if (graded := _GRADED.fullmatch(word)) else [word]


@lru_cache(maxsize=50_000)
def part_of_speech(word: str) -> str:
    """The tag that jieba's dictionary gives a word in simplified characters."""
    return str(rjieba.tag(word)[0][1])


@cache
def listed(language: Language, table: str) -> frozenset[str]:
    return frozenset(row[0] for row in language.table(table))


def common(passage: Passage) -> Iterator[tuple[Token, str]]:
    """The editable words that a reader knows well, and their simplified forms.

    Names, numbers and negations are left out.
    """
    language, plain = passage.language, simplified(passage.text)
    for token, free in zip(passage.tokens, passage.free, strict=True):
        word = plain[token.start : token.end]
        if free and _is_common(language, word):
            yield token, word


@lru_cache(maxsize=50_000)
def _is_common(language: Language, word: str) -> bool:
    if not HAN.fullmatch(word) or word in listed(language, "negations"):
        return False
    return word in listed(language, "charged-words") or (
        language.zipf(word) >= _COMMON_ZIPF
        and not part_of_speech(word).startswith(("m", *_NAME_TAGS))
    )
