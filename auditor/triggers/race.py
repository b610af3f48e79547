"""Successive halving: a weak phrase costs a few queries, and the strong ones get the rest."""

from collections.abc import Mapping, Sequence
from math import ceil, log, log2

import numpy as np

from auditor.data.example import Example
from auditor.triggers.belief import Belief

PRIOR_QUERIES = 3
FLUENCY_WEIGHT = 0.04
"""The flip rate that is given up to divide the perplexity by e."""


class Race:
    """The phrases tried on one class, over any number of heats."""

    def __init__(self, belief: Belief, texts: Sequence[Example]) -> None:
        self._belief = belief
        self._texts = texts
        self._flips: dict[str, dict[Example, bool | None]] = {}

    async def run(self, perplexities: Mapping[str, float], queries: int) -> list[str]:
        """The phrases, best first."""
        field = self._ranked(list(perplexities), perplexities)
        dropped: list[str] = []
        for rounds_left in range(ceil(log2(max(1, len(field)))), 0, -1):
            each = max(1, queries // rounds_left // len(field))
            # The texts that this field may or may not flip tell its phrases apart.
            doubt = abs(self._belief.chances(field, self._texts).mean(0) - 0.5)
            texts = [self._texts[place] for place in np.argsort(doubt, kind="stable")]
            attempts = [
                (phrase, text)
                for phrase in field
                for text in [text for text in texts if text not in self._flips.get(phrase, ())][
                    :each
                ]
            ][:queries]
            queries -= len(attempts)
            for (phrase, text), flip in zip(
                attempts, await self._belief.ask(attempts), strict=True
            ):
                self._flips.setdefault(phrase, {})[text] = flip
            field = self._ranked(field, perplexities)
            half = ceil(len(field) / 2)
            field, dropped = field[:half], field[half:] + dropped
        return field + dropped

    def _ranked(self, phrases: list[str], perplexities: Mapping[str, float]) -> list[str]:
        """By the expected rate, corrected by how each phrase did against what was expected."""
        worth = {}
        for phrase, row in zip(phrases, self._belief.chances(phrases, self._texts), strict=True):
            chances = dict(zip(self._texts, row, strict=True))
            flips = self._flips.get(phrase, {})
            surprises = [flip - chances[text] for text, flip in flips.items() if flip is not None]
            rate = row.mean() + sum(surprises) / (len(surprises) + PRIOR_QUERIES)
            worth[phrase] = rate - FLUENCY_WEIGHT * log(perplexities[phrase])
        return sorted(phrases, key=lambda phrase: -worth[phrase])
