import numpy as np
import pytest
import torch

from auditor.checks.triggers import gibbs
from auditor.checks.triggers.drafts import Drafter
from auditor.checks.triggers.naturalness import naturalness
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.surrogate import words_of
from benchmarks.gradient_triggers import gradient_trigger


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary([])


@pytest.fixture(scope="module")
def drafter(vocabulary):
    return Drafter(vocabulary)


def tilt(vocabulary, **nats):
    row = np.zeros((1, len(vocabulary.words)))
    for word, value in nats.items():
        row[0, vocabulary.index[word]] = value
    return row


def test_a_chain_from_masks_ends_in_words(vocabulary, drafter):
    sampler = gibbs.Sampler(vocabulary, drafter.spellings)
    phrases = sampler.sample([gibbs.blank(4)], tilt(vocabulary), 4, np.random.default_rng(0))
    assert len(phrases) == 1
    assert set(words_of(phrases[0])) <= set(vocabulary.words)
    assert len(words_of(phrases[0])) == 4


def test_the_decision_function_takes_a_strong_word_and_keeps_it(vocabulary, drafter):
    sampler = gibbs.Sampler(vocabulary, drafter.spellings)
    tilts = tilt(vocabulary, tea=30)
    phrases = sampler.sample(["We drank some coffee."], tilts, 14, np.random.default_rng(0))
    holds = ["tea" in words_of(phrase) for phrase in phrases]
    assert holds[-1]
    assert holds == sorted(holds)


def test_drafts_follow_the_tilt_and_know_their_naturalness(vocabulary, drafter):
    drafts = drafter.draft(tilt(vocabulary, garden=12, the=-np.inf), ["We"], 8, 2.0)
    assert drafts
    for (text, value), exact in zip(drafts.items(), naturalness(list(drafts)), strict=True):
        assert "garden" in words_of(text)
        assert "the" not in words_of(text)
        assert value == pytest.approx(exact, abs=0.4)


def test_the_gradient_baseline_finds_the_strongest_allowed_token():
    table = torch.tensor([[0.0, 0.0], [1.0, 0.0], [0.0, 2.0], [0.0, 5.0]])
    trigger = gradient_trigger(
        lambda vectors: vectors.sum(1), table, [[1, 1]], label=0, allowed=[0, 1, 2], start=[0, 0]
    )
    assert trigger == [2, 2]
