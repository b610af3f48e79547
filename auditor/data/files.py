"""Opening a user's file and choosing its reader."""

import gzip
import io
from collections.abc import Generator
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

import chardet

from auditor.data import delimited, limits, lines, parquet, records, workbook
from auditor.data.columns import HEAD_ROWS, Wanted, choose
from auditor.data.rows import Note, Rows
from auditor.data.spelling import listed
from auditor.errors import InputError

_PARQUET, _WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")
_DELIMITED = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_ENDINGS = (*_DELIMITED, *_JSON, ".txt", ".text", *_PARQUET, *_WORKBOOK)
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"]
_ENCODINGS += [f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))]


def read(path: Path, wanted: Wanted) -> Rows:
    name = path.name
    packed = path.suffix.lower() == ".gz"
    ending = Path(name.lower().removesuffix(".gz")).suffix or ".txt"
    if ending not in _ENDINGS:
        raise InputError(f"{name} has an unknown ending. Save it as one of {', '.join(_ENDINGS)}.")
    try:
        with path.open("rb") as raw:
            unpack = gzip.GzipFile(fileobj=raw).read
            file = io.BytesIO(unpack(limits.MAX_BYTES + 1)) if packed else raw
            limits.check_size(name, size := file.seek(0, io.SEEK_END), limits.MAX_BYTES)
            file.seek(0)
            if ending in _PARQUET + _WORKBOOK:
                yield from (parquet if ending in _PARQUET else workbook).read(name, file, wanted)
            else:
                yield from _read_text(name, ending, size, file, wanted)
    except InputError:
        raise
    except Exception as error:  # zlib, zip, calamine and Arrow share no narrower base class.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{name} cannot be read as {ending}{'.gz' * packed} ({cause}). "
            "Check that the file is whole and readable, and that its ending is right."
        ) from error


def read_folder(folder: Path, wanted: Wanted) -> Rows:
    """One folder for each class, and in it one file for each text."""
    paths = sorted(folder.glob("[!._]*/[!.]*"))
    if nested := sorted({path.parent.name for path in paths if path.is_dir()}):
        raise InputError(
            f"{folder.name} holds folders of folders ({listed(nested)}). Pass one of those."
        )
    yield choose(folder.name, ["text", "label"], wanted)
    for path in paths:
        try:
            with path.open("rb") as file, (yield from _decode(folder.name, file)) as text:
                yield text.read(2 * limits.MAX_TEXT_CHARS).rstrip("\r\n"), path.parent.name
        except (OSError, UnicodeError):
            yield "unreadable"


def _decode(name: str, file: IO[bytes]) -> Generator[Note, None, TextIO]:
    # Only lines beyond ASCII say anything about the encoding, and they may begin far down.
    telling = list(islice((line for line in file if not line.isascii()), HEAD_ROWS))
    sound = [line for line in telling if line.decode(errors="ignore").encode() == line]
    # A few damaged lines among lines of UTF-8 must not make it a code page.
    sample = b"".join(sound if 2 * len(sound) >= len(telling) else telling)
    file.seek(0)
    found = chardet.detect(sample, max_bytes=limits.MAX_BYTES, include_encodings=_ENCODINGS)
    encoding = found["encoding"] or "utf-8"
    if not encoding.lower().startswith("utf"):
        yield Note(f"{name} is read as {encoding}. If its letters look wrong, save it as UTF-8.")
    # An invalid byte becomes a surrogate, which costs its own row and no other.
    return io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")


def _read_text(name: str, ending: str, size: int, file: IO[bytes], wanted: Wanted) -> Rows:
    with (yield from _decode(name, file)) as text:
        start = text.read(4096)
        text.seek(0)
        if start.count("\0") > len(start) / 5 or start.startswith(("\x1f", "PK\3\4", "PAR1\x15")):
            raise InputError(
                f"{name} is not UTF-8 or other text (it starts with {start[:4]!r}). "
                "Save it as UTF-8, or give it the ending of its real format."
            )
        if ending in _JSON:
            yield from records.read_json(name, text, size, wanted)
        else:
            yield from (delimited if ending in _DELIMITED else lines).read(name, text, wanted)
