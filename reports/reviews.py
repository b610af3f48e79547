"""The verdicts of several reviews as one, and the findings that they dismissed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from auditor.reports.reading import read_verdicts, readable_report
from auditor.reports.record import Finding, Report, Verdicts
from auditor.reports.wording import counted


def verdicts_for(
    named: Sequence[Path] | Path | None,
    folder: Path | None,
    tell: Callable[[str], object] | None = None,
) -> Verdicts:
    """The verdicts in the named files, or else in the folder's verdicts.json if it has one.

    A finding is dismissed only if every file that marks it dismisses it. Where there are several
    files, `tell` gets a sentence that counts their disagreements.
    """
    paths = [named] if isinstance(named, Path) else list(named or ())
    if not paths and folder is not None and (folder / "verdicts.json").is_file():
        paths = [folder / "verdicts.json"]
    marks: dict[str, set[bool]] = defaultdict(set)
    for path in paths:
        for finding_id, real in read_verdicts(path).items():
            marks[finding_id].update(() if real is None else (real,))
    if tell and len(paths) > 1:
        disputed = sum(len(each) > 1 for each in marks.values())
        rule = " A disputed finding counts as real." if disputed else ""
        tell(f"Merged {len(paths)} verdict files, with {counted(disputed, 'disagreement')}.{rule}")
    return {finding_id: any(each) if each else None for finding_id, each in marks.items()}


def dismissed_findings(
    verdicts: Verdicts, folder: Path | None, baseline: Report | None, examples: Iterable[str]
) -> list[Finding]:
    """Those that the folder's report or the baseline holds, each once.

    `examples` are the ids of the audited texts, so that no text of other data is carried over.
    """
    if False not in verdicts.values():
        return []
    audited = set(examples)
    found = {
        finding.id: finding
        for report in (baseline, readable_report(folder) if folder else None)
        if report
        for findings in (report.dismissed, *(target.findings for target in report.targets))
        for finding in findings
        if verdicts.get(finding.id) is False and finding.example in audited
    }
    return list(found.values())
