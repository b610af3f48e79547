"""Keeps an earlier audit's green files from passing for those of one that did not finish."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from auditor.connectors.redaction import redact_message
from auditor.errors import InputError
from auditor.reports import ReportError, mark_unfinished
from auditor.reports.reading import RECORD

STARTED = "It is still running, or it was killed."


def mark(out: Path, message: str) -> None:
    """Never raises: a folder that cannot be written must not hide the failure itself."""
    with suppress(ReportError, ValueError):
        mark_unfinished(out, redact_message(message))


@contextmanager
def never_green_on_failure(out: object) -> Iterator[None]:
    """Around a whole audit. `out` is as the caller gave it, and not yet validated."""
    if not isinstance(out, str | os.PathLike):
        yield
        return
    folder = Path(out)
    mark(folder, STARTED)
    before = _written(folder)
    try:
        yield
    except InputError as error:
        mark(folder, str(error))
        raise
    except Exception as error:
        mark(folder, f"Unexpected {type(error).__name__}.")
        raise
    except BaseException:
        # An interrupted audit's own report says more than a notice.
        if _written(folder) == before:
            mark(folder, "Interrupted.")
        raise


def _written(out: Path) -> int | None:
    try:
        return (out / RECORD).stat().st_mtime_ns
    except (OSError, ValueError):
        return None
