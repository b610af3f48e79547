"""Inflection and the indefinite article."""

import re
from functools import lru_cache

from lemminflect import getAllInflections, getAllInflectionsOOV, getAllLemmas

from auditor.languages.english.tagger import part_of_speech

BASE_TAGS = {"NN", "VB", "VBP", "JJ", "RB"}
_UNIVERSAL = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
_VOWEL_SOUND = re.compile(
    r"(?!uni(?![mnd])|unanim|ubiq|u[rst][aeiou]|eu|ewe|on(?:e(?!r)|ce))[aeiou]|h(?:our|onest|onou?r|eir)"
)


@lru_cache(maxsize=100_000)
def lemmas(word: str, tag: str) -> tuple[str, ...]:
    """The dictionary forms that a lower-cased word with this tag may have."""
    pos = part_of_speech(tag)
    if tag in BASE_TAGS or pos == "x":
        return (word,)
    return tuple(getAllLemmas(word).get(_UNIVERSAL[pos], ()))


@lru_cache(maxsize=200_000)
def inflect(lemma: str, tag: str) -> str | None:
    """A word or phrase in the form that the tag names; None where it has no such form."""
    pos = part_of_speech(tag)
    if tag in BASE_TAGS or pos == "x":
        return lemma
    words = lemma.split(" ")
    head = 0 if pos == "v" else -1
    forms = getAllInflections(words[head], _UNIVERSAL[pos])
    if pos in "nv" and not forms:
        forms = getAllInflectionsOOV(words[head], _UNIVERSAL[pos])
    found = forms.get(tag) or (forms.get("VBD") if tag == "VBN" else None)
    if not found:
        return None
    words[head] = found[0]
    return " ".join(words)


def can_be(word: str, tag: str) -> bool:
    """Whether the dictionary allows a word this tag's part of speech, or does not know it."""
    readings = getAllLemmas(word)
    return not readings or _UNIVERSAL.get(part_of_speech(tag)) in readings


def article(before: str) -> str:
    """`a` or `an`, as the sound of the next word demands."""
    return "an" if _VOWEL_SOUND.match(before.lower()) else "a"
