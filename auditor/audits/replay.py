"""Asks saved findings again, as a regression suite."""

import json
from collections.abc import Sequence
from contextlib import closing
from hashlib import blake2b
from typing import Literal, NamedTuple

from auditor.audits.settings import Settings, state_folder
from auditor.audits.target import ConnectedTarget
from auditor.budgets.ledger import Account, CapError, Order
from auditor.budgets.store import Store
from auditor.connectors.base import Answer, FatalError, Query, Refusal
from auditor.data import label_names
from auditor.data.labels import match_labels
from auditor.errors import InputError
from auditor.reports import record
from auditor.reports.faults import standing
from auditor.reports.record import Finding, Report

State = Literal["still flips", "original now misclassified", "fixed", "not answered", "not judged"]

_TRIES_PER_QUERY = 1.5
_SPARE_TRIES = 10
_ROUND = 512
_CONTROLS = 3


class _Answered(NamedTuple):
    finding: Finding
    original: Answer
    edited: Answer


class Replay:
    """A report's findings on one target. Making it checks the input, and `run` spends."""

    def __init__(self, report: Report, target: ConnectedTarget, settings: Settings) -> None:
        self._target, self._settings, self.facts = target, settings, target.facts
        sources = [each for each in report.targets if each.name == self.facts.name]
        sources = sources or report.targets
        found = {f.id: f for each in sources for f in standing(report, each)}
        self.findings = list(found.values())
        if not self.facts.pairs and any(f.context is not None for f in self.findings):
            raise InputError(
                f"These findings are pairs of texts, and {self.facts.name} takes single ones."
            )
        self._queries = list(dict.fromkeys(q for f in self.findings for q in _queries_of(f)))
        if len(classes := {finding.label for finding in self.findings}) == 1:
            self._queries += _controls(sources, classes.pop())
        tries = int(2 * len(found) * _TRIES_PER_QUERY) + _SPARE_TRIES
        self.budget = (settings.budget or tries) if found else 0
        self.states: dict[str, State] = dict.fromkeys(found, "not answered")
        """By the finding's id."""
        self.sent = 0
        self.problem: str | None = None

    def worst_cost(self) -> float | None:
        if self.facts.price is None:
            return None
        longest = max((query.chars for query in self._queries), default=0)
        cost = self.budget * self.facts.price.of(longest)
        return min(cost, self._settings.max_cost or cost)

    @property
    def exit_code(self) -> int:
        states = set(self.states.values())
        if self.problem:
            return 3
        if states & {"still flips", "original now misclassified"}:
            return 1
        return 3 if "not answered" in states else 0

    async def run(self) -> None:
        answers = await self._ask() if self.findings else {}
        answered = []
        for finding in self.findings:
            original, edited = map(answers.get, _queries_of(finding))
            if original and edited:
                answered.append(_Answered(finding, original, edited))
        seen = sorted({answer.label for answer in answers.values()})
        renamed = self._renamed(answered, seen)
        for finding, original, edited in answered:
            label = renamed.get(_data_label(finding), finding.label)
            self.states[finding.id] = _state(label, original, edited)
        if len(seen) == 1 and "fixed" in self.states.values():
            self.problem = (
                f"The target gave one label, {seen[0]}, to every text, so a fix cannot be told "
                "from a broken model. Run a new audit."
            )
            self.states |= {f: "not judged" for f, was in self.states.items() if was == "fixed"}

    async def _ask(self) -> dict[Query, Answer]:
        from auditor.oracle.label_reader import LabelReader
        from auditor.oracle.oracle import Oracle, Question

        target, settings = self._target, self._settings
        order = Order(
            key=blake2b(target.model + json.dumps(self._queries).encode(), digest_size=16).digest(),
            # Apart from the audits' answers, so that it does not push those out of --reuse.
            model=target.model if self.facts.pinned else target.model + b"replay",
            target=self.facts.name,
            dataset="replay",
            budget=self.budget,
            max_cost=settings.max_cost,
            caps=target.caps,
            afresh=not self.facts.pinned,
            resume=False,
        )
        results: list[Answer | Refusal | None] = []
        with (
            closing(Store(state_folder(settings.state_dir))) as store,
            closing(await Account.open(store, order)) as account,
        ):
            oracle = Oracle(target.connector, self.facts, account)
            questions = [Question(query, repeat=1) for query in self._queries]
            try:
                for at in range(0, len(questions), _ROUND):
                    results += await oracle.ask(questions[at : at + _ROUND])
            except (FatalError, CapError) as error:
                self.problem = str(error)
            finally:
                account.finish()
            self.sent = account.row.sent
        classes = [label for f in self.findings for label in (f.label, f.new_label)]
        labels = LabelReader(self.facts.labels or (), [*classes, *target.label_map.values()])
        asked = zip(self._queries, (r and labels.read(r) for r in results), strict=False)
        return {query: result for query, result in asked if isinstance(result, Answer)}

    def _renamed(self, answered: list[_Answered], seen: list[str]) -> dict[str, str]:
        """The target's labels for the data's, where they may not be those of the audit."""
        before = {_data_label(each.finding): each.finding.label for each in answered}
        now = self.facts.labels or seen
        # The user's map may also name classes that have no finding.
        given = {
            label: label_names.find(answer, now) or answer
            for written, answer in self._target.label_map.items()
            if answer and (label := label_names.find(written, list(before)))
        }
        known = {label for f in self.findings for label in (f.label, f.new_label)}
        kept = sum(each.original.label == each.finding.label for each in answered)
        if known.issuperset(seen) or 2 * kept > len(answered):
            return given
        by_name = {
            label: same
            for label, old in before.items()
            if label_names.number(old) is None and (same := label_names.find(old, now))
        }
        return match_labels(
            before,
            now,
            complete=bool(self.facts.labels),
            observed=[(_data_label(each.finding), each.original.label) for each in answered],
            given=by_name | given,
            final=True,
        ).mapping


def _queries_of(finding: Finding) -> tuple[Query, Query]:
    return Query(finding.original, finding.context), Query(finding.edited, finding.context)


def _controls(sources: Sequence[record.Target], label: str) -> list[Query]:
    """Texts of other classes: the audit's controls, or the originals of dismissed findings."""
    others = [Query(c.text, c.context) for each in sources for c in each.controls]
    others += [_queries_of(f)[0] for each in sources for f in each.findings if f.label != label]
    return list(dict.fromkeys(others))[:_CONTROLS]


def _data_label(finding: Finding) -> str:
    """In data without labels, the audit's first answer stands for the label."""
    return finding.data_label or finding.label


def _state(label: str, original: Answer, edited: Answer) -> State:
    if original.label != label:
        return "original now misclassified"
    return "fixed" if edited.label == label else "still flips"
