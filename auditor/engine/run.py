"""The audit of one target, from its first labels to its last check."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import partial
from itertools import accumulate
from typing import Any

from auditor.connectors.base import Answer
from auditor.data import meaning
from auditor.data.example import Example
from auditor.data.labels import LabelMatch
from auditor.engine.asker import Asker
from auditor.engine.brief import LEARNING_ROWS, Brief
from auditor.engine.check import REFUSED, UNFINISHED
from auditor.engine.edit_checks import EditChecks
from auditor.engine.first_labels import HANDFUL, FirstLabels
from auditor.engine.label_reader import LabelReader
from auditor.engine.oracle import Oracle
from auditor.engine.plan import Plan
from auditor.engine.scheduler import Job, Scheduler
from auditor.engine.spaces import Spaces
from auditor.engine.threads import Threads
from auditor.triggers import TriggerResults, find_triggers

MISCLASSIFIED = "misclassified"

_OPENING_ROWS = 32
_OPENING_CHARS = 5000
_OPENING_LABELS = 64
_OPENING_QUERIES = 64
_KNOWN_CHARS = 1_000_000
_ENOUGH_TO_SEE_TWO_LABELS = 20


class Run:
    """One pass over a target. What it holds can be reported at any moment."""

    def __init__(
        self,
        brief: Brief,
        oracle: Oracle,
        spaces: Spaces,
        threads: Threads,
        *,
        forfeited: int,
        dismissed: frozenset[str],
    ) -> None:
        self.brief, self._settings, self._aside = brief, brief.settings, threads.aside
        self._edits = EditChecks(brief, spaces, threads.aside, dismissed)
        self._queries = brief.planned_queries(forfeited)
        self.plan = brief.plan(self._queries, brief.absent)
        self._repeated_labels = brief.repeated_labels(forfeited)
        self.steadiness = self._edits.steadiness
        classes = [*brief.pool.labels, *brief.target.label_map.values()]
        self.scheduler = Scheduler(
            oracle,
            self.plan.queries,
            threads.jobs,
            labels=LabelReader(brief.facts.labels or (), classes),
            owed=self.steadiness.owed,
            labels_only=self._settings.labels_only,
        )
        self.shortfall = 0
        """Queries of the plan that lost tries or a cap kept from the checks."""
        self.first = FirstLabels(brief.target, self.scheduler)
        self.match = LabelMatch({}, set(), set())
        self.sample: list[Example] = []
        self.checks = self._edits.begun
        self.triggers = TriggerResults()
        self._rows: list[Example] = []

    async def run(self) -> None:
        brief, scheduler = self.brief, self.scheduler
        self.match = await self.first.match(brief.pool)
        plan_for = partial(brief.plan, self._queries and scheduler.left, self.left_out)
        self._draw(plan_for())
        if self.match.constant:
            return
        # A target that does not answer should fail before the language models load.
        await self.first.ask(self.sample[:HANDFUL])
        opening = _within(self.sample[:_OPENING_ROWS], _OPENING_CHARS)
        supply = self._aside.submit(self._edits.supply, opening)
        await self.first.ask(self.sample[:_OPENING_LABELS])
        self._draw(plan_for(await asyncio.wrap_future(supply)))
        await self._open(opening)
        await self.first.ask(self.sample)
        if not self._answers_all_alike():
            await scheduler.run(await scheduler.compute(self._jobs), keep=self.plan.transfer)
            if scheduler.cut_short:
                answered = sum(result is not None for result in scheduler.results.values())
                self.shortfall = max(0, scheduler.limit - self.plan.transfer - answered)
            await self._test_steadiness()

    @property
    def left_out(self) -> set[str]:
        return self.brief.left_out(self.match)

    def reference(self, example: Example) -> str | None:
        """The data's label in the target's spelling, even if the target has never given it."""
        label, mapping = example.label, self.match.mapping
        if label is None or label not in self.match.absent:
            return label and mapping.get(label)
        name = meaning.respell(label, mapping)
        return f"{label} (never given)" if name in mapping.values() else name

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

    def _draw(self, plan: Plan) -> None:
        """A larger plan's sample begins with a smaller one's."""
        brief, self.plan = self.brief, plan
        drawn = brief.pool.draw(plan.examples + LEARNING_ROWS, without=self.left_out)
        self.sample = self._baseline_sample(drawn) if brief.baseline else drawn[: plan.examples]
        sampled, absent = set(self.sample), self.match.absent
        self._rows = [self._renamed(r) for r in drawn if not (r in sampled or r.label in absent)]
        unlabelled = self.match.unlabelled
        self.sample = [r._replace(label=None) if unlabelled(r.label) else r for r in self.sample]

    def _baseline_sample(self, drawn: list[Example]) -> list[Example]:
        """The baseline's rows in its order. A limit on a rate also judges the classes it lacks."""
        assert self.brief.baseline is not None
        place = {example: index for index, example in enumerate(self.brief.baseline.sample)}
        rows = sorted(self.brief.baseline_rows, key=lambda row: place[row.id])
        rows = [row for row in rows if row.label not in self.left_out]
        if not self._settings.limited:
            return rows
        covered = {row.label for row in rows}
        within = accumulate(row.label in covered for row in drawn)
        alongside = (row for row, count in zip(drawn, within, strict=True) if count <= len(rows))
        return rows + [row for row in alongside if row.label not in covered]

    async def _test_steadiness(self) -> None:
        """Finish confirming, and ask some first labels again: wrong ones first, as noise makes
        those."""
        scheduler, right = self.scheduler, self.testable()[0]
        await scheduler.run(job for c in self.checks.values() for job in c.confirming_jobs())
        answered = [row for row in self.sample if row in self.first.results]
        rows = sorted(answered, key=lambda row: (row in right, row.id))[: self._repeated_labels]
        scheduler.limit += len(rows)
        changes = await self.first.changed(rows)
        self.steadiness.labels_repeated, self.steadiness.labels_changed = len(changes), sum(changes)

    def _renamed(self, example: Example) -> Example:
        return example._replace(label=self.reference(example))

    def _answers_all_alike(self) -> bool:
        """One label for rows of several classes: searching would only spend money."""
        classes = Counter(filter(None, map(self.reference, self.sample)))
        others = classes.total() - max(classes.values(), default=0)
        return 2 * others >= _ENOUGH_TO_SEE_TWO_LABELS and len(self.labels_seen()) == 1

    def _left_for_edits(self) -> int:
        return self.scheduler.left - self.plan.triggers - self.plan.transfer

    def _known(self) -> list[Example]:
        """The target's first answers, and the labelled rows outside the sample."""
        answered = self.first.results.items()
        known = [e._replace(label=r.label) for e, r in answered if isinstance(r, Answer)]
        return known + _within([row for row in self._rows if row.label is not None], _KNOWN_CHARS)

    async def _open(self, rows: list[Example]) -> None:
        """A few queries before a large sample is labelled, so that findings show early."""
        if len(self.sample) > 2 * _OPENING_LABELS and len(self.labels_seen()) > 1:
            jobs = partial(self._edits.opening_jobs, rows, self.testable()[0], self._known())
            share = min(_OPENING_QUERIES, (self._left_for_edits() - len(self.sample)) // 8)
            scheduler = self.scheduler
            await scheduler.run(await scheduler.compute(jobs), keep=scheduler.left - share)

    def _jobs(self) -> list[Job]:
        right, _ = self.testable()
        jobs = self._edits.jobs(self._left_for_edits(), right, self._known())
        if "triggers" in self._settings.checks and right:
            # After the first findings, and early enough to compute while requests are in flight.
            share = min(self.plan.triggers, self.scheduler.left - self.plan.transfer)
            jobs.insert(len(jobs) // 2, self.share(share, self._find_triggers))
        return jobs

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


def _within(rows: list[Example], chars: int) -> list[Example]:
    ends = accumulate(len(row.text) for row in rows)
    return [row for row, end in zip(rows, ends, strict=True) if end <= chars]
