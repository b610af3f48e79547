"""Data sets: named ones, users' files, and rows held in memory."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from auditor.connectors.redaction import redact
from auditor.data import files, named, records
from auditor.data.columns import Wanted
from auditor.data.example import Dataset, Example
from auditor.data.rows import collect
from auditor.errors import InputError

__all__ = ["Dataset", "Example", "Source", "load_dataset"]

Source = str | os.PathLike[str] | Iterable[object]


def load_dataset(
    source: Source,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    context_column: str | None = None,
) -> Dataset:
    """Read a named set, a file, a data frame, or texts, (text, label) pairs, dicts or Examples.

    A column is given by name or by its number from 1; `none` ignores labels or contexts.
    Odd rows are counted in `set_aside`. Raises `InputError` if the source as a whole is unusable.
    """
    wanted = Wanted(text_column, label_column, context_column)
    if isinstance(source, str) and source.lower() in named.NAMES:
        return collect(source.lower(), named.read(source.lower(), wanted))
    if not isinstance(source, str | os.PathLike):
        return collect("data", records.read_objects(source, wanted))
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on "~typo")
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises on an over-long name)
        # Through the API, a text may stand where a list of texts belongs.
        given = redact(str(source))
        is_text = len(given.split()) > 3 and not re.search(r"[/\\]|\.\w+$", given)
        shown = "The text given" if is_text else repr(given[:200])
        raise InputError(
            f"{shown} is neither a file nor a named data set. "
            f"Pass the path of a file, or one of: {', '.join(named.NAMES)}."
        )
    return collect(path.name, files.read(path, wanted))
