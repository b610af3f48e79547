"""`audit report` and `audit export`, which read a saved report and send nothing."""

from collections.abc import Sequence
from pathlib import Path

from auditor.cli.arguments import Arguments
from auditor.reports import (
    export_findings,
    plain,
    prepare_out,
    read_report,
    verdicts_for,
    write_report,
)
from auditor.reports.reading import report_file
from auditor.reports.record import Report


def read_reviewed(path: Path, verdicts: Sequence[Path] | None) -> Report:
    """The report with every verdict given since."""
    report = read_report(path)
    report.verdicts |= verdicts_for(verdicts, report_file(path).parent, print)
    return report


def render(arguments: Arguments) -> int:
    report = read_reviewed(arguments["report"], arguments.get("verdicts"))
    out = arguments.get("out", report_file(arguments["report"]).parent)
    prepare_out(out)
    write_report(report, out, quote_texts="quote_texts" in arguments)
    print(plain(f"Report: {out / 'index.html'}"))
    return 0


def export(arguments: Arguments) -> int:
    report = read_reviewed(arguments["report"], arguments.get("verdicts"))
    rows = export_findings(report, arguments["out"])
    print(plain(f"Wrote {rows} rows to {arguments['out']}."))
    return 0
