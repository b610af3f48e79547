"""Gates that keep today's level, with enough room to hold when the audit is run again."""

import shlex
from math import ceil
from typing import NamedTuple

from auditor.reports.binomial import upper_bound
from auditor.reports.record import Accuracy, Rate, Report, Target

_FEW_TEXTS, _FAILED_SHARE = 10, 0.1


class Suggestion(NamedTuple):
    flags: str
    notes: list[str]
    """What has no limit, and why."""


def suggested_gates(report: Report, target: Target) -> Suggestion | None:
    if target.problem or report.status == "stopped" or not (target.checks or target.accuracy):
        return None
    if target.left_out:
        why = "A gate counts the classes that were left out. Exclude them with --label-map first."
        return Suggestion("", [why])
    own = [f"target:{target.name}"] if len(report.targets) > 1 else []
    limits = {name: _flip_limit(name, target) for name in target.checks}
    notes = []
    if _fails_a_class(target):
        notes.append("Flip rates have no limit, as the target gets nearly all of a class wrong.")
        limits = {}
    if loose := [name for name, limit in limits.items() if limit == 100]:
        notes.append(f"There is no limit for {', '.join(loose)}, where nearly every text may flip.")
    gates = [("--max-flip-rate", [name, *own], limit) for name, limit in limits.items()]
    if right := target.accuracy:
        errors = _ceiling(1 - right.interval[0], right, right.refused)
        gates.append(("--min-accuracy", own, 100 - _whole_percent(errors)))
    flags = (
        shlex.join([flag, f"{','.join(scopes)}={limit}%".removeprefix("=")])
        for flag, scopes, limit in gates
        if 0 < limit < 100  # No target could fail any other.
    )
    return Suggestion(" ".join(flags), notes)


def _flip_limit(name: str, target: Target) -> int:
    """A gate also judges each fault of the check, as a share of all texts."""
    check = target.checks[name]
    unsure = sum(outcome.doubtful for outcome in check.outcomes) + len(target.refused)
    faults = (each.interval[1] * each.reach for each in target.faults or () if each.check == name)
    return _whole_percent(max([_ceiling(check.interval[1], check, unsure), *faults]))


def _ceiling(edge: float, measured: Rate | Accuracy, unsure: int) -> float:
    """The exact one-sided 95% bound of a next rate that lies at the edge of today's interval."""
    size = measured.effective or measured.tested
    return upper_bound(ceil(edge * size + unsure), round(size))


def _whole_percent(share: float) -> int:
    return min(100, ceil(round(100 * share, 6)))


def _fails_a_class(target: Target) -> bool:
    """A gate on a flip rate may then be inconclusive, as only right answers can flip."""
    return any(
        each.tested >= _FEW_TEXTS and each.correct < _FAILED_SHARE * each.tested
        for each in target.accuracy_by_class.values()
    )
