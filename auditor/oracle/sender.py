"""Sends batches to a target: paced, retried, and with every try paid for in the ledger."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from time import monotonic

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from auditor.budgets.ledger import Account, CapError
from auditor.budgets.pacing import Pacer
from auditor.connectors.base import (
    Answer,
    BatchTooLargeError,
    Connector,
    Facts,
    FatalError,
    Query,
    Refusal,
    RefusedError,
    Result,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.oracle.echoes import errors_without_echo, screened, without_echo

Keep = Callable[[Sequence[Query], Sequence[Result]], None]

GAVE_UP = Refusal("failed on every try")

_FIRST_WAIT_SECONDS = 0.05
_TRIES = 8
_TRIES_BEFORE_SPLITTING = 2
_STREAK_TO_SLOW = 8
_STREAK_TO_STOP = 16
_PATIENCE_SECONDS = 20
# Long enough for a quota that is counted by the minute.
_THROTTLED_PATIENCE_SECONDS = 90
_MAX_RETRY_AFTER_SECONDS = 300
_STARTING_PATIENCE_SECONDS = 600
_FIRST_STARTING_PAUSE_SECONDS = 3
_LONGEST_STARTING_PAUSE_SECONDS = 60


class Sender:
    """Starts with one request in flight and widens with each answer, so that a wrong key or a
    dead endpoint costs a few queries. A run of failures narrows it again."""

    def __init__(
        self, connector: Connector, facts: Facts, account: Account, held: Callable[[bool], int]
    ) -> None:
        self._connector, self._account, self._held = connector, account, held
        self._facts = facts
        self._labels = set(facts.labels or ())
        """Those known to be real: declared, or given to a text that they do not echo."""
        self._pacer = Pacer(self._facts.rate)
        self._width = 1
        self._flying = 0
        self._owed = 0
        """Reserved queries that wait in line, whose budget those before them must not take."""
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._answered = False
        self._streak = self._unreadable = 0
        self._streak_began = 0.0
        self._starting_tries = 0
        """Those failures of the streak that say that the target may be starting."""
        self._waiting_for_start = self._said_so = False
        self._largest_batch: float = inf
        self._billed = facts.price is None and facts.remote and not facts.loopback
        self.failure: Exception | None = None
        self.open = True
        """While false, nothing more leaves."""

    async def send(
        self,
        queries: Sequence[Query],
        keep: Keep,
        *,
        exact: bool = False,
        reserved: bool = False,
    ) -> None:
        """Pass each result to `keep` as it comes. What the budget cannot pay for gets none.

        `reserved` queries may spend the part of the budget that is held back.
        """
        refusal = None
        try:
            results = await self._persist(queries, exact, reserved)
        except RefusedError as error:
            if isinstance(error, BatchTooLargeError):
                self._largest_batch = error.limit
            results, refusal = None, without_echo(Refusal(str(error)), queries)
        except TransientError:
            results, refusal = None, GAVE_UP
        except (FatalError, SetupError, CapError) as error:
            self.failure, self.open = self.failure or error, False
            return
        if results is not None:
            keep(queries, results)
        elif len(queries) > 1 and self.open:
            # One bad text, or a budget that ends within the batch, must not cost the others.
            for half in queries[: len(queries) // 2], queries[len(queries) // 2 :]:
                await self.send(half, keep, exact=exact, reserved=reserved)
        elif len(queries) == 1 and refusal is not None:
            keep(queries, [refusal])

    async def _persist(
        self, queries: Sequence[Query], exact: bool, reserved: bool
    ) -> Sequence[Result] | None:
        # Most first tries succeed, and setting up the retries costs as much as a request.
        with suppress(TransientError):
            return await self._attempt(queries, exact, reserved)
        tries_left = (_TRIES if len(queries) == 1 else _TRIES_BEFORE_SPLITTING) - 1

        def exhausted(state: RetryCallState) -> bool:
            nonlocal tries_left
            error = state.outcome and state.outcome.exception()
            blameless = isinstance(error, TransientError) and (
                error.throttled or (error.starting and not self._answered)
            )
            tries_left -= not blameless
            return tries_left <= 0

        await asyncio.sleep(_FIRST_WAIT_SECONDS)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TransientError),
            wait=wait_exponential(multiplier=2 * _FIRST_WAIT_SECONDS, max=8),
            stop=exhausted,
            reraise=True,
        )
        return await retrying(self._attempt, queries, exact, reserved)

    async def _attempt(
        self, queries: Sequence[Query], exact: bool, reserved: bool
    ) -> Sequence[Result] | None:
        self._owed += len(queries) * reserved
        await self._enter()
        try:
            if self.open:
                await self._pacer.wait()
            price, cost = self._facts.price, None
            if price is not None:
                cost = sum(price.of(query.chars) for query in queries)
            self._owed -= len(queries) * reserved
            held = self._held(reserved) + (0 if reserved else self._owed)
            # One text is enough to learn whether the target has started.
            if not self.open or len(queries) > (
                1 if self._waiting_for_start else self._largest_batch
            ):
                return None
            if not self._account.reserve(len(queries), cost, held=held, billed=self._billed):
                return None
            try:
                results = await self._ask(queries, exact)
            except TransientError as error:
                self._account.note_failure(len(queries))
                self._failed(error)
                raise
            self._answered |= any(isinstance(result, Answer) for result in results)
            self._streak = self._starting_tries = 0
            self._waiting_for_start = False
            self._width = min(self._width + 1, self._facts.concurrency)
            self._pacer.succeeded()
            return results
        finally:
            self._flying -= 1
            # Deferred, so that a fatal error closes the line before another request leaves.
            asyncio.get_running_loop().call_soon(self._wake)

    async def _ask(self, queries: Sequence[Query], exact: bool) -> Sequence[Result]:
        ask = self._connector.confirm if exact else self._connector.classify
        with errors_without_echo(queries):
            results = await ask(queries)
        if len(results) != len(queries):
            raise UnreadableReplyError(f"{len(results)} answers for {len(queries)} texts")
        return screened(results, queries, self._labels)

    async def _enter(self) -> None:
        if self._flying < self._width and not self._waiting:
            self._flying += 1
            return
        self._waiting.append(asyncio.get_running_loop().create_future())
        await self._waiting[-1]

    def _wake(self) -> None:
        while self._waiting and self._flying < self._width:
            waiter = self._waiting.popleft()
            if not waiter.done():
                self._flying += 1
                waiter.set_result(None)

    def _failed(self, error: TransientError) -> None:
        """Slow down after a failure, and raise where further tries would only burn budget."""
        if isinstance(error, UnreadableReplyError) and not self._answered:
            self._unreadable += 1
            if self._unreadable >= 3:
                raise SetupError(
                    f"{self._facts.name} gives no readable answer. Check the target and its table "
                    f"in audit.toml: {error}"
                ) from error
        wait = error.retry_after_seconds or 0
        if wait > _MAX_RETRY_AFTER_SECONDS:
            raise FatalError(
                f"The target asks for a pause of {wait:.0f} s, so its quota is spent ({error}). "
                "Run the same command later to resume."
            )
        self._pacer.pause(wait)
        if error.throttled:
            self._pacer.throttled()
        self._streak += 1
        self._starting_tries += error.starting
        if self._streak == 1:
            self._streak_began = monotonic()
        if self._streak < _STREAK_TO_SLOW and self._answered:
            return
        self._width = 1
        patience = _THROTTLED_PATIENCE_SECONDS if error.throttled else _PATIENCE_SECONDS
        silent = monotonic() - self._streak_began
        others = self._streak - self._starting_tries
        if error.starting:
            dead = silent > _STARTING_PATIENCE_SECONDS
        elif self._answered or error.throttled:
            dead = others >= _STREAK_TO_STOP and silent > patience
        else:
            dead = others >= _STREAK_TO_SLOW
        if dead:
            raise FatalError(
                f"The target failed {self._streak} times in a row ({error}). "
                "When it answers again, run the same command to resume."
            )
        if error.starting:
            self._wait_for_start(error, silent)
        else:
            self._pacer.pause(min(0.05 + silent / 2, 8))

    def _wait_for_start(self, error: TransientError, silent: float) -> None:
        self._waiting_for_start = True
        least = _FIRST_WAIT_SECONDS if self._answered else _FIRST_STARTING_PAUSE_SECONDS
        pause = min(least + silent / 2, _LONGEST_STARTING_PAUSE_SECONDS)
        self._pacer.pause(pause)
        if pause >= _FIRST_STARTING_PAUSE_SECONDS and not self._said_so:
            self._said_so = True
            logging.getLogger("auditor").warning(
                "%s. It may be starting: waiting up to %d minutes, with one query a try.",
                str(error).rstrip("."),
                _STARTING_PATIENCE_SECONDS // 60,
            )
