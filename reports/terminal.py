"""The summary that the command prints."""

from auditor.reports import wording
from auditor.reports.characters import plain
from auditor.reports.diff import edited_line
from auditor.reports.fault_lines import fault_lines, heading
from auditor.reports.faults import causes_of
from auditor.reports.record import Report, Target
from auditor.reports.robustness import contrasts


def terminal_summary(report: Report, *, quote_texts: bool = False) -> str:
    """Short plain text without colour. It quotes the data only with `quote_texts`."""
    lines = []
    for target in report.targets:
        lines += [*_target(report, target, quote_texts), ""]
    for contrast in contrasts(report):
        lines += [contrast.overall, *(f"  {line}" for line in contrast.by_check), ""]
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
                causes = "; ".join(causes_of(finding)[-wording.MAX_NAMED :])
                lines.append(f"  {name}: flips to {finding.new_label} ({causes})")
                lines.append(f"    > {edited_line(finding)}")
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
    lines = [f"Target {target.name}", wording.verdict(report, target)]
    lines += [f"  {name:<11} {line}" for name, line in rows]
    if faults := fault_lines(report, target, quote_texts=quote_texts):
        lines.append(f"  {heading(target)}")
    for rank, fault in enumerate(faults, 1):
        lines.append(f"  {rank:>4}. {fault.claim}")
        if fault.quote:
            lines.append(f"        > {fault.quote}")
    gates = (f"{gate.name} {gate.result}: {gate.explanation}" for gate in target.gates)
    return lines + [f"  {'Gate':<11} {gate}" for gate in gates]
