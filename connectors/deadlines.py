"""Time limits that do not count the wait in a working server's queue."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import inf


class Deadlines:
    """A request's time runs from the server's last answer to any request.

    One that is passed over for longer than a queue explains is lost, and gets no more time.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._answers = self._flying = self._longest_queue = 0
        self._last_answer = -inf

    def answered(self) -> None:
        self._answers += 1
        self._last_answer = asyncio.get_running_loop().time()

    @asynccontextmanager
    async def of_request(self) -> AsyncIterator[None]:
        """Raises TimeoutError."""
        loop, before = asyncio.get_running_loop(), self._answers
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            due = self._last_answer + self.seconds
            if due > loop.time() and self._answers - before <= 2 * self._longest_queue:
                timer = loop.call_at(due, look)
            else:
                limit.reschedule(loop.time())

        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(self.seconds, look)
            self._flying += 1
            self._longest_queue = max(self._longest_queue, self._flying)
            try:
                yield
            finally:
                self._flying -= 1
                timer.cancel()
