"""CSV and its kin, read so that one stray quote costs one row at most."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Wanted
from auditor.data.rows import Rows
from auditor.data.table import Table, find_header, usual_width
from auditor.errors import InputError

_NO_SEPARATOR = "\x1f"
csv.field_size_limit(max(csv.field_size_limit(), 10_000_000))


def read(name: str, file: TextIO, wanted: Wanted) -> Rows:
    separator, header = layout(list(islice(file, HEAD_ROWS)), wanted)
    # Only a header typed as "text, label" shows that such spaces are no part of the texts.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if len(header) == 1:
        separator = _NO_SEPARATOR  # Commas in a list of texts belong to the texts.

    def bare() -> Iterator[list[str] | str]:
        file.seek(0)
        return (line.rstrip("\r\n").split(separator) for line in file)

    def quoted(is_row: Callable[[list[str]], bool] = lambda _: False) -> Iterator[list[str] | str]:
        return _records(name, file, separator, spaced, is_row)

    # Tab-separated files are often written without quoting, and then their quotes are text.
    is_bare = separator == "\t" and _misfits(bare()) < _misfits(quoted())
    first = islice(bare() if is_bare else quoted(), HEAD_ROWS)
    table = Table(name, [row for row in first if isinstance(row, list)], wanted)
    return table.rows(bare() if is_bare else quoted(table.has_label))


def layout(head: list[str], wanted: Wanted) -> tuple[str, list[str]]:
    """The separator that shows a header, or else rows of one width, and any such header."""

    def fit(separator: str) -> tuple[tuple[int, float], str, list[str]]:
        rows = [next(csv.reader([line[:100_000]], delimiter=separator), []) for line in head]
        names, at = find_header(rows, wanted)
        if names:
            return (names, len(rows[at])), separator, rows[at]
        width = usual_width(rows)
        return (0, sum(len(row) == width > 1 for row in rows)), separator, []

    return max(map(fit, "\t,;|"), key=lambda found: found[0])[1:]


def _misfits(records: Iterator[list[str] | str]) -> int:
    rows = [row for row in islice(records, 20_000) if row not in ([], [""])]
    width = usual_width(rows)
    return sum(1 if isinstance(row, str) or len(row) != width else -1 for row in rows)


def _records(
    name: str, file: TextIO, separator: str, spaced: bool, is_row: Callable[[list[str]], bool]
) -> Iterator[list[str] | str]:
    """Where quotes fail, one line is given up and the rest of that record is read again."""
    file.seek(0)
    again: deque[str] = deque()
    taken: list[str] = []

    def lines() -> Iterator[str]:
        while line := again.popleft() if again else file.readline():
            taken.append(line)
            yield line

    read_again = 0
    while read_again <= limits.MAX_ROWS:  # Else each line may cost a pass over the file.
        with suppress(csv.Error):
            reader = csv.reader(lines(), delimiter=separator, skipinitialspace=spaced, strict=True)
            for cells in reader:
                # Whole rows within a record show two stray quotes. Its last line alone is no sign.
                if len(taken) > 1:
                    whole = sum(is_row(line.rstrip("\r\n").split(separator)) for line in taken)
                    if whole > max(1, len(taken) / 3):
                        break
                taken.clear()
                yield cells
            else:
                return
        first, *others = taken
        taken.clear()
        again.extendleft(reversed(others))
        read_again += len(others)
        yield "unclosed quote" if first.count('"') % 2 else first.rstrip("\r\n").split(separator)
    raise InputError(
        f"The quotes in {name} do not pair up. Write it again with a CSV library, or as JSON Lines."
    )
