"""Parquet files."""

import json
import re
from collections.abc import Sequence
from typing import IO, Any

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Wanted, choose
from auditor.data.rows import Rows


def read(name: str, file: IO[bytes], wanted: Wanted, classes: Sequence[str] = ()) -> Rows:
    """`classes` names the labels by number, in place of any names that the file holds."""
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file)
    names = table.schema_arrow.names
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    limits.check_size(name, sum(group.total_byte_size for group in groups), limits.MAX_BYTES)
    first = next(table.iter_batches(HEAD_ROWS, use_threads=False), None)
    head = list(zip(*map(_values, first.columns), strict=True)) if first else []
    yield (columns := choose(name, names, wanted, head))
    label = None if columns.yes_or_no else columns.label
    if label is not None:
        classes = classes or _class_names(table.schema_arrow.metadata, names[label])
    named = {-1: None, **dict(enumerate(classes))}
    used = [names[at] for at in columns[:3] if at is not None]
    unpacked = 0
    for batch in table.iter_batches(1024, columns=used, use_threads=False):
        unpacked += batch.nbytes  # A repeated value is stored once, so the footer understates.
        limits.check_size(name, unpacked, limits.MAX_BYTES)
        cells = [_values(batch[key]) if key in used else [None] * len(batch) for key in names]
        if classes and label is not None:
            cells[label] = [_renamed(cell, named) for cell in cells[label]]
        yield from zip(*cells, strict=True)


def _renamed(cell: Any, named: dict[int, str | None]) -> Any:
    return [named.get(n, n) for n in cell] if type(cell) is list else named.get(cell, cell)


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
    return list(feature.get("feature", feature).get("names", ())) if type(feature) is dict else []
