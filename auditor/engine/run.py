"""The audit of one target, from its first labels to its last check."""

from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor
from functools import cached_property, partial
from importlib import import_module
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.data.labels import LabelMatch
from auditor.edits.space import Space
from auditor.engine.asker import Asker
from auditor.engine.brief import LEARNING_ROWS, Brief
from auditor.engine.check import REFUSED, UNFINISHED, CheckRun
from auditor.engine.first_labels import FirstLabels, query_of
from auditor.engine.oracle import Oracle
from auditor.engine.plan import min_effort
from auditor.engine.scheduler import Job, Scheduler
from auditor.engine.spaces import Spaces
from auditor.engine.trial import Search, Terms
from auditor.triggers import TriggerResults, find_triggers

if TYPE_CHECKING:
    from auditor.surrogate import Surrogate

MISCLASSIFIED = "misclassified"

_PILOT_ROWS = 32
_PILOT_CHARS = 5000
_LEARNING_CHARS = 1_000_000
_ENOUGH_TO_SEE_TWO_LABELS = 20


class Run:
    """One pass over a target. What it holds can be reported at any moment."""

    def __init__(
        self,
        brief: Brief,
        oracle: Oracle,
        spaces: Spaces,
        worker: Executor,
        *,
        forfeited: int,
        dismissed: frozenset[str],
    ) -> None:
        self.brief, self._spaces, self._dismissed = brief, spaces, dismissed
        self._settings = brief.settings
        self._queries = brief.planned_queries(forfeited)
        self.plan = brief.plan(self._queries, brief.absent)
        self.scheduler = Scheduler(
            oracle, self.plan.queries, worker, labels_only=self._settings.labels_only
        )
        self.first = FirstLabels(brief.target, self.scheduler)
        self.match = LabelMatch({}, set(), set())
        self.sample: list[Example] = []
        self.checks: dict[str, CheckRun] = {}
        self.triggers = TriggerResults()
        self._rows: list[Example] = []

    async def run(self) -> None:
        brief, scheduler = self.brief, self.scheduler
        self.match = await self.first.match(brief.pool)
        absent = self.match.absent
        supply = await scheduler.compute(self._supply)
        self.plan = brief.plan(self._queries and scheduler.left, absent, supply)
        drawn = brief.pool.draw(self.plan.examples + LEARNING_ROWS, without=absent)
        if brief.baseline:
            place = {example: index for index, example in enumerate(brief.baseline.sample)}
            rows = sorted(brief.baseline_rows, key=lambda row: place[row.id])
            self.sample = [row for row in rows if row.label not in absent][: self.plan.examples]
        else:
            self.sample = drawn[: self.plan.examples]
        sampled = set(self.sample)
        self._rows = [self._renamed(row) for row in drawn if row not in sampled]
        if self.match.constant:
            return
        await self.first.ask(self.sample)
        if not self._answers_all_alike():
            await scheduler.run(await scheduler.compute(self._jobs), keep=self.plan.transfer)

    def reference(self, example: Example) -> str | None:
        """The data's label in the target's spelling."""
        return self.match.mapping.get(example.label) if example.label is not None else None

    def testable(self) -> tuple[dict[Example, Answer], Counter[str]]:
        """The sampled examples that the target got right, and why the others are left out."""
        right, reasons = {}, Counter[str]()
        for example in self.sample:
            result = self.first.results.get(example)
            if not isinstance(result, Answer):
                reasons[REFUSED if result else UNFINISHED] += 1
            elif self.reference(example) not in (None, result.label):
                reasons[MISCLASSIFIED] += 1
            else:
                right[example] = result
        return right, reasons

    def labelled_by_target(self) -> list[Example]:
        return [e._replace(label=answer.label) for e, answer in self.testable()[0].items()]

    def labels_seen(self) -> set[str]:
        return {r.label for r in list(self.scheduler.results.values()) if isinstance(r, Answer)}

    def share(self, queries: int, work: Callable[[Asker], Coroutine[Any, Any, None]]) -> Job:
        asker = Asker(queries)
        return Job(work(asker), asker.claim)

    def _space(self, check: str, example: Example) -> Space:
        return self._spaces.get(check, example.text, self._visible_chars(example))

    def _visible_chars(self, example: Example) -> int:
        return self.brief.target.connector.visible_chars(query_of(example))

    def _supply(self) -> list[int]:
        """The number of edits in each check of the sample's first rows."""
        checks = self._settings.edit_checks
        if self._settings.examples or self.brief.baseline or not checks:
            return []
        rows = self.brief.pool.draw(min(_PILOT_ROWS, self.plan.examples), without=self.match.absent)
        ends = accumulate(len(row.text) for row in rows)
        rows = [row for row, end in zip(rows, ends, strict=True) if end <= _PILOT_CHARS]
        spaces = [self._space(check, row) for row in rows for check in checks]
        return [sum(len(slot.options) for slot in space.slots) for space in spaces]

    def _renamed(self, example: Example) -> Example:
        return example._replace(label=self.reference(example))

    def _answers_all_alike(self) -> bool:
        """One label for rows of several classes: searching would only spend money."""
        classes = Counter(filter(None, map(self.reference, self.sample)))
        others = classes.total() - max(classes.values(), default=0)
        return 2 * others >= _ENOUGH_TO_SEE_TWO_LABELS and len(self.labels_seen()) == 1

    def _jobs(self) -> list[Job]:
        right, _ = self.testable()
        names, plan = self._settings.edit_checks, self.plan
        for_edits = self.scheduler.left - plan.triggers - plan.transfer
        for name in names:
            self.checks[name] = self._check(name, for_edits, len(right) * len(names), right)
        jobs = [check.job(e, first) for e, first in right.items() for check in self.checks.values()]
        if "triggers" in self._settings.checks and right:
            # After the first findings, and early enough to compute while requests are in flight.
            share = min(plan.triggers, self.scheduler.left - plan.transfer)
            jobs.insert(len(jobs) // 2, self.share(share, self._find_triggers))
        return jobs

    def _check(
        self, name: str, queries: int, trials: int, right: dict[Example, Answer]
    ) -> CheckRun:
        settings, target, spaces = self._settings, self.brief.target, self._spaces
        owed = min_effort(settings, queries, trials)
        if self.brief.baseline and (earlier := self.brief.baseline.checks.get(name)):
            owed = max(1, min(earlier.min_effort, queries // max(1, trials)))
        terms = Terms(
            check=name,
            seed=settings.seed,
            min_effort=owed,
            max_effort=self.plan.max_effort,
            for_readers=spaces.rules[name].for_readers,
            confirm=target.needs_confirming,
            approximate=target.facts.approximate,
            dismissed=self._dismissed,
        )
        for example in right if spaces.cluster else ():
            spaces.prefetch(name, example.text, self._visible_chars(example))
        return CheckRun(
            terms,
            self._search(right),
            partial(self._space, name),
            perplexity=settings.perplexity and name == "synonyms",
        )

    def _search(self, right: dict[Example, Answer]) -> Search:
        search = self._settings.search
        if search == "guided":
            from auditor.searches.guided import Guided

            return Guided(self._surrogate, right).search
        found: Search = (
            import_module(f"auditor.searches.{search}").search
            if isinstance(search, str)
            else search
        )
        return found

    @cached_property
    def _surrogate(self) -> "Surrogate":
        """Fitted on the target's first answers and on the labelled rows outside the sample."""
        from auditor.surrogate import Surrogate

        answered = self.first.results.items()
        known = [(e.text, result.label) for e, result in answered if isinstance(result, Answer)]
        chars = 0
        for row in self._rows:
            if row.label is not None and (chars := chars + len(row.text)) <= _LEARNING_CHARS:
                known.append((row.text, row.label))
        texts, labels = [text for text, _ in known], [label for _, label in known]
        return Surrogate(sorted(set(labels))).fit(texts, labels)

    async def _find_triggers(self, asker: Asker) -> None:
        await find_triggers(
            asker,
            self.triggers,
            examples=self.labelled_by_target(),
            rows=self._rows,
            labels=sorted(self.labels_seen() | set(self.match.mapping.values())),
            seed=self._settings.seed,
            target_name=self.brief.facts.name,
            protect=self._settings.protect,
            max_chars=self.brief.facts.max_chars,
            grammar_url=self._settings.grammar_url,
        )
