"""summary.md, for a pull request or a CI job's page."""

import re

from auditor.reports import wording
from auditor.reports.characters import plain
from auditor.reports.fault_lines import fault_lines, heading
from auditor.reports.record import Report, Target
from auditor.reports.robustness import contrasts

_INERT = re.compile(r"""[("]*(\$?[0-9][0-9.,]*%?|[^\W_]+([-'][^\W_]+)*|->|=|/)?[)".,;:]*""")


def markdown_summary(report: Report, *, quote_texts: bool) -> str:
    blocks = [
        f"<!-- {wording.SIGNATURE} -->",
        f"## Text audit: {wording.status(report).text.lower()}",
        *(f"> {_prose(warning)}" for warning in wording.warnings(report)),
    ]
    for contrast in contrasts(report):
        lines = [_prose(contrast.overall), *(f"- {_prose(line)}" for line in contrast.by_check)]
        blocks.append("\n".join(lines))
    for target in report.targets:
        blocks += _target(report, target, quote_texts)
    blocks += [wording.NO_PROOF, f"Repeat with {_code(report.command)}"]
    return "\n\n".join(blocks) + "\n"


def unfinished_summary(reason: str, signature: str) -> str:
    """For an audit that has no report."""
    blocks = [
        f"<!-- {signature} -->",
        "## Text audit: did not finish",
        f"> {_prose(reason)}",
        "This is not a pass. The other files in this folder may be from an earlier audit.",
    ]
    return "\n\n".join(blocks) + "\n"


def _target(report: Report, target: Target, quote_texts: bool) -> list[str]:
    blocks = [f"### {_code(target.name)}", _prose(wording.verdict(report, target))]
    gates = [
        f"- **Gate {gate.result}:** {_code(gate.name)}. {_prose(gate.explanation)}"
        for gate in target.gates
    ]
    facts = [
        f"- **{_prose(name)}:** {_prose(line)}" for name, line in wording.facts(report, target)
    ]
    blocks.append("\n".join(gates + facts))
    faults = [
        f"1. {_prose(fault.claim)}" + (f"\n   - {_code(fault.quote)}" if fault.quote else "")
        for fault in fault_lines(report, target, quote_texts=quote_texts)
    ]
    return [*blocks, f"{heading(target)}:", "\n".join(faults)] if faults else blocks


def _code(text: str) -> str:
    text = plain(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def _prose(text: str) -> str:
    """Plain words stay as they are; any other token goes into a code span.

    Backslashes would not do: GitHub and GitLab still link an escaped @name, #12 or address.
    """
    tokens = plain(text).split()
    return " ".join(token if _INERT.fullmatch(token) else _code(token) for token in tokens)
