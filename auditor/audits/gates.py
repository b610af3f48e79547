"""Gates: limits on measured rates, which hold only where the evidence is enough."""

import shlex
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from auditor.audits.check_run import REFUSED
from auditor.audits.limits import Limit
from auditor.data import label_names
from auditor.data.labels import label_map_text
from auditor.data.spelling import listed
from auditor.reports.record import ALL_CLASSES, Accuracy, Fault, Gate, Rate, Target
from auditor.stats import ONE_SIDED_95, wilson
from auditor.validation import flag

_TOO_FEW = 10
"""With fewer examples, a rate past its limit fails only if its bound is past it too."""
_MAX_GROWTH = 1000
_FAILED_SHARE = 0.1


class _Count(NamedTuple):
    scope: str
    hits: int
    total: int
    doubtful: int = 0
    """Of the total, those that may hide a flip. They fail no gate, and help none to hold."""
    refused: int = 0
    """The same, outside the total."""
    weighted: Rate | Accuracy | None = None
    """Where classes are weighted, its rate is not that of the counts."""
    fault: Fault | None = None
    """The measured fault that flips the largest share of all texts."""


def apply_gates(target: Target, limits: Sequence[Limit], rows: int) -> list[Gate]:
    """`rows` is the most that a sample of this target could hold."""
    return [
        _gate(limit, count, target, rows)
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
        in_data = label_names.find(label, list(target.label_map))
        label = target.label_map[in_data] if in_data else label_names.find(label, classes) or label
    accuracy = target.accuracy if label is None else target.accuracy_by_class.get(label)
    if limit.gate == "min_accuracy":
        if accuracy is not None:
            yield _Count(
                label or "", accuracy.correct, accuracy.tested, 0, accuracy.refused, accuracy
            )
    elif limit.gate == "max_trigger_rate":
        neutral = [trigger for trigger in target.triggers if trigger.kind == "neutral"]
        if label is None and all(trigger.label == ALL_CLASSES for trigger in neutral):
            classes = [ALL_CLASSES]
        for each in classes if label is None else [label]:
            own = (trigger for trigger in neutral if trigger.label == each)
            worst = max(own, key=lambda trigger: trigger.rate, default=None)
            scope = "all classes" if each == ALL_CLASSES else each
            yield _Count(scope, worst.flipped, worst.tested) if worst else _Count(scope, 0, 0)
    else:
        for name, check in target.checks.items():
            if limit.check in (None, name):
                rate = check if label is None else check.by_class.get(label)
                flipped, tested = (rate.flipped, rate.tested) if rate else (0, 0)
                doubtful = sum(o.doubtful and label in (None, o.label) for o in check.outcomes)
                doubtful += _lost_flips(flipped, tested, target)
                refused = check.untested.get(REFUSED, 0)
                if label is not None and accuracy is not None:  # Other classes' rows do not count.
                    refused -= len(target.refused) - accuracy.refused
                scope = f"{name} {label or ''}"
                faults = [f for f in target.faults or () if f.check == name and label is None]
                fault = max(faults, key=lambda fault: fault.floor * fault.reach, default=None)
                doubtful = min(doubtful, tested - flipped)
                yield _Count(scope, flipped, tested, doubtful, refused, rate, fault)


def _lost_flips(flipped: int, tested: int, target: Target) -> int:
    """The flips that the queries lost to faults might have found, had they done as well."""
    spent = sum(check.queries for check in target.checks.values())
    if not (spent and tested):
        return 0
    survival: float = (1 - flipped / tested) ** (target.budget.shortfall / spent)
    return round((tested - flipped) * (1 - survival))


def _gate(limit: Limit, count: _Count, target: Target, rows: int) -> Gate:
    hits: float = count.hits
    size: float = count.total
    if count.weighted and count.weighted.effective:
        size = count.weighted.effective
        hits = (count.weighted.rate or 0) * size
    gate = Gate(
        name=f"{flag(limit.gate)[2:]} {count.scope}".strip(),
        result="inconclusive",
        limit=limit.value,
        measured=hits / size if size else None,
        explanation=target.problem or "Nothing was measured for it. Raise --budget.",
    )
    # A floor on accuracy is a ceiling on errors.
    floor = limit.gate == "min_accuracy"
    blind = None if floor or limit.label else _untestable_classes(target)
    if target.problem or gate.measured is None:
        return gate
    bad, allowed = (size - hits, 1 - limit.value) if floor else (hits, limit.value)
    unsure, total = count.doubtful + count.refused, size + count.refused
    least, _ = wilson(bad, size, ONE_SIDED_95)
    _, most = wilson(min(total, bad + unsure), total, ONE_SIDED_95)
    weighted = " with classes weighted as in the data" * (size != count.total)
    seen = f"{count.hits} of {count.total} ({_apart(gate.measured, limit.value)}{weighted})"
    bound = f"its 95% bound, {_apart(1 - most if floor else most, limit.value)},"
    the_limit = f"the limit of {100 * limit.value:g}%"
    past = gate.measured < limit.value if floor else gate.measured > limit.value
    if past and (count.total >= _TOO_FEW or least > allowed):
        gate.result, gate.explanation = "fails", f"{seen} is past {the_limit}."
    elif (fault := count.fault) and fault.floor * fault.reach > allowed:
        # A screening tries each kind on a few texts only, so its rate can lie below one kind's.
        title = "One word" if fault.quotes_data else fault.title
        gate.result, gate.measured = "fails", (fault.rate or 0) * fault.reach
        gate.explanation = (
            f"{title}: this alone flips {gate.measured:.0%} of texts, past {the_limit}."
        )
    elif blind:
        gate.explanation = blind
    elif fault and (fault.rate or 0) * fault.reach > allowed:
        gate.explanation = (
            f"{seen}, but one fault alone flipped {fault.flipped} of {fault.tested} other texts, "
            f"which may be past {the_limit}. Mend it, or raise --budget."
        )
    elif most <= allowed:
        gate.result, gate.explanation = "holds", f"{seen}: {bound} is inside {the_limit}."
    elif unsure and wilson(bad, size, ONE_SIDED_95)[1] <= allowed:
        gate.explanation = (
            f"{seen}, but {unsure} more are in doubt through refusals, unsteady answers or failed "
            f"tries, so {bound} is past {the_limit}. Mend the target, and run again."
        )
    else:
        why = "too few texts to tell" if past else f"{bound} is past {the_limit}"
        advice = _advice((bad + unsure) / total, ceil(total), allowed, target, rows)
        gate.explanation = f"{seen}: {why}. {advice}"
    return gate


def _untestable_classes(target: Target) -> str | None:
    """Only texts that the target gets right can flip, so failing a class would lower its rates."""
    failed = {
        label: accuracy.tested
        for label, accuracy in target.accuracy_by_class.items()
        if accuracy.tested >= _TOO_FEW and accuracy.correct < _FAILED_SHARE * accuracy.tested
    }
    never_given = not failed.keys() <= set(target.labels)
    if not never_given and sum(failed.values()) <= _FAILED_SHARE * len(target.sample):
        return None
    in_data = {theirs: ours for ours, theirs in target.label_map.items()}
    first = in_data.get(next(iter(failed)), next(iter(failed)))
    return (
        f"The target gets next to no text of {listed(list(failed), 5)} right, so the rate says "
        f"nothing of those {sum(failed.values())} rows. If it should not know the class, exclude "
        f"it: --label-map {shlex.quote(label_map_text({first: ''}))}"
    )


def _apart(share: float, limit: float) -> str:
    """As a percentage, with enough digits to tell it from the limit."""
    digits = next((n for n in range(1, 6) if f"{share:.{n}%}" != f"{limit:.{n}%}"), 1)
    return f"{share:.{digits}%}"


def _advice(rate: float, total: int, allowed: float, target: Target, rows: int) -> str:
    """What it would take for the same rate to decide the gate."""
    needed = total
    while needed < _MAX_GROWTH * total:
        needed = ceil(needed * 1.05)
        fails = rate > allowed and needed >= _TOO_FEW
        if fails or wilson(rate * needed, needed, ONE_SIDED_95)[1] <= allowed:
            sample = ceil(len(target.sample) * needed / total)
            if sample > rows:
                return (
                    f"It would take a sample of about {sample:,} rows, and the data has {rows:,}. "
                    "Add rows, or leave the limit more room."
                )
            spent = target.budget.limit or target.budget.sent + target.budget.cached
            budget = ceil(spent * needed / total / 100) * 100
            return f"About --budget {budget}, for a sample of {sample:,} rows, would decide."
    return "No budget would decide, since the rate is at the limit: leave it some room."
