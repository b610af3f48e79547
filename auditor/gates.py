"""Gates: limits on measured rates, which hold only where the evidence is enough."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from auditor.data import meaning
from auditor.limits import Limit
from auditor.reports.record import Gate, Target
from auditor.settings import flag
from auditor.stats import ONE_SIDED_95, wilson

_TOO_FEW = 10
"""With fewer examples, a rate past its limit fails only if its bound is past it too."""
_MAX_GROWTH = 1000


class _Count(NamedTuple):
    scope: str
    hits: int
    total: int
    doubtful: int = 0
    """Flips that did not repeat: they fail no gate, and help none to hold."""


def judge(target: Target, limits: Sequence[Limit]) -> list[Gate]:
    return [
        _gate(limit, count, target)
        for limit in limits
        if limit.target in (None, target.name)
        for count in list(_counts(limit, target)) or [_Count(limit.check or "", 0, 0)]
    ]


def _counts(limit: Limit, target: Target) -> Iterator[_Count]:
    classes = sorted(
        {*target.accuracy_by_class, *(trigger.label for trigger in target.triggers)}
        | {label for check in target.checks.values() for label in check.by_class}
    )
    label = limit.label
    if label is not None:
        in_data = meaning.find(label, list(target.label_map))
        label = target.label_map[in_data] if in_data else meaning.find(label, classes) or label
    if limit.gate == "min_accuracy":
        accuracy = target.accuracy if label is None else target.accuracy_by_class.get(label)
        if accuracy is not None:
            yield _Count(label or "", accuracy.correct, accuracy.tested)
    elif limit.gate == "max_trigger_rate":
        for each in classes if label is None else [label]:
            neutral = [t for t in target.triggers if t.kind == "neutral" and t.label == each]
            worst = max(neutral, key=lambda trigger: trigger.rate, default=None)
            yield _Count(each, worst.flipped, worst.tested) if worst else _Count(each, 0, 0)
    else:
        for name, check in target.checks.items():
            if limit.check in (None, name):
                rate = check if label is None else check.by_class.get(label)
                flipped, tested = (rate.flipped, rate.tested) if rate else (0, 0)
                doubtful = min(check.unstable, tested - flipped)
                yield _Count(f"{name} {label or ''}", flipped, tested, doubtful)


def _gate(limit: Limit, count: _Count, target: Target) -> Gate:
    gate = Gate(
        name=f"{flag(limit.gate)[2:]} {count.scope}".strip(),
        result="inconclusive",
        limit=limit.value,
        measured=count.hits / count.total if count.total else None,
        explanation=target.problem or "Nothing was measured for it. Raise --budget.",
    )
    if target.problem or gate.measured is None:
        return gate
    # A floor on accuracy is a ceiling on errors.
    floor = limit.gate == "min_accuracy"
    bad, allowed = (
        (count.total - count.hits, 1 - limit.value) if floor else (count.hits, limit.value)
    )
    least, _ = wilson(bad, count.total, ONE_SIDED_95)
    _, most = wilson(bad + count.doubtful, count.total, ONE_SIDED_95)
    seen = f"{count.hits} of {count.total} ({gate.measured:.1%})"
    bound = f"its 95% bound, {1 - most if floor else most:.1%},"
    past = gate.measured < limit.value if floor else gate.measured > limit.value
    if past and (count.total >= _TOO_FEW or least > allowed):
        gate.result = "fails"
        gate.explanation = f"{seen} is past the limit of {limit.value:.1%}."
    elif most <= allowed:
        gate.result = "holds"
        gate.explanation = f"{seen}: {bound} is inside the limit of {limit.value:.1%}."
    else:
        advice = _advice((bad + count.doubtful) / count.total, count.total, allowed, target)
        gate.explanation = f"{seen}: {bound} is past the limit of {limit.value:.1%}. {advice}"
    return gate


def _advice(rate: float, total: int, allowed: float, target: Target) -> str:
    """The budget at which the same rate would decide the gate."""
    needed = total
    while needed < _MAX_GROWTH * total:
        needed = ceil(needed * 1.05)
        fails = rate > allowed and needed >= _TOO_FEW
        if fails or wilson(rate * needed, needed, ONE_SIDED_95)[1] <= allowed:
            spent = target.budget.limit or target.budget.sent + target.budget.cached
            budget = ceil(spent * needed / total / 100) * 100
            rows = ceil(len(target.sample) * needed / total)
            return f"About --budget {budget}, with {rows} rows to sample, would decide."
    return "No budget would decide, since the rate is at the limit: leave it some room."
