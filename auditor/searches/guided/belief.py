"""What is believed of one example and one rival class, given the answers so far.

The model is additive: a set of edits flips the text if the sum of their effects passes the
margin. Margin and effects are jointly Gaussian. A score is a noisy reading of that sum, and a
bare label tells only its sign, which is replaced by the Gaussian reading that fits it best.
"""

from math import exp, log, pi, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

Array = NDArray[np.float64]
Indices = tuple[int, ...]

MEMORY = 40
"""Readings kept for an example. Past that, the least telling of the older ones are dropped."""
_FORGOTTEN = 12


class Spread(NamedTuple):
    """Prior standard deviations. Each vector's last entry is the margin's."""

    own: Array
    shared: Array
    """For each edit, the part that it shares with the other edits of its slot."""
    gain: Array
    """The part that all edits share: the example may respond more, or less, than predicted."""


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
            z = self.sign * mean / sqrt(variance)
            ratio = exp(-(z * z + log(2 * pi)) / 2 - log_ndtr(z))
            curvature = min(max(ratio * (ratio + z), 1e-6), 0.999) / variance
            return self.sign * ratio / sqrt(variance), curvature
        # An outlier counts as two deviations, or one wild score would undo all that was learnt.
        variance = max(variance, (self.value - mean) ** 2 / 4)
        return (self.value - mean) / variance, 1 / variance

    def gaussian(self, mean: float, variance: float) -> "Reading":
        """The score that would move this forecast as far as the bare label does."""
        if not self.sign:
            return self
        slope, curvature = self.update(mean, variance)
        noise = sqrt(max(1 / curvature - variance, self.noise**2))
        return Reading(self.edits, 0, mean + slope / curvature, noise)


class Forecast(NamedTuple):
    """Of a set's sum, before its answer was known."""

    mean: float
    variance: float
    reliance: Array
    """On each prior mean. What the example's earlier answers show relies on the prior less."""


class Belief:
    """Vectors have one entry for each edit, and a last one for minus the margin.

    Each reading takes one row's square from the covariance, which is never stored whole. The
    prior mean may change at any time, as the audit learns.
    """

    mean: Array
    variance: Array
    _values: Array
    _factors: Array
    _reliances: Array

    def __init__(self, spread: Spread, spans: list[slice], prior: Array) -> None:
        """`spans` has, for each edit, the edits of its slot."""
        self._spread, self._spans, self._prior = spread, spans, prior
        self._own = spread.own**2
        self._start()

    def expect(self, prior: Array) -> None:
        self._prior = prior
        self.mean = prior + (self._values - self._reliances @ prior) @ self._factors

    def column(self, index: int) -> Array:
        """The covariance of one edit's effect, or of index -1, with everything."""
        if (known := self._columns.get(index)) is not None:
            return known
        _, shared, gain = self._spread
        column: Array = gain * gain[index] - self._factors[:, index] @ self._factors
        column[index] += self._own[index]
        if index >= 0:
            span = self._spans[index]
            column[span] += shared[span] * shared[index]
        self._columns[index] = column
        return column

    def observe(self, reading: Reading) -> Forecast:
        if len(self._readings) >= MEMORY:
            self._forget()
        at = [*reading.edits, -1]
        reach = sum(map(self.column, reading.edits), self.column(-1))
        seen = self._factors[:, at].sum(1)
        reliance = -seen @ self._reliances
        reliance[at] += 1
        forecast = Forecast(float(self.mean[at].sum()), max(float(reach[at].sum()), 0), reliance)
        reading = reading.gaussian(forecast.mean, forecast.variance)
        scale = 1 / sqrt(forecast.variance + reading.noise**2)
        factor = reach * scale
        self._readings.append(reading)
        self._values = np.append(self._values, (reading.value - seen @ self._values) * scale)
        self._reliances = np.concatenate([self._reliances, reliance[None] * scale])
        self._factors = np.concatenate([self._factors, factor[None]])
        self.mean = self.mean + factor * ((reading.value - forecast.mean) * scale)
        self.variance = self.variance - factor * factor
        self._columns.clear()
        return forecast

    def _start(self) -> None:
        self._readings: list[Reading] = []
        self._values = np.zeros(0)
        self._factors = self._reliances = np.zeros((0, len(self._own)))
        self._columns: dict[int, Array] = {}
        self.mean = self._prior
        self.variance = self._own + self._spread.shared**2 + self._spread.gain**2

    def _forget(self) -> None:
        readings = self._readings
        older = sorted(range(1, MEMORY * 2 // 3), key=lambda at: -readings[at].noise)
        self._start()
        for at, reading in enumerate(readings):
            if at not in older[:_FORGOTTEN]:
                self.observe(reading)
