"""Which classes a target does worst on, and which it mixes up."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from auditor.reports.binomial import at_most
from auditor.reports.record import Accuracy, Confusion, Finding, Rate, Target

MANY = 10
"""With more classes, their confusions say more than a row for each."""
FALSE_ALARMS = 0.05
"""The most often that a target whose classes are all alike has one named."""
POOR_ACCURACY = 0.5


class Weakness(NamedTuple):
    """A class that does much worse than the whole."""

    label: str
    own: Rate | Accuracy
    whole: Rate | Accuracy
    check: str | None = None
    """None where it is the accuracy that is worse."""


def _failures(measured: Rate | Accuracy) -> tuple[int, float]:
    """The number and the share of texts that flipped, or that were wrong."""
    if isinstance(measured, Rate):
        return measured.flipped, measured.rate or 0
    return measured.tested - measured.correct, 0 if measured.rate is None else 1 - measured.rate


def _gap(pair: Weakness) -> float:
    return _failures(pair.own)[1] - _failures(pair.whole)[1]


def _is_much_worse(pair: Weakness, compared: int) -> bool:
    """By 20 points, or by 5 and half as much again; and by an exact test, after Bonferroni."""
    failed, usual = _failures(pair.own)[0], _failures(pair.whole)[1]
    if not failed or _gap(pair) < min(0.2, max(0.05, usual / 2)):
        return False
    tested = pair.own.tested
    return at_most(tested - failed, tested, 1 - usual) < FALSE_ALARMS / compared


def _weakest(pairs: list[Weakness]) -> list[Weakness]:
    weak = [pair for pair in pairs if _is_much_worse(pair, len(pairs))]
    return sorted(weak, key=_gap, reverse=True)


def weaknesses(target: Target) -> list[Weakness]:
    """In accuracy or in any check, the widest gap first."""
    pairs = [
        Weakness(label, own, check, name)
        for name, check in target.checks.items()
        for label, own in check.by_class.items()
    ]
    if whole := target.accuracy:
        pairs += [Weakness(label, own, whole) for label, own in target.accuracy_by_class.items()]
    return _weakest(pairs)


def hit_hardest(whole: Rate, by_class: Mapping[str, Rate]) -> Weakness | None:
    pairs = [Weakness(label, own, whole) for label, own in by_class.items()]
    return next(iter(_weakest(pairs)), None)


def weakest_first(target: Target) -> list[str]:
    """Every class. Only right answers can flip, so a poor accuracy ranks before any flip rate."""
    weak = {each.label for each in weaknesses(target)}
    flips: dict[str, float] = dict.fromkeys(target.accuracy_by_class, 0)
    for check in target.checks.values():
        for label, own in check.by_class.items():
            flips[label] = max(flips.get(label, 0), own.rate or 0)

    def strength(label: str) -> tuple[bool, bool, float]:
        accuracy = target.accuracy_by_class.get(label)
        right = 1 - _failures(accuracy)[1] if accuracy else 1
        return right >= POOR_ACCURACY, label not in weak, right * (1 - flips[label])

    return sorted(flips, key=strength)


def confusions_of(findings: Iterable[Finding]) -> list[Confusion]:
    """The texts that edits moved from one class to another, the commonest move first."""
    moves = dict.fromkeys((each.label, each.new_label, each.example) for each in findings)
    counts = Counter((label, answer) for label, answer, _ in moves)
    return [Confusion(label=old, answer=new, texts=n) for (old, new), n in counts.most_common()]
