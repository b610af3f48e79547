"""What each output says of a fault, and how much of the data it may quote."""

import re
from typing import NamedTuple

from auditor.reports.classes import hit_hardest
from auditor.reports.diff import excerpt
from auditor.reports.faults import WORST, Group, worst_faults
from auditor.reports.record import Fault, Rate, Report, Target, Trigger
from auditor.reports.wording import between, counted, percent, texts_of

LOW_REACH = 0.8
WITHHELD = "A change to words of the data, which --quote-texts shows"


class FaultLine(NamedTuple):
    claim: str
    quote: str | None = None


def heading(target: Target) -> str:
    return "Commonest flips" if target.faults is None else "Worst faults"


def effect(fault: Trigger | Group) -> str:
    """What it does to the target's answers. It follows the title."""
    if isinstance(fault, Trigger):
        control = f"random words: {percent(fault.control_rate)}"
        return f"flips {percent(fault.rate)} of {texts_of(fault.label)} ({control})"
    if fault.measured:
        return _measured_effect(fault.measured)
    flips = {f" ({each.label} to {each.new_label})" for each in fault.findings}
    return f"seen in {counted(fault.texts, 'flipped text')}{flips.pop() if len(flips) == 1 else ''}"


def _evidence(measured: Rate) -> str:
    return f"(95% interval {between(measured.interval)}, {measured.tested:,} tested)"


def _measured_effect(fault: Fault) -> str:
    texts = "texts"
    if fault.reach < LOW_REACH:
        texts = f"the {percent(fault.reach)} of texts that it applies to"
    if fault.searched and fault.searched.tested:
        chosen = f"{percent(fault.searched.rate)} when a search picks the edit"
        texts += f" by chance {_evidence(fault)}, and {chosen} {_evidence(fault.searched)}"
    else:
        texts += f" {_evidence(fault)}"
    clauses = [f"flips {percent(fault.rate)} of {texts}"]
    if fault.towards:
        clauses.append(f"nearly all become {fault.towards}")
    if hit := hit_hardest(fault, fault.by_class):
        clauses.append(f"hits {hit.label} hardest ({percent(hit.own.rate)} of {hit.own.tested:,})")
    return "; ".join(clauses)


def _gives_data_away(group: Group) -> bool:
    """Its title may quote a word of one text only, such as a name, or quotes most of a text."""
    if group.measured and not group.measured.quotes_data:
        return False
    return group.texts < 2 or any(
        2 * len(words) > len(finding.original) and words.removesuffix("...") in original
        for finding in group.findings
        for original in [finding.original.lower()]
        for words in re.findall('"([^"]+)"', group.title.lower())
    )


def fault_lines(report: Report, target: Target, *, quote_texts: bool) -> list[FaultLine]:
    return [_line(fault, quote_texts) for fault in worst_faults(report, target)[:WORST]]


def _line(fault: Trigger | Group, quote_texts: bool) -> FaultLine:
    if isinstance(fault, Trigger):
        return FaultLine(f'The prefix "{fault.text}": {effect(fault)}')
    title = fault.title if quote_texts or not _gives_data_away(fault) else WITHHELD
    quote = excerpt(fault.findings[0]) if quote_texts and fault.findings else None
    return FaultLine(f"{title}: {effect(fault)}", quote)
