"""The order in which an owner reads the faults."""

from collections import Counter
from collections.abc import Iterable

from auditor.reports.record import Fault

FIRST_PAGE = 10
_SAME_CHECK = 0.8
"""A fault counts for so much less with each one of its check that is already on the page."""


def ranked(faults: Iterable[Fault]) -> list[Fault]:
    """Worst first. One check's many faults must not keep all others off the first page."""
    waiting = sorted(faults, key=_worst_first)
    first: list[Fault] = []
    shown: Counter[str] = Counter()
    while waiting and len(first) < FIRST_PAGE:
        first.append(max(waiting, key=lambda f: f.floor * _SAME_CHECK ** shown[f.check]))
        waiting.remove(first[-1])
        shown[first[-1].check] += 1
    return sorted(first, key=_worst_first) + waiting


def _worst_first(fault: Fault) -> tuple[float, int, str]:
    return -fault.floor, -len(fault.findings), fault.title
