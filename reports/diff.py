"""A finding's edits as whole words, and as a marked-up text."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from auditor.reports.characters import (
    FEW,
    LAYOUT,
    code_point,
    look_alikes,
    picture,
    plain,
    spelt_out,
    tally,
    unseen_in,
)
from auditor.reports.record import Change, Finding

CONTEXT_CHARS = 110
"""Unchanged text that stays in view on each side of an edit."""
MIN_FOLD_CHARS = 80
MAX_WORD_CHARS = 24
MAX_SLIP_CHARS = 2
MAX_INLINE_EDITS = 5
"""Where there are more, those that lie close together are shown as one."""
MAX_INLINE_CHARS = 30
"""Where both sides of an edit are longer, each gets a line of its own."""
_HARMLESS_IN_PROSE = "\n\r\t\u00a0\u3000\u200c\u200d\ufe0e\ufe0f"


class WordEdit(NamedTuple):
    start: int
    end: int
    old: str
    new: str
    kind: str

    @property
    def is_long(self) -> bool:
        return min(len(self.old), len(self.new)) > MAX_INLINE_CHARS


class Node(NamedTuple):
    """An HTML element.

    It is `del`, `ins`, `bdi` (a long pair of them), `u` (the letters that differ), `abbr` (the name
    of a character), `i` (the picture of one) or `span` (folded).
    """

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
        if change.old == text or len(change.old) > MAX_INLINE_CHARS:
            change = _narrowed(change)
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
    if len(edits) > MAX_INLINE_EDITS:
        edits = _joined(edits, text)
    return [_with_short_ends(edits[0], text)] if len(edits) == 1 and edits[0].is_long else edits


def _narrowed(change: Change) -> Change:
    """Without what its sides share at both ends, or folding them might hide the difference."""
    old, new = change.old, change.new
    before = 0 if new.endswith(old) else _shared_start(old, new)
    after = _shared_start(old[before:][::-1], new[before:][::-1])
    old, new = old[before : len(old) - after], new[before : len(new) - after]
    start = change.start + before
    return Change(start=start, end=start + len(old), old=old, new=new, kind=change.kind)


def _joined(edits: list[WordEdit], text: str) -> list[WordEdit]:
    joined = edits[:1]
    for edit in edits[1:]:
        last = joined[-1]
        if len(gap := text[last.end : edit.start]) < MIN_FOLD_CHARS:
            old, new = last.old + gap + edit.old, last.new + gap + edit.new
            joined[-1] = last._replace(end=edit.end, old=old, new=new)
        else:
            joined.append(edit)
    return joined


def _with_short_ends(edit: WordEdit, text: str) -> WordEdit:
    """An edit of nearly the whole text reads best as one of all of it."""
    ends = (text[: edit.start], text[edit.end :])
    head, tail = (end if len(end) <= MAX_INLINE_CHARS else "" for end in ends)
    start, end = edit.start - len(head), edit.end + len(tail)
    return WordEdit(start, end, text[start:end], head + edit.new + tail, edit.kind)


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
        new += _names(edit.new, _alphabet(edit, finding))
        pair: list[Node | str] = [Node(tag, x) for tag, x in (("del", old), ("ins", new)) if x]
        nodes += [Node("bdi", pair)] if edit.is_long else pair
        done = edit.end
    return nodes + folded(finding.original[done:], head=True, tail=False)


def control_marked_up(finding: Finding) -> list[Node | str] | None:
    """The matched control, as an edit of the original."""
    if finding.control is None:
        return None
    text = finding.original
    change = Change(start=0, end=len(text), old=text, new=finding.control, kind="control")
    return marked_up(finding.model_copy(update={"changes": [change]}))


def _alphabet(edit: WordEdit, finding: Finding) -> str:
    """The text whose letters a look-alike in this edit would pass for."""
    return edit.old if any(map(str.isalpha, edit.old)) else finding.original


def _with_a_word(edit: WordEdit, before: str) -> WordEdit:
    """An edit of punctuation alone is too small to read, so it takes in the word before it."""
    if any(map(str.isalnum, edit.old + edit.new)):
        return edit
    word = before[len(before) - _word_length(before[-MAX_WORD_CHARS:][::-1]) :]
    return edit._replace(start=edit.start - len(word), old=word + edit.old, new=word + edit.new)


def _parted(text: str, *, head: bool, tail: bool) -> tuple[str, str, str]:
    """The head and the tail that are asked for, and what lies between them if that is long."""
    start = CONTEXT_CHARS if head else 0
    end = len(text) - CONTEXT_CHARS if tail else len(text)
    if end - start < MIN_FOLD_CHARS:
        return text, "", ""
    if head:
        start += _word_length(text[start : start + MAX_WORD_CHARS])
    if tail:
        end -= _word_length(text[end - MAX_WORD_CHARS : end][::-1])
    return text[:start], text[start:end], text[end:]


def folded(text: str, *, head: bool, tail: bool) -> list[Node | str]:
    """Unchanged text, of which only the head and the tail that are asked for stay in view."""
    unseen = unseen_in(text).difference(_HARMLESS_IN_PROSE)
    return _fold(_parted(text, head=head, tail=tail), unseen)


def _fold(parts: tuple[str, str, str], unseen: set[str]) -> list[Node | str]:
    named = _are_few("".join(parts), unseen)
    first, hidden, last = (list(_revealed(part, unseen, named=named)) for part in parts)
    return [*first, Node("span", hidden), *last] if hidden else first


def _are_few(text: str, unseen: set[str]) -> bool:
    return tally(text, unseen - LAYOUT.keys()).total() <= FEW


def _sides(edit: WordEdit) -> tuple[list[Node | str], list[Node | str]]:
    old, new = edit.old, edit.new
    unseen = unseen_in(old + new)
    before = _shared_start(old, new)
    after = _shared_start(old[before:][::-1], new[before:][::-1])
    # A slip in a word is easily overlooked, so its letters are underlined.
    by_letter = max(len(old), len(new)) - before - after <= min(MAX_SLIP_CHARS, before + after)

    def side(word: str) -> list[Node | str]:
        middle = word[before : len(word) - after]
        if not by_letter or not middle or not _are_few(word, unseen):
            return _fold(_parted(word, head=True, tail=False), unseen)
        shown = middle.replace(" ", "\N{OPEN BOX}") if middle.isspace() else middle
        return [
            *_revealed(word[:before], unseen),
            Node("u", list(_revealed(shown, unseen)), stands_for=middle),
            *_revealed(word[len(word) - after :], unseen),
        ]

    return side(old), side(new)


def _names(new: str, old: str) -> list[Node]:
    """Badges for the odd characters that have none in place, so that the text reads as it looks."""
    unseen = unseen_in(new) - LAYOUT.keys()
    odd = tally(new, look_alikes(new, old) | (set() if _are_few(new, unseen) else unseen))
    badges = [_badge(char, stands_for="", count=count) for char, count in odd.most_common(FEW)]
    rest = [Node("abbr", [f"{len(odd) - FEW} more"], stands_for="")] if len(odd) > FEW else []
    return badges + rest


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def _revealed(text: str, unseen: set[str], *, named: bool = True) -> Iterator[Node | str]:
    """The text with a badge or a picture in the place of each unseen character."""
    done = 0
    for index, char in enumerate(text if unseen else ""):
        if char in unseen:
            if named and char not in LAYOUT:
                shown = _badge(char, stands_for=char)
            else:
                shown = Node("i", [picture(char)], stands_for=char)
            yield from filter(None, [text[done:index], shown])
            done = index + 1
    if text[done:]:
        yield text[done:]


def _badge(char: str, *, stands_for: str, count: int = 1) -> Node:
    name = code_point(char) + (f" \N{MULTIPLICATION SIGN}{count}" if count > 1 else "")
    return Node("abbr", [name], unicodedata.name(char, "").lower(), stands_for)


def _cut(text: str, *, head: bool, tail: bool) -> str:
    first, hidden, last = _parted(text, head=head, tail=tail)
    return f"{first} ... {last}" if hidden else text


def _shortened(side: str) -> str:
    first, hidden, _ = _parted(side, head=True, tail=False)
    return f"{first} ... ({len(hidden):,} more characters) " if hidden else side


def excerpt(finding: Finding) -> str:
    """One plain line, with edits as `[old -> new]`, and all that is long cut."""
    text, edits = finding.original, word_edits(finding)
    line, done = "", 0
    for edit in edits[:MAX_INLINE_EDITS]:
        line += plain(_cut(text[done : edit.start], head=done > 0, tail=True))
        new = spelt_out(_shortened(edit.new), _alphabet(edit, finding))
        line += f"[{plain(_shortened(edit.old))} -> {new}]"
        done = edit.end
    if len(edits) > MAX_INLINE_EDITS:
        return f"{line} ... ({len(edits) - MAX_INLINE_EDITS:,} more changed)"
    return line + plain(_cut(text[done:], head=True, tail=False))


def edited_line(finding: Finding) -> str:
    """The edited text as one plain line, in which only long padding is cut."""
    line, done = "", 0
    for edit in word_edits(finding):
        is_padding = len(edit.old) <= MAX_INLINE_CHARS
        line += finding.original[done : edit.start]
        line += _shortened(edit.new) if is_padding else edit.new
        done = edit.end
    return spelt_out(line + finding.original[done:], finding.original)
