"""Chooses the set of edits that is most worth a query."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from auditor.searches.guided.belief import Array, Indices, Posterior, indicators

_TRIES = 40


class Proposal(NamedTuple):
    edits: Indices
    worth: float
    """The chance of a flip times its value."""
    chance: float


Value = Callable[[Array, Array, Array], Array]
"""The worth of sets, from their chances, sizes and summed costs."""


class Proposer:
    """Grows promising sets edit by edit, and weighs every way to end each with one more."""

    def __init__(
        self, slots: NDArray[np.intp], allowed: Callable[[Indices], bool], noise: float
    ) -> None:
        self._slots, self._allowed, self._noise = slots, allowed, noise
        self._closed: dict[frozenset[int], list[int]] = defaultdict(list)

    def close(self, edits: Indices) -> None:
        """Never propose this set again."""
        for last in edits:
            self._closed[frozenset(edits) - {last}].append(last)

    def grow(
        self,
        posterior: Posterior,
        mean: Array,
        prices: Array,
        most: int,
        costs: Array,
        cap: float = np.inf,
    ) -> list[Indices]:
        """A chain of sets, each adding the edit that most raises the odds for its price."""
        chain: list[Indices] = [()]
        reach = posterior.column(-1)
        total, variance, cost = mean[-1], reach[-1], 0.0
        prices = prices.copy()
        while len(chain) < most:
            grown = variance + 2 * reach[:-1] + posterior.variance[:-1]
            odds = (total + mean[:-1]) / np.sqrt(np.maximum(grown, 0) + 0.01)
            gain = odds - total / np.sqrt(max(variance, 0) + 0.01)
            gain = np.where(np.isfinite(prices) & (cost + costs < cap), gain / prices, -np.inf)
            for _ in range(_TRIES):
                best = int(gain.argmax())
                if gain[best] == -np.inf or self._allowed((*chain[-1], best)):
                    break
                gain[best], prices[best] = -np.inf, np.inf
            else:
                break
            if gain[best] == -np.inf:
                break
            chain.append((*chain[-1], best))
            total, variance, cost = total + mean[best], grown[best], cost + costs[best]
            reach += posterior.column(best)
            prices[self._slots == self._slots[best]] = np.inf
            if odds[best] > 3:
                break
        # In a long chain, neighbouring sets differ too little to weigh each.
        return [base for base in chain[:-1] if len(base) < 8 or len(base) % 4 == 0] + chain[-1:]

    def best(
        self, posterior: Posterior, bases: list[Indices], costs: Array, value: Value
    ) -> Proposal | None:
        """The worthiest allowed set, not yet asked, of those that add one edit to a base."""
        mean, noise = posterior.mean, self._noise
        rows = indicators(bases, len(mean))
        reach = posterior.times(rows)
        sizes = rows.sum(1, keepdims=True)
        totals = (rows @ mean)[:, None] + mean[:-1]
        variances = (
            (reach * rows).sum(1, keepdims=True) + 2 * reach[:, :-1] + posterior.variance[:-1]
        )
        chances = ndtr(totals / np.sqrt(np.maximum(variances, 0) + noise**2 * sizes))
        worth = value(chances + 1e-12, sizes, (rows[:, :-1] @ costs)[:, None] + costs)
        for row, base in zip(worth, bases, strict=True):
            taken = np.zeros(self._slots[-1] + 1, dtype=bool)
            taken[self._slots[list(base)]] = True
            row[taken[self._slots]] = 0
            row[self._closed.get(frozenset(base), [])] = 0
        while True:
            row, last = np.unravel_index(worth.argmax(), worth.shape)
            if worth[row, last] <= 0:
                return None
            edits = (*bases[row], int(last))
            if self._allowed(edits):
                return Proposal(edits, float(worth[row, last]), float(chances[row, last]))
            worth[row, last] = 0
