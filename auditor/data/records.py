"""Rows that are objects: JSON, JSON Lines, and what the Python API is given."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, filterfalse, islice
from typing import Any, TextIO

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Wanted, choose, known
from auditor.data.example import Example
from auditor.data.rows import Rows
from auditor.data.spelling import names_listed
from auditor.data.table import Table
from auditor.errors import InputError

_BROKEN = "broken JSON"
_SPLIT = re.compile(r"train(ing)?|test(ing)?|dev|val(id|idation)?|eval", re.IGNORECASE)
# Not strict: people who write JSON by hand leave tabs inside strings.
_decode = json.JSONDecoder(strict=False).decode


def read_json(name: str, file: TextIO, size: int, wanted: Wanted) -> Rows:
    """One document or one record a line, since either is saved under both endings."""
    # In a document, a line that holds a whole object is followed by a comma or ends the list.
    records = sum(line.rstrip()[-1:] == "}" and line[0] == "{" for line in islice(file, HEAD_ROWS))
    file.seek(0)
    if records < 2:
        limits.check_size(name, size, limits.MAX_DOCUMENT_BYTES)
        try:
            document = _decode(file.read())
        except (ValueError, RecursionError) as error:
            if re.search(r"\.json(\.gz)?$", name.lower()) and "Extra data" not in str(error):
                raise InputError(f"{name} is not valid JSON ({error}). Mend it there.") from None
        else:
            return read_objects(
                name, document if type(document) in (list, dict) else [document], wanted
            )
    file.seek(0)
    return read_objects(name, map(_parse, filterfalse(str.isspace, file)), wanted)


def read_objects(name: str, source: Any, wanted: Wanted) -> Rows:
    if hasattr(source, "columns") and hasattr(source, "to_dict"):
        source = {column: list(source[column]) for column in source.columns}
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"A data set cannot be of type {type(source).__name__}. "
            "Pass a name, a path, or a list of texts, (text, label) pairs or dicts."
        )
    records = iter(_unwrap(name, source, wanted) if isinstance(source, Mapping) else source)
    head = list(islice(records, HEAD_ROWS))
    records = chain(head, records)
    mappings = [record for record in head if isinstance(record, Mapping)]
    lists = [record for record in head if type(record) in (list, tuple)]
    if mappings and all(map(_is_task, mappings)):
        return read_objects(name, chain.from_iterable(map(_answers, records)), wanted)
    if mappings and 2 * len(mappings) >= sum(record is not _BROKEN for record in head):
        return _by_key(name, mappings, records, wanted)
    if lists and (wanted.text or sum(known(cell, wanted) for cell in lists[0]) > 1):
        rows = (row if isinstance(row, list | tuple) else _unread(row) for row in records)
        return Table(name, lists, wanted).rows(rows)
    return chain([choose(name, ["text", "label", "context"], wanted)], map(_as_triple, records))


def _by_key(name: str, head: list[Any], records: Iterator[Any], wanted: Wanted) -> Rows:
    keys = dict.fromkeys(chain.from_iterable(head))
    seen: set[object] = set()
    for record in records:
        if type(record) is not dict and not isinstance(record, Mapping):
            yield _unread(record)
            continue
        # Labels may begin far down a file, after the rows that nobody has labelled yet.
        if not seen.issuperset(record):
            seen.update(record)
            keys |= {key: None for key in record if known(key, wanted)}
            yield choose(name, list(keys), wanted, [list(map(row.get, keys)) for row in head])
        yield list(map(record.get, keys))


def _is_task(record: Any) -> bool:
    """Whether a record is a task as Label Studio exports it."""
    return type(record) is dict and type(record.get("data")) is dict and "annotations" in record


def _answers(task: Any) -> list[Any]:
    """One record for each different answer to a task, so that a dispute shows as a conflict."""
    if not _is_task(task):
        return [task]
    results = (one["result"] for one in task["annotations"] if not one.get("was_cancelled"))
    answers = {
        frozenset(choice for part in result for choice in part.get("value", {}).get("choices", ()))
        for result in results
    }
    return [{**task["data"], "label": sorted(answer)} for answer in answers] or [task["data"]]


def _as_triple(record: Any) -> Any:
    if isinstance(record, Example):
        return record.text, record.label, record.context
    if isinstance(record, list | tuple):
        return (*record, None, None)[:3] if 0 < len(record) <= 2 else "ragged"
    return record if record is _BROKEN else (record, None, None)


def _unread(record: object) -> str:
    return _BROKEN if record is _BROKEN else "not a record"


def _parse(line: str) -> object:
    # Files that were joined keep their byte order marks; a list cut into lines keeps its commas.
    try:
        return _decode(line.lstrip("\ufeff").rstrip(", \r\n"))
    except (ValueError, RecursionError):
        return _BROKEN


def _unwrap(name: str, document: Mapping[Any, Any], wanted: Wanted) -> list[Any]:
    """The records in an object: its columns, itself, or the one list that it wraps."""
    named = [value for key, value in document.items() if known(key, wanted)]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [str(key) for key, value in lists.items() if value and isinstance(value[0], dict)]
    splits = [str(key) for key in document if _SPLIT.fullmatch(str(key)) and not named]
    if _is_task(document) or any(isinstance(value, str) for value in named):
        return [document]
    if len(several := max(splits, tables, key=len)) > 1:
        raise InputError(
            f"{name} holds several lists of rows, or splits ({names_listed(several)}). "
            "Choose one by saving its list in a file of its own."
        )
    if {"columns", "data"} <= lists.keys():
        return [dict(zip(lists["columns"], row, strict=False)) for row in lists["data"]]
    if tables or (len(lists) == 1 and not named):
        return lists[(tables or list(lists))[0]]
    if all(isinstance(value, dict) for value in document.values()):
        index = dict.fromkeys(chain.from_iterable(document.values()))
        rows = ({key: column.get(at) for key, column in document.items()} for at in index)
        return list(rows if named else document.values())
    if len({len(column) for column in lists.values()}) > 1:
        raise InputError(f"The columns of {name} differ in length. Make them equal.")
    columns = zip(*lists.values(), strict=True)
    return [dict(zip(lists, row, strict=True)) for row in columns] or [document]
