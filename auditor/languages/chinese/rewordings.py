"""Words and phrases from the tables of substitutes. Chinese words need no inflection."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from auditor.edits import Edit, Slot
from auditor.languages.base import Language
from auditor.languages.chinese.scripts import simplified, written_like
from auditor.languages.passage import Passage

_MAX_TOKENS = 4
_BEST, _STEP = 0.9, 0.01
"""Three edits can stay above the check's floor of 0.7, and four cannot."""
_NEAR, _FAR = 0.8, 0.6
_DEGREE = "很是?|太|挺|蛮|较|更|最|超|极|真|非常|十分|相当|特别|有点儿?|有些|[这那怎]么|极其|超级"
_MODIFIED = re.compile(rf"(?:{_DEGREE}|[不没无]|够)$")
_MODIFIES = re.compile(rf"(?:{_DEGREE}|不(?!错)|[没还颇]).|.{{4}}")
"""A substitute that has its own degree or negation, or is a set phrase, takes no other."""
_NEGATED = re.compile(rf"(?:不是?|不算|不会|没有?)(?:{_DEGREE})?$")
_NEVER_NEGATED = ("adverb", "degree", "graded")
_MODIFIABLE = r"(?![的地了得是])\w"
_CLAUSE_END = r"[了的啊呀哦啦]?(?!\w)"
_PLACES = {
    place: (re.compile(f"(?:{before})$"), re.compile(after))
    for place, before, after in [
        ("any", "", ""),
        ("start", r"^|\W", r"\w"),
        ("end", "", _CLAUSE_END),
        ("alone", r"^|\W", r"(?!\w)"),
        ("graded", _DEGREE, _CLAUSE_END),
        ("adverb", "", _MODIFIABLE),
        ("degree", "", _MODIFIABLE),
        ("noun", r"^|\W|[的该个家对]", ""),
    ]
}
_CONTEXT_CHARS = 6


class _Entry(NamedTuple):
    place: str
    substitutes: list[str]
    barred: list[str]


def strict(passage: Passage) -> list[Slot]:
    plain, slots = simplified(passage.text), []
    lengths = {token.start: token.end - token.start for token in passage.tokens}
    for start, end, entry in _heads(passage, _table(passage.language, "substitutes")):
        before = plain[max(0, start - _CONTEXT_CHARS) : start]
        after = plain[end : end + _CONTEXT_CHARS]
        if _in_place(entry, before, after, lengths.get(end, 0)):
            news = [new for new in entry.substitutes if _fits(before, plain[start:end], new, after)]
            rated = {new: round(_BEST - _STEP * rank, 2) for rank, new in enumerate(news)}
            slots += _slot(passage, start, end, rated)
    return slots


def loose(passage: Passage) -> list[Slot]:
    """The substitutes and their own substitutes, wherever the word stands."""
    table, slots = _table(passage.language, "loose-substitutes"), []
    for start, end, (_, near, _) in _heads(passage, table):
        far = [other for new in near if new in table for other in table[new].substitutes]
        rated = dict.fromkeys(near, _NEAR) | {new: _FAR for new in far if new not in near}
        slots += _slot(passage, start, end, rated)
    return slots


def merged(slots: list[Slot]) -> list[Slot]:
    """In the text's order, with one slot for each span and one edit for each substitute."""
    found = []
    for (start, end), same in groupby(sorted(slots), key=lambda slot: slot[:2]):
        edits = {edit.new: edit for slot in same for edit in slot.options}.values()
        found.append(Slot(start, end, tuple(sorted(edits, key=lambda edit: -edit.confidence))))
    return found


def _in_place(entry: _Entry, before: str, after: str, next_word_chars: int) -> bool:
    left, right = _PLACES[entry.place]
    return bool(left.search(before) and right.match(after)) and not (
        (entry.place in _NEVER_NEGATED and _NEGATED.search(before))
        or (entry.place == "degree" and next_word_chars <= 1)
        or any(re.search(context, f"{before}_{after}") for context in entry.barred)
    )


def _fits(before: str, old: str, new: str, after: str) -> bool:
    stutters = before[-1:] == new[0] != old[0] or after[:1] == new[-1] != old[-1]
    pairs = (one + two for one, two in pairwise(new))
    doubles = any(pair in f"{before} {after}" for pair in pairs if pair not in old)
    return not (stutters or doubles or (_MODIFIED.search(before) and _MODIFIES.match(new)))


def _slot(passage: Passage, start: int, end: int, rated: dict[str, float]) -> list[Slot]:
    edits = tuple(
        Edit(start, end, written, "synonym", confidence)
        for new, confidence in rated.items()
        if (written := written_like(passage.text, new)) != passage.text[start:end]
    )
    return [Slot(start, end, edits)] * bool(edits)


def _heads(passage: Passage, table: dict[str, _Entry]) -> Iterator[tuple[int, int, _Entry]]:
    """The longest run of editable tokens that the table has, from left to right."""
    plain, tokens = simplified(passage.text), passage.tokens
    done = 0
    for at, first in enumerate(tokens):
        for last in reversed(range(at, min(at + _MAX_TOKENS, len(tokens)))):
            entry = table.get(plain[first.start : tokens[last].end])
            if entry and first.start >= done and all(passage.free[at : last + 1]):
                done = tokens[last].end
                yield first.start, done, entry


@cache
def _table(language: Language, name: str) -> dict[str, _Entry]:
    table = {}
    for place, group, *barred in language.table(name):
        heads, _, others = group.partition(">")
        for head in heads.split():
            news = [new for new in f"{heads} {others}".split() if new != head]
            table[head] = _Entry(place, news, barred)
    return table
