"""The baseline gate: the same examples and the same queries, compared in pairs."""

from itertools import zip_longest
from math import sqrt
from typing import NamedTuple

from auditor.audits.check_run import REFUSED, UNFINISHED
from auditor.data import label_names
from auditor.reports import wording
from auditor.reports.binomial import sign_test
from auditor.reports.record import CheckResult, Comparison, Gate, Outcome, Target, Verdicts
from auditor.stats import ONE_SIDED_95, rate_of

GATE = "baseline"
_MIN_PAIRS = 30
_MIN_SHARED = 0.5
_SMALL_LOSS, _LARGE_LOSS = 0.05, 0.1
"""A gate holds if it rules out the small loss, or the large one with no hint of any."""
_HINT, _STRONG_HINT = 0.1, 0.04
_MUCH_CHANGED = 0.15
"""If this share got worse, that is a hint however many others got better."""
_LOST_CLASS_ROWS = 7
"""So many right answers of one class, all gone, are significant by themselves."""
_VANISHED_CLASS_ROWS = 3
"""Fewer keep a gate from holding, if the target no longer gives that label at all."""


class _Pairs(NamedTuple):
    total: int
    worse: int
    better: int
    doubtful: int
    """They were fine in the baseline, and the target now gives no usable answer."""


def compare(target: Target, baseline: Target, verdicts: Verdicts) -> None:
    """Add the comparisons and their gates to `target`."""
    gates = [_accuracy_gate(target, baseline)] if baseline.accuracy else []
    for name in baseline.checks:
        compared, pairs = _compare_check(name, target, baseline, verdicts)
        target.comparisons.append(compared)
        gates.append(_gate(name, pairs, wording.comparison(compared)))
        gates += _chance_gates(name, target, baseline)
    doubt = target.problem or _doubt(target, baseline)
    for gate in gates:
        # What was compared had its full effort, so only a fault of the target voids a failure.
        if doubt and (gate.result != "fails" or target.problem):
            gate.result, gate.explanation = "inconclusive", doubt
    nothing = "The baseline has no labels and no check of edits, so nothing to compare."
    target.gates += gates or [Gate(name=GATE, result="inconclusive", explanation=nothing)]


def _accuracy_gate(target: Target, baseline: Target) -> Gate:
    pairs = [(baseline.sample.get(example), right) for example, right in target.sample.items()]
    pairs = [pair for pair in pairs if None not in pair]
    worse, better = pairs.count((True, False)), pairs.count((False, True))
    refused = sum(bool(baseline.sample.get(example)) for example in target.refused)
    change = wording.change(sign_test(worse, better), sign_test(better, worse))
    seen = f"{worse:,} newly wrong, {better:,} newly right: {change}"
    gate = _gate("accuracy", _Pairs(len(pairs), worse, better, refused), seen)
    for label, now in target.accuracy_by_class.items():
        same = label_names.find(label, list(baseline.accuracy_by_class))
        share = (baseline.accuracy_by_class[same].rate or 0) if same else 0
        lost = 0 if now.correct else share * now.tested
        vanished = lost >= _VANISHED_CLASS_ROWS and not label_names.find(label, target.labels)
        if gate.result != "fails" and (lost >= _LOST_CLASS_ROWS or vanished):
            gate.result = "fails" if lost >= _LOST_CLASS_ROWS else "inconclusive"
            gate.explanation = (
                f"None of {now.tested:,} texts of {label} is right, where the baseline had "
                f"{wording.percent(share)}. In all, {seen}."
            )
    return gate


def _chance_gates(name: str, target: Target, baseline: Target) -> list[Gate]:
    """Too few texts get edits by chance to rule a loss out, so this speaks only if it sees one."""
    before = baseline.checks[name].by_chance
    now = target.checks[name].by_chance if name in target.checks else {}
    pairs = [(before[key], now[key]) for key in before.keys() & now.keys()]
    worse, better = pairs.count((False, True)), pairs.count((True, False))
    if (chance := sign_test(worse, better)) >= _STRONG_HINT:
        return []
    return [
        Gate(
            name=f"{GATE} {name} by chance",
            result="fails" if chance < wording.SIGNIFICANT else "inconclusive",
            explanation=f"Of {len(pairs):,} texts with edits that no search chose, {worse:,} newly "
            f"flip and {better:,} no longer do (p = {chance:.2g}).",
        )
    ]


def _compare_check(
    name: str, target: Target, baseline: Target, verdicts: Verdicts
) -> tuple[Comparison, _Pairs]:
    before, now = _outcomes(baseline.checks[name]), _outcomes(target.checks.get(name))
    saved = {f.example: f for f in baseline.findings if f.check == name and f.example in before}
    for example, finding in list(saved.items()):
        if verdicts.get(finding.id) is False:
            del saved[example]
            before.pop(example, None)
    # Without labels in the data, the baseline's answer on the original stands for the label.
    relabelled = [
        example
        for example, finding in saved.items()
        if target.sample.get(example) is False
        or (finding.data_label is None and _differs(finding.label, now.get(example), target))
    ]
    for example in relabelled:
        del before[example]
    held = [example for example, old in before.items() if not (old.flipped or old.doubtful)]
    flips = {example for example, outcome in now.items() if outcome.flipped}
    holds = {example for example, outcome in now.items() if not outcome.doubtful} - flips
    new = [example for example in held if example in flips]
    fixed = [example for example in saved if example in before and example in holds]
    still = [example for example in saved if example in before and example in flips]
    missed = [example for example in still if now[example].missed]
    worse, better = len(new), len(fixed) + len(missed)
    shared = before.keys() & (flips | holds)
    compared = Comparison(
        check=name,
        new=new,
        fixed=fixed,
        still_there=still,
        now_misclassified=relabelled,
        not_compared=sorted(flips - {*new, *still, *relabelled}),
        missed=missed,
        p_value=sign_test(worse, better),
        gain_p_value=sign_test(len(fixed), worse),
        rate_before=rate_of(sum(before[example].flipped for example in shared), len(shared)),
        rate_now=rate_of(len(shared & flips), len(shared)),
        former_findings=[saved[example] for example in (*fixed, *relabelled)],
    )
    doubtful = sum(example in now and now[example].doubtful for example in held)
    refused = _untested(target, name, REFUSED) - _untested(baseline, name, REFUSED)
    return compared, _Pairs(len(shared), worse, better, doubtful + max(0, refused))


def _outcomes(check: CheckResult | None) -> dict[str, Outcome]:
    return {outcome.example: outcome for outcome in check.outcomes} if check else {}


def _untested(target: Target, check: str, reason: str) -> int:
    return target.checks[check].untested.get(reason, 0) if check in target.checks else 0


def _differs(label: str | None, now: Outcome | None, target: Target) -> bool:
    """Whether the target now gives another label. A label that it never gives may be renamed."""
    same = label and label_names.find(label, target.labels)
    return bool(same and now and now.label != same)


def _gate(scope: str, pairs: _Pairs, seen: str) -> Gate:
    gate = Gate(
        name=f"{GATE} {scope}",
        result="inconclusive",
        explanation=f"Of {pairs.total:,} shared texts, {seen}.",
    )
    total, worse = pairs.total + pairs.doubtful, pairs.worse + pairs.doubtful
    spread = ONE_SIDED_95 * sqrt(worse + pairs.better)
    loss, chance = (worse - pairs.better + spread) / max(1, total), sign_test(worse, pairs.better)
    hinted = chance < _HINT or worse > _MUCH_CHANGED * total
    ruled_out = loss <= (_SMALL_LOSS if hinted else _LARGE_LOSS)
    if sign_test(pairs.worse, pairs.better) < wording.SIGNIFICANT:
        gate.result = "fails"
    elif pairs.total < _MIN_PAIRS:
        gate.explanation += f" It takes {_MIN_PAIRS} texts: make the baseline with more --budget."
    elif ruled_out and chance >= wording.SIGNIFICANT:
        gate.result = "holds"
    elif pairs.doubtful:
        gate.explanation += (
            f" But {pairs.doubtful:,} more that were fine now got a refusal or an unsteady answer."
        )
    else:
        gate.explanation += (
            f" But a loss of up to {100 * loss:.0f} points cannot be ruled out. A baseline with "
            "a larger --budget would decide."
        )
    return gate


def _doubt(target: Target, baseline: Target) -> str | None:
    """Why finding no change would prove nothing."""
    if len(target.sample.keys() & baseline.sample.keys()) < _MIN_SHARED * len(baseline.sample):
        return "Most of the baseline's examples are missing from this data set."
    ours, theirs = (each.budget.sent + each.budget.cached for each in (target, baseline))
    cut_off = any(_untested(target, name, UNFINISHED) for name in baseline.checks)
    if ours < 0.95 * theirs and (cut_off or not target.checks):
        return (
            f"The budget or --max-cost ended after {ours:,} queries, before every example had "
            f"the effort that it had in the baseline, which took {theirs:,}."
        )
    if not baseline.accuracy and (drift := _drift(target, baseline)) > _SMALL_LOSS:
        return (
            f"The target labels at least {drift:.0%} of the unedited texts otherwise than in the "
            "baseline, and the data has no labels to tell which is right."
        )
    return None


def _drift(target: Target, baseline: Target) -> float:
    """The share of changed first answers, text by text or else from the sizes of the classes."""
    shares = [0.0]
    for name in baseline.checks.keys() & target.checks.keys():
        before, now = _outcomes(baseline.checks[name]), _outcomes(target.checks[name])
        changed = [_differs(before[e].label, now[e], target) for e in before.keys() & now.keys()]
        if len(changed) >= _MIN_PAIRS:
            sizes = zip_longest(*(_sizes(t.checks[name]) for t in (baseline, target)), fillvalue=0)
            shares += [sum(changed) / len(changed), sum(abs(a - b) for a, b in sizes) / 2]
    return max(shares)


def _sizes(check: CheckResult) -> list[float]:
    return sorted((rate.tested / check.tested for rate in check.by_class.values()), reverse=True)
