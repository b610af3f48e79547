"""From a reader's rows to a data set: what is usable is kept, and the rest is counted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from auditor.data import limits
from auditor.data.columns import Columns
from auditor.data.example import Dataset, Example
from auditor.data.spelling import is_name, names_listed, tidy
from auditor.errors import InputError

Rows = Iterator[Columns | Sequence[Any] | str]
"""What every reader yields: the columns, then for each row its cells or the reason why it
cannot be read. A blank line has no cells."""

_Key = str | tuple[str, str]
_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(e[+-]?\d+)?")
_UNUSABLE = "\0"
"""Stands for the class of a row whose label cannot be used."""
_CONFLICT = "\0\0"


def collect(name: str, rows: Rows) -> Dataset:
    """Keep each usable text once. Every row that is not blank is kept or counted."""
    kept: dict[_Key, str | None] = {}
    repeats: Counter[_Key] = Counter()
    set_aside: Counter[str] = Counter()
    classes = _Classes(name)
    text_at, label_at, context_at, note = Columns(0)
    has_pairs = False
    for row in islice(rows, limits.MAX_ROWS + 1):
        if isinstance(row, Columns):
            text_at, label_at, context_at, note = row
            continue
        if isinstance(row, str):
            set_aside[row] += 1
            continue
        if not row:
            continue
        key: Any = row[text_at]
        fault = _fault(key)
        if context_at is not None and not fault:
            context_fault = _fault(row[context_at])
            if context_fault is None:
                key, has_pairs = (row[context_at], key), True
            elif context_fault != "empty":
                fault = context_fault
        label = None if label_at is None else classes.of(row[label_at])
        if fault or label is _UNUSABLE:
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
    examples = _examples(kept.items(), classes.names(len(kept)), has_pairs)
    if len(examples) < len(kept):
        set_aside["no context"] = len(kept) - len(examples)
    if not examples:
        raise _nothing_usable(name, set_aside)
    notes = [note] if note else []
    if count := set_aside["invalid Unicode"]:
        notes.append(f"{name} has rows that are not valid UTF-8 ({count:,}). Save it as UTF-8.")
    return Dataset(name, examples, set_aside, tuple(notes))


def _fault(text: object) -> str | None:
    if not isinstance(text, str):
        return "empty" if tidy(text) is None else "not text"
    if len(text) > limits.MAX_TEXT_CHARS:
        return "too long"
    if "\0" in text:
        return "not text"
    if text.isascii():
        return None if text and not text.isspace() else "empty"
    if _SURROGATE.search(text):
        return "invalid Unicode"
    return "empty" if _INVISIBLE.fullmatch(text) else None


def _examples(
    kept: Iterable[tuple[_Key, str | None]], names: dict[str | None, str], has_pairs: bool
) -> list[Example]:
    if has_pairs:
        pairs = ((key, label) for key, label in kept if isinstance(key, tuple))
        return [Example(text, context, names.get(label)) for (context, text), label in pairs]
    return [Example(str(text), None, names.get(label)) for text, label in kept]


def _nothing_usable(name: str, set_aside: Counter[str]) -> InputError:
    if not set_aside:
        return InputError(f"{name} has no rows. Pass data with one text in each row.")
    counts = ", ".join(f"{reason}: {count:,}" for reason, count in set_aside.most_common())
    return InputError(
        f"No row of {name} can be used ({counts}). Each needs a UTF-8 text of at most "
        f"{limits.MAX_TEXT_CHARS:,} characters; check --text-column and --label-column."
    )


class _Classes:
    """The classes of one data set, whichever way each row spells its own."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._by_cell: dict[str | int, str | None] = {}
        self._spellings: dict[str, set[str]] = {}

    def of(self, cell: Any) -> str | None:
        if type(cell) is not str and type(cell) is not int:  # True and 1 are one dict key.
            if isinstance(cell, list | tuple) and len(cell) <= 1:
                cell = cell[0] if cell else None
            if isinstance(cell, list | tuple | dict | set | bytes):
                return _UNUSABLE
            cell = "" if cell is None else str(cell)
        if cell not in self._by_cell:
            self._by_cell[cell] = self._learn(tidy(cell))
        return self._by_cell[cell]

    def names(self, rows: int) -> dict[str | None, str]:
        """One spelling for each class, whatever the order of the rows: lower case if it occurs."""
        fractions = [label for label in self._spellings if _FRACTION.fullmatch(label)]
        if len(fractions) > 10:  # Half stars are classes; probabilities are not.
            raise self._not_classes(fractions)
        # Classes are printed and stored, so a second column of texts must not pass for them.
        texts = [label for label in self._spellings if not is_name(label)]
        if len(texts) > max(2, rows / 2):
            raise self._not_classes(texts)
        return {label: max(spellings) for label, spellings in self._spellings.items()}

    def _learn(self, spelling: str | None) -> str | None:
        if spelling is None:
            return None
        if len(spelling) > limits.MAX_LABEL_CHARS or _fault(spelling):
            return _UNUSABLE
        label = spelling.casefold()
        self._spellings.setdefault(label, set()).add(spelling)
        if len(self._spellings) > limits.MAX_CLASSES:
            raise self._not_classes(list(self._spellings))
        return label

    def _not_classes(self, values: list[str]) -> InputError:
        return InputError(
            f"The labels of {self._name} are not classes ({names_listed(values, 3)}; the limit is "
            f"{limits.MAX_CLASSES:,} classes). "
            "Pass --label-column NAME, or --label-column none to audit without labels."
        )
