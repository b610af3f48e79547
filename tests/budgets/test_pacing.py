"""The pacer on a simulated clock."""

import asyncio
from bisect import bisect_left
from random import Random
from types import SimpleNamespace

import asyncio_throttle.throttler
import pytest

from auditor.budgets import pacing


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)

    async def sleep(seconds):
        clock.now += seconds + 0.0005

    monkeypatch.setattr(pacing, "monotonic", lambda: clock.now)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(
        asyncio_throttle.throttler, "time", SimpleNamespace(monotonic=lambda: clock.now)
    )
    return clock


async def drive(clock, pacer, throttles, requests=3000):
    """The times of the accepted requests."""
    accepted = []
    for _ in range(requests):
        await pacer.wait()
        clock.now += 0.001
        if throttles(len(accepted) - bisect_left(accepted, clock.now - 1)):
            pacer.throttled()
        else:
            accepted.append(clock.now)
            pacer.succeeded()
    return accepted


@pytest.mark.parametrize("rate", [0.5, 2.5, 20, 200])
async def test_a_stated_rate_is_used_and_never_passed(clock, rate):
    times = await drive(clock, pacing.Pacer(rate), lambda _: False, 600)
    assert 0.93 * rate < len(times) / (times[-1] - times[0]) <= rate
    window = max(1, int(rate))
    assert min(b - a for a, b in zip(times, times[window:], strict=False)) >= window / rate


@pytest.mark.parametrize("stated", [None, 500])
@pytest.mark.parametrize("limit", [5, 20, 100])
async def test_it_settles_on_an_unstated_limit(clock, stated, limit):
    times = await drive(clock, pacing.Pacer(stated), lambda recent: recent >= limit, 8000)
    assert len(times) > 0.95 * 8000
    assert len(times) / (times[-1] - times[0]) > 0.75 * limit


async def test_throttles_that_ignore_the_rate_do_not_bring_it_to_a_crawl(clock):
    random = Random(0)
    times = await drive(clock, pacing.Pacer(50), lambda _: random.random() < 0.1)
    assert len(times) / (times[-1] - times[0]) > 25


async def test_a_stray_throttle_sets_no_rate(clock):
    pacer = pacing.Pacer(None)
    pacer.succeeded()
    pacer.throttled()
    assert pacer.rate == float("inf")


async def test_a_pause_is_obeyed(clock):
    pacer = pacing.Pacer(None)
    pacer.pause(7)
    await pacer.wait()
    assert clock.now >= 1007
