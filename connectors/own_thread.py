"""The thread on which a user's code runs. A process can end while that code hangs."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any


class OwnThread:
    """Runs plain calls one at a time, and awaitables together, on a loop of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._work: asyncio.Queue[tuple[Callable[[], Any], Future[Any]] | None] = asyncio.Queue()
        threading.Thread(target=self._serve, name="target", daemon=True).start()

    def call(self, function: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._loop.call_soon_threadsafe(self._work.put_nowait, (function, future))
        return future

    def wait_for(self, awaitable: Awaitable[Any]) -> Future[Any]:
        async def waiting() -> Any:
            return await awaitable

        return asyncio.run_coroutine_threadsafe(waiting(), self._loop)

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._work.put_nowait, None)

    def _serve(self) -> None:
        # Plain calls come between runs of the loop, since they may start a loop themselves.
        with asyncio.Runner(loop_factory=lambda: self._loop):
            while work := self._next():
                function, future = work
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(function())
                    except BaseException as error:
                        future.set_exception(error)

    def _next(self) -> tuple[Callable[[], Any], Future[Any]] | None:
        getting = self._loop.create_task(self._work.get())
        while not getting.done():
            try:
                self._loop.run_until_complete(getting)
            except (SystemExit, KeyboardInterrupt):
                continue  # An awaitable raised it, and its own future holds it too.
        return getting.result()
