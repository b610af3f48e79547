"""When a request may leave: under a stated rate, and under one that throttling reveals."""

import asyncio
from bisect import bisect_right
from collections import deque
from math import exp, inf
from time import monotonic

from asyncio_throttle.throttler import Throttler

# Requests reach a server less evenly than they leave, so the stated rate is not used in full.
_HEADROOM = 1.03
# A burst that a stall holds up on its way out falls in the next second, so it must stay small.
_CATCH_UP_SECONDS = 0.05
_FAST_CATCH_UP_SECONDS = 0.02
_FAST_RATE = 60
_CUT = 0.88
_NOISE_FLOOR = 0.6
_SLOWEST = 0.2


class Pacer:
    """Spaces requests evenly, first come, first served."""

    def __init__(self, rate: float | None) -> None:
        self._stated = inf if rate is None else rate / _HEADROOM
        # Even spacing catches up after a late wake-up; the window keeps that under the limit.
        self._window = None
        if rate is not None:
            allowance = max(1, int(rate))
            spare = allowance // 50  # At high rates, a short stall bunches several requests.
            period = allowance / self._stated
            self._window = Throttler(allowance - spare, period, retry_interval=0.001)
        self._line = asyncio.Lock()
        self._next = self._paused_until = self._last_cut = -inf
        self._base = self._stated
        self._floor = 0.0
        self._calm = 0.0
        """About the seconds of unthrottled sending since the last cut."""
        self._successes: deque[float] = deque(maxlen=10_000)
        self._throttles: deque[float] = deque(maxlen=10_000)

    @property
    def rate(self) -> float:
        calm = min(self._calm, 200)
        return min(self._stated, self._base * exp(0.01 * calm + 0.001 * calm**2))

    async def wait(self) -> None:
        async with self._line:
            while (delay := max(self._next, self._paused_until) - monotonic()) > 0:
                await asyncio.sleep(delay)
            if self._window is not None:
                await self._window.acquire()  # type: ignore[no-untyped-call]
            late = _FAST_CATCH_UP_SECONDS if self.rate > _FAST_RATE else _CATCH_UP_SECONDS
            self._next = max(self._next, monotonic() - late) + 1 / self.rate

    def succeeded(self) -> None:
        self._successes.append(monotonic())
        self._calm += min(1 / self.rate, 0.1)

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def throttled(self) -> None:
        """Slow down: to what got through if much did not, and otherwise by a step a second."""
        now, rate = monotonic(), self.rate
        self._throttles.append(now)
        if not self._successes:
            return
        passed = max(2, _within_a_second(self._successes))
        refused = _within_a_second(self._throttles)
        if rate == inf and refused < 3:
            return  # A stray throttle early in an audit would otherwise set a crawling pace.
        flooded = refused > max(4, passed / 2)
        if rate == inf or (flooded and rate > passed):
            rate, self._floor = passed * _CUT, 0.0
        elif now < self._last_cut + 1 or self._successes[-1] < self._last_cut:
            return  # The present rate has not had its chance.
        elif rate * _CUT < self._floor:
            # A real limit would have gone quiet by now, so these throttles ignore the rate.
            rate = min(self._stated, 2 * self._floor / _NOISE_FLOOR)
        else:
            self._floor = max(self._floor, rate * _NOISE_FLOOR)
            rate *= _CUT
        self._base, self._calm = max(rate, _SLOWEST), 0.0
        self._floor = max(self._floor, self._base * _NOISE_FLOOR)
        self._last_cut = now


def _within_a_second(times: deque[float]) -> int:
    """How many of the times lie within a second of the last."""
    return len(times) - bisect_right(times, times[-1] - 1)
