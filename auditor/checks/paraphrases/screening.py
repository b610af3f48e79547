"""Turns a text's rewordings into edits, less those that lose what a rewording must keep."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from auditor.checks.paraphrases.file import Entry
from auditor.edits import Edit, apply
from auditor.languages.passage import Passage

SPAN, WHOLE = "phrase", "paraphrase"
"""The kinds of edit."""

_CONFIDENCE = 0.95
_RARE_ZIPF = 2
"""A rarer word that opens a sentence is taken for a name."""
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
# A letter of a script that puts spaces between its words.
_SPACED = r"[^\W\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]"
_WITHIN_WORD = re.compile(rf"(?<={_SPACED})(?={_SPACED}|['’]t\b)")


class Screened(NamedTuple):
    edits: list[Edit]
    """In the text's order."""
    dropped: Counter[str]
    """By reason."""


def longest(chars: int) -> int:
    return 2 * chars + 40


def screened(passage: Passage, entry: Entry) -> Screened:
    text, dropped = passage.text, Counter[str]()
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    offered = []
    for part, others in entry.spans:
        if (at := _place(part.strip(), text)) is None:
            dropped["part not in the text"] += len(others)
        else:
            stop = at + len(part.strip())
            offered += [Edit(at, stop, new.strip(), SPAN, _CONFIDENCE) for new in others]
    offered += [Edit(start, end, new.strip(), WHOLE, _CONFIDENCE) for new in entry.whole]
    fixed, seen, edits = _names(passage), {text}, []
    for edit in sorted(offered):
        edited = apply(text, [edit])
        reason = "no change or a repeat" if edited in seen else _flaw(passage, edit, edited, fixed)
        seen.add(edited)
        if reason:
            dropped[reason] += 1
        else:
            edits.append(edit)
    return Screened(edits, +dropped)


def _place(part: str, text: str) -> int | None:
    """Where the part first stands as whole words."""
    for found in re.finditer(re.escape(part), text):
        if not any(_WITHIN_WORD.match(text, edge) for edge in found.span()):
            return found.start()
    return None


def _flaw(passage: Passage, edit: Edit, edited: str, names: set[str]) -> str | None:
    text = passage.text
    if not len(text.strip()) / 3 <= len(edited.strip()) <= longest(len(text.strip())):
        return "too long or too short"
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in set(edit.new) - set(text)):
        return "control characters"
    if not passage.spares(edit):
        return "protected term changed"
    if set(_NUMBER.findall(text)) != set(_NUMBER.findall(edited)):
        return "number changed"
    if any(_place(name, edited) is None for name in names):
        return "name or link changed"
    return None


def _names(passage: Passage) -> set[str]:
    """Links, handles and code, and English words whose capital shows them to be names.

    A capital shows nothing in a headline, nor in a language that gives one to every noun.
    """
    text, tokens, language = passage.text, passage.tokens, passage.language
    names = {t.text for t, prose in zip(tokens, passage.prose, strict=True) if not prose}
    if passage.in_language and language.code == "en":
        sentences = [[tokens[at] for at in s if tokens[at].is_word] for s in passage.sentences]
        inner = [token.text for words in sentences for token in words[1:] if len(token.text) > 1]
        capitals = [word for word in inner if word[0].isupper()]
        if len(capitals) <= max(2, len(inner) / 2):
            names.update(capitals)
        known = {name for _, row in language.table("first-names") for name in row.split()}
        for first, *_ in filter(None, sentences):
            rare = first.text.istitle() and language.zipf(first.lower) < _RARE_ZIPF
            if rare or first.text in known:
                names.add(first.text)
    return {name for name in names if _place(name, text) is not None}
