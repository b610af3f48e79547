"""Exact tests and bounds for counts. scipy would take longer to import than a report to render."""

from math import exp, fsum, lgamma, log, log1p

_HALVINGS = 20


def at_most(hits: int, total: int, chance: float) -> float:
    """The probability of so many hits or fewer."""
    if hits < 0 or hits >= total or not 0 < chance < 1:
        return float(hits >= (total if chance >= 1 else 0))
    ways = (lgamma(total + 1) - lgamma(n + 1) - lgamma(total - n + 1) for n in range(hits + 1))
    logs = (way + n * log(chance) + (total - n) * log1p(-chance) for n, way in enumerate(ways))
    return min(1.0, fsum(map(exp, logs)))


def sign_test(worse: int, better: int) -> float:
    """McNemar's exact test, one-sided: the chance of so many changes for the worse by luck."""
    return at_most(better, worse + better, 0.5)


def upper_bound(hits: int, total: int) -> float:
    """Clopper and Pearson's one-sided 95% bound of the rate."""
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if at_most(hits, total, middle) > 0.05 else (low, middle)
    return high
