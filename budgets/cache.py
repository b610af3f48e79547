"""Answers, keyed by a hash of the query.

A generation is the answers that one model is believed to have given. When the model behind a
target changes, a new generation starts and the old one is no longer read.
"""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from auditor.budgets.store import Store


class Entry(NamedTuple):
    value: str
    """JSON."""
    audit: int
    """The audit that paid for it."""
    at: float


class CacheSize(NamedTuple):
    target: str
    answers: int
    size_bytes: int
    oldest: float


def generation_of(store: Store, model: bytes, target: str, *, new: bool) -> int:
    """The model's newest generation, or a new one. Call it inside a transaction."""
    [newest] = store.db.execute(
        "SELECT max(id) FROM generations WHERE model = ?", (model,)
    ).fetchone()
    if new or newest is None:
        [newest] = store.db.execute(
            "INSERT INTO generations (model, target) VALUES (?, ?) RETURNING id", (model, target)
        ).fetchone()
    return int(newest)


def reusable(store: Store, model: bytes) -> int:
    """How many answers the model's newest generation holds."""
    [[count]] = store.read(
        """SELECT count(*) FROM answers
        WHERE generation = (SELECT max(id) FROM generations WHERE model = ?)""",
        model,
    )
    return int(count)


def get(store: Store, generation: int, key: bytes) -> Entry | None:
    rows = store.read(
        "SELECT value, audit, at FROM answers WHERE generation = ? AND key = ?", generation, key
    )
    if not rows:
        return None
    entry = Entry(*rows[0])
    try:
        json.loads(entry.value)  # SQLite notices damage to its own structure, not to a value.
    except (ValueError, TypeError):
        raise store.damaged("an answer cannot be read") from None
    return entry


def put(store: Store, generation: int, audit: int, values: Iterable[tuple[bytes, str]]) -> None:
    now = time.time()
    with store.transaction() as db:
        db.executemany(
            "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?)",
            [(generation, key, value, audit, now) for key, value in values],
        )


def sizes(store: Store) -> list[CacheSize]:
    rows = store.read(
        """SELECT target, count(*), sum(length(key) + length(value)), min(at)
        FROM generations JOIN answers ON generation = id GROUP BY target ORDER BY target"""
    )
    return [CacheSize(*row) for row in rows]


def clear(store: Store, target: str) -> int:
    """Forget a target's answers, and return their number. The ledger stays."""
    # Two names for one model share its generations, which bear the first name.
    of_target = "generation IN (SELECT id FROM generations WHERE target = ?)"
    with store.transaction() as db:
        cleared = db.execute(f"DELETE FROM answers WHERE {of_target}", (target,)).rowcount
        # Without its answers, an unfinished audit has nothing to resume from.
        db.execute(
            f"UPDATE audits SET finished = ? WHERE {of_target} AND finished IS NULL",
            (time.time(), target),
        )
    with store.explaining():
        store.db.execute("VACUUM")
    return cleared
