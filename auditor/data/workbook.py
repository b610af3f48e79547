"""Excel workbooks."""

import zipfile
from itertools import chain, islice
from typing import IO

from auditor.data import limits
from auditor.data.columns import HEAD_ROWS, Wanted
from auditor.data.rows import Rows
from auditor.data.spelling import listed
from auditor.data.table import Table, find_header
from auditor.errors import InputError


def read(name: str, file: IO[bytes], wanted: Wanted) -> Rows:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limits.check_size(name, unpacked, limits.MAX_DOCUMENT_BYTES)
    file.seek(0)
    sheets = {}
    with load_workbook(file) as book:
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.start:
                # The reader leaves out empty columns on the left, which column numbers count.
                margin: list[object] = [""] * sheet.start[1]
                rows = map(margin.__add__, sheet.iter_rows())
                head = list(islice(rows, HEAD_ROWS))
                sheets[about.name] = (find_header(head, wanted)[0], head, chain(head, rows))
    most, head, whole = max(sheets.values(), key=lambda sheet: sheet[0], default=(0, [], ()))
    best = [title for title, (names, *_) in sheets.items() if names == most]
    if len(best) > 1 and (most or wanted.text):
        raise InputError(
            f"Several sheets of {name} could hold the data: {listed(best)}. "
            "Hide the others, or save one in a file of its own."
        )
    return Table(name, head, wanted).rows(whole)
