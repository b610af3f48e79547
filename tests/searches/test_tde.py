import pytest

from auditor.searches.published import tde
from auditor.searches.published.steps import Explorer
from tests.searches.planted import PlantedTrial, make_space

pytestmark = pytest.mark.usefixtures("planted_closeness")

SPACE = make_space(max_edits=5)
FOUR_WORDS = {
    f"{word}{n}": 0.25 for word in ("alpha", "bravo", "charlie", "delta") for n in range(2, 8)
}


def swaps(*options):
    return {slot: SPACE.slots[slot].options[n] for slot, n in enumerate(options)}


def test_each_mutant_differs_in_one_important_word():
    trial = PlantedTrial(SPACE, FOUR_WORDS)
    explorer = Explorer(trial)
    population = trial.drive(tde.mutate(explorer, swaps(7, 6, 5, 3, 7), 3))
    assert population == [swaps(2, 6, 5, 3, 7), swaps(7, 2, 5, 3, 7), swaps(7, 6, 2, 3, 7)]


def test_other_words_fill_a_population_that_the_important_ones_cannot():
    trial = PlantedTrial(SPACE, FOUR_WORDS)
    explorer = Explorer(trial)
    population = trial.drive(tde.mutate(explorer, swaps(2, 2, 2, 3, 7), 2))
    assert population == [swaps(2, 2, 2, 3, 0), swaps(2, 2, 2, 2, 7)]


def test_crossover_combines_mutants_and_asks_only_about_improvements():
    trial = PlantedTrial(SPACE, FOUR_WORDS)
    explorer = Explorer(trial)
    mutants = [swaps(2, 6, 5, 3), swaps(7, 2, 5, 3), swaps(7, 6, 2, 3)]
    best = trial.drive(tde.cross(explorer, mutants))[0]
    assert explorer.similarity(best) > explorer.similarity(mutants[0])
    assert trial.drive(explorer.flips(best))
    assert trial.used <= 18


def test_selection_prefers_the_original_word_then_the_populations_closest():
    trial = PlantedTrial(SPACE, FOUR_WORDS)
    explorer = Explorer(trial)
    population = [swaps(2, 6, 5, 3, 1), swaps(7, 4, 5, 3, 1)]
    assert trial.drive(tde.select(explorer, population)) == swaps(2, 4, 5, 3)


def test_a_poor_start_is_made_again():
    weights = {f"{word}{n}": 1 for word in ("alpha", "golf", "india") for n in range(8)}
    once, again = PlantedTrial(SPACE, weights), PlantedTrial(SPACE, weights)
    once.drive(tde.initialise(Explorer(once), good_start=0))
    again.drive(tde.initialise(Explorer(again), good_start=1))
    assert again.sent[: once.used] == once.sent
    assert again.used > once.used
