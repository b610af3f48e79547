"""How much a data set may hold."""

from auditor.errors import InputError

MAX_TEXT_CHARS = 20_000
MAX_LABEL_CHARS = 200
MAX_CLASSES = 1_000
MAX_ROWS = 5_000_000
MAX_BYTES = 1_000_000_000
"""Of a file, and of what it unpacks to."""
MAX_DOCUMENT_BYTES = 250_000_000
"""Of a JSON document or an unpacked workbook, which take many times their size to read."""


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds more than the limit of {limit / 1e6:,.0f} MB for its format. "
            "Pass a sample of its rows: an audit uses a few thousand at most."
        )
