"""Simplified and traditional characters. A conversion keeps every character's place."""

from functools import cache, lru_cache
from operator import ne

import regex
from opencc import OpenCC

from auditor.edits import Span
from auditor.languages.passage import Passage

HAN = regex.compile(r"\p{Han}+")
_converter = cache(OpenCC)


@lru_cache(maxsize=20_000)
def _converted(text: str, config: str) -> str:
    def convert(run: regex.Match[str]) -> str:
        new: str = _converter(config).convert(run[0])
        return new if len(new) == len(run[0]) else str(run[0])

    return str(HAN.sub(convert, text))


def simplified(text: str) -> str:
    return _converted(text, "t2s")


def traditional(text: str) -> str:
    return _converted(text, "s2tw")


@lru_cache(maxsize=64)
def is_traditional(text: str) -> bool:
    return sum(map(ne, text, simplified(text))) > sum(map(ne, text, traditional(text)))


def written_like(text: str, new: str) -> str:
    """Simplified characters, in the script of the text."""
    return traditional(new) if is_traditional(text) else new


def other_script(passage: Passage) -> tuple[str, list[Span]]:
    """The name of the script that the text is not in, and the changes that put it in that one."""
    text = passage.text
    if is_traditional(text):
        name, other = "Simplified characters", _converted(text, "tw2s")
    else:
        name, other = "Traditional characters", traditional(text)
    return name, [
        (at, at + 1, new)
        for at, (old, new) in enumerate(zip(text, other, strict=True))
        if old != new and passage.editable(at, at + 1)
    ]
