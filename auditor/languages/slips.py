"""Slips of the keyboard in any language, with no lexicon of ours."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import TYPE_CHECKING

import regex

from auditor.edits import Edit, Slot

if TYPE_CHECKING:
    from auditor.languages.base import Language
    from auditor.languages.passage import Passage

CONFIDENCE = {
    "contraction": 0.99,
    "case": 0.99,
    "punctuation": 0.99,
    "accent": 0.99,
    "double": 0.98,
    "swap": 0.97,
    "drop": 0.96,
    "lookalike": 0.96,
    "spacing": 0.95,
    "keyboard": 0.95,
}
"""An order of how little each kind disturbs a reader, not measured rates."""
_MIN_LETTERS = 4
_OF_EACH_KIND = 2
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_MARKS = frozenset(".,!?。，！？")


def typos(passage: "Passage") -> list[Slot]:
    slots = []
    openers = {span.start for span in passage.sentences}
    for at, token in enumerate(passage.tokens):
        name = token.text.istitle() and not (at in openers or passage.language.capitalises_nouns)
        if passage.free[at] and not name:
            edits = [
                Edit(token.start, token.end, new, kind, CONFIDENCE[kind])
                for new, kind in dict(_of_token(passage, at)).items()
                if new != token.text
            ]
            edits.sort(key=lambda edit: -edit.confidence)
            slots += [Slot(token.start, token.end, tuple(edits))] * bool(edits)
    return slots


def misspellings(letters: list[str], keyboard: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Each kind with its spellings. The first and the last letter stay."""
    cuts = [
        ("".join(letters[:at]), letters[at], letters[at + 1 :]) for at in range(1, len(letters) - 1)
    ]
    yield "double", [head + 2 * key + "".join(tail) for head, key, tail in cuts]
    yield "swap", [head + "".join([tail[0], key, *tail[1:]]) for head, key, tail in cuts[:-1]]
    if len(letters) > _MIN_LETTERS:
        beside = [pair for row in keyboard for pair in (*pairwise(row), *pairwise(row[::-1]))]
        yield "drop", [head + "".join(tail) for head, _, tail in cuts]
        yield (
            "keyboard",
            [
                head + hit + "".join(tail)
                for head, key, tail in cuts
                for meant, hit in beside
                if meant == key
            ],
        )


def _of_token(passage: "Passage", at: int) -> Iterator[tuple[str, str]]:
    word, language = passage.tokens[at].text, passage.language
    if word in _MARKS and passage.lower(at - 1).isalpha() and not passage.lower(at + 1).isdigit():
        if not passage.lower(at + 1) or passage.gap(at + 1) or not word.isascii():
            yield 2 * word, "punctuation"
    elif _WORD.fullmatch(word):
        letters = regex.findall(r"\p{Latin}\p{M}*|.", word)
        if len(letters) >= _MIN_LETTERS:
            yield from _of_word(word, letters, language)
        elif passage.lower(at + 1).isalpha() and not passage.gap(
            at + 1
        ):  # A script with no spaces.
            yield 2 * word, "double"


def _of_word(word: str, letters: list[str], language: "Language") -> Iterator[tuple[str, str]]:
    random = Random(word)
    for kind, spellings in misspellings(letters, language.keyboard):
        # Another real word would mislead a reader too.
        unknown = [new for new in spellings if new.casefold() not in language.frequencies]
        yield from ((new, kind) for new in random.sample(unknown, min(_OF_EACH_KIND, len(unknown))))
    yield word.upper() if word.islower() else word.lower(), "case"
    bare = regex.sub(r"(?<=\p{Latin})\p{Mn}+", "", unicodedata.normalize("NFD", word))
    bare = unicodedata.normalize("NFC", bare)
    if language.zipf(bare) < language.zipf(word) - 0.5 or not language.frequencies:
        yield bare, "accent"
