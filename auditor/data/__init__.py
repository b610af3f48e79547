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
    label: str | None = None,
) -> Dataset:
    """Read a named set, file, folder or data frame, or texts, (text, label) pairs or dicts.

    A column is given by name or by its number from 1; `none` ignores labels or contexts.
    Where rows have several labels, each becomes `label` or `not label`.
    Odd rows are counted in `set_aside`. Raises `InputError` if the source as a whole is unusable.
    """
    wanted = Wanted(text_column, label_column, context_column, label)
    if not isinstance(source, str | os.PathLike):
        return collect("data", records.read_objects("data", source, wanted), label)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on "~typo")
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path's own raises on an over-long name)
    if isinstance(source, str):
        name = source.lower() if source.lower() in named.NAMES else source
        if name in named.NAMES or (not is_file and named.local_copy(name)):
            return collect(name, named.read(name, wanted), label)
    if is_file:
        return collect(path.name, files.read(path, wanted), label)
    if source and os.path.isdir(path) and any(path.glob("[!._]*/*")):  # noqa: PTH112
        return collect(path.resolve().name, files.read_folder(path.resolve(), wanted), label)
    # Through the API, a text may stand where a list of texts belongs.
    given = redact(str(source))
    is_text = len(given.split()) > 3 and not re.search(r"[/\\]|\.\w+$", given)
    shown = "The text given" if is_text else repr(given[:200])
    raise InputError(
        f"{shown} is neither a file nor a named data set. Pass the path of a file, of a folder "
        f"with one folder for each class, or one of: {', '.join(named.NAMES)}."
    )
