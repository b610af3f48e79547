"""CSV and its kin, read so that one stray quote costs one row at most."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Columns, Wanted, find_header, for_table, known
from auditor.data.rows import Rows
from auditor.errors import InputError

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_MAX_FIELD_CHARS = 10_000_000


def is_table(head: list[str], wanted: Wanted) -> bool:
    """Whether lines of text hold a header or labels, which must not be audited as text."""
    separator, header = _layout(head, wanted)
    table = [_split(line, separator) for line in head]
    if header >= 0 and sum(known(cell, wanted) for cell in table[header]) > 1:
        return True
    if header == 0 and len(table[0]) in (1, _commonest_width(table[1:])):
        return True
    lines = [line.strip() for line in head if line.strip() and not line.startswith("__label__")]
    for separator in _SEPARATORS:
        rows = [line.split(separator) for line in lines if separator in line]
        if len(rows) > 0.9 * len(lines):
            edges = ({row[edge] for row in rows} for edge in (0, -1))
            if separator == "\t" or any(1 < len(values) <= len(rows) / 5 for values in edges):
                return True
    return False


def read(name: str, file: Iterable[str], wanted: Wanted) -> Rows:
    rest = iter(file)
    head = list(islice(rest, HEAD_ROWS))
    separator, header = _layout(head, wanted)
    table = [_split(line, separator) for line in head]
    columns = for_table(name, table, header, wanted)
    yield columns
    names = table[header] if header >= 0 else []
    # Only a header typed as "text, label" shows that such spaces are no part of the texts.
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in names[1:])
    names = [cell.lstrip(" ") if spaced else cell for cell in names]
    ahead, rest = tee(chain(head[header + 1 :], rest))
    first = islice(_records(_Lines(name, ahead), separator, spaced, lambda _: False), HEAD_ROWS)
    body = [cells for cells in first if isinstance(cells, list)]
    del ahead, first  # Or tee would keep every line of the file for them.
    needed = 1 + max(columns.text, columns.label or 0, columns.context or 0)
    width = max(needed, len(names) or _commonest_width(body))
    if width == 1:
        separator = _NO_SEPARATOR  # Commas in a list of texts belong to the texts.
    is_row = _row_test(body, width, columns, separator)
    in_place = _shift_test(body, width, columns)
    for cells in _records(_Lines(name, rest), separator, spaced, is_row):
        if isinstance(cells, str):
            yield cells
        elif cells == names or not any(map(str.strip, cells)):
            yield ()
        elif len(cells) == width or (len(cells) >= needed and in_place(cells)):
            yield cells
        else:
            yield "ragged"


class _Lines:
    """A file's lines, which remembers those of the current row so that they can be read again."""

    def __init__(self, name: str, lines: Iterator[str]) -> None:
        self._name, self._lines = name, lines
        self._read_again = 0
        self._again: deque[str] = deque()
        self.row: list[str] = []

    def __iter__(self) -> Iterator[str]:
        while True:
            line = self._again.popleft() if self._again else next(self._lines, None)
            if line is None:
                return
            self.row.append(line)
            yield line

    def take_first(self) -> str:
        first, *others = self.row
        self._read_again += len(others)
        if self._read_again > limits.MAX_ROWS:  # Else each line may cost a pass over the file.
            raise InputError(
                f"The quotes in {self._name} do not pair up. "
                "Write it again with a CSV library, or as JSON Lines."
            )
        self._again.extendleft(reversed(others))
        self.row.clear()
        return first


def _records(
    lines: _Lines, separator: str, spaced: bool, is_row: Callable[[str], bool]
) -> Iterator[list[str] | str]:
    while True:
        try:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
            for cells in reader:
                # The first or last line of a long text looks like a row too, so one is no sign.
                if len(lines.row) > 1 and sum(map(is_row, lines.row)) > max(1, len(lines.row) / 3):
                    break  # Two stray quotes, with whole rows between them.
                lines.row.clear()
                yield cells
            else:
                return
        except csv.Error:
            pass
        line = lines.take_first().rstrip("\r\n")
        if len(line) > _MAX_FIELD_CHARS:
            yield "too long"
        elif separator == "\t" or line.count('"') % 2 == 0:
            yield line.split(separator)  # Written without quoting: the quotes are text.
        else:
            yield "unclosed quote"


def _row_test(
    table: list[list[str]], width: int, columns: Columns, separator: str
) -> Callable[[str], bool]:
    """A test that tells a whole row from one line of a longer text, by its outermost cell."""
    edge = 0 if columns.text == width - 1 else -1
    values = {row[edge].strip() for row in table if len(row) == width > 1} - {""}
    numbered = any(map(str.isdecimal, values))

    def is_row(line: str) -> bool:
        cells = line.split(separator)
        if len(cells) < max(width, 2):
            return False
        if separator == "\t" and columns.label is None:
            return len(cells) == width
        value = cells[edge].strip()
        return value in values or (numbered and value.isdecimal())

    return is_row


def _shift_test(
    table: list[list[str]], width: int, columns: Columns
) -> Callable[[list[str]], bool]:
    """A test that a row of another width differs only in empty last cells, not by a shift."""
    usual = _commonest_width(table)
    at = columns.label
    sound = [row for row in table if len(row) in (width, usual) and not any(row[width:])]
    labels = set() if at is None else {cell for row in sound for cell in row[at : at + 1]}

    def in_place(cells: list[str]) -> bool:
        if any(map(str.strip, cells[width:])):
            return False
        return len(cells) == usual if at is None else cells[at] in labels

    return in_place


def _layout(head: list[str], wanted: Wanted) -> tuple[str, int]:
    """The separator, and the position of the header or -1."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARS))

    def fit(separator: str) -> tuple[tuple[int, int, float], str, int]:
        table = [_split(line, separator) for line in head]
        names, header = find_header(table, wanted)
        if header >= 0:
            return (names, -header, len(table[header])), separator, header
        width = _commonest_width(table)
        even = sum(len(row) == width > 1 for row in table) / max(1, sum(map(bool, table)))
        return (0, 0, even + (separator == "\t") * even / 2), separator, header

    return max(map(fit, _SEPARATORS), key=lambda found: found[0])[1:]


def _commonest_width(table: list[list[str]]) -> int:
    widths = [len(row) for row in table if row]
    return max(widths, key=widths.count, default=0)


def _split(line: str, separator: str) -> list[str]:
    """One line's cells, as far as that line alone tells."""
    try:
        return next(csv.reader([line], delimiter=separator, strict=True), [])
    except csv.Error:
        return [line[:_MAX_FIELD_CHARS]]
