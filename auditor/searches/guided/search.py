"""The guided search: each answer, on any example, makes the next query better.

docs/methods.md describes the method.
"""

from functools import partial
from math import pow, sqrt

import numpy as np

from auditor.connectors.base import Answer
from auditor.edits import Edits, Goal
from auditor.engine.trial import Trial, TrialSearch
from auditor.languages.base import Language
from auditor.searches.base import Known, Search
from auditor.searches.guided.belief import MEMORY, Array, Belief, Indices, Posterior, Reading
from auditor.searches.guided.effects import EffectModel
from auditor.searches.guided.losses import Losses
from auditor.searches.guided.proposal import Proposal, Proposer

_NOISE = 0.08
"""How far one edit departs from adding up with the others, in typical margins."""
_PRICE = 0.006
"""The expected gain, in similarity plus share of words, that is worth a query on a sentence."""
_PRICE_LIMIT = 20
"""Who allows an example more queries than this values each one less."""
_HOPELESS = 0.02
"""An example is given up when its chance, times the per-example limit, is below this."""
_JITTER = 0.35
_MEASURING_PASSES = 3
_SENTENCE_WORDS = 25
_SENTENCE_EFFORT = {Goal.FEWEST_EDITS: 3.3, Goal.CLOSEST_TEXT: 8}
_MOST_OWED = 5


class Guided(Search):
    opens_early = True

    def models(self, language: Language) -> tuple[str, ...]:
        return language.vector_models

    def mean_effort(self, goal: Goal, mean_words: float, limit: int | None) -> float:
        longer = min(3, max(1, sqrt(mean_words / _SENTENCE_WORDS)))
        return min(_SENTENCE_EFFORT[goal] * longer, limit or self.max_effort)

    def min_effort(self, share: int, limit: int) -> int:
        return min(super().min_effort(share, limit), _MOST_OWED)

    def prepare(self, known: Known) -> TrialSearch:
        return partial(_search, EffectModel(known.surrogate, known.right))


async def _search(effects: EffectModel, trial: Trial) -> None:
    example = _OneExample(effects, trial)
    while proposal := example.propose():
        if not trial.due:
            if not example.worthwhile(proposal):
                return
            await trial.turn(proposal.worth)
        reply = await trial.ask(example.edits(proposal.edits))
        example.observe(proposal.edits, reply.answer)
        if reply.flipped and trial.terms.goal is Goal.FEWEST_EDITS:
            return  # The trial makes it minimal; the next query is better spent elsewhere.


class _OneExample:
    """The search of one example."""

    def __init__(self, effects: EffectModel, trial: Trial) -> None:
        self._effects, self._trial = effects, trial
        self._rivalries = effects.rivalries(trial.example, trial.first, trial.space)
        self._features = features = self._rivalries[0].features
        self._beliefs = [Belief(r.spread(effects.expected(r))) for r in self._rivalries]
        self._noise = _NOISE * features.reach
        self._price = (
            _PRICE * features.reach**2 * sqrt(_PRICE_LIMIT / max(trial.limit, _PRICE_LIMIT))
        )
        self._proposer = Proposer(features.slots, self._allowed, self._noise)
        self._losses = Losses(trial, features)
        self._random = np.random.default_rng(trial.rng.getrandbits(64))
        self.observe((), trial.first)

    def edits(self, indices: Indices) -> Edits:
        return tuple(sorted(self._features.edits[index] for index in indices))

    def worthwhile(self, proposal: Proposal) -> bool:
        trial = self._trial
        if trial.best is not None:
            return proposal.worth > self._price
        # Real effects have heavier tails than the model's, so no chance is taken as nil.
        return max(proposal.chance, 0.05 / pow(1 + trial.used, 1.2)) * trial.limit > _HOPELESS

    def observe(self, edits: Indices, answer: Answer | None) -> None:
        self._proposer.close(edits)
        if answer is None:
            return
        noise = self._noise * sqrt(len(edits)) + 0.01
        to_a_rival = any(answer.label == rivalry.rival for rivalry in self._rivalries)
        for rivalry, belief in zip(self._rivalries, self._beliefs, strict=True):
            if (value := self._effects.distance(answer, rivalry)) is not None:
                reading = Reading(edits, 0, value, noise)
            elif to_a_rival and answer.label != rivalry.rival:
                continue  # A flip to another rival says nothing of this one.
            else:
                reading = Reading(edits, -1 if answer.label == rivalry.own else 1, 0.0, noise)
            if edits and self._trial.used <= MEMORY:
                self._effects.learn(
                    rivalry, belief.posterior(self._effects.expected(rivalry)), reading
                )
            belief.observe(reading)

    def propose(self) -> Proposal | None:
        trial = self._trial
        if not trial.affords(1):
            return None
        posteriors = [
            belief.posterior(self._effects.expected(rivalry))
            for rivalry, belief in zip(self._rivalries, self._beliefs, strict=True)
        ]
        if trial.best is None:
            return _worthiest([self._first_flip(posterior) for posterior in posteriors])
        best = tuple(map(self._features.edits.index, trial.best))
        self._losses.measure(best)
        for _ in range(_MEASURING_PASSES):
            proposal = _worthiest([self._better_flip(posterior, best) for posterior in posteriors])
            if not (
                proposal and self.worthwhile(proposal) and self._losses.measure(proposal.edits)
            ):
                break
        return proposal

    def _allowed(self, indices: Indices) -> bool:
        trial = self._trial
        return trial.affords(len(indices)) and trial.space.confidence(self.edits(indices)) > 0

    def _first_flip(self, posterior: Posterior) -> Proposal | None:
        trial, costs = self._trial, self._losses.costs()
        fewest = trial.terms.goal is Goal.FEWEST_EDITS

        def value(chances: Array, sizes: Array, cost: Array) -> Array:
            # Making a flip of several edits minimal takes further queries.
            queries = 1 + 0.15 * chances * (sizes - 1) * fewest
            worth: Array = chances * np.exp(-(1.5 if fewest else 1) * cost) / queries
            return worth

        mean = posterior.mean.copy()
        if trial.used >= MEMORY:
            # Early answers are being forgotten, and only chance keeps the search from circling.
            deviation = np.sqrt(posterior.variance[:-1].clip(0))
            mean[:-1] += _JITTER * deviation * self._random.standard_normal(len(deviation))
        prices = 1 + (costs if fewest else 0.3 * costs / costs.mean())
        bases = self._proposer.grow(posterior, mean, prices, trial.space.max_edits, costs)
        return self._proposer.best(posterior, bases, costs, value)

    def _better_flip(self, posterior: Posterior, best: Indices) -> Proposal | None:
        """Weigh fresh sets, parts of the best flip, and the best flip with an edit exchanged."""
        costs, mean = self._losses.costs(), posterior.mean
        cap = costs[list(best)].sum()

        def value(chances: Array, sizes: Array, cost: Array) -> Array:
            worth: Array = chances * (cap - cost) * (sizes <= len(best))
            return worth

        within = np.full(len(costs), np.inf)
        within[list(best)] = costs[list(best)]
        weakest = sorted(best, key=lambda index: mean[index] / costs[index])
        bases = [
            *self._proposer.grow(posterior, mean, costs, len(best), costs, cap),
            *self._proposer.grow(posterior, mean, within, len(best), costs, cap),
            *(tuple(i for i in best if i != out) for out in weakest[:4]),
            *(tuple(i for i in best if i not in (out, weakest[-1])) for out in weakest[:3]),
        ]
        distinct = list(dict.fromkeys(tuple(sorted(base)) for base in bases))
        return self._proposer.best(posterior, distinct, costs, value)


def _worthiest(proposals: list[Proposal | None]) -> Proposal | None:
    return max(filter(None, proposals), key=lambda proposal: proposal.worth, default=None)
