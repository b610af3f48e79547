"""Successive halving: a weak phrase costs a few queries, and the strong ones get the rest."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import ceil, log2

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example

SHIFT_SPREAD = 1.5
"""How far a phrase may be from the model, in logits."""


class Race:
    """The phrases tried on one class, over any number of heats."""

    def __init__(self, model: WordEffects, texts: Sequence[Example]) -> None:
        self._model = model
        self._texts = texts
        self._flips: dict[str, dict[Example, bool | None]] = defaultdict(dict)

    async def run(
        self, phrases: Sequence[str], queries: int, worth: Callable[[str, float], float]
    ) -> list[str]:
        """The phrases, best first by the `worth` of each with its flip rate."""

        def ranked(field: Sequence[str]) -> list[str]:
            return sorted(dict.fromkeys(field), key=lambda text: -worth(text, self.rate(text)))

        field = ranked(phrases)
        if not field:
            return []
        dropped: list[str] = []
        for rounds_left in range(ceil(log2(max(2, len(field)))), 0, -1):
            each = max(1, queries // rounds_left // len(field))
            # The texts that this field may or may not flip tell its phrases apart.
            doubt = abs(self._model.chances(field, self._texts).mean(0) - 0.5)
            texts = [self._texts[place] for place in np.argsort(doubt, kind="stable")]
            attempts = [
                (phrase, text)
                for phrase in field
                for text in [text for text in texts if text not in self._flips[phrase]][:each]
            ][:queries]
            queries -= len(attempts)
            flips = await self._model.ask(attempts)
            for (phrase, text), flip in zip(attempts, flips, strict=True):
                self._flips[phrase][text] = flip
            field = ranked(field)
            half = ceil(len(field) / 2)
            field, dropped = field[:half], field[half:] + dropped
        return field + dropped

    def rate(self, phrase: str) -> float:
        """The believed flip rate, corrected by how the phrase did against that model."""
        chances = self._model.chances([phrase], self._texts)[0]
        flips = np.array([self._flips[phrase].get(text) for text in self._texts], float)
        asked = ~np.isnan(flips)

        # Each answer is known for its own text, and shifts the odds of the texts not yet asked.
        def slope(shift: float) -> float:
            surprise = (flips - expit(logit(chances) + shift))[asked].sum()
            return float(surprise - shift / SHIFT_SPREAD**2)

        shift = brentq(slope, -1e4, 1e4, xtol=1e-3)
        return float(np.where(asked, flips, expit(logit(chances) + shift)).mean())
