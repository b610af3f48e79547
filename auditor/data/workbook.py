"""Excel workbooks."""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Wanted, find_header, for_table
from auditor.data.rows import Rows
from auditor.data.spelling import listed
from auditor.errors import InputError

_Sheet = Iterator[Sequence[object]]


def read(name: str, file: IO[bytes], wanted: Wanted) -> Rows:
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limits.check_size(name, unpacked, limits.MAX_DOCUMENT_BYTES)
    file.seek(0)
    head, header, rest = _data_sheet(name, file, wanted)
    yield for_table(name, head, header, wanted)
    names = head[header] if header >= 0 else None
    for row in chain(head[header + 1 :], rest):
        yield () if row == names or row.count("") == len(row) else row


def _data_sheet(
    name: str, file: IO[bytes], wanted: Wanted
) -> tuple[list[Sequence[object]], int, _Sheet]:
    """The first rows, header position and other rows of the one sheet that holds the data."""
    sheets = {}
    for title, rows in _visible_sheets(file):
        head = list(islice(rows, HEAD_ROWS))
        names, header = find_header(head, wanted)
        if any(map(any, head)):
            sheets[title] = (names, head, header, rows)
    if not sheets:
        return [], -1, iter(())
    most = max(names for names, *_ in sheets.values())
    best = [title for title, (names, *_) in sheets.items() if names == most]
    if len(best) > 1 and (most or wanted.text):
        raise InputError(
            f"Several sheets of {name} could hold the data: {listed(best)}. "
            "Hide the others, or save one in a file of its own."
        )
    return sheets[best[0]][1:]


def _visible_sheets(file: IO[bytes]) -> Iterator[tuple[str, _Sheet]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

    with load_workbook(file) as book:
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                # The reader leaves out empty columns on the left, which column numbers count.
                margin: list[object] = [""] * (sheet.start[1] if sheet.start else 0)
                yield about.name, map(margin.__add__, sheet.iter_rows())
