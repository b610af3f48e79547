"""Turns a run, finished or not, into the record of its target."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from auditor.audits.check_run import NOTHING_TO_EDIT, UNFINISHED
from auditor.audits.faults.ranking import ranked
from auditor.audits.target_run import OTHER_CLASS, TargetRun
from auditor.connectors.base import Answer, Refusal
from auditor.data.spelling import listed
from auditor.oracle.oracle import TOO_LONG
from auditor.reports import record
from auditor.stats import weighted_rate

_TOLERATED_SHARE = 0.1
"""Of rows or queries refused, beyond which no rate can be trusted."""
_CONTROLS = 3
_CONFUSIONS = 10


def target_record(run: TargetRun, verdicts: record.Verdicts) -> record.Target:
    brief, oracle, spend = run.brief, run.oracle, run.account.row
    testable, untested = run.testable()
    found = {name: check.confirmed() for name, check in run.checks.items()}
    weights = {example: run.weights.get(example.label, 1.0) for example in testable}
    checks = {name: run.checks[name].record(found[name], weights, untested) for name in found}
    findings = [finding for of_check in found.values() for finding in of_check]
    findings += [f for f in run.triggers.findings if verdicts.get(f.id) is not False]
    for finding in findings:
        finding.verdict = "real" if verdicts.get(finding.id) else None
    sample: dict[str, bool | None] = {}
    by_class: dict[str, list[tuple[bool | None, float]]] = defaultdict(list)
    confusions: Counter[tuple[str, str]] = Counter()
    for example in run.sample:
        label, result = run.reference(example), run.first.results.get(example)
        sample[example.id] = None
        if label is not None and result is not None:
            sample[example.id] = result.label == label if isinstance(result, Answer) else None
            by_class[label].append((sample[example.id], run.weights.get(example.label, 1.0)))
            if isinstance(result, Answer) and result.label != label:
                confusions[label, result.label] += 1
    refused = [row.id for row in run.sample if isinstance(run.first.results.get(row), Refusal)]
    left_out = {label: brief.pool.counts[label] for label in sorted(run.left_out)}
    set_aside = dict(brief.set_aside)
    if brief.unwanted:
        set_aside[OTHER_CLASS] = sum(map(left_out.pop, brief.unwanted))
    for label, rows in left_out.items():
        why = "--label-map excludes" if label in brief.excluded else "the target never gives"
        set_aside[f"label that {why} ({label})"] = rows
    results = list(run.scheduler.results.values())
    refusals = Counter(r.reason for r in results if isinstance(r, Refusal) and r is not TOO_LONG)
    judged = [right for rights in by_class.values() for right in rights]
    problem = _problem(run, checks, refusals, len(refused))
    return record.Target(
        name=brief.facts.name,
        details=dict(brief.facts.details),
        budget=record.Budget(
            limit=brief.budget,
            sent=spend.sent,
            cached=oracle.cached,
            failed=spend.failed,
            refused=refusals.total(),
            shortfall=run.shortfall,
            on_faults=run.on_faults,
            cost_usd=round(spend.cost or 0.0, 8) if brief.facts.price else None,
            cache_age_seconds=oracle.oldest and time.time() - oracle.oldest,
        ),
        problem=problem,
        notes=[*_notes(run, refusals, problem), *run.triggers.notes],
        sample=sample,
        refused=refused,
        set_aside=set_aside,
        left_out={label: rows for label, rows in left_out.items() if label not in brief.excluded},
        labels=sorted(run.labels_seen()),
        label_map=run.match.mapping,
        accuracy=_accuracy(judged) if judged else None,
        accuracy_by_class={label: _accuracy(by_class[label]) for label in sorted(by_class)},
        confusions=[
            record.Confusion(label=label, answer=answer, texts=texts)
            for (label, answer), texts in confusions.most_common(_CONFUSIONS)
        ],
        class_weights={label: round(by_class[label][0][1], 4) for label in by_class if run.weights},
        checks=checks,
        faults=_faults(run, {finding.id for finding in findings}),
        findings=sorted(findings, key=lambda f: (-f.confidence, -(f.similarity or 0), f.id)),
        controls=_controls(findings, run),
        triggers=run.triggers.triggers,
    )


def _faults(run: TargetRun, reported: set[str]) -> list[record.Fault] | None:
    if not (run.faults.finished if run.faults else not run.checks and run.triggers.triggers):
        return None
    return ranked([*(run.faults.faults(reported) if run.faults else ()), *run.triggers.faults])


def _accuracy(rights: list[tuple[bool | None, float]]) -> record.Accuracy:
    """Whether each row was right, with its weight. None stands for a refusal."""
    rate = weighted_rate((right, weight) for right, weight in rights if right is not None)
    return record.Accuracy(
        **rate.model_dump(exclude={"flipped"}),
        correct=rate.flipped,
        refused=len(rights) - rate.tested,
    )


def _controls(findings: list[record.Finding], run: TargetRun) -> list[record.Control]:
    classes = {finding.label for finding in findings}
    others = [
        record.Control(text=row.text, context=row.context, label=answer.label)
        for row, answer in run.first.results.items()
        if isinstance(answer, Answer)
        and answer.label not in classes
        and run.reference(row) in (None, answer.label)
    ]
    return others[:_CONTROLS] if len(classes) == 1 else []


def _problem(
    run: TargetRun,
    checks: Mapping[str, record.CheckResult],
    refusals: Counter[str],
    refused_rows: int,
) -> str | None:
    """Why the result must not be read as a pass."""
    labels, asked = run.labels_seen(), len(run.scheduler.results)
    tested = sum(check.tested for check in checks.values())
    unfinished = sum(check.untested.get(UNFINISHED, 0) for check in checks.values())
    uneditable = sum(check.untested.get(NOTHING_TO_EDIT, 0) for check in checks.values())
    for refused, total, what in [
        (refused_rows, len(run.sample), "sampled rows"),
        (refusals.total(), asked, "texts"),
    ]:
        if refused > _TOLERATED_SHARE * total and refusals:
            [(reason, _)] = refusals.most_common(1)
            return (
                f"The target refused {refused} of {total} {what}, too many to trust the rates: "
                f"{reason}"
            )
    if unsteady := run.steadiness.problem():
        return unsteady
    if uneditable and not unfinished and tested <= _TOLERATED_SHARE * uneditable:
        return (
            "Nothing could be edited in the sampled texts, or in nearly all of them. "
            "Try other --checks, or name the texts' --language."
        )
    if len(labels) == 1 and not run.brief.one_text and (asked >= 10 or run.match.constant):
        return f"The target gave one label, {labels.pop()}, to all {asked} texts."
    if unfinished > tested:
        return f"The budget ended before {unfinished} searches had their effort. Raise --budget."
    if run.testable()[1][OTHER_CLASS] == len(run.sample) > 0:
        return f"The target gave no text a label of --class. It gave {listed(sorted(labels))}."
    if not tested and not run.triggers.triggers:
        return "Nothing was tested: " + (
            "the budget is too small. Raise --budget."
            if run.testable()[0] or not run.sample or asked < 10
            else "the target got no sampled example right. Check --label-map."
        )
    return None


def _notes(run: TargetRun, refusals: Counter[str], problem: str | None) -> list[str]:
    notes, wanted, oracle = [], run.brief.settings.examples, run.oracle
    if run.restarted:
        notes.append("The model changed during the break, so the audit started again.")
    if wanted and run.sample and len(run.sample) < wanted:
        notes.append(f"The budget and data allow {len(run.sample)} of the {wanted} examples.")
    if run.shortfall:
        notes.append(
            f"The plan shrank by {run.shortfall:,} queries, lost to failed tries, to resuming "
            "or to --max-cost."
        )
    if oracle.unchecked:
        notes.append(
            f"The budget did not allow {oracle.unchecked:,} answers from before the break to be "
            "asked again. All that were asked again held."
        )
    for reason, count in refusals.most_common(1):
        if reason not in (problem or ""):
            notes.append(f"The commonest cause of refusal ({count:,} texts): {reason}")
    return notes
