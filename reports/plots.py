"""The numbers behind the page's plots. Positions are percentages of the plot's size."""

from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from auditor.reports import wording
from auditor.reports.record import CheckResult, Rate, Report, Target, Transfer

MAX_STEPS = 300


class Curve(NamedTuple):
    check: str
    path: str
    outlook: str


class Curves(NamedTuple):
    lines: list[Curve]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]


def ticks(largest: int) -> list[int]:
    """Up to six round numbers, from 0 to `largest` or just past it."""
    steps = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
    step = next(step for step in steps if 5 * step >= largest)
    return [step * index for index in range(max(1, ceil(largest / step)) + 1)]


def curves(target: Target) -> Curves | None:
    """Flips against queries, a line for each check. None where nothing flipped."""
    checks = {name: check for name, check in target.checks.items() if check.tested}
    if not any(flips for check in checks.values() for _, flips in check.curve):
        return None
    xs = ticks(max(map(_spent, checks.values())))
    ys = ticks(max(flips for check in checks.values() for _, flips in check.curve))
    lines = []
    for name, check in checks.items():
        steps = check.curve[:: 1 + len(check.curve) // MAX_STEPS] + check.curve[-1:]
        path = "".join(f"H{100 * x / xs[-1]:.2f}V{100 - 100 * y / ys[-1]:.2f}" for x, y in steps)
        lines.append(
            Curve(name, f"M0 100{path}H{100 * _spent(check) / xs[-1]:.2f}", outlook(check))
        )
    return Curves(
        lines, [(100 * x / xs[-1], x) for x in xs], [(100 - 100 * y / ys[-1], y) for y in ys]
    )


def _spent(check: CheckResult) -> int:
    return max([check.queries, *(spent for spent, _ in check.curve)])


def outlook(check: CheckResult) -> str:
    """What the last queries bought, which is the best guide to what more would buy."""
    spent = _spent(check)
    last = ceil(spent / 4)
    total = max((flips for _, flips in check.curve), default=0)
    late = total - max((flips for at, flips in check.curve if at <= spent - last), default=0)
    if not late:
        return f"No new flip in the last {wording.queries(last)}."
    return f"{late:,} of {wording.counted(total, 'flip')} came in the last {wording.queries(last)}."


def axis_end(shares: Iterable[float]) -> float:
    """Where an axis of rates ends, so that small rates can still be told apart."""
    largest = max(shares, default=1)
    return next((end for end in (0.1, 0.2, 0.5) if largest <= end), 1)


def worst_kinds(check: CheckResult) -> list[tuple[str, Rate]]:
    """Ranked by the low end of the interval, so that one flip in one try does not lead."""
    tried = [(kind, rate) for kind, rate in check.by_kind.items() if rate.tested]
    return sorted(tried, key=lambda item: -item[1].interval[0])


class HeatMap(NamedTuple):
    targets: list[str]
    rows: list[tuple[Transfer, dict[str, Transfer]]]
    """What was tried, and its result by target."""


def heat_map(report: Report) -> HeatMap:
    rows: dict[tuple[str | None, ...], tuple[Transfer, dict[str, Transfer]]] = {}
    for cell in report.transfer:
        key = (cell.source, cell.kind, cell.trigger, cell.label)
        rows.setdefault(key, (cell, {}))[1][cell.target] = cell
    tried = [cell.target for cell in report.transfer]
    audited = [target.name for target in report.targets if target.name in tried]
    return HeatMap(list(dict.fromkeys(audited + tried)), list(rows.values()))
