"""Words and phrases from the table of substitutes. Chinese words need no inflection."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from auditor.edits import Edit, Slot
from auditor.languages.base import Language
from auditor.languages.chinese.scripts import simplified, written_like
from auditor.languages.passage import Passage

_MAX_TOKENS = 4
_MAX_SUBSTITUTES = 5
_BEST, _STEP = 0.96, 0.01
_CLIPPED = 0.9
"""One character in place of a longer word often spoils the rhythm of a phrase."""
_NEAR, _FAR = 0.8, 0.6
_DEGREE = "很是?|太|挺|蛮|较|更|最|超|极|真|非常|十分|相当|特别|有点儿?|有些|[这那怎]么|极其|超级"
_MODIFIED = re.compile(rf"(?:{_DEGREE}|[不没无]|够)$")
_MODIFIES = re.compile(rf"(?:{_DEGREE}|不(?!错)|[没还颇]).|.{{4}}")
"""A substitute that has its own degree or negation, or is a set phrase, takes no other."""
_NEGATED = re.compile("(?:不是?|不算|没有?)$")
_CLAUSE_END = r"[了的啊呀哦啦]?(?!\w)"
_PLACES = {
    place: (re.compile(f"(?:{before})$"), re.compile(after))
    for place, before, after in [
        ("any", "", ""),
        ("start", r"^|\W", r"\w"),
        ("end", "", _CLAUSE_END),
        ("alone", r"^|\W", r"(?!\w)"),
        ("graded", _DEGREE, _CLAUSE_END),
        ("adverb", "", r"(?![的地了得是])\w"),
    ]
}
_CONTEXT_CHARS = 3


class _Entry(NamedTuple):
    place: str
    substitutes: list[str]


def strict(passage: Passage) -> list[Slot]:
    plain, slots = simplified(passage.text), []
    for start, end, entry in _heads(passage):
        before, after = plain[max(0, start - _CONTEXT_CHARS) : start], plain[end : end + 2]
        if not (_PLACES[entry.place][0].search(before) and _PLACES[entry.place][1].match(after)):
            continue
        if entry.place == "adverb" and _NEGATED.search(before):
            continue
        news = [
            new for new in entry.substitutes if _fits(before, plain[start:end], new, after[:1])
        ][:_MAX_SUBSTITUTES]
        rated = {new: round(_BEST - _STEP * rank, 2) for rank, new in enumerate(news)}
        rated |= {new: _CLIPPED for new in news if len(new) == 1 < end - start}
        slots += _slot(passage, start, end, rated)
    return slots


def loose(passage: Passage) -> list[Slot]:
    """The substitutes and their own substitutes, wherever the word stands."""
    table, slots = _table(passage.language), []
    for start, end, (_, near) in _heads(passage):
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


def _fits(before: str, old: str, new: str, after: str) -> bool:
    stutters = before[-1:] == new[0] != old[0] or after == new[-1] != old[-1]
    return not (stutters or (_MODIFIED.search(before) and _MODIFIES.match(new)))


def _slot(passage: Passage, start: int, end: int, rated: dict[str, float]) -> list[Slot]:
    edits = tuple(
        Edit(start, end, written, "synonym", confidence)
        for new, confidence in rated.items()
        if (written := written_like(passage.text, new)) != passage.text[start:end]
    )
    return [Slot(start, end, edits)] * bool(edits)


def _heads(passage: Passage) -> Iterator[tuple[int, int, _Entry]]:
    """The longest run of editable tokens that the table has, from left to right."""
    plain, table, tokens = simplified(passage.text), _table(passage.language), passage.tokens
    done = 0
    for at, first in enumerate(tokens):
        for last in reversed(range(at, min(at + _MAX_TOKENS, len(tokens)))):
            entry = table.get(plain[first.start : tokens[last].end])
            if entry and first.start >= done and all(passage.free[at : last + 1]):
                done = tokens[last].end
                yield first.start, done, entry


@cache
def _table(language: Language) -> dict[str, _Entry]:
    table = {}
    for place, *groups in language.table("substitutes"):
        for group in groups:
            heads, _, others = group.partition(">")
            for head in heads.split():
                news = [new for new in f"{heads} {others}".split() if new != head]
                table[head] = _Entry(place, news)
    return table
