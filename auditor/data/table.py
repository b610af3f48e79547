"""Rows of cells, from a sheet or a delimited file: which is the header, and which are data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import mode

from auditor.data.columns import Wanted, choose, known
from auditor.data.rows import Note, Rows
from auditor.data.spelling import is_name
from auditor.errors import InputError

Cells = Sequence[object]


class Table:
    """The layout that a file's first rows show."""

    def __init__(self, name: str, head: Sequence[Cells], wanted: Wanted) -> None:
        head = [row for row in head if _filled(row)]
        if not head:
            raise InputError(f"{name} is empty. Pass a file with one text in each row.")
        self._name = name
        self._known, at = find_header(head, wanted)
        if at < 0 and not (wanted.text and wanted.text.isdecimal()):
            raise InputError(
                f"{name} shows no header with a column called {wanted.text or 'text'!r}. "
                "Pass --text-column NAME or, without a header, numbers: "
                "--text-column 1 --label-column 2."
            )
        self.header = head[at] if at >= 0 else None
        body = head[at + 1 :]
        self._usual = usual_width(body)
        names = self.header or [str(number + 1) for number in range(self._usual)]
        self.width = len(names)
        self._columns = text, label, context, *_ = choose(name, names, wanted, body)
        self._last = max(text, label or 0, context or 0)
        self._labels = [row[label] for row in body if label is not None and self._lines_up(row)]

    def rows(self, rows: Iterable[Cells | str]) -> Rows:
        yield self._columns
        if self.header and not self._known:
            yield Note(f"The first row of {self._name} is taken for a header.")
        above = self.header is not None
        for row in rows:
            if isinstance(row, str):
                yield row
            elif row == self.header:
                above = False
            elif not (row and str(row[0]).strip()) and not _filled(row):
                yield ()
            elif (not above and self._lines_up(row)) or self.has_label(row):
                yield "total" if row[self._columns.text] in ("Total", "Grand Total") else row
            else:
                yield "above the header" if above else "ragged"

    def has_label(self, row: Cells) -> bool:
        """Whether a known label stands in its place, which shows a row to be whole."""
        at = self._columns.label
        return at is not None and self._covers(row) and row[at] in self._labels

    def _lines_up(self, row: Cells) -> bool:
        return len(row) == self.width or (len(row) == self._usual and self._covers(row))

    def _covers(self, row: Cells) -> bool:
        return not _filled(row[self.width :]) and len(row) > self._last


def find_header(head: Sequence[Cells], wanted: Wanted) -> tuple[int, int]:
    """How many known names the header holds, and its position, which is -1 without one."""
    rows = [_filled(row) for row in head]
    counts = Counter(cell for row in rows for cell in row)
    words = {cell for cell in counts if is_name(cell) and re.search(r"[^\W\d]", cell)}
    width = usual_width(rows)

    def fit(at: int) -> tuple[int, int]:
        """A lone known word, say "feedback", may be a label: its row must look like a header."""
        row = rows[at]
        names = [cell for cell in row if known(cell, wanted)]
        if len(names) > 1 or any(
            name.strip().lower() == "text" or name in wanted for name in names
        ):
            return len(names), len(row)
        on_top = sum(len(other) >= len(row) for other in rows[:at]) <= (2 if names else 0)
        unique = all(cell in words and counts[cell] == rows.count(row) for cell in row)
        if names:
            return (1, len(row)) if on_top and unique else (0, 0)
        wide = len(row) >= width and any(" " not in cell for cell in row)
        return 0, on_top and unique and wide and len(words) < len(counts)

    best = max(range(len(rows)), key=fit, default=-1)
    return (fit(best)[0], best) if rows and any(fit(best)) else (0, -1)


def usual_width(rows: Iterable[Cells]) -> int:
    return mode([len(row) for row in rows if row] or [0])


def _filled(row: Cells) -> list[str]:
    return [str(cell) for cell in row if cell is not None and str(cell).strip()]
