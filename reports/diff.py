"""A finding's edits as whole words, and as a marked-up text."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from auditor.reports.characters import code_point, passes_for, plain, unseen_in
from auditor.reports.record import Finding

CONTEXT_CHARS = 110
"""Unchanged text that stays in view on each side of an edit."""
MIN_FOLD_CHARS = 80
MAX_WORD_CHARS = 24
MAX_SLIP_CHARS = 2
_HARMLESS_IN_PROSE = "\n\r\t\u00a0\u3000\u200c\u200d\ufe0e\ufe0f"


class WordEdit(NamedTuple):
    start: int
    end: int
    old: str
    new: str
    kind: str


class Node(NamedTuple):
    """An HTML element: `del`, `ins`, `u` (the letters that differ), `abbr` or `span` (folded)."""

    tag: str
    children: "list[Node | str]"
    title: str = ""
    stands_for: str | None = None
    """What the text holds here, where the children only picture it."""


def word_edits(finding: Finding) -> list[WordEdit]:
    """The changes, each widened to whole words. Changes within one word become one edit."""
    text = finding.original
    edits: list[WordEdit] = []
    for change in sorted(finding.changes, key=lambda change: (change.start, change.end)):
        start, end = change.start, change.end
        left, right = text[max(0, start - 1) : start], text[end : end + 1]
        if _joins(left, text[start : start + 1], (change.new + right)[:1]):
            start -= _word_length(text[max(0, start - MAX_WORD_CHARS) : start][::-1])
        if _joins(right, text[max(0, end - 1) : end], (left + change.new)[-1:]):
            end += _word_length(text[end : end + MAX_WORD_CHARS])
        head, kind = text[start : change.start], change.kind
        if edits and start < edits[-1].end:
            last = edits.pop()
            new_before = last.new[: len(last.new) - max(0, last.end - change.start)]
            start, head, kind = last.start, new_before + text[last.end : change.start], last.kind
        new = head + change.new + text[change.end : end]
        edits.append(WordEdit(start, end, text[start:end], new, kind))
    return edits


def _in_word(char: str) -> bool:
    # Chinese and Japanese put no spaces between words, so a run of letters is a whole clause.
    return char.isalnum() and unicodedata.east_asian_width(char) != "W"


def _joins(outside: str, old_inside: str, new_inside: str) -> bool:
    return _in_word(outside) and (_in_word(old_inside) or _in_word(new_inside))


def _word_length(text: str) -> int:
    return next((index for index, char in enumerate(text) if not _in_word(char)), len(text))


def marked_up(finding: Finding) -> list[Node | str]:
    """The original with its edits inline, and long stretches between them folded."""
    nodes: list[Node | str] = []
    done = 0
    for edit in word_edits(finding):
        edit = _with_a_word(edit, finding.original[done : edit.start])
        nodes += folded(finding.original[done : edit.start], head=done > 0, tail=True)
        old, new = _sides(edit)
        nodes += [Node(tag, side) for tag, side in (("del", old), ("ins", new)) if side]
        done = edit.end
    return nodes + folded(finding.original[done:], head=True, tail=False)


def _with_a_word(edit: WordEdit, before: str) -> WordEdit:
    """An edit of punctuation alone is too small to read, so it takes in the word before it."""
    if any(map(str.isalnum, edit.old + edit.new)):
        return edit
    word = before[len(before) - _word_length(before[-MAX_WORD_CHARS:][::-1]) :]
    return edit._replace(start=edit.start - len(word), old=word + edit.old, new=word + edit.new)


def folded(text: str, *, head: bool, tail: bool) -> list[Node | str]:
    """Unchanged text, of which only the head and the tail that are asked for stay in view."""
    start = CONTEXT_CHARS if head else 0
    end = len(text) - CONTEXT_CHARS if tail else len(text)
    if end - start < MIN_FOLD_CHARS:
        return _prose(text)
    if head:
        start += _word_length(text[start : start + MAX_WORD_CHARS])
    if tail:
        end -= _word_length(text[end - MAX_WORD_CHARS : end][::-1])
    return [*_prose(text[:start]), Node("span", _prose(text[start:end])), *_prose(text[end:])]


def _prose(text: str) -> list[Node | str]:
    return list(_revealed(text, unseen_in(text).difference(_HARMLESS_IN_PROSE)))


def _sides(edit: WordEdit) -> tuple[list[Node | str], list[Node | str]]:
    old, new = edit.old, edit.new
    unseen = unseen_in(old + new)
    before = _shared_start(old, new)
    after = _shared_start(old[before:][::-1], new[before:][::-1])
    # A slip in a word is easily overlooked, so its letters are underlined.
    by_letter = max(len(old), len(new)) - before - after <= min(MAX_SLIP_CHARS, before + after)

    def side(word: str) -> list[Node | str]:
        middle = word[before : len(word) - after]
        if not by_letter or not middle:
            return list(_revealed(word, unseen))
        shown = middle.replace(" ", "\N{OPEN BOX}") if middle.isspace() else middle
        return [
            *_revealed(word[:before], unseen),
            Node("u", list(_revealed(shown, unseen)), stands_for=middle),
            *_revealed(word[len(word) - after :], unseen),
        ]

    # Look-alikes are named after the word, so that a reviewer still sees it as a reader would.
    alikes = [char for char in dict.fromkeys(new) if char not in unseen and passes_for(char, old)]
    return side(old), side(new) + [_badge(char, stands_for="") for char in alikes]


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def _revealed(text: str, unseen: set[str]) -> Iterator[Node | str]:
    """The text with a badge in the place of each unseen character."""
    done = 0
    for index, char in enumerate(text if unseen else ""):
        if char in unseen:
            yield from filter(None, [text[done:index], _badge(char, stands_for=char)])
            done = index + 1
    if text[done:]:
        yield text[done:]


def _badge(char: str, *, stands_for: str) -> Node:
    return Node("abbr", [code_point(char)], unicodedata.name(char, "").lower(), stands_for)


def spelt_out(new: str, old: str) -> str:
    """A replacement as a plain line in which look-alike characters are named."""
    return "".join(
        f"<{code_point(char)}>" if passes_for(char, old) else plain(char) for char in new
    )


def excerpt(finding: Finding) -> str:
    """One plain line, with edits as `[old -> new]` and long stretches between them cut."""

    def flat(nodes: list[Node | str]) -> str:
        return "".join(
            plain(node)
            if isinstance(node, str)
            else (" ... " if node.tag == "span" else f"<{node.children[0]}>")
            for node in nodes
        )

    line, done = "", 0
    for edit in word_edits(finding):
        line += flat(folded(finding.original[done : edit.start], head=done > 0, tail=True))
        line += f"[{plain(edit.old)} -> {spelt_out(edit.new, edit.old)}]"
        done = edit.end
    return line + flat(folded(finding.original[done:], head=True, tail=False))
