"""Holds the flips of rewordings to the writer's verdict, in the search and in the faults' rates.

A remembered rejection is applied where a fresh one would be, after the query. So an audit from
the file alone, or a resumed one, asks the same queries and ends with the same findings.
"""

from collections.abc import Coroutine, Iterable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from auditor.audits.check_run import CheckRun
from auditor.audits.writing import Writing
from auditor.connectors.base import Answer, Query, Refusal, Result
from auditor.data.example import Example
from auditor.edits import apply
from auditor.engine.request import Request, Spent
from auditor.engine.scheduler import Job, Scheduler
from auditor.oracle.oracle import Question

_UNJUDGED = Refusal("not judged")


class Judging:
    def __init__(self, writing: Writing, check: CheckRun, scheduler: Scheduler) -> None:
        self._writing, self.check, self._scheduler = writing, check, scheduler

    async def of_findings(self) -> list[Example]:
        """Judge the flips that await it. Returns the examples whose flip was rejected."""
        flips = self.check.awaiting_verdict()
        verdicts = await self._writing.judge([(row.text, flips[row]) for row in flips])
        for row, valid in zip(flips, verdicts, strict=True):
            self.check.take_verdict(row, valid)
        return [row for row, valid in zip(flips, verdicts, strict=True) if valid is False]

    async def of_probes(self, job: Job, rows: Iterable[Example], *, keep: int) -> None:
        """Run a job that tries single edits on these rows, and judge their flips as they come.

        To the job, a rejected flip is no flip, and an unjudged one got no answer.
        """
        scheduler = self._scheduler
        originals = await scheduler.compute(partial(self._originals, rows))
        results: list[Result] | None = []
        with closing(job.coroutine):
            while request := await scheduler.compute(partial(_advance, job.coroutine, results)):
                got: list[list[Result]] = []
                await scheduler.run([Job(_relay(request, got), job.claim)], keep=keep)
                results = await self._vetted(request, got[0] or [], originals) if got else None

    def _originals(self, rows: Iterable[Example]) -> dict[Query, Query]:
        return {
            Query(apply(row.text, [edit]), row.context): Query(row.text, row.context)
            for row in rows
            if row.text in self._writing.file
            for edit in self.check.space(row).edits
        }

    async def _vetted(
        self, request: Request, results: list[Result], originals: Mapping[Query, Query]
    ) -> list[Result]:
        flips: dict[int, tuple[Answer, tuple[str, str]]] = {}
        for at, (query, result) in enumerate(zip(request.queries, results, strict=True)):
            if query in originals and isinstance(result, Answer):
                first = self._scheduler.results.get(Question(originals[query]))
                if isinstance(first, Answer) and result.flips(first.label):
                    flips[at] = result, (originals[query].text, query.text)
        verdicts = await self._writing.judge([pair for _, pair in flips.values()])
        for (at, (answer, _)), valid in zip(flips.items(), verdicts, strict=True):
            results[at] = _UNJUDGED if valid is None else answer._replace(borderline=not valid)
        return results


def _advance(coroutine: Coroutine[Any, Any, None], results: list[Result] | None) -> Request | None:
    """The job's next request, if it has one. No results tell it that the budget is spent."""
    request: Request | None = None
    with suppress(StopIteration, Spent):
        request = coroutine.throw(Spent()) if results is None else coroutine.send(results or None)
    return request


async def _relay(request: Request, got: list[list[Result]]) -> None:
    got.append(await request)
