"""The summary that the command prints."""

from auditor.reports import wording
from auditor.reports.characters import plain
from auditor.reports.record import Report, Target


def terminal_summary(report: Report, *, quote_texts: bool = False) -> str:
    """Short plain text without colour. It quotes the data only with `quote_texts`."""
    lines = []
    for target in report.targets:
        lines += [*_target(report, target, quote_texts), ""]
    lines += [*wording.warnings(report), f"{wording.status(report).text}. {wording.NO_PROOF}"]
    return "\n".join(map(plain, lines))


def _target(report: Report, target: Target, quote_texts: bool) -> list[str]:
    rows = wording.facts(report, target)
    for index, fault in enumerate(wording.fault_lines(report, target, quote_texts=quote_texts)):
        rows.append(("" if index else "Worst", f"{index + 1}. {fault.claim}"))
        if fault.quote:
            rows.append(("", f"   > {fault.quote}"))
    rows += [("Gate", f"{gate.name} {gate.result}: {gate.explanation}") for gate in target.gates]
    return [
        f"Target {target.name}",
        wording.verdict(report, target),
        *(f"  {heading:<11} {line}" for heading, line in rows),
    ]
