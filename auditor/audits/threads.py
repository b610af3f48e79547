"""Where local work runs, so that the event loop is free to keep requests moving."""

import gc
import mmap
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from threading import Lock
from typing import NamedTuple

from threadpoolctl import threadpool_limits

_EDIT_THREADS = 3
_ROOM_FOR_BLAS_BYTES = 256 << 20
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
    pools = Threads(*map(ThreadPoolExecutor, (1, 1, _EDIT_THREADS), Threads._fields))
    with _tuned():
        try:
            yield pools
        finally:
            # The others may be waiting for edits, so those are called off first.
            for pool in reversed(pools):
                pool.shutdown(cancel_futures=True)


_tuning, _undo, _audits = Lock(), ExitStack(), 0


@contextmanager
def _tuned() -> Iterator[None]:
    """Settings of the whole process, from the start of its first audit to the end of its last."""
    global _audits
    with _tuning:
        if not _audits:
            _undo.callback(sys.setswitchinterval, sys.getswitchinterval())
            _undo.callback(gc.set_threshold, *gc.get_threshold())
            # Every socket or database call makes the loop wait one such interval for a busy thread.
            sys.setswitchinterval(_SWITCH_SECONDS)
            # Libraries and jobs make millions of lasting objects, and a full collection visits all.
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            # Refused its buffer, OpenBLAS asks again for ever. This raises instead.
            mmap.mmap(-1, _ROOM_FOR_BLAS_BYTES, access=mmap.ACCESS_COPY).close()
            # The searches' matrices are small: more threads only spin, and round by their number.
            import_module("scipy.linalg")  # It brings a BLAS of its own.
            _undo.enter_context(threadpool_limits(1, "blas"))
        _audits += 1
    try:
        yield
    finally:
        with _tuning:
            _audits -= 1
            if not _audits:
                _undo.close()
