"""Opening a user's file and choosing its reader."""

import gzip
import io
from itertools import islice
from pathlib import Path
from typing import IO, TextIO, cast

from auditor.data import delimited, limits, parquet, records, workbook
from auditor.data.columns import HEAD_ROWS, Wanted
from auditor.data.rows import Rows
from auditor.errors import InputError

_BINARY = {".parquet": parquet.read, ".xlsx": workbook.read}
_TEXT = (".csv", ".tsv", ".json", ".jsonl", ".txt")
_SAME_AS = {
    "": ".txt",
    ".text": ".txt",
    ".tab": ".tsv",
    ".ndjson": ".jsonl",
    ".pq": ".parquet",
    ".xlsm": ".xlsx",
}


def read(path: Path, wanted: Wanted) -> Rows:
    name = path.name
    packed = path.suffix.lower() == ".gz"
    ending = Path(name.lower().removesuffix(".gz")).suffix
    ending = _SAME_AS.get(ending, ending)
    if ending not in _TEXT and ending not in _BINARY:
        raise InputError(
            f"{name} has an unknown ending. Save it as one of {', '.join([*_TEXT, *_BINARY])}, "
            "gzipped or not."
        )
    try:
        size = path.stat().st_size
        limits.check_size(name, size, limits.MAX_BYTES)
        with cast(IO[bytes], gzip.open(path) if packed else path.open("rb")) as file:
            if packed:
                size = _unpacked_size(name, file)
            if ending in _BINARY:
                yield from _BINARY[ending](
                    name, io.BytesIO(file.read()) if packed else file, wanted
                )
            else:
                with _as_text(name, file) as text:
                    yield from _read_text(name, ending, size, text, wanted)
    except InputError:
        raise
    except Exception as error:  # zlib, zip, calamine and Arrow share no narrower base class.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{name} cannot be read as {ending}{'.gz' * packed} ({cause}). "
            "Check that the file is whole and readable, and that its ending is right."
        ) from error


def _unpacked_size(name: str, file: IO[bytes]) -> int:
    """Unpack once without parsing, which refuses a huge or cut file before any work is done."""
    while file.read(1 << 20):
        limits.check_size(name, file.tell(), limits.MAX_BYTES)
    size = file.tell()
    file.seek(0)
    return size


def _as_text(name: str, file: IO[bytes]) -> TextIO:
    start = file.read(4096)
    file.seek(0)
    if start.startswith((b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b", b"PK\3\4", b"PAR1\x15")) or (
        start.count(0) > len(start) / 5
    ):
        raise InputError(
            f"{name} is not UTF-8 text (it starts with {start[:4]!r}). "
            "Save it as UTF-8, or give it the ending of its real format."
        )
    # An invalid byte becomes a surrogate, which costs its own row and no other.
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")


def _read_text(name: str, ending: str, size: int, file: TextIO, wanted: Wanted) -> Rows:
    if ending in (".json", ".jsonl"):
        if records.holds_json_lines(file):
            return records.read_json_lines(name, file, wanted)
        limits.check_size(name, size, limits.MAX_DOCUMENT_BYTES)
        return records.read_json(name, file, wanted)
    if ending == ".txt" and not wanted.text:
        head = list(islice(file, HEAD_ROWS))
        file.seek(0)
        if not delimited.is_table(head, wanted):
            return records.read_lines(name, file, wanted)
    return delimited.read(name, file, wanted)
