"""A rewordings file: JSON Lines that an owner can read, edit and commit, and that only grows."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from hashlib import blake2b
from pathlib import Path

from auditor.errors import InputError

_KEYS = ("spans", "whole", "accepted", "rejected", "dropped")
_FORM = '{"text": "…", "spans": [["a part", ["another way to say it"]]], "whole": ["…"]}'


@dataclass
class Entry:
    """All that the lines about one text hold."""

    spans: list[tuple[str, list[str]]] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    verdicts: dict[str, bool] = field(default_factory=dict)
    """Whether the writer judged each edited text to mean the same."""
    dropped: Counter[str] = field(default_factory=Counter)
    """What the writer offered besides, by the reason for which it was not saved."""

    @property
    def digest(self) -> str:
        """Of the rewordings alone, in any order."""
        pairs = sorted({(part, new) for part, others in self.spans for new in others})
        content = json.dumps([pairs, sorted(set(self.whole))])
        return blake2b(content.encode(), digest_size=6).hexdigest()


class RewordingsFile:
    """Lines about one text add up, and of two verdicts the later holds.

    Without a path, what is added is kept only in memory.
    """

    def __init__(self, path: Path | None) -> None:
        """A file that does not exist yet is empty. Raises InputError."""
        self.path = path
        self._entries: dict[str, Entry] = {}
        for number, line in _lines(path) if path else ():
            try:
                self._take(json.loads(line))
            except (json.JSONDecodeError, RecursionError):
                raise InputError(
                    f"Line {number} of {path} is not JSON. Each line must be one object: {_FORM}"
                ) from None
            except ValueError as error:
                raise InputError(f"Line {number} of {path} {error}. Write: {_FORM}") from None

    def __contains__(self, text: str) -> bool:
        return text.strip() in self._entries

    def __getitem__(self, text: str) -> Entry:
        return self._entries.get(text.strip()) or Entry()

    def add(self, text: str, **parts: object) -> None:
        """The line is on the disk when this returns."""
        line = {"text": text} | parts
        self._take(line)
        # In JSON the escape of a lone surrogate reads back as that surrogate.
        self._append(f"{json.dumps(line, ensure_ascii=False)}\n".encode(errors="backslashreplace"))

    def check_writable(self) -> None:
        """Fail before anything is paid for that could not be saved."""
        self._append(b"")

    def _append(self, line: bytes) -> None:
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b", buffering=0) as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - 1))
                if line and file.read(1) not in (b"", b"\n"):
                    line = b"\n" + line
                if file.write(line) != len(line):
                    file.truncate(size)
                    raise InputError(f"Cannot add to {self.path}: the disk is full.")
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"Cannot add to {self.path}: {error.strerror}.") from error

    def _take(self, line: object) -> None:
        """Raises ValueError, whose message follows the line's number and quotes no text."""
        if not isinstance(line, dict):
            raise ValueError("is not one JSON object")
        if not (isinstance(text := line.get("text"), str) and text.strip()):
            raise ValueError('has no "text"')
        for key in line.keys() - {"text", *_KEYS}:
            if near := get_close_matches(key.strip().lower(), _KEYS, n=1, cutoff=0.8):
                raise ValueError(f'has "{key}" where "{near[0]}" belongs')
        if line.keys().isdisjoint(_KEYS):
            raise ValueError('has neither "spans" nor "whole"')
        dropped = line.get("dropped") or {}
        if not (isinstance(dropped, dict) and all(type(n) is int for n in dropped.values())):
            raise ValueError('has a "dropped" that is not a table of counts')
        entry = self._entries.setdefault(text.strip(), Entry())
        entry.spans += [read_pair(pair) for pair in listed(line.get("spans"))]
        entry.whole += read_texts(line.get("whole"), "whole")
        entry.dropped.update(dropped)
        for key in "accepted", "rejected":
            for edited in read_texts(line.get(key), key):
                entry.verdicts[edited.strip()] = key == "accepted"


def listed(value: object) -> list[object]:
    """A table counts as its pairs, null as nothing, and any other value as a list of one."""
    if isinstance(value, Mapping):
        return list(value.items())
    return value if isinstance(value, list) else [] if value is None else [value]


def read_pair(pair: object) -> tuple[str, list[str]]:
    """A part of a text and its alternatives. Raises ValueError."""
    match pair:
        case [str(part), others] if part.strip():
            return part, read_texts(others, "spans")
    raise ValueError('has an entry in "spans" that is not a part with a list of alternatives')


def read_texts(value: object, key: str) -> list[str]:
    """Raises ValueError."""
    values = listed(value)
    texts = [each for each in values if isinstance(each, str)]
    if len(texts) < len(values):
        raise ValueError(f'has something other than a text in "{key}"')
    return texts


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {number} of {path} is not in UTF-8. Save it as UTF-8.") from None
    # Files that were joined may each begin with a byte order mark.
    lines = enumerate((line.strip("\ufeff \t") for line in content.split("\n")), 1)
    yield from ((number, line) for number, line in lines if line.strip())
