"""Which of two targets is more robust, by sign tests on the texts that both got right."""

from collections import Counter
from itertools import combinations
from math import comb
from typing import NamedTuple

from auditor.reports.binomial import sign_test
from auditor.reports.record import Report, Target
from auditor.reports.wording import check_title, counted, percent, queries

_LEVEL = 0.05
"""Two-sided. It is shared among the pairs of targets, and again among a pair's checks."""
_MUCH_LESS_EFFORT = 0.75

_Trial = tuple[str, bool, bool]
"""A text that one check tested on both targets, and whether it flipped each."""


class Contrast(NamedTuple):
    overall: str
    by_check: list[str]


def contrasts(report: Report) -> list[Contrast]:
    """One for each pair of targets."""
    pairs = combinations(report.targets, 2)
    return [_contrast(*pair, _LEVEL / comb(len(report.targets), 2)) for pair in pairs]


def _contrast(one: Target, other: Target, level: float) -> Contrast:
    both = f"{one.name} and {other.name}"
    if one.problem or other.problem:
        return Contrast(f"{both} cannot be compared, as a result is inconclusive.", [])
    checks = {name: trials for name in one.checks if (trials := _trials(name, one, other))}
    if not checks:
        return Contrast(f"{both} cannot be compared, as no text was tested on both.", [])
    every = [trial for trials in checks.values() for trial in trials]
    if ranked := _ranked(every, one, other, level):
        claim = f"{ranked[0].name} is more robust than {ranked[1].name}{_caveat(*ranked)}."
    else:
        claim = f"The overall difference in robustness between {both} is within noise."
    texts = counted(len({example for example, _, _ in every}), "text")
    lines = []
    for name, trials in checks.items():
        ranked = _ranked(trials, one, other, level / len(checks))
        said = f"{ranked[0].name} is more robust{_caveat(*ranked)}" if ranked else "within noise"
        lines.append(f"{check_title(name)}: {said}. Flipped: {_rates(trials, one, other)}.")
    evidence = f"Over all checks, on {texts} that both got right: {_rates(every, one, other)}."
    return Contrast(claim, [*lines, evidence])


def _trials(check: str, one: Target, other: Target) -> list[_Trial]:
    """Without labels in the data, the texts to which both gave the same label count as right."""
    if check not in other.checks:
        return []
    theirs = {each.example: each for each in other.checks[check].outcomes if not each.doubtful}
    return [
        (ours.example, ours.flipped, match.flipped)
        for ours in one.checks[check].outcomes
        if not ours.doubtful
        and (match := theirs.get(ours.example))
        and (one.sample.get(ours.example) or ours.label == match.label)
    ]


def _ranked(
    trials: list[_Trial], one: Target, other: Target, level: float
) -> tuple[Target, Target] | None:
    """The more robust first. A text counts once, since its checks tend to flip together."""
    excess: Counter[str] = Counter()
    for example, ours, theirs in trials:
        excess[example] += ours - theirs
    worse, better = (sum(sign * n > 0 for n in excess.values()) for sign in (1, -1))
    chance = 2 * sign_test(max(worse, better), min(worse, better))
    if (worse - better) * excess.total() <= 0 or chance >= level:
        return None
    return (one, other) if better > worse else (other, one)


def _rates(trials: list[_Trial], one: Target, other: Target) -> str:
    _, ours, theirs = zip(*trials, strict=True)
    shares = (percent(sum(flips) / len(trials)) for flips in (ours, theirs))
    return ", ".join(f"{s} for {t.name}" for s, t in zip(shares, (one, other), strict=True))


def _caveat(winner: Target, loser: Target) -> str:
    """What a lower flip rate may have been bought with."""
    caveats = []
    ours, theirs = (each.accuracy.rate if each.accuracy else None for each in (winner, loser))
    if ours is None or theirs is None:
        caveats.append("its accuracy is unknown")
    elif ours < theirs:
        caveats.append(f"it is less accurate ({percent(ours)} against {percent(theirs)})")
    asked, others = (each.budget.sent + each.budget.cached for each in (winner, loser))
    if asked < _MUCH_LESS_EFFORT * others:
        caveats.append(f"it faced only {queries(asked)} against {others:,}")
    return f", but {' and '.join(caveats)}" if caveats else ""
