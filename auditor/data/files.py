"""Opening a user's file and choosing its reader."""

import gzip
import io
import re
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer

from auditor.data import delimited, limits, lines, parquet, records, workbook
from auditor.data.columns import Wanted, choose
from auditor.data.rows import Note, Rows
from auditor.data.spelling import listed
from auditor.errors import InputError

_PARQUET, _WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")
_DELIMITED = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_ENDINGS = (*_DELIMITED, *_JSON, ".txt", ".text", *_PARQUET, *_WORKBOOK)
_UTF8 = "utf-8-sig"
_ENCODINGS = ["utf_16", "utf_32", "gb18030", "cp932", "cp949", "big5", "cp874"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]


def read(path: Path, wanted: Wanted) -> Rows:
    name = path.name
    packed = path.suffix.lower() == ".gz"
    ending = Path(name.lower().removesuffix(".gz")).suffix or ".txt"
    if ending not in _ENDINGS:
        raise InputError(f"{name} has an unknown ending. Save it as one of {', '.join(_ENDINGS)}.")
    try:
        limits.check_size(name, path.stat().st_size, limits.MAX_BYTES)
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
            with path.open("rb") as file:
                content = file.read(4 * limits.MAX_TEXT_CHARS + 8)
        except OSError:
            yield "unreadable"
            continue
        text = content.decode(_encoding(io.BytesIO(content)), errors="replace").rstrip("\r\n")
        label = None if path.parent.name == "unsup" else path.parent.name  # IMDb's unlabelled rows
        yield "invalid Unicode" if "\ufffd" in text else (text, label)


def _encoding(file: IO[bytes]) -> str:
    """Judged by the lines that are not ASCII, or as a whole where a NUL hints at UTF-16."""
    is_wide = b"\0" in file.read(4096)
    file.seek(0)
    telling = islice((line for line in file if not line.isascii()), 1000)
    sample = file.read() if is_wide else b"".join(telling)
    file.seek(0)
    # A detector takes UTF-8 with one damaged byte for a code page, which garbles every row.
    runs = [run[0] for run in islice(re.finditer(rb"[\x80-\xff]+", sample), 1000)]
    if 2 * sum(run.decode(errors="ignore").encode() == run for run in runs) >= len(runs):
        return _UTF8
    matches = list(charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS))
    # Latin code pages often tie, and Windows-1252 is by far the commonest of them.
    tied = (match for match in matches if match.chaos <= matches[0].chaos + 0.02)
    if any("cp1252" in match.could_be_from_charset for match in tied):
        return "cp1252"
    return matches[0].encoding if matches else _UTF8


def _read_text(name: str, ending: str, size: int, file: IO[bytes], wanted: Wanted) -> Rows:
    start = file.read(4096)
    file.seek(0)
    encoding = _encoding(file)
    binary = start.decode(encoding, errors="ignore").count("\0") > len(start) / 5
    if binary or start.startswith((b"\x1f\x8b", b"PK\3\4", b"PAR1\x15")):
        raise InputError(
            f"{name} is not UTF-8 or other text (it starts with {start[:4]!r}). "
            "Save it as UTF-8, or give it the ending of its real format."
        )
    if not encoding.startswith("utf"):
        yield Note(f"{name} is read as {encoding}. If its letters look wrong, save it as UTF-8.")
    # An invalid byte becomes a surrogate, which costs its own row and no other.
    with io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="") as text:
        if ending in _JSON:
            yield from records.read_json(name, text, size, wanted)
        else:
            yield from (delimited if ending in _DELIMITED else lines).read(name, text, wanted)
