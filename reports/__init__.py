"""The result record, and renderers that read nothing else."""

from auditor.reports.characters import plain
from auditor.reports.export import export_findings
from auditor.reports.files import ReportError
from auditor.reports.folder import mark_unfinished, prepare_out, write_report
from auditor.reports.reading import read_report, read_verdicts
from auditor.reports.reviews import verdicts_for
from auditor.reports.terminal import terminal_summary

__all__ = [
    "ReportError",
    "export_findings",
    "mark_unfinished",
    "plain",
    "prepare_out",
    "read_report",
    "read_verdicts",
    "terminal_summary",
    "verdicts_for",
    "write_report",
]
