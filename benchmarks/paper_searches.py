"""The TDE paper's score-based baselines and its ablations, as searches over our spaces."""

from dataclasses import replace
from functools import partial
from math import exp
from random import Random

from auditor.checks.base import Options
from auditor.checks.synonyms import Synonyms
from auditor.edits import Edit, Space
from auditor.engine.trial import Reply, Trial, TrialSearch
from auditor.languages.passage import Passage
from auditor.searches.published import greedy, hla, tde
from auditor.searches.published.steps import Explorer, Swaps, changed_at, edits_of

PARTICLES = 60
ITERATIONS = 20
MAX_VELOCITY = 3
BUG_SYNONYMS = 5
LOOK_ALIKES = {"o": "0", "l": "1", "a": "@", "i": "1", "e": "3", "s": "5"}


async def textfooler(trial: Trial) -> None:
    """The greedy search as published: it ends at its first flip."""
    explorer = Explorer(trial)
    await greedy.descend(explorer, await greedy.rank_slots(explorer))


class Bugs(Synonyms):
    """TextBugger's edits at each word of the paper rules: four typos and five synonyms."""

    def __init__(self) -> None:
        super().__init__(Options(rules="paper", perplexity=False))

    def space(self, passage: Passage) -> Space:
        space, text = super().space(passage), passage.text
        slots = []
        for slot in space.slots:
            typos = _typos(text[slot.start : slot.end])
            bugs = tuple(Edit(slot.start, slot.end, typo, "bug", 1.0) for typo in typos)
            slots.append(slot._replace(options=bugs + slot.options[:BUG_SYNONYMS]))
        return replace(space, slots=tuple(slots))


def _typos(word: str) -> list[str]:
    """A space put in, a letter dropped, two letters swapped, and a look-alike."""
    if len(word) < 3:
        return []
    at = Random(word).randrange(1, max(2, len(word) - 2))
    head, tail = word[:at], word[at:]
    typos = [f"{head} {tail}", head + tail[1:], head + tail[1] + tail[0] + tail[2:]]
    typos += [word.replace(old, new, 1) for old, new in LOOK_ALIKES.items() if old in word][:1]
    return [typo for typo in dict.fromkeys(typos) if typo != word]


async def particle_swarm(trial: Trial) -> None:
    """After Zang et al. (2020). Mutation draws on each word's best substitute on its own."""
    explorer, rng = Explorer(trial), trial.rng
    seen: dict[tuple[Edit, ...], float] = {(): greedy.support(trial, Reply(False, trial.first))}

    def support(swaps: Swaps) -> float:
        return seen[edits_of(swaps)]

    async def any_flips(candidates: list[Swaps]) -> bool:
        for swaps in candidates:
            reply = await trial.ask(edits_of(swaps))
            seen[edits_of(swaps)] = greedy.support(trial, reply)
            if reply.flipped:
                return True
        return False

    strongest: list[Swaps] = []
    for slot in range(len(explorer.slots)):
        singles: list[Swaps] = [{slot: edit} for edit in explorer.closest_first(slot)]
        if await any_flips(singles):
            return
        strongest.append(min(singles, key=support))
    gains = [max(support({}) - support(single), 1e-9) for single in strongest]

    swarm = rng.choices(strongest, gains, k=PARTICLES)
    own_best = list(swarm)
    velocities = [[rng.uniform(-MAX_VELOCITY, MAX_VELOCITY)] * len(gains) for _ in swarm]
    for iteration in range(ITERATIONS):
        inertia = 0.8 - 0.6 * iteration / ITERATIONS
        leader = min(own_best, key=support)
        for i, particle in enumerate(swarm):
            guides = [(own_best[i], inertia), (leader, 1 - inertia)]
            moved = _move(particle, velocities[i], guides, inertia, rng)
            if rng.random() < 1 - 2 * len(moved) / trial.space.words:
                moved = {**moved, **rng.choices(strongest, gains)[0]}
            swarm[i] = moved if explorer.allowed(moved) else particle
        if await any_flips(swarm):
            return
        own_best = [min(pair, key=support) for pair in zip(own_best, swarm, strict=True)]


def _move(
    particle: Swaps,
    velocity: list[float],
    guides: list[tuple[Swaps, float]],
    inertia: float,
    rng: Random,
) -> Swaps:
    """Update `velocity`, and copy words from each guide, which is followed with its chance."""
    for slot, speed in enumerate(velocity):
        pull = sum(-1 if guide.get(slot) == particle.get(slot) else 1 for guide, _ in guides)
        velocity[slot] = inertia * speed + (1 - inertia) * pull * MAX_VELOCITY
    for guide, chance in guides:
        if rng.random() < chance:
            for slot, speed in enumerate(velocity):
                if rng.random() < 1 / (1 + exp(-speed)):
                    particle = changed_at(particle, slot, guide.get(slot))
    return particle


async def tde_population_hla_combination(trial: Trial) -> None:
    explorer = Explorer(trial)
    if start := await tde.initialise(explorer):
        await hla.evolve(explorer, await tde.mutate(explorer, start, hla.POPULATION_SIZE))


SEARCHES: dict[str, TrialSearch] = {
    "textfooler": textfooler,
    "textbugger": textfooler,
    "pso": particle_swarm,
    "tde_hla": tde_population_hla_combination,
    "tde_1": partial(tde.search, population_size=1),
    "tde_30": partial(tde.search, population_size=30),
    "tde_one_start": partial(tde.search, good_start=0),
}
