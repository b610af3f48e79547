"""Findings grouped by cause, and the worst faults of a target."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from math import hypot

from auditor.reports.diff import WordEdit, word_edits
from auditor.reports.record import Finding, Report, Target, Trigger

WORST = 3


@dataclass
class Cause:
    """One edit, or one family of typos, and the findings that hold it."""

    check: str
    kind: str
    old: str
    """Empty, with no `new`, for every typo of this kind."""
    new: str | None
    """None for any typo in `old`: the word is what the target leans on."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_kind(self) -> bool:
        return not self.old and self.new is None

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


def _causes_of(check: str, edit: WordEdit) -> Iterator[tuple[Hashable, Cause]]:
    old, new = edit.old, edit.new
    if old.lower() != new.lower():
        old, new = old.lower(), new.lower()
    if check == "typos":
        yield edit.kind, Cause(check, edit.kind, "", None)
    if check == "typos" and old.isalpha():
        yield (check, old.lower()), Cause(check, edit.kind, old.lower(), None)
    else:
        yield (check, old, new), Cause(check, edit.kind, old, new)


def causes(findings: Iterable[Finding]) -> list[Cause]:
    """Weightiest first. A finding can be in several: a typo is under its word and its kind."""
    found: dict[Hashable, Cause] = {}
    for finding in findings:
        own = dict(each for edit in word_edits(finding) for each in _causes_of(finding.check, edit))
        for key, cause in own.items():
            found.setdefault(key, cause).findings.append(finding)
    telling = (cause for cause in found.values() if not cause.is_kind or cause.texts > 1)
    return sorted(telling, key=lambda cause: -cause.weight)


def standing(report: Report, target: Target) -> list[Finding]:
    """The findings that no review dismissed."""
    return [finding for finding in target.findings if report.verdicts.get(finding.id, True)]


def beats_control(trigger: Trigger) -> bool:
    """Whether Newcombe's 95% interval for the difference of the two rates lies above zero."""
    below = trigger.rate - trigger.interval[0]
    above = trigger.control_interval[1] - trigger.control_rate
    return trigger.rate - trigger.control_rate > hypot(below, above)


def faulty_triggers(target: Target) -> list[Trigger]:
    """Neutral phrases that clearly do more than random words, strongest first."""
    neutral = (each for each in target.triggers if each.kind == "neutral" and beats_control(each))
    return sorted(neutral, key=lambda trigger: -trigger.rate)


def best_neutral(target: Target) -> Trigger | None:
    neutral = (trigger for trigger in target.triggers if trigger.kind == "neutral")
    return max(neutral, key=lambda trigger: (beats_control(trigger), trigger.rate), default=None)


def has_faults(report: Report, target: Target) -> bool:
    return bool(standing(report, target) or faulty_triggers(target))


def worst_faults(report: Report, target: Target) -> list[Trigger | Cause]:
    """The strongest neutral trigger and the weightiest causes, chosen for variety.

    A check or a word that is not yet shown goes first, and no text is shown twice.
    """
    triggers = faulty_triggers(target)
    left = causes(standing(report, target))
    chosen: list[Cause] = []
    while left and len(chosen) < WORST - bool(triggers):
        checks, words = {each.check for each in chosen}, {each.old for each in chosen}
        repeats = [(each.check in checks, each.old in words) for each in left]
        chosen.append(left[repeats.index(min(repeats))])
        shown = chosen[-1].clearest.example
        left = [cause for cause in left if cause.clearest.example != shown]
    chosen.sort(key=lambda cause: -cause.weight)
    worst: list[Trigger | Cause] = [*triggers[:1], *chosen, *triggers[1:]]
    return worst[:WORST]
