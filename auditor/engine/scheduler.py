"""Runs jobs in rounds, so that the same inputs give the same findings.

Every decision here depends only on the answers and on their order of admission: never on a
clock, on which reply came first, or on what was cached. Rounds are delivered in the order in
which they were admitted, a fixed number of rounds later, so one slow reply does not idle the
line. Resuming an audit is then a replay of it over the cache.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

from auditor.connectors.base import Answer, Query, Result
from auditor.engine.request import Claim, Request, Spent, Tier
from auditor.oracle.label_reader import LabelReader
from auditor.oracle.oracle import Oracle, Question

T = TypeVar("T")

_MAX_LAG = 8
_MIN_EXTRAS = 8
_EXTRA_PARTS = 3
_LIKELY_PART = 8
_HALT_SECONDS = 1
_FAULT_ALLOWANCE = 0.25
"""The share of the budget that extra effort leaves alone until all that is due is done."""


@dataclass(eq=False)
class Job:
    """A coroutine that awaits only requests, and what is kept back for it."""

    coroutine: Coroutine[Any, Any, None]
    claim: Claim
    request: Request = field(default_factory=lambda: Request([]))
    questions: list[Question] = field(default_factory=list)
    """Those of the request, once it is admitted."""
    rank: int = 0
    due: int = 0
    hold: int = 0
    """`due` and `hold` as last added to the scheduler's totals."""


@dataclass
class _Round:
    jobs: list[Job] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    """Those that no earlier round asked."""
    finishing: set[Question] = field(default_factory=set)


class Scheduler:
    def __init__(
        self,
        oracle: Oracle,
        limit: int,
        worker: Executor,
        *,
        labels: LabelReader,
        owed: Callable[[], int],
        labels_only: bool = False,
    ) -> None:
        """`owed` gives the queries to leave for jobs that will run later."""
        self.limit = limit
        """Distinct questions that the plan allows, cached or not."""
        self.cut_short = False
        """Failed tries or a cap used up the budget before the plan did."""
        self.results: dict[Question, Result | None] = {}
        self._oracle, self._worker, self._labels_only = oracle, worker, labels_only
        self._labels, self._owed = labels, owed
        self._repeats: Counter[Query] = Counter()
        self._round_size = min(max(32, limit // 400), 256)
        self._ranks = count()
        self._ready: list[tuple[Tier, float, int, Job]] = []
        self._live = self._due = self._held = self._at_risk = self._extras = 0
        self._spare = self._surety = 0
        self._halted = False

    @property
    def left(self) -> int:
        return self.limit - len(self.results)

    async def compute(self, work: Callable[[], T]) -> T:
        """Run local work beside the event loop, which keeps the requests moving."""
        future = asyncio.get_running_loop().run_in_executor(self._worker, work)
        try:
            return await asyncio.shield(future)
        except asyncio.CancelledError:
            # The partial report reads the jobs' results, so no further job may advance.
            self._halted = True
            await asyncio.wait([future], timeout=_HALT_SECONDS)
            raise

    async def run(
        self,
        jobs: Iterable[Job],
        *,
        keep: int = 0,
        spare: int = 0,
        surety: int = 0,
        learning: bool = True,
    ) -> None:
        """Run the jobs to their ends, and leave `keep` queries of the plan unspent.

        Extra effort leaves `spare` more. The `surety` is a part of `keep` that covers the worst
        case of finishing flips, which seldom comes, so that more requests can be in flight. Where
        jobs are `learning` from each other, the lag starts short, so that the first answers guide
        most of them.
        """
        jobs, self._spare, self._surety = list(jobs), spare, surety
        self.limit -= keep
        for job in jobs:
            job.rank = next(self._ranks)
            self._live += 1
            self._queue(job)
        flying: deque[tuple[_Round, asyncio.Task[list[Result | None]]]] = deque()
        try:
            for turn in count(0 if learning else 2 * _MAX_LAG):
                while len(flying) < min(_MAX_LAG, 2 + turn // 2):
                    round_ = await self.compute(self._admit)
                    if not round_.jobs:
                        break
                    self._oracle.hold(self._held + self._owed() + (self._at_risk + 7) // 8)
                    task = asyncio.create_task(self._oracle.ask(round_.questions, round_.finishing))
                    flying.append((round_, task))
                if not flying:
                    return
                round_, task = flying[0]
                answers = await task
                flying.popleft()
                await self.compute(lambda: self._deliver(round_, answers))  # noqa: B023
        finally:
            self.limit += keep
            await self._oracle.wind_down([task for _, task in flying])
            for job in jobs:
                with suppress(ValueError):  # It is still in a long step, on the worker.
                    job.coroutine.close()

    def _admit(self) -> _Round:
        """Fill a round with the most urgent requests that the plan can pay for."""
        round_ = _Round()
        size = min(self._round_size, max(1, self._live // 4))
        while self._ready and len(round_.questions) < size and not self._halted:
            job = self._ready[0][-1]
            request = job.request
            if request.tier != Tier.FINISH and self.cut_short:
                self._step(heappop(self._ready)[-1], None)
            elif not self._payable(job):
                if self._live > len(self._ready):
                    break  # Answers that are on their way may free some budget.
                self._step(heappop(self._ready)[-1], None)
            elif not request.queries:
                self._step(heappop(self._ready)[-1], [])
            else:
                round_.jobs.append(heappop(self._ready)[-1])
                self._at_risk += request.hold
                self._extras += request.tier == Tier.EXTRA
                job.questions = [self._question(query, request) for query in request.queries]
                for question in job.questions:
                    if question not in self.results:
                        self.results[question] = None
                        round_.questions.append(question)
                        if request.tier == Tier.FINISH:
                            round_.finishing.add(question)
        return round_

    def _payable(self, job: Job) -> bool:
        request = job.request
        if request.tier == Tier.FINISH:
            return len(request.queries) <= self.left + self._surety
        worst = self._held + self._at_risk + request.hold
        free = self.left - max(worst - self._surety, worst // _LIKELY_PART) - self._owed()
        if request.tier == Tier.EXTRA:
            free -= self._spare
            if self._due:
                free -= self._due + int(self.limit * _FAULT_ALLOWANCE)
            # Spending what is left in small parts lets later answers redirect it.
            if self._extras > max(_MIN_EXTRAS, free // _EXTRA_PARTS):
                return False
        return max(1, len(request.queries)) <= free

    def _deliver(self, round_: _Round, answers: list[Result | None]) -> None:
        for question, answer in zip(round_.questions, answers, strict=True):
            if answer is not None:
                answer = self._labels.read(answer)
            if self._labels_only and isinstance(answer, Answer):
                answer = answer._replace(scores=None)
            self.results[question] = answer
            self.cut_short |= answer is None
        for job in round_.jobs:
            self._at_risk -= job.request.hold
            self._extras -= job.request.tier == Tier.EXTRA
            found = [self.results[question] for question in job.questions]
            results = [result for result in found if result is not None]
            self._step(job, results if len(results) == len(found) else None)

    def _step(self, job: Job, results: list[Result] | None) -> None:
        """Advance a job to its next request. None tells it that the budget is spent."""
        if self._halted:
            return
        try:
            if results is None:
                job.request = job.coroutine.throw(Spent())
            else:
                job.request = job.coroutine.send(results or None)
        except (StopIteration, Spent):
            self._live -= 1
            self._due -= job.due
            self._held -= job.hold
        else:
            self._queue(job)

    def _queue(self, job: Job) -> None:
        self._due += job.claim.due - job.due
        self._held += job.claim.hold - job.hold
        job.due, job.hold = job.claim.due, job.claim.hold
        tier = job.request.tier
        promise = job.request.promise if tier == Tier.EXTRA else 0.0
        heappush(self._ready, (tier, -promise, job.rank, job))

    def _question(self, query: Query, request: Request) -> Question:
        if not request.repeat:
            return Question(query)
        self._repeats[query] += 1
        return Question(query, self._repeats[query])
