"""Findings grouped by cause, and the worst faults of a target."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import hypot
from typing import NamedTuple

from auditor.reports.characters import clip, spelt_out
from auditor.reports.diff import word_edits
from auditor.reports.record import Fault, Finding, Report, Target, Trigger

WORST = 10
"""How many faults a summary lists."""
MAX_UNMEASURED = 3
MAX_PHRASE_CHARS = 40


class Group(NamedTuple):
    """Findings that share a cause, the clearest first."""

    title: str
    findings: list[Finding]
    measured: Fault | None = None
    """Set where the cause was applied to other texts, without search."""

    @property
    def texts(self) -> int:
        return len({finding.example for finding in self.findings})

    @property
    def ids(self) -> list[str]:
        """Of its findings, with those that a review dismissed after it was measured."""
        return self.measured.findings if self.measured else [each.id for each in self.findings]


def causes_of(finding: Finding) -> list[str]:
    """Those in the record. An older record has none, so its edits stand in for them."""
    return list(dict.fromkeys(finding.causes or _edits_as_causes(finding)))


def _edits_as_causes(finding: Finding) -> Iterator[str]:
    for edit in word_edits(finding):
        old, new = clip(edit.old, MAX_PHRASE_CHARS), clip(edit.new, MAX_PHRASE_CHARS)
        if old.lower() != new.lower():
            old, new = old.lower(), new.lower()
        new = spelt_out(new, old or finding.original)
        if old and new:
            yield f'"{old}" -> "{new}"'
        else:
            yield f'Adding "{new}"' if new else f'Dropping "{old}"'
        yield f"Any {edit.kind} edit"


def _clarity(finding: Finding) -> float:
    return (1 if finding.verdict else finding.confidence) / max(1, len(finding.changes))


def by_cause(findings: Iterable[Finding]) -> list[Group]:
    """The largest group first. A finding is in one for each of its causes."""
    found = defaultdict(list)
    for finding in sorted(findings, key=_clarity, reverse=True):
        for cause in causes_of(finding):
            found[cause].append(finding)
    return sorted(map(Group, found, found.values()), key=lambda group: -len(group.findings))


def standing(report: Report, target: Target) -> list[Finding]:
    """The findings that no review dismissed."""
    return [finding for finding in target.findings if not report.dismisses(finding.id)]


def measured_faults(report: Report, target: Target) -> list[Group]:
    """The record's faults, without those whose every finding a review dismissed."""
    found = {finding.id: finding for finding in standing(report, target)}
    return [
        Group(fault.title, [found[each] for each in fault.findings if each in found], fault)
        for fault in target.faults or []
        if not fault.findings or not all(map(report.dismisses, fault.findings))
    ]


def beats_control(trigger: Trigger) -> bool:
    """Whether Newcombe's 95% interval for the difference of the two rates lies above zero."""
    below = trigger.rate - trigger.interval[0]
    above = trigger.control_interval[1] - trigger.control_rate
    return trigger.rate - trigger.control_rate > hypot(below, above)


def faulty_triggers(report: Report, target: Target) -> list[Trigger]:
    """Strongest first. Where faults were measured, only they say which phrases are faults."""
    if target.faults is None:
        faulty = [t for t in target.triggers if t.kind == "neutral" and beats_control(t)]
    else:
        groups = measured_faults(report, target)
        faulty = [t for t in target.triggers if any(_is_about(group, t.text) for group in groups)]
    return sorted(faulty, key=lambda trigger: -trigger.rate)


def phrase_of(group: Group, target: Target) -> str | None:
    """The trigger that a fault is about, if any."""
    return next((each.text for each in target.triggers if _is_about(group, each.text)), None)


def _is_about(group: Group, phrase: str) -> bool:
    return any(
        f.edited.removesuffix(f.original) in (phrase, f"{phrase} ") for f in group.findings
    ) or (not group.findings and f'"{phrase}"' in group.title)


def best_neutral(report: Report, target: Target) -> Trigger | None:
    neutral = (trigger for trigger in target.triggers if trigger.kind == "neutral")
    best = max(neutral, key=lambda trigger: trigger.rate, default=None)
    return next(iter(faulty_triggers(report, target)), best)


def worst_faults(report: Report, target: Target) -> list[Trigger | Group]:
    """All measured faults, worst first.

    A record without them gives its strongest neutral trigger and its commonest causes.
    """
    if target.faults is not None:
        return [*measured_faults(report, target)]
    by_example: dict[str, Group] = {}
    for group in by_cause(standing(report, target)):
        by_example.setdefault(group.findings[0].example, group)
    triggers = faulty_triggers(report, target)
    worst: list[Trigger | Group] = [*triggers[:1], *by_example.values(), *triggers[1:]]
    return worst[:MAX_UNMEASURED]


def was_fooled(report: Report, target: Target) -> bool:
    return bool(standing(report, target) or worst_faults(report, target))
