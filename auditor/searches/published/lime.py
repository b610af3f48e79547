"""After LimeAttack (Zhu et al. 2024): rank words by a local linear model, then a beam of swaps."""

import numpy as np

from auditor.engine.trial import Trial
from auditor.inference.word_embeddings import vectors
from auditor.searches.published.steps import Explorer, Swaps

BEAM = 3
"""The paper has 10. A narrower beam gets deep sooner, and flips more for the same queries."""
PROBE_SHARE = 0.25
"""The most of the limit that ranking the words may take."""
TRIES = 2500
PASSES = 250
POOL = 60
"""Extensions of the beam that are drawn and compared at each word."""


async def search(trial: Trial) -> None:
    explorer = Explorer(trial)
    depth = min(trial.space.max_edits, len(explorer.slots))
    if not depth:
        return
    weights = await _weigh_slots(explorer)
    width = max(1, min(BEAM, (trial.limit - trial.used) // (2 * depth)))
    for passes in range(PASSES):
        # The paper makes one pass. In later ones, noise gives the words further down their turn.
        noise = 0.1 if passes else 1e-6
        order = sorted(weights, key=lambda slot: trial.rng.gauss(-weights[slot], noise))
        if flip := await _beam_pass(explorer, order, width):
            await explorer.polish(flip)
            return
        if trial.used >= TRIES:
            return


async def _weigh_slots(explorer: Explorer) -> dict[int, float]:
    """The weight that each word's removal has in a ridge regression on the flips."""
    rng, count = explorer.rng, len(explorer.slots)
    probes = min(count, int(explorer.trial.limit * PROBE_SHARE))
    removed, flipped = np.zeros((probes, count)), np.zeros(probes)
    for row in range(probes):
        slots = rng.sample(range(count), rng.randint(1, max(1, count // 2)))
        removed[row, slots] = 1
        if text := explorer.text_without(slots):
            flipped[row] = (await explorer.trial.probe(text)).flipped
    nearness = np.exp(-removed.sum(1) / count)
    design = np.column_stack([removed, np.ones(probes)])
    weighted = design.T * nearness
    weights = np.linalg.solve(weighted @ design + np.eye(count + 1), weighted @ flipped)
    return dict(enumerate(weights[:count].tolist()))


async def _beam_pass(explorer: Explorer, order: list[int], width: int) -> Swaps | None:
    rng = explorer.rng
    beam: list[Swaps] = [{}]
    for slot in order:
        if len(beam[0]) == explorer.trial.space.max_edits:
            break
        pairs = [(swaps, edit) for swaps in beam for edit in explorer.slots[slot].options]
        pairs = rng.sample(pairs, min(POOL, len(pairs)))
        drawn: list[Swaps] = [{**swaps, slot: edit} for swaps, edit in pairs]
        if not (grown := [swaps for swaps in drawn if explorer.allowed(swaps)]):
            continue
        beam = _sample(explorer, [swaps for swaps in grown if explorer.is_new(swaps)], width)
        if flip := await explorer.first_flip(beam):
            return flip
        beam = beam or grown[:width]
    return None


def _sample(explorer: Explorer, candidates: list[Swaps], width: int) -> list[Swaps]:
    """The paper's rule: a third each of the closest, the farthest and random candidates."""
    if len(candidates) <= width:
        return candidates
    text = explorer.trial.space.text
    edits = sorted({edit for swaps in candidates for edit in swaps.values()})
    old = vectors([text[edit.start : edit.end] for edit in edits])
    cosines = (old * vectors([edit.new for edit in edits])).sum(1).tolist()
    cosine = dict(zip(edits, cosines, strict=True))
    ranked = sorted(candidates, key=lambda swaps: -sum(cosine[edit] for edit in swaps.values()))
    third = width // 3
    far = len(ranked) - third
    return ranked[:third] + explorer.rng.sample(ranked[third:far], width - 2 * third) + ranked[far:]
