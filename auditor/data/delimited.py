"""CSV and its kin, read so that one stray quote costs one row at most."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from auditor.data.columns import HEAD_ROWS, Columns, Wanted, find_header, for_table
from auditor.data.rows import Rows

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_MAX_FIELD_CHARS = 10_000_000
_MAX_ROW_LINES = 2_000


def has_header(head: list[str], wanted: Wanted) -> bool:
    """Whether lines of text start with a header, which makes them a table."""
    separator, header = _layout(head, wanted)
    return header == 0 or (header > 0 and len(_split(head[header], separator)) > 1)


def read(name: str, file: Iterable[str], wanted: Wanted) -> Rows:
    rest = iter(file)
    head = list(islice(rest, HEAD_ROWS))
    separator, header = _layout(head, wanted)
    table = [_split(line, separator) for line in head]
    columns = for_table(name, table, header, wanted)
    yield columns
    width = len(table[header]) if header >= 0 else _commonest_width(table)
    width = max(width, 1 + max(at for at in columns[:3] if isinstance(at, int)))
    if width == 1:
        separator = _NO_SEPARATOR  # Commas in a list of texts belong to the texts.
    names = table[header] if header >= 0 else None
    is_row = _row_test(table[header + 1 :], width, columns, separator)
    lines = _Lines(chain(head[header + 1 :], rest))
    for cells in _records(lines, separator, is_row):
        if isinstance(cells, str):
            yield cells
        elif cells == names or not any(map(str.strip, cells)):
            yield ()
        elif len(cells) == width:
            yield cells
        elif len(cells) > width:
            yield "ragged" if any(map(str.strip, cells[width:])) else cells
        else:
            # Some programs leave off a row's last cells when they are empty, but a cell
            # missing from before the text would shift every column.
            whole = columns.text == 0 or (names and not any(names[len(cells) :]))
            yield cells + [""] * (width - len(cells)) if whole else "ragged"


class _Lines:
    """A file's lines, which remembers those of the current row so that they can be read again."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._again: deque[str] = deque()
        self.row: list[str] = []

    def __iter__(self) -> Iterator[str]:
        while len(self.row) < _MAX_ROW_LINES:
            line = self._again.popleft() if self._again else next(self._lines, None)
            if line is None:
                return
            self.row.append(line)
            yield line

    def take_first(self) -> str:
        first, *others = self.row
        self._again.extendleft(reversed(others))
        self.row.clear()
        return first


def _records(
    lines: _Lines, separator: str, is_row: Callable[[str], bool]
) -> Iterator[list[str] | str]:
    while True:
        try:
            for cells in csv.reader(lines, delimiter=separator, strict=True):
                if len(lines.row) > 1 and all(map(is_row, filter(str.strip, lines.row))):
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
    values = {row[edge].strip() for row in table if len(row) == width > 1}
    numbered = any(map(str.isdecimal, values))

    def is_row(line: str) -> bool:
        cells = line.split(separator)
        if len(cells) < max(width, 2):
            return False
        value = cells[edge].strip()
        return separator == "\t" or value in values or (numbered and value.isdecimal())

    return is_row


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
