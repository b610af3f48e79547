"""Answers, keyed by a hash of the query.

A generation is the answers that one model is known to have given. A pinned model has one, and any
other gets a new one in each audit, since it may have changed.
"""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from auditor.budgets.store import Store

_REUSED_GENERATIONS = 8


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


def reusable(store: Store, model: bytes) -> list[int]:
    """The model's latest generations, newest first, back to one that a newer one contradicts."""
    latest = "SELECT id FROM generations WHERE model = ? ORDER BY id DESC LIMIT ?"
    contradiction = """SELECT 1 FROM answers new JOIN answers old USING (key)
        WHERE new.generation = ? AND old.generation = ? AND new.value != old.value LIMIT 1"""
    agreeing: list[int] = []
    for (older,) in store.read(latest, model, _REUSED_GENERATIONS):
        if any(store.read(contradiction, newer, older) for newer in agreeing):
            break
        agreeing.append(older)
    return agreeing


def of_finished_audits(store: Store, model: bytes) -> int:
    """How many reusable answers there are, besides those that resuming uses anyway."""
    query = """SELECT count(*) FROM answers JOIN audits ON audit = id
        WHERE answers.generation = ? AND finished IS NOT NULL"""
    return sum(store.read(query, generation)[0][0] for generation in reusable(store, model))


def retire(store: Store, model: bytes) -> None:
    """Keep the model's answers so far from every new audit."""
    with store.transaction() as db:
        db.execute("UPDATE generations SET model = x'' WHERE model = ?", (model,))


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
