"""Findings as training rows."""

import csv
import io
import json
import re
from pathlib import Path

from auditor.reports.faults import standing
from auditor.reports.files import ReportError, drafted, writing_to
from auditor.reports.record import Finding, Report, Target

Row = dict[str, str | None]

_SUFFIXES = (".jsonl", ".ndjson", ".csv")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")


def export_findings(report: Report, path: str | Path) -> int:
    """Write each edited text once, with the label that it should have got. Returns the count.

    Findings that a review dismissed are left out. An existing file is replaced only if it
    holds nothing but an earlier export.
    """
    rows: dict[tuple[str, str | None], Row] = {}
    for target in report.targets:
        for finding in standing(report, target):
            rows.setdefault((finding.edited, finding.context), _row(finding, target))
    write_rows(list(rows.values()), Path(path), "finding")
    return len(rows)


def check_replaceable(path: Path, source: str) -> None:
    """A file of ours is told from other data by its `source` column, which every row fills."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ReportError(f"Cannot tell the format of {path}. End its name in .jsonl or .csv.")
    with writing_to(path):
        if path.exists() and not _is_ours(path, source):
            raise ReportError(f"{path} exists and holds other data. Pass another --out.")


def write_rows(rows: list[Row], path: Path, source: str) -> None:
    """`source` names the last column, which says why each row was made."""
    check_replaceable(path, source)
    columns = ["text", "label", "check", source]
    if any(row["context"] is not None for row in rows):
        columns.insert(0, "context")
    text = (_csv if path.suffix.lower() == ".csv" else _json_lines)(rows, columns)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafted(path, text) as draft:
            draft.replace(path)


def _row(finding: Finding, target: Target) -> Row:
    spellings = (own for own, given in target.label_map.items() if given == finding.label)
    return {
        "context": finding.context,
        "text": finding.edited,
        "label": finding.data_label or next(spellings, finding.label),
        "check": finding.check,
        "finding": finding.id,
    }


def _json_lines(rows: list[Row], columns: list[str]) -> str:
    numbered = all(_INTEGER.fullmatch(str(row["label"])) for row in rows)
    lines = []
    for row in rows:
        cells: dict[str, object] = {column: row[column] for column in columns}
        if numbered:
            cells["label"] = int(str(row["label"]))
        lines.append(json.dumps(cells) + "\n")
    return "".join(lines)


def _csv(rows: list[Row], columns: list[str]) -> str:
    buffer = io.StringIO()
    # Quoting every cell keeps a text in one piece where a spreadsheet splits at semicolons.
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_inert(row[column] or "") for column in columns] for row in rows)
    return buffer.getvalue()


def _inert(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _is_ours(path: Path, source: str) -> bool:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            if path.suffix.lower() == ".csv":
                table = csv.DictReader(file)
                ours = source in (table.fieldnames or [source])
                return ours and all(row[source] for row in table)
            return all(json.loads(line)[source] for line in file)
    except (ValueError, KeyError, TypeError, csv.Error):
        return False
