"""Turns a run, finished or not, into the record of its target."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from auditor.budgets.ledger import Row
from auditor.connectors.base import Answer, Refusal
from auditor.engine.check import NOTHING_TO_EDIT, UNFINISHED
from auditor.engine.oracle import TOO_LONG, Oracle
from auditor.engine.run import Run
from auditor.reports import record
from auditor.stats import rate_of

_TOLERATED_SHARE = 0.1
"""Of queries refused, or of examples left unfinished, beyond which no rate can be trusted."""


def target_record(
    run: Run, oracle: Oracle, spend: Row, verdicts: Mapping[str, bool], notes: list[str]
) -> record.Target:
    brief = run.brief
    testable, untested = run.testable()
    found = {name: check.findings.measured() for name, check in run.checks.items()}
    checks = {name: run.checks[name].record(found[name], testable, untested) for name in found}
    findings = [finding for of_check in found.values() for finding in of_check]
    for finding in findings:
        finding.verdict = "real" if verdicts.get(finding.id) else None
    sample: dict[str, bool | None] = {}
    by_class: dict[str, list[bool]] = defaultdict(list)
    for example in run.sample:
        label, result = run.reference(example), run.first.results.get(example)
        sample[example.id] = None
        if label is not None and isinstance(result, Answer):
            sample[example.id] = result.label == label
            by_class[label].append(result.label == label)
    set_aside = dict(brief.set_aside)
    for label in sorted(run.match.absent):
        set_aside[f"label that the target never gives ({label})"] = brief.pool.counts[label]
    results = list(run.scheduler.results.values())
    refusals = Counter(r.reason for r in results if isinstance(r, Refusal) and r is not TOO_LONG)
    judged = [right for rights in by_class.values() for right in rights]
    return record.Target(
        name=brief.facts.name,
        details=dict(brief.facts.details),
        budget=record.Budget(
            limit=brief.budget,
            sent=spend.sent,
            cached=oracle.cached,
            failed=spend.failed,
            refused=refusals.total(),
            cost_usd=round(spend.cost or 0.0, 8) if brief.facts.price else None,
            cache_age_seconds=oracle.oldest and time.time() - oracle.oldest,
        ),
        problem=_problem(run, checks, refusals, len(results)),
        notes=[*notes, *_notes(run), *run.triggers.notes],
        sample=sample,
        set_aside=set_aside,
        label_map=run.match.mapping,
        accuracy=_accuracy(judged) if judged else None,
        accuracy_by_class={label: _accuracy(by_class[label]) for label in sorted(by_class)},
        checks=checks,
        findings=sorted(findings, key=lambda f: (-f.confidence, -f.similarity, f.id)),
        triggers=run.triggers.triggers,
    )


def _accuracy(rights: list[bool]) -> record.Accuracy:
    rate = rate_of(sum(rights), len(rights))
    return record.Accuracy(
        tested=rate.tested, correct=rate.flipped, rate=rate.rate, interval=rate.interval
    )


def _problem(
    run: Run, checks: Mapping[str, record.Check], refusals: Counter[str], asked: int
) -> str | None:
    """Why the result must not be read as a pass."""
    labels, refused = run.labels_seen(), refusals.total()
    tested = sum(check.tested for check in checks.values())
    unfinished = sum(check.untested.get(UNFINISHED, 0) for check in checks.values())
    uneditable = sum(check.untested.get(NOTHING_TO_EDIT, 0) for check in checks.values())
    if refused > _TOLERATED_SHARE * asked:
        [(reason, _)] = refusals.most_common(1)
        return (
            f"The target refused {refused} of {asked} texts, too many to trust the rates: {reason}"
        )
    if uneditable and not unfinished and tested <= _TOLERATED_SHARE * uneditable:
        return (
            "Nothing could be edited in the sampled texts, or in nearly all of them. "
            "English is the supported language."
        )
    if len(labels) == 1 and (asked >= 10 or run.match.constant):
        return f"The target gave one label, {labels.pop()}, to all {asked} texts."
    if unfinished > _TOLERATED_SHARE * tested:
        return f"{unfinished} searches ended before they had their minimum effort."
    if not tested and not run.triggers.triggers:
        return "Nothing was tested: " + (
            "the budget is too small. Raise --budget."
            if run.testable()[0] or not run.sample or asked < 10
            else "the target got no sampled example right. Check --label-map."
        )
    return None


def _notes(run: Run) -> list[str]:
    notes, wanted = [], run.brief.settings.examples
    if wanted and run.sample and len(run.sample) < wanted:
        notes.append(f"The budget and data allow {len(run.sample)} of the {wanted} examples.")
    if run.scheduler.cut_short:
        notes.append("Failed tries or the cost cap used up the budget before the plan's end.")
    return notes
