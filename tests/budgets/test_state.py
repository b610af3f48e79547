import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from auditor.budgets import cache, ledger
from auditor.budgets.ledger import Account, Cap, CapError, Caps, Order
from auditor.budgets.store import Store, StoreError

ORDER = Order(key=b"k", model=b"m", target="shop", dataset="data", budget=10)


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as opened:
        yield opened


async def test_a_reservation_is_all_or_nothing(store):
    account = await Account.open(store, ORDER)
    assert account.reserve(6, 0.5)
    assert not account.reserve(5, 0.5) and not account.reserve(2, 0.5, held=3)
    assert account.reserve(4, 0.25)
    assert (account.row.sent, account.row.cost) == (10, 0.75)


async def test_a_query_with_no_price_keeps_the_cost_so_far(store):
    account = await Account.open(store, ORDER)
    costs = [account.reserve(1, cost) and account.row.cost for cost in (None, 0.5, None)]
    assert costs == [None, 0.5, 0.5]


async def test_an_audit_resumes_until_it_is_finished(store):
    ids = []
    for finish in (False, True, False):
        with closing(await Account.open(store, ORDER)) as account:
            ids.append(account.id)
            if finish:
                account.finish()
    assert ids == [1, 1, 2]


@pytest.mark.parametrize(("name", "limit"), [("daily_cap", 150), ("monthly_cost_cap", 1.5)])
async def test_a_cap_holds_across_connections(store, name, limit):
    caps = Caps("there", (Cap(name, limit, "shop", lambda _, to: to == "there"),))
    order = replace(ORDER, budget=None, caps=caps, resume=False, afresh=True)
    audits = [(await Account.open(store, order)).id for _ in range(4)]

    def spend(audit):
        with closing(Store(store.folder)) as own, pytest.raises(CapError):
            while Account(own, order, audit).reserve(1, 0.01):
                pass

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(spend, audits))
    assert sum(row.sent for row in ledger.rows(store)) == 150


async def test_clearing_the_cache_keeps_the_ledger_and_other_targets(store):
    for order in ORDER, replace(ORDER, key=b"2", model=b"2", target="other"):
        account = await Account.open(store, order)
        account.reserve(1, None)
        cache.put(store, account.generation, account.id, [(b"key", "value")])
    assert cache.clear(store, "shop") == 1
    assert [size.target for size in cache.sizes(store)] == ["other"]
    assert [row.sent for row in ledger.rows(store)] == [1, 1]


async def test_clearing_finishes_just_the_audits_that_lose_their_answers(store):
    await Account.open(store, ORDER)
    await Account.open(store, replace(ORDER, key=b"2", target="same model"))
    await Account.open(store, replace(ORDER, key=b"3", target="other", model=b"3"))
    cache.clear(store, "shop")
    assert [row.target for row in ledger.rows(store) if row.finished is None] == ["other"]


async def test_a_full_disk_is_explained_and_loses_nothing(store):
    account = await Account.open(store, ORDER)
    cache.put(store, account.generation, account.id, [(b"old", "[1]")])
    store.db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk is full"):
        cache.put(store, account.generation, account.id, [(b"new", "value" * 10_000)])
    assert cache.get(store, account.generation, b"old").value == "[1]"


def test_an_empty_folder_of_another_user_holds_a_private_file(tmp_path, monkeypatch):
    def not_the_owner(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "chmod", not_the_owner)
    Store(tmp_path).close()
    assert (tmp_path / "state.sqlite").stat().st_mode & 0o777 == 0o600


def test_a_newer_or_broken_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "state.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer"):
        Store(tmp_path)
    path.write_text("not a database, but somebody's file")
    with pytest.raises(StoreError, match="--state-dir"):
        Store(tmp_path)
    assert path.read_text() == "not a database, but somebody's file"
