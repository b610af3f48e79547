"""What each edit takes from the quality of a finding."""

import numpy as np

from auditor.edits import Goal
from auditor.engine.trial import Trial
from auditor.searches.guided.belief import Array, Indices
from auditor.searches.guided.features import Features

_FLOOR = 1e-3


class Losses:
    """Measuring an edit's loss of similarity runs a model, so most are estimated from a few."""

    def __init__(self, trial: Trial, features: Features) -> None:
        self._trial, self._features = trial, features
        self._doubt: Array = -np.log(features.confidence)
        self._guess = (1.05 - features.confidence) * 2.2 / max(trial.space.words, 4)
        self._loss = self._guess.copy()
        self._measured = np.zeros(len(self._guess), dtype=bool)

    def costs(self) -> Array:
        """Costs that add up over a set: lost confidence, or lost similarity plus words changed."""
        if self._trial.terms.goal is Goal.FEWEST_EDITS:
            return self._doubt
        costs: Array = self._loss + 1 / self._trial.space.words
        return costs

    def measure(self, edits: Indices) -> bool:
        """Measure these edits, and correct the others' estimates. False if all were known."""
        new = [index for index in edits if not self._measured[index]]
        if not new:
            return False
        alike = self._trial.similarities([[self._features.edits[index]] for index in new])
        self._loss[new], self._measured[new] = 1 - np.array(alike), True
        slots, known = self._features.slots, self._measured
        error = np.log((self._loss[known] + _FLOOR) / (self._guess[known] + _FLOOR))
        overall, size = error.sum() / (len(error) + 1), slots[-1] + 1
        by_slot = np.bincount(slots[known], error - overall, size)
        by_slot = by_slot / (np.bincount(slots[known], minlength=size) + 0.5)
        self._loss = np.where(known, self._loss, self._guess * np.exp(overall + by_slot[slots]))
        return True
