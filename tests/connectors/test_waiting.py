"""Servers that start slowly or queue, on a clock that skips the waits."""

import asyncio

import pytest
from aiohttp import web

from auditor.connectors.base import Answer, FatalError, Query, TransientError
from tests.connectors.servers import listening, replying

TEXTS = [f"text {number}" for number in range(160)]
ANSWERS = [Answer("pos")] * len(TEXTS)


def down_while(is_down, status=503, **headers):
    async def handler(request):
        texts = (await request.json())["inputs"]
        if is_down(texts):
            return web.Response(status=status, headers=headers)
        return web.json_response(["pos"] * len(texts))

    return handler


@pytest.mark.parametrize(
    ("status", "headers"), [(502, {}), (503, {}), (504, {}), (503, {"Retry-After": "1"})]
)
@pytest.mark.parametrize("count", [1, 160])
async def test_a_cold_start_is_waited_for(target, ask, clock, caplog, status, headers, count):
    async with listening(down_while(lambda _: clock() < 300, status, **headers)) as url:
        results, spend = await ask(target(url, preset="huggingface"), TEXTS[:count])
    assert results == ANSWERS[:count] and clock() < 400
    assert spend.failed <= min(count, 16) + 12
    assert [str(status) in line and "starting" in line for line in caplog.messages] == [True]


async def test_a_restart_during_an_audit_is_waited_for(target, ask, clock):
    def is_down(texts):
        return "text 0" not in texts and clock() < 200

    async with listening(down_while(is_down)) as url:
        connector = target(url, batch_size=2)
        results, spend = await ask(connector, TEXTS)
    assert results == ANSWERS and spend.failed < 50


async def test_one_text_that_always_breaks_the_server_stops_nothing(target, ask, clock):
    async with listening(down_while(lambda texts: "text 0" in texts, 502)) as url:
        results, _ = await ask(target(url, preset="huggingface"), TEXTS)
    assert results[1:] == ANSWERS[1:] and results[0].reason == "failed on every try"


async def test_an_endpoint_that_never_starts_costs_few_tries(target, ask, clock):
    tries = []
    async with listening(down_while(lambda texts: not tries.append(len(texts)))) as url:
        with pytest.raises(FatalError, match="503"):
            await ask(target(url, preset="huggingface"), TEXTS)
    assert tries == [16] + [1] * 16 and 600 < clock() < 700


async def test_a_refused_connection_fails_fast(target, ask, clock):
    async with listening(replying("pos")) as url:
        pass
    with pytest.raises(FatalError, match="cannot be reached"):
        await ask(target(url), TEXTS)
    assert clock() < 10


async def test_a_proxy_that_finds_no_host_is_no_cold_start(target, monkeypatch):
    async with listening(replying(b"", 503)) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "other.invalid")
        with pytest.raises(TransientError) as caught:
            await target("http://model.invalid/").classify([Query("a")])
    assert not caught.value.starting


def working(slots, seconds):
    free = asyncio.Semaphore(slots)

    async def handler(request):
        async with free:
            await asyncio.sleep(seconds)
        return web.json_response("pos")

    return handler


@pytest.mark.parametrize(("slots", "seconds"), [(1, 1), (1, 25), (4, 10)])
async def test_a_queue_costs_no_budget(target, ask, clock, slots, seconds):
    async with listening(working(slots, seconds)) as url:
        results, spend = await ask(target(url), TEXTS)
    assert results == ANSWERS and spend.sent == len(TEXTS)


async def test_a_parallel_server_is_kept_busy(target, ask, clock):
    async with listening(working(1000, 20)) as url:
        await ask(target(url), TEXTS)
    assert clock() < 9 * 20  # 1, 2, 4 and so on up to 64 in flight.


async def test_a_lost_request_times_out_while_others_are_answered(target, server, clock):
    server.faults.append(lambda request: asyncio.Event().wait())
    connector = target(server.url)
    lost = asyncio.create_task(connector.classify([Query("a")]))
    while not lost.done() and clock() < 100:
        await asyncio.sleep(1)
        await connector.classify([Query("b")])
    assert isinstance(lost.exception(), TransientError) and clock() < 33
