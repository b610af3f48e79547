"""Whole-file writes, and the error that every reader and writer here raises."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from auditor.reports.characters import plain


class ReportError(Exception):
    """A report, verdict or export file cannot be used. The message is one line."""

    def __init__(self, message: str) -> None:
        super().__init__(plain(message))


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusal into a `ReportError`."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise ReportError(f"Cannot write to {path} ({reason}). Pass another --out.") from error


@contextmanager
def drafted(path: Path, text: str) -> Iterator[Path]:
    """The text, safe on disk beside `path`, ready to be renamed to it. Left over, it is removed."""
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            # In JSON the escape of a lone surrogate reads back as that surrogate.
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
