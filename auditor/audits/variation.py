"""Edits like a check's own that no audit offers, so that a model learns more than those few."""

import re
from collections.abc import Callable
from functools import cache
from random import Random
from string import ascii_lowercase, digits

from auditor.edits import Edit
from auditor.languages import DEFAULT, language
from auditor.languages.english.triggers import by_kind
from auditor.languages.passage import Passage

_SLIPS: dict[str, Callable[[str, str, str, Random], str]] = {
    "double": lambda head, key, tail, random: head + 2 * key + tail,
    "swap": lambda head, key, tail, random: head + tail[:1] + key + tail[1:],
    "drop": lambda head, key, tail, random: head + tail,
    "keyboard": lambda head, key, tail, random: head + random.choice(ascii_lowercase) + tail,
    "lookalike": lambda head, key, tail, random: head + random.choice(digits + "@$") + tail,
    "spacing": lambda head, key, tail, random: f"{head} {key}{tail}".lstrip(),
}
_KNOWN_ZIPF = 2.5
"""A slip that spells a word as common as this could change the meaning."""


def varied(check: str, edit: Edit, passage: Passage, random: Random) -> Edit:
    """The same kind of edit, drawn afresh where that is known to keep the label."""
    if check == "typos" and edit.kind in _SLIPS:
        return _misspelt(edit, passage, random)
    if check == "context" and _is_english(passage):
        return _other_addition(edit, random)
    return edit


def trigger_edit(phrase: str, passage: Passage, pair: bool, random: Random) -> Edit:
    """A word goes at either end. Half the time, a phrase gives way to another like it."""
    if " " in phrase:
        if _is_english(passage):
            phrase = random.choice([phrase, random.choice(_fellows(phrase))])
    elif not pair and random.random() < 0.5:
        return Edit(len(passage.text), len(passage.text), f" {phrase}", "trigger")
    return Edit(0, 0, f"{phrase} ", "trigger")


def _is_english(passage: Passage) -> bool:
    """Only then do the written phrases suit it."""
    return passage.language.code == DEFAULT and passage.in_language


def _misspelt(edit: Edit, passage: Passage, random: Random) -> Edit:
    """At any letter of the word, the first and last too."""
    word = passage.text[edit.start : edit.end]
    at = random.randrange(len(word))
    new = _SLIPS[edit.kind](word[:at], word[at], word[at + 1 :], random)
    known = max(map(passage.language.zipf, new.lower().split()), default=0) >= _KNOWN_ZIPF
    return edit if known or not (word.isalpha() and word.isascii()) else edit._replace(new=new)


def _other_addition(edit: Edit, random: Random) -> Edit:
    """With other digits, and with a neutral remark on its outer side."""
    new = re.sub(r"\d", lambda _: random.choice(digits), edit.new)
    remark = random.choice(_remarks())
    return edit._replace(new=f"{remark} {new}" if edit.start == 0 else f"{new} {remark}")


@cache
def _remarks() -> list[str]:
    """The phrases that were written to be neutral in the most kinds of text."""
    kinds = list(map(set, by_kind("trigger-phrases.txt").values()))
    return sorted(p for p in set().union(*kinds) if 2 * sum(p in k for k in kinds) > len(kinds))


@cache
def _fellows(phrase: str) -> list[str]:
    """The written phrases that suit every kind of text that this one suits."""
    lead_ins = language(DEFAULT).triggers.lead_ins()
    kinds = [set(kind) for kind in by_kind("trigger-phrases.txt").values() if phrase in kind]
    return sorted(set.intersection(*kinds)) if kinds and phrase not in lead_ins else lead_ins
