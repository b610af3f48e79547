"""Findings grouped by cause, and the worst faults of a target."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from auditor.reports.diff import WordEdit, word_edits
from auditor.reports.record import Finding, Target, Trigger

WORST = 3


@dataclass
class Cause:
    """One edit and the findings that hold it."""

    check: str
    kind: str
    old: str
    new: str | None
    """None for any typo in `old`: the word is what the target leans on."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def texts(self) -> int:
        return len({finding.example for finding in self.findings})

    @property
    def alone(self) -> bool:
        """No finding needs another edit beside this one."""
        return all(len(finding.changes) == 1 for finding in self.findings)

    @property
    def weight(self) -> float:
        """The expected number of real faults that it explains."""
        return sum(map(_share, self.findings))

    @property
    def clearest(self) -> Finding:
        return max(self.findings, key=_share)


def _share(finding: Finding) -> float:
    return (1 if finding.verdict else finding.confidence) / max(1, len(finding.changes))


def _cause(check: str, edit: WordEdit) -> tuple[str, str, str | None]:
    if check == "typos" and edit.old.isalpha():
        return check, edit.old.lower(), None
    if edit.old.lower() == edit.new.lower():
        return check, edit.old, edit.new
    return check, edit.old.lower(), edit.new.lower()


def causes(findings: Iterable[Finding]) -> list[Cause]:
    """Weightiest first. A finding with several edits is in several causes."""
    found: dict[tuple[str, str, str | None], Cause] = {}
    for finding in findings:
        kinds = {_cause(finding.check, edit): edit.kind for edit in word_edits(finding)}
        for (check, old, new), kind in kinds.items():
            cause = found.setdefault((check, old, new), Cause(check, kind, old, new))
            cause.findings.append(finding)
    return sorted(found.values(), key=lambda cause: -cause.weight)


def standing(target: Target, verdicts: Mapping[str, bool]) -> list[Finding]:
    """The findings that no review dismissed."""
    return [finding for finding in target.findings if verdicts.get(finding.id, True)]


def beats_control(trigger: Trigger) -> bool:
    return trigger.interval[0] > trigger.control_interval[1]


def faulty_triggers(target: Target) -> list[Trigger]:
    """Neutral phrases that clearly do more than random words, strongest first."""
    neutral = (each for each in target.triggers if each.kind == "neutral" and beats_control(each))
    return sorted(neutral, key=lambda trigger: -trigger.rate)


def best_neutral(target: Target) -> Trigger | None:
    neutral = (trigger for trigger in target.triggers if trigger.kind == "neutral")
    return max(neutral, key=lambda trigger: (beats_control(trigger), trigger.rate), default=None)


def has_faults(target: Target, verdicts: Mapping[str, bool]) -> bool:
    return bool(standing(target, verdicts) or faulty_triggers(target))


def worst_faults(target: Target, verdicts: Mapping[str, bool]) -> list[Trigger | Cause]:
    """The strongest neutral trigger, each check's weightiest cause, then the next weightiest."""
    ranked = causes(standing(target, verdicts))
    leaders: dict[str, Cause] = {}
    for cause in ranked:
        leaders.setdefault(cause.check, cause)
    triggers = faulty_triggers(target)
    worst: list[Trigger | Cause] = [*triggers[:1]]
    shown: set[str] = set()
    for cause in [*leaders.values(), *ranked]:
        if len(worst) < WORST and cause.clearest.example not in shown:
            shown.add(cause.clearest.example)
            worst.append(cause)
    return [*worst, *triggers[1:]][:WORST]
