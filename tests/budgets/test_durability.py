"""Spend that matters is committed with a sync to the disk, and no other spend pays for one."""

from contextlib import closing
from dataclasses import replace

import pytest

from auditor.budgets.ledger import Account, Cap, Caps, Order
from auditor.budgets.store import Store
from auditor.connectors import connect
from auditor.connectors.base import Answer, Connector, Price, Query
from auditor.oracle.oracle import Oracle, Question

CAPPED = Caps("e", (Cap("daily_cap", 10, "t", lambda *_: True),))


@pytest.mark.parametrize(
    ("url", "changes", "caps", "synced"),
    [
        ("http://127.0.0.1:1", {}, Caps(), False),
        ("http://127.0.0.1:1", {}, CAPPED, True),
        ("http://127.0.0.1:1", {"price": Price(0.01)}, Caps(), True),
        ("https://model.invalid", {}, Caps(), True),
        ("https://model.invalid", {"price": Price(0)}, Caps(), False),
        ("https://model.invalid", {"remote": False}, Caps(), False),
    ],
)
async def test_which_spend_is_synced_before_its_request(tmp_path, url, changes, caps, synced):
    statements, before_request = [], []

    class Watching(Connector):
        facts = replace(connect(url).facts, **changes)  # Nothing is sent there.

        async def classify(self, queries):
            before_request.extend(statements)
            return [Answer("pos")]

    order = Order(key=b"k", model=b"m", target="t", dataset="d", budget=10, caps=caps)
    with closing(Store(tmp_path)) as store, closing(await Account.open(store, order)) as account:
        store.db.set_trace_callback(statements.append)
        await Oracle(Watching(), Watching.facts, account).ask([Question(Query("a"))])
        assert store.read("PRAGMA synchronous") == [(1,)]
    until_commit = before_request[: before_request.index("COMMIT")]
    assert any("INSERT INTO spend" in statement for statement in until_commit)
    assert ("PRAGMA synchronous = FULL" in until_commit) == synced
