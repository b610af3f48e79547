"""The only door to a target: the cache in front of it, and the checks that the cache is true."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from hashlib import blake2b
from heapq import nsmallest
from typing import NamedTuple

from auditor.budgets import cache
from auditor.budgets.ledger import Account
from auditor.connectors.base import Answer, Connector, Facts, FatalError, Query, Refusal
from auditor.engine.line import GAVE_UP, Keep, Line
from auditor.engine.request import Result

TOO_LONG = Refusal("too long")
"""Said without sending the query."""

_MAX_PROBES = 20
_SCORE_TOLERANCE = 0.05
_WIND_DOWN_SECONDS = 3


class Question(NamedTuple):
    query: Query
    confirm: bool = False
    """Asked past the cached answer, and in the model's own precision."""


class ModelChangedError(Exception):
    """A cached answer no longer holds. The cache is set aside; the audit must start again."""


def probe_share(pinned: bool, budget: int | None) -> int:
    """Queries set aside for checking old answers, whether or not there are any."""
    if pinned:
        return 0
    return _MAX_PROBES if budget is None else min(_MAX_PROBES, max(1, budget // 10))


class Oracle:
    def __init__(self, connector: Connector, facts: Facts, account: Account) -> None:
        self._facts, self._account = facts, account
        self.held = 0
        """Queries kept for finishing flips. Only lost tries can bring the ledger this far."""
        self._line = Line(connector, facts, account, lambda: self.held + self._probes_held)
        self._opened, self._at_opening = time.time(), account.row
        # An audit that finished while this process waited for it is as recent as a new one.
        self._doubts = not facts.pinned and self._at_opening.finished is None
        self._probes = self._probes_left = probe_share(facts.pinned, account.order.budget)
        self._unprobed: dict[Query, tuple[float, Answer]] = {}
        self._unsaved: dict[Question, Result] = {}
        self._probing = asyncio.Lock()
        self._changed = False
        self.cached = 0
        self.oldest: float | None = None

    @property
    def _probes_held(self) -> int:
        return self._probes_left if self._unprobed else 0

    async def ask(
        self, questions: Mapping[Question, str | None], finishing: Container[Question] = ()
    ) -> list[Result | None]:
        """Answer each question, given with the label it expects. None: the budget is spent.

        Only those that are `finishing` a flip may spend what is held.
        """
        results: dict[Question, Result] = {}
        for question, expected in questions.items():
            if (known := self._recall(question, expected)) is not None:
                results[question] = known
        if self._unprobed:
            await self._probe_early()
        groups: dict[tuple[bool, bool], list[Query]] = defaultdict(list)
        for question in questions:
            if question not in results:
                groups[question.confirm, question in finishing].append(question.query)
        await asyncio.gather(*(self._send(group, results, *how) for how, group in groups.items()))
        return [results.get(question) for question in questions]

    async def vouch(self) -> None:
        """Spend the remaining probes on the old answers that were used."""
        await self._probe(self._probes_left)

    async def wind_down(self, tasks: Sequence[asyncio.Task[list[Result | None]]]) -> None:
        """Send nothing more for these rounds, but keep the paid answers that are on their way."""
        if not tasks:
            return
        self._line.open = False
        try:
            await asyncio.wait(tasks, timeout=_WIND_DOWN_SECONDS)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._line.open = self._line.failure is None

    def start_afresh(self) -> None:
        """After a ModelChangedError: keep only what the target has said to this process."""
        self._account.set_cache_aside(since=self._opened, forfeited=self._at_opening.sent)
        self._changed = self._doubts = False
        self.cached, self.oldest = 0, None
        self._unprobed.clear()

    def _key(self, question: Question) -> bytes:
        # A confirmation outlives its audit only where the model is pinned.
        owner = question.confirm and (self._facts.pinned or f"audit {self._account.id}")
        return blake2b(json.dumps([*question.query, owner]).encode(), digest_size=16).digest()

    def _recall(self, question: Question, expected: str | None) -> Result | None:
        query, limit = question.query, self._facts.max_chars
        if limit is not None and query.chars > limit:
            return TOO_LONG
        entry = cache.get(self._account.store, self._account.generation, self._key(question))
        if entry is None:
            return None
        value = json.loads(entry.value)
        result = Refusal(value) if isinstance(value, str) else Answer(*value)
        if entry.audit != self._account.id:
            if isinstance(result, Refusal) and not self._facts.pinned:
                return None
            self.cached += 1
            self.oldest = min(entry.at, self.oldest or entry.at)
        if self._doubts and entry.at < self._opened and isinstance(result, Answer):
            flip = expected is not None and result.label != expected
            self._unprobed[query] = (0.0 if flip else _certainty(result), result)
        return result

    async def _send(
        self, queries: list[Query], results: dict[Question, Result], confirm: bool, reserved: bool
    ) -> None:
        def keep(queries: Sequence[Query], answers: Sequence[Result]) -> None:
            found = {Question(q, confirm): a for q, a in zip(queries, answers, strict=True)}
            # Answers that arrive together share a commit, which precedes the next request.
            if not self._unsaved:
                asyncio.get_running_loop().call_soon(self._save)
            self._unsaved.update(found)
            results.update(found)

        try:
            await self._batches(queries, keep, exact=confirm, reserved=reserved)
        finally:
            self._save()

    async def _batches(
        self, queries: list[Query], keep: Keep, *, exact: bool, reserved: bool
    ) -> None:
        size = self._facts.batch_size
        await asyncio.gather(
            *(
                self._line.send(queries[at : at + size], keep, exact=exact, reserved=reserved)
                for at in range(0, len(queries), size)
            )
        )
        if self._line.failure is not None:
            raise self._line.failure

    def _save(self) -> None:
        values = [
            (self._key(question), _encode(result))
            for question, result in self._unsaved.items()
            if result is not GAVE_UP
        ]
        if values:
            cache.put(self._account.store, self._account.generation, self._account.id, values)
        self._unsaved.clear()

    async def _probe_early(self) -> None:
        """Check the first old answers, and then old flips, before more is built on them.

        The cache holds no texts, so it can be checked only as the audit comes upon them.
        """
        async with self._probing:
            if self._probes_left == self._probes:
                await self._probe(max(1, self._probes * 2 // 5))
            elif self._probes_left:
                await self._probe(sum(not c for c, _ in self._unprobed.values()))
            if self._changed:
                raise ModelChangedError

    async def _probe(self, count: int) -> None:
        count = min(count, self._probes_left)
        queries = nsmallest(count, self._unprobed, key=lambda query: self._unprobed[query][0])
        old = {query: self._unprobed.pop(query)[1] for query in queries}
        first, self._probes_left = self._probes_left == self._probes, self._probes_left - len(old)
        new: dict[Query, Result] = {}

        def keep(queries: Sequence[Query], answers: Sequence[Result]) -> None:
            new.update(zip(queries, answers, strict=True))

        await self._batches(queries, keep, exact=False, reserved=True)
        answers = {query: result for query, result in new.items() if isinstance(result, Answer)}
        if first and old and not answers:
            self._account.finish()
            raise FatalError(
                "The cached answers could not be checked against the target. "
                "Run the command again to start a new audit."
            )
        if any(_differs(old[query], answer) for query, answer in answers.items()):
            self._unsaved.update({Question(query): answer for query, answer in answers.items()})
            self._save()
            self._changed = True
            raise ModelChangedError


def _encode(result: Result) -> str:
    if isinstance(result, Refusal):
        return json.dumps(result.reason)
    scores = result.scores and dict(result.scores)
    return json.dumps([result.label, scores, result.borderline], separators=(",", ":"))


def _certainty(answer: Answer) -> float:
    return (answer.scores or {}).get(answer.label) or 1.0


def _differs(old: Answer, new: Answer) -> bool:
    return old.label != new.label or abs(_certainty(old) - _certainty(new)) > _SCORE_TOLERANCE
