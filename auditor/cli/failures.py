"""The one line for an error that the machine, and not the user's input, brought about."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from auditor.cli.process import memory_limit

_NO_MEMORY = re.compile(
    r"can't start new thread|can(no|')t allocate|out of memory|not enough memory|bad_alloc"
    r"|failed to map segment|cannot map zero-fill",
    re.IGNORECASE,
)


def out_of_memory() -> str:
    limit = memory_limit()
    under = f" under the limit of {limit >> 20} MB (ulimit)" if limit else ""
    return f"Out of memory{under}. Allow more, and run the command again."


def lacked_memory(error: BaseException | None) -> bool:
    """Libraries say so in many types, and often as the cause of another error."""
    if error is None:
        return False
    said = isinstance(error, RuntimeError | ImportError | OSError) and _NO_MEMORY.search(str(error))
    return bool(isinstance(error, MemoryError) or said) or lacked_memory(error.__cause__)


def explained(error: BaseException) -> str | None:
    """None for what may be a bug, which deserves its traceback."""
    if lacked_memory(error):
        return out_of_memory()
    if isinstance(error, OSError) and error.strerror:
        what = error.filename or "the output or a file"
        return f"Cannot use {what}: {error.strerror}. Mend that, and run the command again."
    if memory_limit():
        # A library that failed to load leaves all manner of errors behind.
        return f"Unexpected {type(error).__name__}. The likely cause: {out_of_memory()}"
    return None


@contextmanager
def said_once() -> Iterator[None]:
    """Keep asyncio from logging, for each callback and task, the error that ends the command."""

    def is_news(record: logging.LogRecord) -> bool:
        from auditor.budgets.store import StoreError

        error = record.exc_info and record.exc_info[1]
        return not error or not (isinstance(error, StoreError) or explained(error))

    logger = logging.getLogger("asyncio")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)
