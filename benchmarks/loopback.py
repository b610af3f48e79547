"""A classifier behind a loopback URL, in a process of its own, with latency and a rate limit."""

import asyncio
import json
import multiprocessing
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from random import Random
from typing import NamedTuple
from urllib.request import urlopen
from zlib import crc32

from aiohttp import web


class Log(NamedTuple):
    accepted: list[float]
    """When each request that was answered arrived."""
    throttled: int


def classify(texts: list[str]) -> list[str]:
    """Costs next to nothing: each word has a fixed pseudo-random weight."""
    sums = (sum(crc32(word.encode()) % 201 - 100 for word in t.lower().split()) for t in texts)
    return ["positive" if total > 0 else "negative" for total in sums]


def one_of_a_thousand(texts: list[str]) -> list[str]:
    """The longest word decides the class."""
    return [f"class {crc32(max(t.split() or [t], key=len).encode()) % 1000}" for t in texts]


@contextmanager
def server(*, slow: bool = False, limit: int | None = None) -> Iterator[str]:
    """`slow`: 100 ms a reply, and 1 s for one in fifty. Past `limit` a second, it answers 429."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=_run, args=(theirs, slow, limit), daemon=True
    )
    process.start()
    try:
        yield f"http://127.0.0.1:{ours.recv()}"
    finally:
        process.kill()


def log_of(url: str) -> Log:
    with urlopen(url) as reply:
        return Log(*json.load(reply))


def _run(pipe: Connection, slow: bool, limit: int | None) -> None:
    accepted: list[float] = []
    throttled, random = 0, Random(0)

    async def handle(request: web.BaseRequest) -> web.Response:
        nonlocal throttled
        if request.method == "GET":
            return web.json_response(Log(accepted, throttled))
        now = time.monotonic()
        if limit and len(accepted) - bisect_left(accepted, now - 1) >= limit:
            throttled += 1
            return web.Response(status=429)
        accepted.append(now)
        inputs = (await request.json())["inputs"]
        if slow:
            await asyncio.sleep(1 if random.random() < 0.02 else 0.1)
        return web.json_response(classify([inputs] if isinstance(inputs, str) else inputs))

    async def serve() -> None:
        runner = web.ServerRunner(web.Server(handle))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        pipe.send(runner.addresses[0][1])
        await asyncio.Event().wait()

    asyncio.run(serve())
