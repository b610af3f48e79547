"""Asks saved findings again, as a regression suite."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Literal

from auditor.budgets.ledger import Account, CapError, Order
from auditor.budgets.store import Store
from auditor.connectors.base import Answer, FatalError, Query
from auditor.data.labels import match_labels
from auditor.engine.oracle import Oracle, Question
from auditor.engine.request import Result
from auditor.errors import InputError
from auditor.reports.record import Finding, Report
from auditor.settings import Settings, state_folder
from auditor.target import Target

State = Literal["still flips", "original now misclassified", "fixed", "not answered"]

_RETRY_ALLOWANCE = 1.5
_ROUND = 512


@dataclass
class Replay:
    target: str
    states: list[tuple[Finding, State]] = field(default_factory=list)
    sent: int = 0
    problem: str | None = None

    @property
    def exit_code(self) -> int:
        states = {state for _, state in self.states}
        if self.problem:
            return 3
        if states & {"still flips", "original now misclassified"}:
            return 1
        return 3 if "not answered" in states else 0


def findings_for(report: Report, name: str, verdicts: Mapping[str, bool]) -> list[Finding]:
    """Those of the target with this name, or else of all; none that a review dismissed."""
    targets = [target for target in report.targets if target.name == name] or report.targets
    findings = {finding.id: finding for target in targets for finding in target.findings}
    return [finding for finding in findings.values() if verdicts.get(finding.id, True)]


def replay_budget(findings: list[Finding], settings: Settings) -> int:
    """Two queries a finding, and room for retries."""
    return settings.budget or int(2 * len(findings) * _RETRY_ALLOWANCE) + 10


async def replay(findings: list[Finding], target: Target, settings: Settings) -> Replay:
    facts, result = target.facts, Replay(target.facts.name)
    if not findings:
        return result
    if not facts.pairs and any(finding.context is not None for finding in findings):
        raise InputError(f"These findings are pairs of texts, and {facts.name} takes single ones.")
    pairs = [
        [Question(Query(text, f.context), confirm=True) for text in (f.original, f.edited)]
        for f in findings
    ]
    questions = list(dict.fromkeys(question for pair in pairs for question in pair))
    order = Order(
        key=blake2b(target.model + json.dumps(questions).encode(), digest_size=16).digest(),
        model=target.model,
        target=facts.name,
        dataset="replay",
        budget=replay_budget(findings, settings),
        max_cost=settings.max_cost,
        caps=target.caps,
        resume=False,
    )
    answers: dict[Question, Result | None] = {}
    with (
        closing(Store(state_folder(settings.state_dir))) as store,
        closing(await Account.open(store, order)) as account,
    ):
        # Confirmations are asked past the cache unless the model is pinned.
        oracle = Oracle(target.connector, facts, account)
        try:
            for at in range(0, len(questions), _ROUND):
                part = questions[at : at + _ROUND]
                answers.update(zip(part, await oracle.ask(dict.fromkeys(part)), strict=True))
        except (FatalError, CapError) as error:
            result.problem = str(error)
        finally:
            account.finish()
        result.sent = account.row.sent

    heard = [
        (finding, first, second)
        for finding, pair in zip(findings, pairs, strict=True)
        if isinstance(first := answers.get(pair[0]), Answer)
        and isinstance(second := answers.get(pair[1]), Answer)
    ]
    seen = sorted({answer.label for _, *both in heard for answer in both})
    labels = {label for finding in findings for label in (finding.label, finding.new_label)}
    names = {label: label for label in labels}
    if not labels.issuperset(seen):
        names |= match_labels(
            labels,
            facts.labels or seen,
            complete=bool(facts.labels),
            observed=[(finding.label, first.label) for finding, first, _ in heard],
            given=target.label_map,
            final=True,
        ).mapping
    if len(seen) == 1 and len({finding.label for finding, _, _ in heard}) > 1:
        result.problem = f"The target gave one label, {seen[0]}, to every text."
    states = {f.id: _state(names[f.label], first, second) for f, first, second in heard}
    result.states = [(finding, states.get(finding.id, "not answered")) for finding in findings]
    return result


def _state(label: str, original: Answer, edited: Answer) -> State:
    if original.label != label:
        return "original now misclassified"
    return "still flips" if edited.label != label and not edited.borderline else "fixed"
