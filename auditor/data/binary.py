"""Parquet files and Excel workbooks."""

import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Columns, Wanted, choose, find_header, for_table
from auditor.data.rows import Rows
from auditor.data.spelling import listed
from auditor.errors import InputError


def read_parquet(name: str, file: IO[bytes], wanted: Wanted, classes: Sequence[str] = ()) -> Rows:
    """`classes` names the labels by number, in place of any names that the file holds."""
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file)
    names = table.schema_arrow.names
    text, label, context, note = choose(name, names, wanted)
    used = [at for at in (text, label, context) if at is not None]
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    limits.check_size(name, sum(group.total_byte_size for group in groups), limits.MAX_BYTES)
    yield Columns(0, None if label is None else 1, None if context is None else len(used) - 1, note)
    if label is not None:
        classes = classes or _class_names(table.schema_arrow.metadata, names[label])
    named = dict(enumerate(classes))
    unpacked = 0
    for batch in table.iter_batches(1024, columns=[names[at] for at in used], use_threads=False):
        unpacked += batch.nbytes  # A repeated value is stored once, so the footer understates.
        limits.check_size(name, unpacked, limits.MAX_BYTES)
        cells = [_values(batch.column(names[at])) for at in used]
        if named:
            cells[1] = [named.get(number) for number in cells[1]]
        yield from zip(*cells, strict=True)


def _values(column: Any) -> list[Any]:
    import pyarrow

    kind = column.type
    if pyarrow.types.is_nested(kind) or not re.search("string|binary", str(kind)):
        return list(column.to_pylist())
    # Through bytes, so that one invalid text does not fail its whole batch.
    cells = column.cast(pyarrow.large_binary()).to_pylist()
    return [cell if cell is None else cell.decode(errors="surrogateescape") for cell in cells]


def _class_names(metadata: dict[bytes, bytes] | None, column: str) -> list[str]:
    """Hugging Face stores classes as numbers, -1 for none, and their names in the footer."""
    info = json.loads((metadata or {}).get(b"huggingface", "{}")).get("info", {})
    feature = info.get("features", {}).get(column)
    return list(feature.get("names", ())) if isinstance(feature, dict) else []


def read_workbook(name: str, file: IO[bytes], wanted: Wanted) -> Rows:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limits.check_size(name, unpacked, limits.MAX_DOCUMENT_BYTES)
    with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    head, header, rest = _sheet(name, book, wanted)
    yield for_table(name, head, header, wanted)
    width = max(map(len, head))
    for row in chain(head[header + 1 :], rest):
        if all(cell is None or cell == "" for cell in row) or (header >= 0 and row == head[header]):
            yield ()
        else:
            # Excel writes a carriage return as _x000D_.
            cells = [unescape(cell) if isinstance(cell, str) else cell for cell in row]
            yield cells + [None] * (width - len(cells))


def _sheet(
    name: str, book: Any, wanted: Wanted
) -> tuple[list[Sequence[object]], int, Iterator[Sequence[object]]]:
    """The first rows, header position and other rows of the one sheet that holds the data."""
    sheets = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs declare too few rows.
            rows = sheet.iter_rows(values_only=True)
            head = list(islice(rows, HEAD_ROWS))
            names, header = find_header(head, wanted)
            if any(map(any, head)):
                sheets[sheet.title] = (names, head, header, rows)
    if not sheets:
        return [], -1, iter(())
    most = max(names for names, *_ in sheets.values())
    best = [title for title, (names, *_) in sheets.items() if names == most]
    if len(best) > 1 and (most or wanted.text):
        raise InputError(
            f"Several sheets of {name} could hold the data: {listed(best)}. "
            "Hide the others, or save one in a file of its own."
        )
    return sheets[best[0]][1:]
