"""The summary that the command prints."""

from auditor.reports import wording
from auditor.reports.characters import plain
from auditor.reports.diff import spelt_out
from auditor.reports.record import Report, Target


def terminal_summary(report: Report, *, quote_texts: bool = False) -> str:
    """Short plain text without colour. It quotes the data only with `quote_texts`."""
    lines = []
    for target in report.targets:
        lines += [*_target(report, target, quote_texts), ""]
    lines += [*wording.warnings(report), f"{wording.status(report).text}. {wording.NO_PROOF}"]
    return "\n".join(map(plain, lines))


def one_text_summary(report: Report) -> str:
    """What `audit try` prints. It quotes the text, which the user has just typed."""
    lines = []
    for target in report.targets:
        labels = {o.label for check in target.checks.values() for o in check.outcomes if o.label}
        lines.append(f"{target.name} says: {', '.join(labels or target.labels) or 'nothing'}")
        found = {finding.check: finding for finding in target.findings}
        for name, check in target.checks.items():
            if finding := found.get(name):
                causes = "; ".join(finding.causes)
                lines.append(f"  {name}: flips to {finding.new_label} ({causes})")
                lines.append(f"    > {spelt_out(finding.edited, finding.original)}")
            elif check.tested:
                lines.append(f"  {name}: no flip in {wording.queries(check.queries)}")
            else:
                lines.append(f"  {name}: not tested ({', '.join(check.untested)})")
        lines.append(f"  {wording.cost(target.budget)}")
        if target.problem:
            lines.append(f"Inconclusive: {target.problem}")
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
