"""Parquet files."""

import json
import re
from collections.abc import Sequence
from typing import IO, Any

from auditor.data import limits
from auditor.data.columns import Columns, Wanted, choose
from auditor.data.rows import Rows


def read(name: str, file: IO[bytes], wanted: Wanted, classes: Sequence[str] = ()) -> Rows:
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
    named = {-1: None, **dict(enumerate(classes))}
    unpacked = 0
    for batch in table.iter_batches(1024, columns=[names[at] for at in used], use_threads=False):
        unpacked += batch.nbytes  # A repeated value is stored once, so the footer understates.
        limits.check_size(name, unpacked, limits.MAX_BYTES)
        cells = [_values(batch.column(names[at])) for at in used]
        if classes:
            cells[1] = [named.get(number, number) for number in cells[1]]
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
