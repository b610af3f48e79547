"""After HQA-Attack (Liu et al. 2023): restore words, then step each one left toward similarity."""

import numpy as np

from auditor.engine.trial import Trial
from auditor.inference.word_embeddings import vectors
from auditor.searches.published.steps import Explorer, Swaps

TRIES = 2500
STEPPING_STONES = 5
NEIGHBOURS = 5
PATIENCE = 5
"""Rounds without a better flip before the search ends. The paper runs to its query limit."""


async def search(trial: Trial) -> None:
    explorer = Explorer(trial)
    start = await explorer.random_flip(TRIES)
    if start is None:
        return
    best, stale = await explorer.restore(start), 0
    while stale < PATIENCE:
        swaps = best
        for slot in explorer.by_gain(best, sorted(best)):
            swaps = await _step(explorer, swaps, slot)
        swaps = await explorer.restore(swaps)
        if explorer.similarity(swaps) > explorer.similarity(best):
            best, stale = swaps, 0
        else:
            stale += 1


async def _step(explorer: Explorer, swaps: Swaps, slot: int) -> Swaps:
    """Find a stepping stone that flips, and follow its neighbours toward higher similarity.

    The stone may be less similar than the word it replaces: a stronger word at one slot is
    what lets another slot be restored.
    """
    options = explorer.closest_first(slot)
    drawn = explorer.rng.sample(range(len(options)), min(STEPPING_STONES, len(options)))
    swaps = await explorer.first_flip({**swaps, slot: options[i]} for i in sorted(drawn)) or swaps

    stone = options.index(swaps[slot])
    words = vectors([edit.new for edit in options])
    steps = words - words[stone]
    lengths = np.linalg.norm(steps, axis=1)
    closeness = np.array([explorer.closeness(slot, edit) for edit in options])
    neighbours = np.argsort(lengths, kind="stable")[: NEIGHBOURS + 1]
    direction = (closeness[neighbours] - closeness[stone]) @ steps[neighbours]
    alignment = steps @ direction / np.maximum(lengths, 1e-9)
    ahead = np.argsort(-alignment[:stone], kind="stable")
    return await explorer.first_flip({**swaps, slot: options[i]} for i in ahead) or swaps
