"""Which columns hold the text, the label and the context."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from auditor.data.spelling import TRUTH, names_listed, tidy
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
    ("sentence ?[1a]", "sentence ?[2b]"),
    ("question ?1", "question ?2"),
    ("text ?[1a]", "text ?[2b]"),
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
    one_label: str | None = None
    """Of data with several labels to a row, the one to audit."""


class Columns(NamedTuple):
    """Positions in a row. A reader yields this before the rows that it describes."""

    text: int
    label: int | None = None
    context: int | None = None
    note: str | None = None
    yes_or_no: bool = False
    """Whether the label's column says if a row has `Wanted.one_label`."""


def known(name: object, wanted: Wanted) -> bool:
    """Whether a cell reads as the name of a column that matters."""
    plain = _plain(name)
    named = (_plain(flag) for flag in wanted[:3] if flag and flag != NONE and not flag.isdecimal())
    return bool(_KNOWN.fullmatch(plain)) or plain in named


def choose(
    name: str, header: Sequence[object], wanted: Wanted, head: Sequence[Sequence[object]] = ()
) -> Columns:
    """Take the columns that the user named, and recognise the others or refuse to guess."""
    names = ["" if cell is None else str(cell) for cell in header]
    text = _named(name, names, wanted.text, "text")
    label = _named(name, names, wanted.label, "label")
    context = _named(name, names, wanted.context, "context")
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
    others = {
        at: cell
        for at, cell in enumerate(names)
        if at not in (text, context) and not _NEVER_LABELS.fullmatch(_plain(cell))
    }
    switches = [at for at in others if _is_yes_or_no(row[at] for row in head if at < len(row))]
    for at in switches:
        if _plain(names[at]) == _plain(wanted.one_label) and (at == label or not wanted.label):
            return Columns(text, at, context, yes_or_no=True)
    if not wanted.label:
        label = recognise("label", _LABELS)
    if wanted.label or label is not None or not others:
        return Columns(text, label, context)
    if len(switches) > 1:
        raise which_label(name, [names[at] for at in switches], wanted.one_label)
    note = (
        f"{name} is read without labels. If one of its other columns "
        f"({names_listed(list(others.values()))}) holds them, pass --label-column NAME."
    )
    return Columns(text, None, context, note)


def which_label(name: str, labels: list[str], given: str | None) -> InputError:
    missing = f", but not {given!r}" if given else ""
    return InputError(
        f"{name} has several labels to a row ({names_listed(labels)}){missing}. Name the one to "
        "audit with --label NAME, or pass --label-column none."
    )


def _is_yes_or_no(cells: Iterable[object]) -> bool:
    values = {value.casefold() for value in map(tidy, cells) if value} - {"-1"}
    return bool(values) and values <= TRUTH.keys()


def _named(name: str, names: list[str], flag: str | None, role: str) -> int | None:
    if not flag:
        return None
    found = [at for at, cell in enumerate(names) if cell == flag] or [
        at for at, cell in enumerate(names) if _plain(cell) == _plain(flag)
    ]
    if len(found) == 1:
        return found[0]
    if flag.isdecimal() and 1 <= int(flag) <= len(names):
        return int(flag) - 1
    if flag.lower() == NONE and role != "text":
        return None
    raise InputError(
        f"Column {flag!r} is {'more than once' if found else 'not'} in {name} "
        f"(found: {names_listed(names)}). Pass a name or a number to --{role}-column."
    )


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", " ", str(name)[:200]).strip().casefold() if name is not None else ""
