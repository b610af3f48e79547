"""The only door to a target: the cache in front of it, and what may be read from that cache."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from hashlib import blake2b
from math import ceil
from typing import NamedTuple

from auditor.budgets import cache
from auditor.budgets.ledger import Account
from auditor.connectors.base import Answer, Connector, Facts, FatalError, Query, Refusal, Result
from auditor.oracle.old_answers import OldAnswers, contradicted
from auditor.oracle.sender import GAVE_UP, Keep, Sender

TOO_LONG = Refusal("too long")
"""Said without sending the query."""

_WIND_DOWN_SECONDS = 3


class Question(NamedTuple):
    query: Query
    repeat: int = 0
    """How often the query was asked before. A repeat runs in the model's own precision."""


class ModelChangedError(Exception):
    """An answer from before a break no longer holds, so the audit must start again."""


class Oracle:
    def __init__(self, connector: Connector, facts: Facts, account: Account) -> None:
        self._facts, self._account = facts, account
        self._held = 0
        self._sender = Sender(connector, facts, account, self._kept_from)
        self._opened, self._at_opening = time.time(), account.row
        self._others: list[int] = []
        """Generations in which other audits' answers may be read."""
        if not account.order.afresh:
            self._others = cache.reusable(account.store, account.order.model)
        # An audit that finished while this process waited for it is as recent as a new one.
        self._doubts = account.order.afresh and self._at_opening.finished is None
        self._old = OldAnswers(self._at_opening.sent)
        self._checking = asyncio.Lock()
        self._changed = False
        self._checked = 0
        self._unsaved: dict[Question, Result] = {}
        self.unchecked = 0
        """Answers from before a break that should have been asked again, had the budget allowed."""
        self.cached = 0
        self.oldest: float | None = None

    def hold(self, queries: int) -> None:
        """Keep queries for finishing flips, and more for those of their tries that will fail."""
        spend = self._account.row
        self._held = ceil(queries * (1 + 2 * spend.failed / max(1, spend.sent)))

    async def ask(
        self, questions: Sequence[Question], finishing: Container[Question] = ()
    ) -> list[Result | None]:
        """Answer each question. None: the budget is spent.

        Only those that are `finishing` a flip may spend what is held.
        """
        results: dict[Question, Result] = {}
        groups: dict[tuple[int, bool], list[Query]] = defaultdict(list)
        for question in questions:
            if (known := self._recall(question)) is not None:
                results[question] = known
            else:
                groups[question.repeat, question in finishing].append(question.query)
        if groups and self._doubts:
            async with self._checking:
                await self._check(self._old.first_sample())
        await asyncio.gather(*(self._send(group, results, *how) for how, group in groups.items()))
        return [results.get(question) for question in questions]

    async def check_old_answers(self) -> None:
        """At the end of a resumed audit. Raises ModelChangedError."""
        await self._check(self._old.rest())

    async def wind_down(self, tasks: Sequence[asyncio.Task[list[Result | None]]]) -> None:
        """Send nothing more for these rounds, but keep the paid answers that are on their way."""
        if not tasks:
            return
        self._sender.open = False
        try:
            await asyncio.wait(tasks, timeout=_WIND_DOWN_SECONDS)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._sender.open = self._sender.failure is None

    def start_afresh(self) -> None:
        """After a ModelChangedError: keep only what the target has said to this process."""
        self.retire_answers()
        forfeited = self._at_opening.sent + self._checked
        self._account.set_cache_aside(since=self._opened, forfeited=forfeited)
        self._changed = self._doubts = False
        self._old, self.unchecked = OldAnswers(0), 0

    def retire_answers(self) -> None:
        """No later audit may reuse what the target has said so far."""
        cache.retire(self._account.store, self._account.order.model)

    def _kept_from(self, finishing: bool) -> int:
        """The queries that a request must leave in the budget."""
        if finishing:
            return 0 if self._checking.locked() else self._old.owed
        return self._held + self._old.owed

    def _recall(self, question: Question) -> Result | None:
        query, limit, account = question.query, self._facts.max_chars, self._account
        if limit is not None and query.chars > limit:
            return TOO_LONG
        key = _key(question)
        for generation in dict.fromkeys([account.generation, *self._others]):
            if (entry := cache.get(account.store, generation, key)) is not None:
                break
        else:
            return None
        value = json.loads(entry.value)
        result = Refusal(value) if isinstance(value, str) else Answer(*value)
        if entry.audit != account.id:
            # A service's refusal may have been a passing fault.
            lasting = isinstance(result, Answer) or (self._facts.pinned and not self._facts.remote)
            if account.order.afresh or not lasting:
                return None
            self.cached += 1
            self.oldest = min(entry.at, self.oldest or entry.at)
        elif self._doubts and entry.at < self._opened and isinstance(result, Answer):
            self._old.add(query, result, confirmation=question.repeat > 0)
        return result

    async def _send(
        self, queries: list[Query], results: dict[Question, Result], repeat: int, reserved: bool
    ) -> None:
        def keep(queries: Sequence[Query], answers: Sequence[Result]) -> None:
            found = {Question(q, repeat): a for q, a in zip(queries, answers, strict=True)}
            # Answers that arrive together share a commit, which precedes the next request.
            if not self._unsaved:
                asyncio.get_running_loop().call_soon(self._save)
            self._unsaved.update(found)
            results.update(found)

        try:
            await self._batches(queries, keep, exact=repeat > 0, reserved=reserved)
        finally:
            self._save()

    async def _batches(
        self, queries: list[Query], keep: Keep, *, exact: bool, reserved: bool
    ) -> None:
        size = self._facts.batch_size
        await asyncio.gather(
            *(
                self._sender.send(queries[at : at + size], keep, exact=exact, reserved=reserved)
                for at in range(0, len(queries), size)
            )
        )
        if self._sender.failure is not None:
            raise self._sender.failure

    def _save(self) -> None:
        values = [
            (_key(question), _encode(result))
            for question, result in self._unsaved.items()
            if result is not GAVE_UP
        ]
        if values:
            cache.put(self._account.store, self._account.generation, self._account.id, values)
        self._unsaved.clear()

    async def _check(self, old: Mapping[Query, Answer]) -> None:
        new: dict[Query, Answer] = {}

        def keep(queries: Sequence[Query], results: Sequence[Result]) -> None:
            pairs = zip(queries, results, strict=True)
            new.update({query: result for query, result in pairs if isinstance(result, Answer)})

        await self._batches(list(old), keep, exact=False, reserved=True)
        self._checked += len(new)
        self.unchecked += len(old) - len(new)
        if old and not self._checked:
            self._account.finish()
            raise FatalError(
                "The answers from before the break could not be checked against the target. "
                "Run the command again to start a new audit."
            )
        self._changed |= contradicted(old, new)
        if self._changed:
            raise ModelChangedError


def _key(question: Question) -> bytes:
    # Stored keys spell the first asking as false, and the first repeat as true.
    repeat = question.repeat if question.repeat > 1 else bool(question.repeat)
    return blake2b(json.dumps([*question.query, repeat]).encode(), digest_size=16).digest()


def _encode(result: Result) -> str:
    if isinstance(result, Refusal):
        return json.dumps(result.reason)
    scores = result.scores and dict(result.scores)
    fields = [result.label, scores, result.borderline, *[True] * result.firm]
    return json.dumps(fields, separators=(",", ":"))
