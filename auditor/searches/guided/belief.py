"""What is believed of one example and one rival class, given the answers so far.

The model is additive: a set of edits flips the text if the sum of their effects passes the
margin. Margin and effects are jointly Gaussian. A score is a noisy reading of that sum, and a
bare label tells only its sign, which expectation propagation turns into a Gaussian reading.
"""

from dataclasses import dataclass
from math import log, pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

Array = NDArray[np.float64]
Indices = tuple[int, ...]

MEMORY = 32
"""Readings kept for an example. Past that, the least telling are dropped."""


@dataclass(frozen=True)
class Spread:
    """Prior standard deviations. Index -1 of `own` is the margin's."""

    own: Array
    slots: NDArray[np.intp]
    shared: Array
    """For each edit, the part that it shares with the other edits of its slot."""
    gain: Array
    """The part that all edits share: the example may respond more, or less, than predicted."""


def _probit_update(mean: Array, variance: Array, sign: Array) -> tuple[Array, Array]:
    """The slope and curvature of log P(sign), where the sum has this mean and variance."""
    z = sign * mean / np.sqrt(variance)
    ratio = np.exp(-(z * z + log(2 * pi)) / 2 - log_ndtr(z))
    return sign * ratio / np.sqrt(variance), np.clip(ratio * (ratio + z), 1e-6, 0.999) / variance


class Reading(NamedTuple):
    """What one answer says of the sum of a set's effects, less the margin."""

    edits: Indices
    sign: int
    """1 or -1 for a bare label, and 0 where a score gives the value."""
    value: float
    noise: float

    def update(self, mean: float, variance: float) -> tuple[float, float]:
        """The slope and curvature of its log-likelihood, under this forecast."""
        variance += self.noise**2
        if self.sign:
            slope, curvature = _probit_update(*np.array([[mean], [variance], [self.sign]]))
            return slope[0], curvature[0]
        # An outlier counts as two deviations, or one wild score would undo all that was learnt.
        variance = max(variance, (self.value - mean) ** 2 / 4)
        return (self.value - mean) / variance, 1 / variance


class Belief:
    """Vectors have one entry for each edit, and a last one for minus the margin."""

    def __init__(self, spread: Spread) -> None:
        self._spread = spread
        self._sets: list[Indices] = []
        self._signs = np.zeros(0)
        self._noise = np.zeros(0)
        self._values = np.zeros(0)
        self._variances = np.zeros(0)

    def observe(self, reading: Reading) -> None:
        edits, sign, value, noise = reading
        if len(self._sets) >= MEMORY:
            keep = np.arange(len(self._sets)) != 1 + np.argmax(self._variances[1 : MEMORY // 2])
            self._sets = [old for old, kept in zip(self._sets, keep, strict=True) if kept]
            self._signs, self._noise = self._signs[keep], self._noise[keep]
            self._values, self._variances = self._values[keep], self._variances[keep]
        self._sets.append(edits)
        self._signs = np.append(self._signs, sign)
        self._noise = np.append(self._noise, noise**2)
        self._values = np.append(self._values, value)
        self._variances = np.append(self._variances, 1e3 if sign else noise**2)

    def posterior(self, prior_mean: Array) -> "Posterior":
        sets = indicators(self._sets, len(prior_mean))
        reach = prior_times(self._spread, sets)
        kernel, expected = reach @ sets.T, sets @ prior_mean
        labels = np.flatnonzero(self._signs)
        for damping in (0.8, 0.6) if labels.size else ():
            inverse = np.linalg.inv(kernel + np.diag(self._variances))
            # What all the other readings say of each one.
            total = 1 / inverse.diagonal()
            mean = (self._values - inverse @ (self._values - expected) * total)[labels]
            variance = np.maximum(total - self._variances, 1e-6)[labels]
            slope, curvature = _probit_update(
                mean, variance + self._noise[labels], self._signs[labels]
            )
            new = damping / np.minimum(1 / curvature - variance, 1e3)
            old = (1 - damping) / self._variances[labels]
            value = new * (mean + slope / curvature) + old * self._values[labels]
            self._values[labels], self._variances[labels] = value / (new + old), 1 / (new + old)
        inverse = np.linalg.inv(kernel + np.diag(self._variances))
        weights = inverse @ reach
        mean = prior_mean + (self._values - expected) @ weights
        return Posterior(self._spread, mean, sets, reach, weights)


def indicators(sets: list[Indices], size: int) -> Array:
    rows = np.zeros((len(sets), size))
    rows[:, -1] = 1
    for row, edits in zip(rows, sets, strict=True):
        row[list(edits)] = 1
    return rows


def prior_times(spread: Spread, rows: Array) -> Array:
    """Each row times the prior covariance."""
    starts = np.flatnonzero(np.diff(spread.slots, prepend=-1))
    by_slot = np.add.reduceat(rows[:, :-1] * spread.shared, starts, axis=1)
    product: Array = rows * spread.own**2
    product[:, :-1] += by_slot[:, spread.slots] * spread.shared
    product[:, :-1] += np.outer(rows[:, :-1] @ spread.gain, spread.gain)
    return product


class Posterior:
    def __init__(
        self, spread: Spread, mean: Array, sets: Array, reach: Array, weights: Array
    ) -> None:
        self.mean = mean
        self._spread, self._sets, self._reach, self._weights = spread, sets, reach, weights
        self.variance = spread.own**2 - (reach * weights).sum(0)
        self.variance[:-1] += spread.shared**2 + spread.gain**2

    def times(self, rows: Array) -> Array:
        """Each row times the covariance."""
        return prior_times(self._spread, rows) - (rows @ self._reach.T) @ self._weights

    def column(self, index: int) -> Array:
        """The covariance of one edit's effect, or of index -1, with everything."""
        spread = self._spread
        column: Array = -self._reach[:, index] @ self._weights
        column[index] += spread.own[index] ** 2
        if index >= 0:
            shared = (spread.slots == spread.slots[index]) * spread.shared * spread.shared[index]
            column[:-1] += shared + spread.gain * spread.gain[index]
        return column

    def forecast(self, edits: Indices) -> tuple[float, float, Array]:
        """A set's predicted sum and its variance, and how much it relies on each prior mean.

        What the example's earlier answers already show relies on the prior less.
        """
        [row] = indicators([edits], len(self.mean))
        variance = float(self.times(row[None])[0] @ row)
        return float(self.mean @ row), variance, row - (self._weights @ row) @ self._sets
