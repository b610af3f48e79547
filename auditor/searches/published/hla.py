"""HLA (Maheshwary et al. 2021): a random flip, reduced, then a genetic search for similarity."""

from collections import Counter
from math import exp

from auditor.engine.trial import Trial
from auditor.searches.published.steps import Explorer, Swaps, edits_of

TRIES = 2500
POPULATION_SIZE = 30
GENERATIONS = 100
MUTATIONS_PER_WORD = 25
PATIENCE = 5
"""Generations without a better flip before the search ends. The paper always runs all 100."""


async def search(trial: Trial) -> None:
    explorer = Explorer(trial)
    start = await explorer.random_flip(TRIES)
    if start is None:
        return
    while len(reduced := await explorer.reduce(start)) < len(start):
        start = reduced
    await evolve(explorer, [await explorer.improve(start, slot) for slot in sorted(start)])


async def evolve(explorer: Explorer, population: list[Swaps]) -> None:
    """Keep the best flip; breed the rest from parents drawn by similarity, and mutate them."""
    rng = explorer.rng
    mutations: Counter[int] = Counter()
    best, stale = explorer.ranked(population)[0], 0
    for _ in range(GENERATIONS):
        fitness = [exp(similarity) for similarity in explorer.similarities(population)]
        children = {edits_of(best): best}
        for _ in range(POPULATION_SIZE - 1):
            child = _cross(explorer, *rng.choices(population, fitness, k=2))
            if slots := [slot for slot in sorted(child) if mutations[slot] < MUTATIONS_PER_WORD]:
                slot, asked = rng.choice(slots), explorer.trial.used
                child = await explorer.improve(child, slot)
                mutations[slot] += explorer.trial.used > asked
            if await explorer.flips(child):
                children[edits_of(child)] = child
        population = explorer.ranked(list(children.values()))
        stale = stale + 1 if population[0] == best else 0
        if stale == PATIENCE:
            return
        best = population[0]


def _cross(explorer: Explorer, mother: Swaps, father: Swaps) -> Swaps:
    """Each word comes from either parent."""
    parents = {slot: explorer.rng.choice((mother, father)) for slot in sorted({*mother, *father})}
    return {slot: parent[slot] for slot, parent in parents.items() if slot in parent}
