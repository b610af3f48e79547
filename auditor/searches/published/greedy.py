"""A greedy search in TextFooler's manner (Jin et al. 2020), guided by the target's scores.

With labels alone, a word is important if removing it flips the label, and at each word the
search keeps the least similar substitute, as the one most likely to have moved the target.
"""

from auditor.engine.trial import Reply, Trial
from auditor.searches.published.steps import Explorer, Swaps, edits_of, without


async def search(trial: Trial) -> None:
    explorer = Explorer(trial)
    if flip := await descend(explorer, await rank_slots(explorer)):
        await explorer.polish(flip)


def support(trial: Trial, reply: Reply) -> float:
    """The target's score for its first label; 1 or 0 where it gives only labels."""
    if reply.answer is None or reply.answer.scores is None:
        return float(not reply.flipped)
    return reply.answer.scores.get(trial.first.label, float(not reply.flipped))


async def rank_slots(explorer: Explorer) -> list[int]:
    """Slots by how far the score falls when the word is removed."""
    trial, count = explorer.trial, len(explorer.slots)
    left = {}
    for slot in explorer.rng.sample(range(count), count):
        text = explorer.text_without([slot])
        left[slot] = support(trial, await trial.probe(text)) if text else 0.0
    return sorted(left, key=left.__getitem__)


async def descend(explorer: Explorer, order: list[int]) -> Swaps | None:
    """At each slot take the closest substitute that flips, or else the one that helps most."""
    trial = explorer.trial
    swaps: Swaps = {}
    score = support(trial, Reply(False, trial.first))
    gains: dict[int, float] = {}
    for slot in order:
        # Where TextFooler would stop at the rules' cap, the edit that helped least makes room.
        base = swaps
        while base and not any(
            explorer.allowed({**base, slot: edit}) for edit in explorer.slots[slot].options
        ):
            base = without(base, min(base, key=gains.__getitem__))
        before = score
        for edit in explorer.closest_first(slot):
            candidate = {**base, slot: edit}
            reply = await trial.ask(edits_of(candidate))
            if reply.flipped:
                return candidate
            if reply.answer is not None and support(trial, reply) <= score:
                swaps, score = candidate, support(trial, reply)
        gains[slot] = before - score
    return None
