"""How the command's process ends: on a signal, with hung threads, or under a memory limit."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

_PR_SET_PDEATHSIG = 1
_PATIENCE_SECONDS = 30


@contextmanager
def interruptible() -> Iterator[None]:
    """A CI runner ends a job with SIGTERM, and a shell starts background jobs deaf to SIGINT."""
    handlers = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGTERM: lambda *_: signal.raise_signal(signal.SIGINT),
    }
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                undo.callback(signal.signal, number, signal.signal(number, handler))
        yield


def leave(code: int) -> NoReturn:
    """Exit without waiting for threads, and without trying again what could not be printed."""
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def memory_limit() -> int | None:
    """In bytes, as `ulimit -v` or `ulimit -d` sets it."""
    if sys.platform != "linux":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def in_child(command: Callable[[], int]) -> int | None:
    """The command's exit code, or None if its process died first.

    A native library that is refused memory aborts, or exits with 1, which reads as a failed gate.
    """
    import ctypes

    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each reserves memory at import.
        os.setsid()  # Or Ctrl-C would come twice: from the terminal, and passed on.
        try:
            code = command()
        except SystemExit as asked:  # After --help.
            code = asked.code if isinstance(asked.code, int) else 3
        os.write(writing, bytes([code]))
        leave(code)

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL if number == signal.SIGALRM else number)
        signal.alarm(_PATIENCE_SECONDS)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, pass_on)
    os.waitpid(child, 0)
    signal.alarm(0)
    os.write(writing, b"\xff")  # So that there is something to read.
    code = os.read(reading, 1)[0]
    return None if code == 0xFF else code
