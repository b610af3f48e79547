"""The baseline gate: the same examples at the same effort, compared in pairs."""

from collections.abc import Mapping
from pathlib import Path

from auditor.errors import InputError
from auditor.reports import read_report
from auditor.reports.folder import earlier_reports
from auditor.reports.record import Check, Comparison, Gate, Report, Target
from auditor.settings import Settings, flag, validated
from auditor.stats import sign_test

ALPHA = 0.01
"""For each of up to three tests, so that together they stay under 5%."""
_MIN_PAIRS = 30
_MIN_SHARED = 0.5
_GATE = "baseline"
_METHOD = ("per_example", "checks", "search", "rules", "labels_only", "seed", "protect")


def read_baseline(path: Path) -> Report:
    """The report at `path`, unless it is a run that did not pass against its own baseline.

    Such a run has then taken the place of its baseline, which is read from where it was kept.
    """
    report = read_report(path)
    if _sound(report):
        return report
    if _compared(report) and (sound := next(filter(_sound, earlier_reports(path)), None)):
        return sound
    raise InputError(
        f"{path} cannot be a baseline: that audit stopped, was inconclusive or failed against "
        "its own baseline. Pass the report of the last good audit."
    )


def _compared(report: Report) -> bool:
    return any(gate.name.startswith(_GATE) for target in report.targets for gate in target.gates)


def _sound(report: Report) -> bool:
    if _compared(report):
        return report.exit_code == 0
    return report.status == "complete" and not any(target.problem for target in report.targets)


def adopt_method(settings: Settings, baseline: Report) -> Settings:
    """Take the baseline's method, and refuse a flag that departs from it."""
    ours, theirs = settings.method(), baseline.settings
    for name in (*_METHOD, "synonyms"):
        given = name in settings.model_fields_set or name == "synonyms"
        if given and ours[name] != theirs.get(name):
            raise InputError(
                f"{flag(name)} is {ours[name]} here and {theirs.get(name)} in the baseline. "
                "Use the baseline's, so that the two can be compared."
            )
    names = [name for name in (*_METHOD, "budget", "examples") if name in theirs]
    unset = {name: theirs[name] for name in names if name not in settings.model_fields_set}
    adopted = validated(Settings, unset, lambda name: f"The baseline's {name}")
    return settings.model_copy(update={name: getattr(adopted, name) for name in unset})


def baseline_of(baseline: Report, name: str, targets: int) -> Target:
    """The target of that name. A single target is compared with a single one of any name."""
    for target in baseline.targets:
        if target.name == name or targets == len(baseline.targets) == 1:
            return target
    names = ", ".join(target.name for target in baseline.targets)
    raise InputError(f"The baseline has no target {name}. It has {names}.")


def compare(target: Target, baseline: Target, verdicts: Mapping[str, bool]) -> None:
    """Add the comparisons and their gates to `target`."""
    doubt = target.problem
    ours, theirs = target.budget.limit, baseline.budget.limit
    if ours is not None and ours < (theirs or baseline.budget.sent + baseline.budget.cached):
        doubt = doubt or "The budget is below the baseline's, so the effort is not the same."
    if len(target.sample) < _MIN_SHARED * len(baseline.sample):
        doubt = doubt or "Most of the baseline's examples are missing from this data set."
    if baseline.accuracy is not None:
        pairs = [
            (not baseline.sample[example], not right)
            for example, right in target.sample.items()
            if None not in (right, baseline.sample.get(example))
        ]
        target.gates.append(_gate("accuracy", "fail", pairs, doubt))
    for name, check in baseline.checks.items():
        now = _flips(target.checks[name]) if name in target.checks else {}
        dismissed = {
            finding.example
            for finding in baseline.findings
            if finding.check == name and verdicts.get(finding.id) is False
        }
        before = {e: flipped and e not in dismissed for e, flipped in _flips(check).items()}
        pairs = [(before[example], now[example]) for example in before if example in now]
        target.gates.append(_gate(name, "flip", pairs, doubt))
        earlier = [example for example, flipped in before.items() if flipped]
        target.comparisons.append(
            Comparison(
                check=name,
                new=[e for e, flipped in now.items() if flipped and not before.get(e)],
                fixed=[e for e in earlier if now.get(e) is False],
                still_there=[e for e in earlier if now.get(e)],
                now_misclassified=[e for e in earlier if target.sample.get(e) is False],
                p_value=sign_test(*_changes(pairs)),
            )
        )
    if baseline.accuracy is None and not baseline.checks:
        explanation = "The baseline has no labels and no check of edits, so nothing to compare."
        target.gates.append(Gate(name=_GATE, result="inconclusive", explanation=explanation))


def _flips(check: Check) -> dict[str, bool]:
    return {outcome.example: outcome.flipped for outcome in check.outcomes}


def _changes(pairs: list[tuple[bool, bool]]) -> tuple[int, int]:
    """How many examples became worse, and how many better."""
    return pairs.count((False, True)), pairs.count((True, False))


def _gate(scope: str, verb: str, pairs: list[tuple[bool, bool]], doubt: str | None) -> Gate:
    worse, better = _changes(pairs)
    p_value = sign_test(worse, better)
    gate = Gate(
        name=f"{_GATE} {scope}",
        result="fails" if p_value < ALPHA else "holds",
        explanation=f"Of {len(pairs)} shared examples, {worse} newly {verb} and {better} no "
        f"longer do (p = {p_value:.2g}; the gate fails below {ALPHA}).",
    )
    if gate.result == "holds" and len(pairs) < _MIN_PAIRS:
        doubt = doubt or (
            f"Only {len(pairs)} examples can be compared, and {_MIN_PAIRS} are needed. "
            "Make the baseline with a larger --budget."
        )
    if doubt:
        gate.result, gate.explanation = "inconclusive", doubt
    return gate
