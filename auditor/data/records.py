"""Rows that are objects: JSON, JSON Lines, lines of text, and what the Python API is given."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import Any, TextIO

from auditor.data.columns import HEAD_ROWS, Columns, Wanted, choose, known
from auditor.data.example import Example
from auditor.data.rows import Rows
from auditor.data.spelling import names_listed
from auditor.errors import InputError

_BLANK = object()
_BROKEN = object()
_FASTTEXT = re.compile(r"((?:__label__\S+[ \t]*)+)(.*)", re.DOTALL)
# Not strict: people who write JSON by hand leave tabs inside strings.
_decode = json.JSONDecoder(strict=False).decode


def read_objects(source: Any, wanted: Wanted) -> Rows:
    """Rows held in memory. A data frame or a dict is read by its columns."""
    if hasattr(source, "columns") and hasattr(source, "to_dict"):
        source = {column: list(source[column]) for column in source.columns}
    if isinstance(source, Mapping):
        source = _unwrap("data", source, wanted)
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"A data set cannot be of type {type(source).__name__}. "
            "Pass a name, a path, or a list of texts, (text, label) pairs or dicts."
        )
    return read_records("data", source, wanted)


def read_json(name: str, file: TextIO, wanted: Wanted) -> Rows:
    try:
        document = _decode(file.read())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). Mend it there.") from None
    if isinstance(document, dict):
        document = _unwrap(name, document, wanted)
    return read_records(name, document if isinstance(document, list) else [document], wanted)


def read_json_lines(name: str, file: TextIO, wanted: Wanted) -> Rows:
    return read_records(name, map(_parse, file), wanted)


def holds_json_lines(file: TextIO) -> bool:
    """Tell one record a line from one document, since either is saved under both endings."""
    head = [line.strip() for line in islice(file, HEAD_ROWS) if not line.isspace()]
    file.seek(0)
    if len(head) < 2:
        return not head
    # Inside a document, a whole value can only follow one of these marks.
    return any(
        not before.endswith((",", "[", ":")) and _parse(line) is not _BROKEN
        for before, line in pairwise(["", *head])
    )


def read_lines(name: str, file: TextIO, wanted: Wanted) -> Rows:
    """One text a line, after its fastText label if it has one."""
    yield choose(name, ["text", "label"], wanted)
    for line in file:
        line = line.rstrip("\r\n")
        if tagged := _FASTTEXT.match(line):
            yield tagged[2], [tag.removeprefix("__label__") for tag in tagged[1].split()]
        else:
            yield (line, None) if line.strip() else ()


def read_records(name: str, records: Iterable[Any], wanted: Wanted) -> Rows:
    rest = iter(records)
    head = list(islice(rest, HEAD_ROWS))
    shapes = [record for record in head if record is not _BLANK and record is not _BROKEN]
    mappings = [record for record in shapes if isinstance(record, Mapping)]
    if mappings and 2 * len(mappings) >= len(shapes):
        keys = list(dict.fromkeys(chain.from_iterable(mappings)))
        return _by_key(name, keys, chain(head, rest), wanted)
    if head and isinstance(head[0], list | tuple) and len(head[0]) > 1:
        header = head[0]
        if sum(known(cell, wanted) for cell in header) > 1:
            rows = chain(head[1:], rest)
            return _by_position(choose(name, header, wanted), len(header), rows)
    if wanted.text and wanted.text.isdecimal():
        width = max((len(row) for row in shapes if isinstance(row, list | tuple)), default=1)
        numbers = [str(number + 1) for number in range(width)]
        return _by_position(choose(name, numbers, wanted), width, chain(head, rest))
    columns = choose(name, ["text", "label", "context"], wanted)
    return _by_position(columns, 3, map(_as_triple, chain(head, rest)))


def _by_key(name: str, keys: list[Any], records: Iterator[Any], wanted: Wanted) -> Rows:
    seen = set(keys)
    used: list[Any] = []
    for record in records:
        if type(record) is not dict and not isinstance(record, Mapping):
            yield _unread(record)
            continue
        if not seen.issuperset(record):
            # Labels may begin far down a file, after the rows that nobody has labelled yet.
            if late := [key for key in record if key not in seen and known(key, wanted)]:
                keys, used = keys + late, []
            seen.update(record)
        if not used:
            text, label, context, note = choose(name, keys, wanted)
            used = [keys[at] if at is not None else _BLANK for at in (text, label, context)]
            yield Columns(0, None if label is None else 1, None if context is None else 2, note)
        yield record.get(used[0]), record.get(used[1]), record.get(used[2])


def _by_position(columns: Columns, width: int, records: Iterable[Any]) -> Rows:
    yield columns
    for record in records:
        if isinstance(record, list | tuple):
            yield record if len(record) == width else "ragged"
        else:
            yield _unread(record)


def _as_triple(record: Any) -> Any:
    if isinstance(record, Example):
        return record.text, record.label, record.context
    if isinstance(record, list | tuple):
        return (*record, None, None)[:3] if len(record) <= 2 else ()
    return record if record is _BLANK or record is _BROKEN else (record, None, None)


def _unread(record: object) -> tuple[()] | str:
    if record is _BLANK:
        return ()
    return "broken JSON" if record is _BROKEN else "not a record"


def _parse(line: str) -> object:
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        pass
    # Files that were joined keep their byte order marks; a list cut into lines keeps its commas.
    bare = line.strip().lstrip("\ufeff").rstrip(",")
    if not bare:
        return _BLANK
    return _BROKEN if bare == line.strip() else _parse(bare)


def _unwrap(name: str, document: Mapping[Any, Any], wanted: Wanted) -> list[Any]:
    """The records in an object: its columns, itself, or the one list that it wraps."""
    named = [value for key, value in document.items() if known(key, wanted)]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(tables) == 1 and not any(isinstance(value, str) for value in named):
        return lists[tables[0]]
    if len(tables) > 1:
        raise InputError(
            f"{name} holds several lists of rows ({names_listed(list(map(str, tables)))}). "
            "Save the one to audit in a file of its own."
        )
    if {"columns", "data"} <= lists.keys():
        return [dict(zip(lists["columns"], row, strict=False)) for row in lists["data"]]
    if document and all(isinstance(value, dict) for value in document.values()):
        if not named:
            return list(document.values())
        index = dict.fromkeys(chain.from_iterable(document.values()))
        return [{key: column.get(at) for key, column in document.items()} for at in index]
    if len(lists) == 1 and not named:
        return next(iter(lists.values()))
    if not lists or any(isinstance(value, str) for value in named):
        return [document]
    if len({len(column) for column in lists.values()}) > 1:
        lengths = names_listed([f"{key}: {len(column)}" for key, column in lists.items()])
        raise InputError(f"The columns of {name} differ in length ({lengths}). Make them equal.")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
