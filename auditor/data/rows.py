"""From a reader's rows to a data set: what is usable is kept, and the rest is counted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from auditor.data import limits
from auditor.data.classes import UNUSABLE, Class, Classes
from auditor.data.columns import Columns
from auditor.data.example import Dataset, Example
from auditor.data.spelling import tidy
from auditor.errors import InputError

Rows = Iterator[Columns | Sequence[Any] | str]
"""What every reader yields: the columns, then for each row its cells or the reason why it
cannot be read. A blank line has no cells."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*")
_CONFLICT = "\0\0"


class Note(str):
    """A line for the user about how the file was read, which a reader yields among its rows."""


def collect(name: str, rows: Rows, one_label: str | None = None) -> Dataset:
    """Keep each usable text once. Every row that is not blank is kept or counted."""
    kept: dict[str | tuple[str, str], Class] = {}
    repeats: Counter[str | tuple[str, str]] = Counter()
    set_aside: Counter[str] = Counter()
    classes = Classes(name, one_label)
    notes: list[str] = []
    text_at, label_at, context_at, note, yes_or_no = Columns(0)
    for row in islice(rows, limits.MAX_ROWS + 1):
        if isinstance(row, Columns):
            text_at, label_at, context_at, note, yes_or_no = row
        elif isinstance(row, Note):
            notes.append(str(row))
        elif isinstance(row, str):
            set_aside[row] += 1
        elif row:
            key: Any = row[text_at]
            fault = _fault(key)
            if context_at is not None and (context_fault := _fault(row[context_at])) != "empty":
                key, fault = (key, row[context_at]), fault or context_fault
            label = None if label_at is None else classes.of(row[label_at])
            if fault or label is UNUSABLE:
                set_aside[fault or "unusable label"] += 1
            elif key not in kept:
                kept[key] = label
            else:
                repeats[key] += 1
                if label is not None and kept[key] != label:
                    kept[key] = label if kept[key] is None else _CONFLICT
    if next(rows, None) is not None:
        raise InputError(
            f"{name} has more than the limit of {limits.MAX_ROWS:,} rows. Pass a sample of them."
        )
    for key, count in repeats.items():
        if kept[key] is _CONFLICT:
            del kept[key]
            set_aside["conflicting labels"] += count + 1
        else:
            set_aside["duplicate"] += count
    names = classes.names(kept.values(), yes_or_no)
    pairs = [Example(*key, names.get(kept[key])) for key in kept if isinstance(key, tuple)]
    examples = pairs or [Example(str(text), None, names.get(label)) for text, label in kept.items()]
    if len(examples) < len(kept):
        set_aside["no context"] = len(kept) - len(examples)
    if not examples:
        counts = ", ".join(f"{reason}: {count:,}" for reason, count in set_aside.most_common())
        raise InputError(
            f"No row of {name} can be used ({counts or 'it has no rows'}). Each needs a text of at "
            f"most {limits.MAX_TEXT_CHARS:,} characters; check --text-column and --label-column."
        )
    return Dataset(name, examples, set_aside, tuple(dict.fromkeys(filter(None, [*notes, note]))))


def _fault(text: object) -> str | None:
    if not isinstance(text, str):
        return "empty" if tidy(text) is None else "not text"
    if len(text) > limits.MAX_TEXT_CHARS:
        return "too long"
    if "\0" in text:
        return "not text"
    if not text.isascii() and _SURROGATE.search(text):
        return "invalid Unicode"
    return "empty" if _INVISIBLE.fullmatch(text) else None
