"""Intervals and tests behind every reported rate."""

from collections.abc import Iterable
from math import sqrt

from auditor.reports.record import Interval, Rate

TWO_SIDED_95 = 1.959964
ONE_SIDED_95 = 1.644854


def wilson(hits: float, total: float, z: float = TWO_SIDED_95) -> Interval:
    """Wilson's score interval; (0, 1) where nothing was observed."""
    if not total:
        return 0.0, 1.0
    centre = hits + z * z / 2
    spread = z * sqrt(hits * (total - hits) / total + z * z / 4)
    low = 0.0 if hits == 0 else (centre - spread) / (total + z * z)
    high = 1.0 if hits == total else (centre + spread) / (total + z * z)
    return low, high


def rate_of(flipped: int, tested: int) -> Rate:
    return Rate(
        tested=tested,
        flipped=flipped,
        rate=flipped / tested if tested else None,
        interval=wilson(flipped, tested),
    )


def weighted_rate(outcomes: Iterable[tuple[bool, float]]) -> Rate:
    """From whether each text flipped, and its weight. The interval is for Kish's effective size."""
    outcomes = list(outcomes)
    plain = rate_of(sum(hit for hit, _ in outcomes), len(outcomes))
    if len({weight for _, weight in outcomes}) < 2:
        return plain
    total = sum(weight for _, weight in outcomes)
    rate = sum(weight for hit, weight in outcomes if hit) / total
    size = total**2 / sum(weight**2 for _, weight in outcomes)
    update = {"rate": rate, "interval": wilson(rate * size, size), "effective": size}
    return plain.model_copy(update=update)
