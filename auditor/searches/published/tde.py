"""TDE: text-based differential evolution. benchmarks/searches.md says how we read the paper."""

from functools import partial
from itertools import permutations

from auditor.engine.trial import Trial
from auditor.searches.published.steps import Explorer, Swaps, changed_at

STARTS = 3
RESTART_TRIES = 100
SCALE = 0.5
"""The paper's λ: the chance that crossover carries over one differing word."""


async def search(
    trial: Trial,
    *,
    population_size: int = 3,
    tries: int = 2000,
    generations: int = 100,
    good_start: float = 0.8,
) -> None:
    """`good_start` is the paper's ε: a start of lower similarity is made again."""
    explorer = Explorer(trial)
    best = await initialise(explorer, tries=tries, good_start=good_start)
    if best is None:
        return
    for _ in range(generations):
        population = await mutate(explorer, best, population_size)
        evolved = await select(explorer, await cross(explorer, population))
        if explorer.similarity(evolved) <= explorer.similarity(best):
            return
        best = evolved


async def initialise(
    explorer: Explorer, *, tries: int = 2000, good_start: float = 0.8
) -> Swaps | None:
    """Algorithm 1: the most similar of up to three random flips, each one reduced."""
    starts: list[Swaps] = []
    for _ in range(STARTS):
        start = await explorer.random_flip(RESTART_TRIES if starts else tries)
        if start is None:
            break
        starts.append(await explorer.reduce(start))
        if explorer.similarity(starts[-1]) >= good_start:
            break
    return explorer.ranked(starts)[0] if starts else None


async def mutate(explorer: Explorer, parent: Swaps, size: int) -> list[Swaps]:
    """Up to `size` flips that each differ from `parent` in one word, important words first."""
    needless = await explorer.needless(parent)
    important = [slot for slot in sorted(parent) if slot not in needless]
    mutants: dict[int, Swaps] = {}
    for slots in (important, needless):
        if len(mutants) == size:
            break
        moves = [
            (explorer.closeness(slot, edit) - explorer.closeness(slot, parent[slot]), slot, edit)
            for slot in slots
            for edit in explorer.closer(slot, parent[slot])
        ]
        for _, slot, edit in sorted(moves, reverse=True):
            mutant = {**parent, slot: edit}
            if len(mutants) < size and slot not in mutants and await explorer.flips(mutant):
                mutants[slot] = mutant
    return explorer.ranked([*mutants.values(), parent])[:size]


async def cross(explorer: Explorer, population: list[Swaps]) -> list[Swaps]:
    """Give each individual the difference of two others, one of which may be the original text.

    A child is asked about only if it would be the best so far, and then replaces its parent.
    """
    if len(population[0]) < 3:
        return population
    pool: list[Swaps] = [*population, {}]
    for i in range(len(population)):
        for j, k in permutations([other for other in range(len(pool)) if other != i], 2):
            child = _add_difference(explorer, pool[i], pool[j], pool[k])
            best = max(explorer.similarities(pool[:-1]))
            if explorer.similarity(child) > best and await explorer.flips(child):
                pool[i] = child
    return explorer.ranked(pool[:-1])


def _add_difference(explorer: Explorer, base: Swaps, plus: Swaps, minus: Swaps) -> Swaps:
    """base + λ(plus - minus): where those two differ, take `plus`'s word if it is the closer."""
    child = base
    for slot, current in sorted(base.items()):
        word = plus.get(slot)
        closer = explorer.is_closer(slot, word, current)
        if word != minus.get(slot) and closer and explorer.rng.random() < SCALE:
            child = changed_at(child, slot, word)
    return child


async def select(explorer: Explorer, population: list[Swaps]) -> Swaps:
    """Word by word, give the best individual the original, or else the population's closest."""
    best = population[0]
    for slot in explorer.by_gain(best, sorted(best)):
        held = dict.fromkeys([None, *(individual.get(slot) for individual in population)])
        words = [word for word in held if explorer.is_closer(slot, word, best[slot])]
        words.sort(key=partial(explorer.closeness, slot), reverse=True)
        best = await explorer.first_flip([changed_at(best, slot, word) for word in words]) or best
    return best
