"""How well audits keep to a rate limit, and how many requests the oracle can carry."""

import argparse
import asyncio
import multiprocessing
import time
from bisect import bisect_left
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor import audit
from auditor.budgets.ledger import Account, Order
from auditor.budgets.store import Store
from auditor.connectors import connect
from auditor.connectors.base import Query
from auditor.oracle.oracle import Oracle, Question
from benchmarks.files import fill_cache
from benchmarks.loopback import log_of, server


def paced(budget: int, *, stated: int | None = None, unstated: int | None = None) -> None:
    """A default audit. The share used counts from the first request to the last."""
    with server(slow=True, limit=unstated) as url, TemporaryDirectory() as state:
        flags = {"rate": stated, "label_column": "none", "state_dir": state}
        audit(url, "tweets", budget=budget, **flags)
        times, throttled = log_of(url)
    limit = stated or unstated or 0
    peak = max(bisect_left(times, at + 1) - index for index, at in enumerate(times))
    print(
        f"{'stated' if stated else 'unstated'} limit {limit}/s, {budget} queries: "
        f"{len(times) / (times[-1] - times[0]) / limit:.1%} used, busiest second {peak}, "
        f"{throttled / (throttled + len(times)):.1%} throttled",
        flush=True,
    )


async def carried(requests: int, cached: int) -> None:
    """Single-text requests to an instant server, with `cached` other answers in the cache."""
    order = Order(key=b"", model=b"", target="instant", dataset="numbers", budget=requests)
    with server() as url, TemporaryDirectory() as state, closing(Store(Path(state))) as store:
        connector, account = connect(url), await Account.open(store, order)
        fill_cache(store, cached)
        oracle = Oracle(connector, connector.facts, account)
        started, cpu = time.monotonic(), time.process_time()
        for first in range(0, requests, 500):
            await oracle.ask([Question(Query(f"text {first + n}")) for n in range(500)])
        print(
            f"{cached} answers cached: {requests / (time.monotonic() - started):.0f} requests/s, "
            f"{(time.process_time() - cpu) / requests * 1e6:.0f} µs of CPU each"
        )
        await connector.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["limits", "oracle"])
    if parser.parse_args().part == "oracle":
        for cached in 0, 5_000_000:
            asyncio.run(carried(10_000, cached))
        return
    for budget, stated, unstated in (2000, 20, None), (8000, 200, None), (2500, None, 50):
        # A process each, since loading the language models is part of what a user waits for.
        work = partial(paced, budget, stated=stated, unstated=unstated)
        process = multiprocessing.get_context("spawn").Process(target=work)
        process.start()
        process.join()


if __name__ == "__main__":
    main()
