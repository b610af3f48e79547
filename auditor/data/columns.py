"""Which columns hold the text, the label and the context."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from auditor.data.spelling import is_name, names_listed
from auditor.errors import InputError

HEAD_ROWS = 200
"""How far down a header is looked for."""
NONE = "none"

# The first group with a column in the file decides; two columns in that group are ambiguous.
_TEXTS = (
    "text",
    "texts|sentences?|reviews?|content|body|comments?|tweets?|messages?|inputs?|utterance|document"
    "|phrase|post|feedback|(review|comment|tweet|message|full|input|sentiment) ?(text|body)",
)
_LABELS = (
    "label",
    "labels|class|sentiment|polarity|(gold|true|class|sentiment) ?label|ground ?truth",
    "category|target|intent|topic|emotion|gold|y|label (text|name|id)|is (toxic|spam)",
)
_PAIRS = (
    ("premise", "hypothesis"),
    ("sentence ?1", "sentence ?2"),
    ("sentence a", "sentence b"),
    ("question ?1", "question ?2"),
    ("text ?1", "text ?2"),
    ("text a", "text b"),
    ("text", "text pair"),
    ("question", "sentence"),
    ("context", "text"),
)
_KNOWN = re.compile("|".join([*_TEXTS, *_LABELS, *(name for pair in _PAIRS for name in pair)]))
_NEVER_LABELS = re.compile(r"|(.* )?(id|idx|index|date|time|url)|unnamed \d+")


class Wanted(NamedTuple):
    """The columns that the user named."""

    text: str | None = None
    label: str | None = None
    context: str | None = None


class Columns(NamedTuple):
    """Positions in a row. A reader yields this before the rows that it describes."""

    text: int
    label: int | None = None
    context: int | None = None
    note: str | None = None


def known(name: object, wanted: Wanted) -> bool:
    """Whether a cell reads as the name of a column that matters."""
    plain = _plain(name)
    named = (_plain(flag) for flag in wanted if flag and flag != NONE and not flag.isdecimal())
    return bool(_KNOWN.fullmatch(plain)) or plain in named


def find_header(head: Sequence[Sequence[object]], wanted: Wanted) -> tuple[int, int]:
    """How many names the likeliest header holds, and its position; (0, -1) without one."""
    best = (0, -1)
    for position, row in enumerate(head):
        names = sum(known(cell, wanted) for cell in row)
        if names > best[0] and (names > 1 or not _is_data(head, position, wanted)):
            best = (names, position)
    return best


def for_table(name: str, head: Sequence[Sequence[object]], header: int, wanted: Wanted) -> Columns:
    """Choose the columns of a sheet or a delimited file, whose header may be missing (-1)."""
    if header >= 0:
        return choose(name, head[header], wanted)
    width = max(map(len, head), default=0)
    if wanted.text and wanted.text.isdecimal():
        return choose(name, [str(number + 1) for number in range(width)], wanted)
    first = max((_filled(row) for row in head[:5]), key=len, default=[])
    if not first:
        raise InputError(f"{name} is empty. Pass a file with one text in each row.")
    found = f"found: {names_listed(first)}" if _is_header(first, head) else "it shows no header"
    raise InputError(
        f"{name} has no column called {wanted.text or 'text'!r} ({found}). Pass "
        "--text-column NAME or, if there is no header, numbers: --text-column 1 --label-column 2."
    )


def choose(name: str, header: Sequence[object], wanted: Wanted) -> Columns:
    """Take the columns that the user named, and recognise the others or refuse to guess."""
    names = ["" if cell is None else str(cell) for cell in header]
    text, label, context = (
        _named(name, names, flag, role) for role, flag in zip(Wanted._fields, wanted, strict=True)
    )
    taken = [column for column in (text, label, context) if column is not None]
    if len(set(taken)) < len(taken):
        raise InputError(f"One column of {name} is named by two flags. Give each its own column.")

    def matching(pattern: str) -> list[int]:
        return [at for at, cell in enumerate(names) if re.fullmatch(pattern, _plain(cell))]

    def recognise(role: str, groups: Sequence[str]) -> int | None:
        for group in groups:
            found = [at for at in matching(group) if at not in (text, label, context)]
            if len(found) > 1:
                raise InputError(
                    f"Several columns of {name} could be the {role}: "
                    f"{names_listed([names[at] for at in found])}. Choose one by name or number, "
                    f"as in --{role}-column {found[0] + 1}."
                )
            if found:
                return found[0]
        return None

    for first, second in _PAIRS:
        firsts, seconds = matching(first), matching(second)
        whole = len(firsts) == len(seconds) == 1 and label not in firsts + seconds
        if whole and text in (None, *seconds) and context in (None, *firsts):
            text = seconds[0]
            context = context if wanted.context else firsts[0]
            break
    if text is None:
        text = recognise("text", _TEXTS)
    if text is None and len(names) == 1 and not taken and not known(names[0], wanted):
        text = 0
    if text is None:
        raise InputError(
            f"No column of {name} is called 'text' or the like (found: {names_listed(names)}). "
            "Pass --text-column NAME."
        )
    if wanted.label:
        return Columns(text, label, context)
    label = recognise("label", _LABELS)
    others = [
        cell
        for at, cell in enumerate(names)
        if at not in (text, context) and not _NEVER_LABELS.fullmatch(_plain(cell))
    ]
    note = None
    if label is None and others:
        note = (
            f"{name} is read without labels. If one of its other columns ({names_listed(others)}) "
            "holds them, pass --label-column NAME."
        )
    return Columns(text, label, context, note)


def _is_data(head: Sequence[Sequence[object]], position: int, wanted: Wanted) -> bool:
    """Whether a row's one known word, say "feedback", is a value rather than a column's name."""
    row = head[position]
    at = next(at for at, cell in enumerate(row) if known(cell, wanted))
    recurs = any(other != row and other[at : at + 1] == row[at : at + 1] for other in head)
    rows_above = sum(len(_filled(other)) >= len(_filled(row)) for other in head[:position])
    return rows_above > 2 or (recurs and len(_filled(row)) > 1)


def _is_header(cells: list[str], head: Sequence[Sequence[object]]) -> bool:
    """Whether a row with no known name is surely a header: a short text looks like a name too."""
    counts = Counter(cell for row in head for cell in _filled(row))
    named = all(is_name(cell) and re.search(r"[^\W\d]", cell) for cell in cells)
    one_word = any(len(cell.split()) == 1 for cell in cells)
    return named and one_word and all(counts[cell] == 1 for cell in cells)


def _named(name: str, names: list[str], flag: str | None, role: str) -> int | None:
    if not flag:
        return None
    found = [at for at, cell in enumerate(names) if cell == flag] or [
        at for at, cell in enumerate(names) if _plain(cell) == _plain(flag)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{name} has {len(found)} columns called {flag!r}. "
            f"Choose one by number, as in --{role}-column {found[0] + 1}."
        )
    if flag.isdecimal() and 1 <= int(flag) <= len(names):
        return int(flag) - 1
    if flag.lower() == NONE and role != "text":
        return None
    raise InputError(
        f"Column {flag!r} is not in {name} (found: {names_listed(names)}). "
        f"Pass one of those to --{role}-column."
    )


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", " ", str(name)[:200]).strip().casefold() if name is not None else ""


def _filled(row: Sequence[object]) -> list[str]:
    return [str(cell) for cell in row if cell is not None and str(cell).strip()]
