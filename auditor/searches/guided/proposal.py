"""Chooses the set of edits that is most worth a query."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from auditor.searches.guided.belief import Array, Belief, Indices

_TRIES = 40
_SURE_ODDS = 3


class Proposal(NamedTuple):
    edits: Indices
    worth: float
    """The chance of a flip times its value."""
    chance: float


class Base(NamedTuple):
    """A set of edits that a proposal may end with one more."""

    edits: Indices
    total: float
    variance: float
    cost: float
    reach: Array
    """The covariance of its sum with everything."""
    variances: Array
    odds: Array
    """With each further edit, the deviations by which the sum is expected to pass the margin."""


Value = Callable[[Array, Array, Array], Array]
"""The worth of sets, from their chances, sizes and summed costs."""


class Sets:
    """The sets of one example's edits that may still be asked."""

    def __init__(self, spans: list[slice], allowed: Callable[[Indices], bool]) -> None:
        self.spans, self._allowed = spans, allowed
        self._asked: dict[frozenset[int], list[int]] = defaultdict(list)
        self._barred: dict[frozenset[int], list[int]] = defaultdict(list)
        self._refusals: Counter[tuple[frozenset[int], int]] = Counter()

    def close(self, edits: Indices) -> None:
        """Never propose this set again."""
        for last in edits:
            self._asked[frozenset(edits) - {last}].append(last)

    def asked(self, base: Indices) -> list[int]:
        return self._asked.get(frozenset(base), [])

    def bar(self, row: Array, base: Indices, value: float) -> None:
        """Give this value to the edits that are known not to go with the base."""
        for index in base:
            row[self.spans[index]] = value
        if barred := self._barred.get(frozenset(base)):
            row[barred] = value

    def allows(self, base: Indices, last: int) -> bool:
        """Most refusals are for an edit's place, so two of them bar the rest of its slot."""
        if self._allowed((*base, last)):
            return True
        key, span = frozenset(base), self.spans[last]
        self._refusals[key, span.start] += 1
        whole = base and self._refusals[key, span.start] > 1
        self._barred[key] += range(span.start, span.stop) if whole else [last]
        return False


class Proposer:
    """Grows promising sets edit by edit, and weighs every way to end each with one more."""

    def __init__(self, sets: Sets, belief: Belief, mean: Array, costs: Array, noise: float) -> None:
        self._sets, self._belief, self._mean = sets, belief, mean
        self._costs, self._noise = costs, noise**2
        reach = belief.column(-1)
        self._empty = self._base((), mean[-1], reach[-1], 0.0, reach)

    def base(self, edits: Iterable[int]) -> Base:
        return reduce(self._with, edits, self._empty)

    def grow(self, prices: Array, most: int, cap: float = np.inf) -> list[Base]:
        """A chain of sets, each adding the edit that most raises the odds for its price."""
        chain = [self._empty]
        while len(chain) < most and (best := self._next(chain[-1], prices, cap)) is not None:
            chain.append(self._with(chain[-1], best))
            if chain[-2].odds[best] > _SURE_ODDS:
                break
        # In a long chain, neighbouring sets differ too little to weigh each.
        thinned = [base for size, base in enumerate(chain[:-1]) if size < 8 or size % 4 == 0]
        return [*thinned, chain[-1]]

    def best(self, bases: list[Base], value: Value) -> Proposal | None:
        """The worthiest allowed set, not yet asked, of those that add one edit to a base."""
        chances = ndtr([base.odds for base in bases]) + 1e-12
        sizes, costs = np.array([(len(base.edits) + 1, base.cost) for base in bases]).T[..., None]
        worth = value(chances, sizes, costs + self._costs)
        for row, base in zip(worth, bases, strict=True):
            self._sets.bar(row, base.edits, 0)
            if asked := self._sets.asked(base.edits):
                row[asked] = 0
        while True:
            at, last = divmod(int(worth.argmax()), worth.shape[1])
            if worth[at, last] <= 0:
                return None
            edits = bases[at].edits
            if self._sets.allows(edits, last):
                return Proposal((*edits, last), float(worth[at, last]), float(chances[at, last]))
            self._sets.bar(worth[at], edits, 0)

    def _next(self, base: Base, prices: Array, cap: float) -> int | None:
        gain = (base.odds - base.total / sqrt(max(base.variance, 0) + 0.01)) / prices
        if cap < np.inf:
            gain[np.isinf(prices) | (base.cost + self._costs >= cap)] = -np.inf
        for _ in range(_TRIES):
            self._sets.bar(gain, base.edits, -np.inf)
            best = int(gain.argmax())
            if gain[best] == -np.inf:
                break
            if self._sets.allows(base.edits, best):
                return best
        return None

    def _with(self, base: Base, edit: int) -> Base:
        return self._base(
            (*base.edits, edit),
            base.total + self._mean[edit],
            base.variances[edit],
            base.cost + self._costs[edit],
            base.reach + self._belief.column(edit),
        )

    def _base(
        self, edits: Indices, total: float, variance: float, cost: float, reach: Array
    ) -> Base:
        variances = np.maximum((variance + 2 * reach + self._belief.variance)[:-1], 0)
        odds = (total + self._mean[:-1]) / np.sqrt(variances + self._noise * (len(edits) + 1))
        return Base(edits, total, variance, cost, reach, variances, odds)
