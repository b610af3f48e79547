"""What every published search must do, and what each should find in a planted weakness."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.edits import Goal, Space
from auditor.engine.request import Claim
from auditor.searches.published import greedy, hla, hqa, lime, tde
from tests.searches.planted import WORDS, NoNeighbours, PlantedTrial, make_space

pytestmark = pytest.mark.usefixtures("planted_closeness")

SEARCHES = {"tde": tde, "hla": hla, "hqa": hqa, "lime": lime, "greedy": greedy}
every_search = pytest.mark.parametrize("name", SEARCHES)
ONE_WORD = {f"delta{n}": 1 for n in range(4, 8)}
TWO_WORDS = {f"{word}{n}": 0.5 for word in ("bravo", "golf") for n in range(2, 8)}


def run(name, space, weights, **terms):
    trial = PlantedTrial(space, weights, **terms)
    trial.drive(trial.run(SEARCHES[name].search, Claim()))
    return trial


@every_search
@pytest.mark.parametrize("seed", range(5))
def test_one_weak_word_ends_as_its_closest_substitute(name, seed):
    trial = run(name, make_space(), ONE_WORD, seed=seed)
    assert trial.best_words == ["delta4"]
    assert trial.used <= 200


@every_search
@pytest.mark.parametrize("kind", [Space, NoNeighbours])
@pytest.mark.parametrize("seed", range(3))
def test_two_words_that_flip_only_together(name, kind, seed):
    trial = run(name, make_space(kind=kind), TWO_WORDS, seed=seed)
    assert trial.best_words == ["bravo2", "golf2"]
    assert trial.used <= 600


@every_search
def test_works_from_labels_alone(name):
    trial = run(name, make_space(), ONE_WORD, scores=False)
    assert trial.best_words == ["delta4"]


@every_search
def test_finds_a_flip_that_any_second_edit_undoes(name):
    weights = {f"{word}{n}": -1 for word in WORDS for n in range(2)} | {"charlie1": 1}
    trial = run(name, make_space(words=4, options=2, max_edits=2), weights)
    assert trial.best_words == ["charlie1"]


@every_search
@pytest.mark.parametrize("refuses", [False, True])
def test_ends_by_itself_when_nothing_flips(name, refuses):
    trial = run(name, make_space(options=9), {}, limit=10**6, refuses=refuses)
    assert trial.ended_itself
    assert trial.best is None
    assert 0 < trial.used <= 2600


@every_search
def test_only_the_trials_seed_decides_the_queries(name):
    sent = []
    for seed, global_seed in [(0, 0), (0, 1), (1, 0)]:
        random.seed(global_seed)
        sent.append(run(name, make_space(), TWO_WORDS, seed=seed).sent)
    assert sent[0] == sent[1] != sent[2]


@pytest.mark.parametrize("name", sorted(set(SEARCHES) - {"lime"}))
def test_a_lower_limit_gives_the_start_of_the_same_queries(name):
    whole = run(name, make_space(), TWO_WORDS)
    for limit in (1, 7, whole.used - 1):
        cut = run(name, make_space(), TWO_WORDS, limit=limit)
        assert cut.sent == whole.sent[:limit]


@every_search
@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    words=st.integers(1, 6),
    options=st.integers(0, 3),
    max_edits=st.integers(0, 4),
    kind=st.sampled_from([Space, NoNeighbours]),
    seed=st.integers(0, 1000),
    scores=st.booleans(),
)
def test_any_small_space_ends_and_a_single_flipping_edit_is_found(
    name, words, options, max_edits, kind, seed, scores
):
    space = make_space(words, options, max_edits, kind)
    edits = [edit.new for slot in space.slots for edit in slot.options]
    weights = {random.Random(seed).choice(edits): 1} if edits else {}
    goal = Goal.FEWEST_EDITS if kind is NoNeighbours else Goal.CLOSEST_TEXT
    trial = run(name, space, weights, seed=seed, scores=scores, goal=goal)
    assert trial.best_words == (list(weights) if edits and max_edits else None)
