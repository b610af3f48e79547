"""What each audit has spent. Spend is written before a request leaves, and never refunded."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from filelock import Timeout

from auditor.budgets import cache
from auditor.budgets.store import Store, StoreError

_ROUNDING_USD = 1e-9


class Cap(NamedTuple):
    """A standing limit, over all audits in the state folder. Days are UTC."""

    name: str
    """daily_cap, monthly_cap, daily_cost_cap or monthly_cost_cap."""
    limit: float
    table: str
    """The target under which audit.toml sets it."""
    counts: Callable[[str, str], bool]
    """Whether spend under this target's name and endpoint counts toward it."""


@dataclass(frozen=True)
class Caps:
    """Where a target's spend is recorded, and every cap that holds there."""

    endpoint: str = ""
    standing: tuple[Cap, ...] = ()


class CapError(Exception):
    """A standing cap is reached. The audit can resume when the day or month turns."""


class Row(NamedTuple):
    id: int
    target: str
    dataset: str
    budget: int | None
    sent: int
    failed: int
    forfeited: int
    """Spent on a model that has since been replaced."""
    cost: float | None
    started: float
    finished: float | None


_ROWS = f"SELECT {', '.join(Row._fields)} FROM audits"


def rows(store: Store) -> list[Row]:
    return [Row(*row) for row in store.read(f"{_ROWS} ORDER BY id")]


@dataclass(frozen=True, kw_only=True)
class Order:
    """An audit of one target, as the ledger knows it."""

    key: bytes
    """A hash of target, data, settings and seed."""
    model: bytes
    """A hash of all that can change an answer."""
    target: str
    dataset: str
    budget: int | None
    max_cost: float | None = None
    caps: Caps = Caps()
    afresh: bool = False
    """Read no answer of an earlier audit."""
    resume: bool = True
    """Go on with an unfinished audit of this key."""
    join: bool = True
    """Do so even while another process runs it: wait for that, and use its answers."""


class Account:
    """One audit's line in the ledger, held by one process at a time."""

    def __init__(self, store: Store, order: Order, audit: int) -> None:
        self.store, self.order, self.id = store, order, audit
        self.generation = 0
        self._lock = store.lock(f"audit-{audit}")

    @classmethod
    async def open(cls, store: Store, order: Order) -> Self:
        """Resume the unfinished audit with this key, or start one.

        Two copies of one command that `join` share one audit, and so one budget.
        """
        with store.transaction() as db:
            store.mark_used()
            last = db.execute(
                "SELECT id, finished FROM audits WHERE key = ? ORDER BY id DESC", (order.key,)
            ).fetchone()
            unfinished = order.resume and last is not None and last[1] is None
            account = cls(store, order, last[0]) if unfinished else None
            if account is None or not (account._take() or order.join):
                generation = cache.generation_of(store, order.model, order.target, new=order.afresh)
                [audit] = db.execute(
                    """INSERT INTO audits (key, target, dataset, generation, budget, started)
                    VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
                    (order.key, order.target, order.dataset, generation, order.budget, time.time()),
                ).fetchone()
                account = cls(store, order, audit)
                account._take()
        while not account._take():
            await asyncio.sleep(0.1)
        [[account.generation]] = store.read(
            "SELECT generation FROM audits WHERE id = ?", account.id
        )
        return account

    def _take(self) -> bool:
        """Hold the audit's lock, unless someone else does."""
        with self.store.explaining(), suppress(Timeout):
            if not self._lock.is_locked:
                self._lock.acquire(blocking=False)
        return self._lock.is_locked

    @property
    def row(self) -> Row:
        return Row(*self.store.read(f"{_ROWS} WHERE id = ?", self.id)[0])

    def reserve(
        self, queries: int, cost: float | None, *, held: int = 0, billed: bool = False
    ) -> bool:
        """Spend, if that leaves `held` queries in the budget; otherwise change nothing.

        Spend that has a cost, is `billed` at an unknown price or counts toward a standing cap is
        on the disk when this returns.
        """
        order, usd = self.order, cost or 0.0
        day = time.strftime("%Y-%m-%d", time.gmtime())
        with self.store.transaction(durable=bool(usd or billed or order.caps.standing)) as db:
            sent, paid = db.execute(
                "SELECT sent, cost FROM audits WHERE id = ?", (self.id,)
            ).fetchone()
            if order.budget is not None and sent + queries + held > order.budget:
                return False
            needed = (paid or 0.0) + usd * (1 + held / queries)
            if order.max_cost is not None and needed > order.max_cost + _ROUNDING_USD:
                return False
            for cap in order.caps.standing:
                column, amount = ("cost", usd) if "cost" in cap.name else ("sent", queries)
                spend = db.execute(
                    f"SELECT target, endpoint, {column} FROM spend WHERE day >= ?",
                    (day if cap.name.startswith("daily") else day[:7],),
                )
                spent = sum(value for target, to, value in spend if cap.counts(target, to))
                if spent + amount > cap.limit + _ROUNDING_USD:
                    where = "" if cap.table == order.target else f" for {cap.table}"
                    raise CapError(
                        f"{cap.name} = {cap.limit:.15g}{where} is reached. Raise it in audit.toml, "
                        "or run the same command later to resume."
                    )
            db.execute(
                "UPDATE audits SET sent = sent + ?, cost = ? WHERE id = ?",
                (queries, paid if cost is None else (paid or 0.0) + cost, self.id),
            )
            db.execute(
                """INSERT INTO spend VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET sent = sent + excluded.sent, cost = cost + excluded.cost""",
                (day, order.target, order.caps.endpoint, queries, usd),
            )
        return True

    def note_failure(self, queries: int) -> None:
        with self.store.transaction() as db:
            db.execute("UPDATE audits SET failed = failed + ? WHERE id = ?", (queries, self.id))

    def set_cache_aside(self, *, since: float, forfeited: int) -> None:
        """Start a new generation, which keeps only what this audit was told after `since`."""
        with self.store.transaction() as db:
            new = cache.generation_of(self.store, self.order.model, self.order.target, new=True)
            db.execute(
                "UPDATE answers SET generation = ? WHERE generation = ? AND audit = ? AND at >= ?",
                (new, self.generation, self.id, since),
            )
            db.execute(
                "UPDATE audits SET generation = ?, forfeited = ? WHERE id = ?",
                (new, forfeited, self.id),
            )
        self.generation = new

    def finish(self) -> None:
        with self.store.transaction() as db:
            db.execute("UPDATE audits SET finished = ? WHERE id = ?", (time.time(), self.id))

    def close(self) -> None:
        """Release the lock, and remove the lock files of all audits that have finished."""
        self._lock.release()
        with suppress(StoreError, OSError):
            for audit, path in self.store.audit_locks().items():
                if self.store.read("SELECT 1 FROM audits WHERE id = ? AND finished", audit):
                    path.unlink(missing_ok=True)
