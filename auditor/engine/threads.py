"""Where local work runs, so that the event loop is free to keep requests moving."""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

_EDIT_THREADS = 3
_SWITCH_SECONDS = 0.0002
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Threads(NamedTuple):
    jobs: Executor
    """Advances the jobs of all targets, one step at a time."""
    aside: Executor
    """Sizes the sample while its first labels come, and then measures findings."""
    edits: Executor
    """Makes and judges edits ahead of the jobs."""


@contextmanager
def threads() -> Iterator[Threads]:
    """Also tunes the interpreter, until the audit ends."""
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    # Every socket or database call makes the loop wait one such interval for a busy thread.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Libraries and jobs make millions of lasting objects, which each full collection visits.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    pools = Threads(*map(ThreadPoolExecutor, (1, 1, _EDIT_THREADS), Threads._fields))
    try:
        yield pools
    finally:
        # The others may be waiting for edits, so those are called off first.
        for pool in reversed(pools):
            pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)
