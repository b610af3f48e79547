"""The audit of one target, from its first labels to its last check."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from itertools import accumulate
from typing import Any

from auditor.audits import chance
from auditor.audits.brief import Brief
from auditor.audits.check_run import REFUSED, UNFINISHED, CheckRun
from auditor.audits.faults.measuring import FaultFinder
from auditor.audits.first_labels import HANDFUL, FirstLabels
from auditor.audits.further import further_jobs, most_fruitful
from auditor.audits.judging import Judging
from auditor.audits.plan import LEARNING_ROWS, Plan, Supply
from auditor.audits.spaces import Spaces
from auditor.audits.threads import Threads
from auditor.budgets.ledger import Account
from auditor.checks.base import Sample, SampleCheck, SampleResults
from auditor.connectors.base import Answer
from auditor.data import label_names
from auditor.data.example import Example
from auditor.data.labels import LabelMatch
from auditor.edits import Goal
from auditor.engine.asker import Asker
from auditor.engine.scheduler import Job, Scheduler
from auditor.engine.steadiness import Steadiness
from auditor.oracle.label_reader import LabelReader
from auditor.oracle.oracle import Oracle
from auditor.searches.base import Known

MISCLASSIFIED = "misclassified"
OTHER_CLASS = "not among --class"

_OPENING_ROWS = 32
_OPENING_CHARS = 5000
_OPENING_LABELS = 64
_OPENING_QUERIES = 64
_KNOWN_CHARS = 1_000_000
_ENOUGH_TO_SEE_TWO_LABELS = 20
_SEARCHES_AFTER_REJECTION = 3


class TargetRun:
    """One pass over a target. What it holds can be reported at any moment."""

    def __init__(
        self,
        brief: Brief,
        account: Account,
        spaces: Spaces,
        threads: Threads,
        dismissed: frozenset[str],
        oracle: Oracle | None = None,
    ) -> None:
        """`oracle` is that of an earlier pass, which was given up as the model had changed."""
        self.brief, self.account, self._settings = brief, account, brief.settings
        self._spaces, self._threads, self._dismissed = spaces, threads, dismissed
        self.restarted = oracle is not None
        self.oracle = oracle or Oracle(brief.target.connector, brief.facts, account)
        self.stopped: str | None = None
        """Why the target failed."""
        forfeited = account.row.forfeited
        self._queries = brief.planned_queries(forfeited)
        self.plan = brief.plan(self._queries, brief.absent)
        self._repeated_labels = brief.repeated_labels(forfeited)
        self.steadiness = Steadiness()
        classes = [*brief.pool.labels, *brief.target.label_map.values()]
        self.scheduler = Scheduler(
            self.oracle,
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
        self._checks = {
            name: CheckRun(check, brief, spaces, threads.aside, self.steadiness, dismissed)
            for name, check in brief.checks.of_edits.items()
        }
        judged = (each for each in self._checks.values() if each.check.judged)
        self._judging = brief.writing and Judging(brief.writing, next(judged), self.scheduler)
        self.checks: dict[str, CheckRun] = {}
        """Those that have begun."""
        self.triggers = SampleResults()
        self.faults: FaultFinder | None = None
        self.on_faults = 0
        self._learnt: Known | None = None
        self.weights: dict[str | None, float] = {}
        self._rows: list[Example] = []
        """Outside the sample, with the target's spelling of their labels."""
        self._unsampled: list[Example] = []
        """Those that could have been sampled, as the data has them."""

    def afresh(self) -> "TargetRun":
        """A new pass that keeps only what the target has said to this process."""
        self.oracle.start_afresh()
        return TargetRun(
            self.brief, self.account, self._spaces, self._threads, self._dismissed, self.oracle
        )

    async def run(self) -> None:
        brief, scheduler = self.brief, self.scheduler
        self.match = await self.first.match(brief.pool)
        plan_for = partial(brief.plan, self._queries and scheduler.left, self.left_out)
        self._draw(plan_for())
        if self.match.constant:
            return
        # A target that does not answer should fail before the language models load.
        await self.first.ask(self.sample[:HANDFUL])
        if brief.unwanted:  # A target that gives the named class to everything must not pass.
            sampled = set(brief.pool.labels) - brief.unwanted | self.match.absent
            others = min(HANDFUL, scheduler.left // 10 + 1)
            await self.first.ask(brief.pool.balanced(others, without=sampled))
        opening = _within(self.sample[:_OPENING_ROWS], _OPENING_CHARS)
        supply = self._threads.aside.submit(self._supply, opening)
        await self.first.ask(self.sample[:_OPENING_LABELS])
        self._draw(plan_for(await asyncio.wrap_future(supply)))
        await self._open(opening)
        await self.first.ask(self.sample)
        if not self._answers_all_alike():
            await self._ask_by_chance()
            # A baseline's queries come first, however many flips there are to confirm.
            keep = self.plan.transfer + (0 if brief.baseline else self.plan.faults)
            jobs = await scheduler.compute(self._jobs)
            surety = (keep - self.plan.transfer) // 2
            await scheduler.run(jobs, keep=keep, spare=self.plan.further, surety=surety)
            if scheduler.cut_short:
                answered = sum(result is not None for result in scheduler.results.values())
                self.shortfall = max(0, scheduler.limit - keep - self.plan.further - answered)
            await self._judge(searches=_SEARCHES_AFTER_REJECTION)
            await self._measure_faults()
            await self._search_further()
            await self._test_steadiness()
            await self._judge(searches=0)

    @property
    def left_out(self) -> set[str]:
        return self.brief.left_out(self.match)

    def reference(self, example: Example) -> str | None:
        """The data's label in the target's spelling, even if the target has never given it."""
        label, mapping = example.label, self.match.mapping
        if label is None or label not in self.match.absent:
            return label and mapping.get(label)
        name = label_names.respell(label, mapping)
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
            elif example.label is None and not self.brief.wants(result.label):
                reasons[OTHER_CLASS] += 1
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
        if brief.sampled_pool is not brief.pool:
            first = brief.sampled_pool.draw(plan.examples + LEARNING_ROWS, without=self.left_out)
            drawn = list(dict.fromkeys([*first, *drawn]))
        self.sample = self._baseline_sample(drawn) if brief.baseline else drawn[: plan.examples]
        self.weights = brief.pool.weights(self.sample, without=self.left_out)
        sampled, absent = set(self.sample), self.match.absent
        self._unsampled = [row for row in drawn if not (row in sampled or row.label in absent)]
        if brief.unwanted:  # The searches learn from the other classes too.
            drawn = brief.pool.draw(plan.examples + LEARNING_ROWS, without=absent)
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

    async def _judge(self, *, searches: int) -> None:
        """An example whose flip is rejected is searched again, at some cost to the faults."""
        if not (judging := self._judging):
            return
        scheduler, keep = self.scheduler, self.plan.transfer + self.plan.faults // 2
        while (rejected := await judging.of_findings()) and searches:
            jobs = partial(self._edit_jobs, [judging.check], rejected, self._known())
            await scheduler.run(await scheduler.compute(jobs), keep=keep)
            searches -= 1

    async def _ask_by_chance(self) -> None:
        brief, scheduler, right = self.brief, self.scheduler, self.testable()[0]
        for name, check in self._checks.items():
            texts = min(chance.MAX_TEXTS, int(chance.BUDGET_SHARE * self.plan.queries))
            rows = right
            if brief.baseline:
                earlier = brief.baseline.checks.get(name)
                ids = {key.split()[0] for key in earlier.by_chance} if earlier else set()
                rows, texts = {row: right[row] for row in right if row.id in ids}, len(ids)
            if check.check.by_chance and not brief.one_text:
                before, work = scheduler.left, partial(chance.ask_by_chance, check, rows)
                await scheduler.run([self.share(min(texts, before), work)])
                self.on_faults += before - scheduler.left

    async def _measure_faults(self) -> None:
        scheduler, right, plan = self.scheduler, self.labelled_by_target(), self.plan
        checks = [self._checks[name] for name in self.brief.checks.with_faults]
        if not (plan.faults and right) or scheduler.cut_short:
            return
        rows = [self._renamed(row) for row in self.brief.pool.in_proportion(self._unsampled)]
        if self._settings.class_:
            rows = [row for row in rows if row.label is not None]
        self.faults = await scheduler.compute(
            partial(FaultFinder, checks, right, rows, self._settings.seed)
        )
        left = scheduler.left - plan.transfer - self.steadiness.owed()
        left = self._after_failures(
            min(left, max(plan.faults, left - plan.further), 2 * plan.faults)
        )
        confirming = 0 if self.brief.target.deterministic else left // 25
        job, before = self.share(max(0, left - confirming), self.faults.run), scheduler.left
        if self._judging:
            await self._judging.of_probes(job, [*right, *rows], keep=plan.transfer)
        else:
            await scheduler.run([job], keep=plan.transfer)
        self.on_faults += before - scheduler.left
        if not self.brief.baseline:  # Its examples get the baseline's queries and no others.
            await scheduler.run(
                await scheduler.compute(self.faults.showing_jobs), keep=plan.transfer
            )

    async def _search_further(self) -> None:
        """With all that is left. It comes after the faults, so that its rows suggest none."""
        scheduler, check = self.scheduler, most_fruitful(self.checks.values())
        if not (check and self._learnt) or scheduler.cut_short:
            return
        rows = {
            row._replace(label=label and row.label): label
            for row in self._unsampled
            for label in [None if self.match.unlabelled(row.label) else self.reference(row)]
        }
        left = max(0, self._after_failures(scheduler.left - self.plan.transfer))
        jobs = await scheduler.compute(
            partial(further_jobs, check, rows, self._learnt, self.brief.wants, left)
        )
        self._prefetch(list(jobs)[: left // 2], [check.check.name])
        await scheduler.run(jobs.values(), keep=scheduler.left - left, learning=False)

    def _after_failures(self, queries: int) -> int:
        """As many as the budget can still pay for, if tries go on failing as they have."""
        if not ((spend := self.account.row).failed and self.brief.budget):
            return queries
        # By the plan, since a resumed audit's ledger also holds what it has yet to replay.
        tries = self.scheduler.left - self.plan.transfer - spend.failed
        return min(queries, int(tries * (1 - spend.failed / spend.sent)))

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
        plan = self.plan
        return self.scheduler.left - plan.triggers - plan.transfer - plan.faults - plan.further

    def _known(self) -> Known:
        answered = self.first.results.items()
        labelled = [e._replace(label=r.label) for e, r in answered if isinstance(r, Answer)]
        labelled += _within([row for row in self._rows if row.label is not None], _KNOWN_CHARS)
        return Known(self.brief.checks.languages.main, self.testable()[0], labelled)

    def _supply(self, rows: list[Example]) -> Supply:
        if self._settings.ray:  # Local threads would each load the word lists.
            self._prefetch(rows)
        return {name: [len(c.space(row).edits) for row in rows] for name, c in self._checks.items()}

    def _prefetch(self, rows: Iterable[Example], checks: Iterable[str] | None = None) -> None:
        texts = ((row.text, self.brief.visible_chars(row)) for row in rows)
        self._spaces.prefetch(texts, set(checks or self._checks))

    async def _open(self, rows: list[Example]) -> None:
        """A few queries before a large sample is labelled, so that findings show early."""
        early = [
            each
            for each in self._checks.values()
            if each.search.opens_early and each.check.goal is Goal.FEWEST_EDITS
        ]
        large = len(self.sample) > 2 * _OPENING_LABELS
        if large and len(self.labels_seen()) > 1 and not self.brief.baseline:
            jobs = partial(self._edit_jobs, early, rows, self._known())
            share = min(_OPENING_QUERIES, (self._left_for_edits() - len(self.sample)) // 8)
            scheduler = self.scheduler
            await scheduler.run(await scheduler.compute(jobs), keep=scheduler.left - share)

    def _jobs(self) -> list[Job]:
        known, efforts = self._known(), self.plan.efforts
        self._learnt = known
        for name, check in self._checks.items():
            weight = efforts[name] / sum(efforts.values())
            check.set_effort(int(self._left_for_edits() * weight) // max(1, len(known.right)))
        self.checks = self._checks
        self._prefetch(known.right)
        jobs = self._edit_jobs(list(self._checks.values()), list(known.right), known)
        others = [
            c for c in self.brief.checks.of_samples if known.right and c.suits(known.language)
        ]
        for other in others:
            # After the first findings, and early enough to compute while requests are in flight.
            share = min(
                self.plan.triggers, max(0, self._left_for_edits() + self.plan.triggers)
            ) // len(others)
            jobs.insert(len(jobs) // 8, self.share(share, partial(self._check_sample, other)))
        return jobs

    def _edit_jobs(self, checks: list[CheckRun], rows: list[Example], known: Known) -> list[Job]:
        """Row by row, so that all checks advance together."""
        if not known.right:
            return []
        self.checks = self.checks | {each.check.name: each for each in checks}
        by_check = [each.jobs(rows, known) for each in checks]
        return [jobs[row] for row in rows for jobs in by_check if row in jobs]

    async def _check_sample(self, check: SampleCheck, asker: Asker) -> None:
        languages = self.brief.checks.languages
        sample = Sample(
            target=self.brief.facts.name,
            examples=[
                e for e in self.labelled_by_target() if languages.of(e.text) is languages.main
            ],
            rows=[row for row in self._rows if languages.of(row.text) is languages.main],
            labels=sorted(self.labels_seen() | set(self.match.mapping.values())),
            language=languages.main,
            seed=self._settings.seed,
            max_chars=self.brief.facts.max_chars,
        )
        await check.run(asker, sample, self.triggers)


def _within(rows: list[Example], chars: int) -> list[Example]:
    ends = accumulate(len(row.text) for row in rows)
    return [row for row, end in zip(rows, ends, strict=True) if end <= chars]
