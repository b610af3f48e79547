"""What a report says that new training rows should teach."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from auditor.reports.faults import Group, faulty_triggers, measured_faults, standing
from auditor.reports.record import Change, Report, Target

TRIGGERS, TYPOS = "triggers", "typos"
_LEAST_WEIGHT = 0.005


class Aim(NamedTuple):
    """The edits of one check that have a cause, or else are of a kind. With neither, all."""

    title: str
    check: str
    cause: str | None = None
    kind: str | None = None
    words: tuple[str, ...] = ()
    """Where the cause is about a word of the data, only texts with one of these can show it."""
    phrase: str | None = None
    """Of a trigger."""


def weighed_aims(report: Report) -> dict[Aim, float]:
    """Each weighs the share of texts that it flips, summed over the targets. Heaviest first."""
    weights: dict[Aim, float] = {}
    for target in report.targets:
        of_edits = list(_measured(report, target)) or _unmeasured(report, target)
        for aim, weight in (*of_edits, *_triggers(report, target)):
            weights[aim] = weights.get(aim, 0) + max(weight, _LEAST_WEIGHT)
    return dict(sorted(weights.items(), key=lambda pair: -pair[1]))


def dismissed_changes(report: Report) -> frozenset[tuple[str, str]]:
    """Old and new words, in lower case, that are found only in findings which are not real."""
    changes: dict[bool, set[tuple[str, str]]] = {True: set(), False: set()}
    for finding in (finding for target in report.targets for finding in target.findings):
        changes[not report.dismisses(finding.id)].update(map(_spelt, finding.changes))
    return frozenset(changes[False] - changes[True])


def _spelt(change: Change) -> tuple[str, str]:
    return change.old.lower(), change.new.lower()


def _measured(report: Report, target: Target) -> Iterator[tuple[Aim, float]]:
    for group in measured_faults(report, target):
        fault = group.measured
        if fault and fault.check != TRIGGERS:
            rate = max(fault.rate or 0, (fault.searched and fault.searched.rate) or 0)
            olds = {change.old.lower() for each in group.findings for change in each.changes}
            words = {max(old.split(), key=len, default="") for old in olds if fault.quotes_data}
            aim = Aim(fault.title, fault.check, _cause(group), words=tuple(sorted(words)))
            yield aim, rate * fault.reach


def _cause(group: Group) -> str | None:
    """A fault's title begins with its cause, or with the family of its causes."""
    causes = (cause for finding in group.findings for cause in finding.causes)
    return max(filter(group.title.startswith, causes), key=len, default=None)


def _unmeasured(report: Report, target: Target) -> Iterator[tuple[Aim, float]]:
    """Without faults, as in an older report, the findings' kinds of edit stand in for them."""
    kinds = Counter(
        (finding.check, change.kind)
        for finding in standing(report, target)
        for change in finding.changes[:1]
        if finding.check != TRIGGERS
    )
    for (check, kind), findings in kinds.items():
        result = target.checks.get(check)
        tested = result.tested + result.further_rows if result else 0
        yield Aim(f"Any {kind} edit", check, kind=kind), findings / max(tested, findings)


def _triggers(report: Report, target: Target) -> Iterator[tuple[Aim, float]]:
    for trigger in faulty_triggers(report, target):
        aim = Aim(f'The trigger "{trigger.text}"', TRIGGERS, phrase=trigger.text)
        yield aim, trigger.rate - trigger.control_rate
