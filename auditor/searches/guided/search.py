"""The guided search: each answer, on any example, makes the next query better.

docs/methods.md describes the method.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import pow, sqrt

import numpy as np

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits import Edits, Goal
from auditor.engine.trial import Trial, TrialSearch
from auditor.languages.base import Language
from auditor.searches.base import Known, Search
from auditor.searches.guided.belief import MEMORY, Array, Belief, Indices, Reading
from auditor.searches.guided.effects import EffectModel
from auditor.searches.guided.fragility import fragility
from auditor.searches.guided.losses import Losses
from auditor.searches.guided.proposal import Proposal, Proposer, Sets

_NOISE = 0.08
"""How far one edit departs from adding up with the others, in typical margins."""
_PRICE = 0.006
"""The expected gain, in similarity plus share of words, that is worth a query on a sentence."""
_PRICE_LIMIT = 20
"""Who allows an example more queries than this values each one less."""
_HOPELESS = 0.02
"""An example is given up when its chance, times the per-example limit, is below this."""
_SIZE = 0.18
"""The share of a flip's worth that one more edit takes, in queries to make it minimal."""
_LESSONS = 40_000
"""The readings learnt so far, times an example's queries, beyond which it teaches no more."""
_JITTER = 0.35
_MEASURING_PASSES = 3
_SENTENCE_WORDS = 25
_SENTENCE_EFFORT = {Goal.FEWEST_EDITS: 3.3, Goal.CLOSEST_TEXT: 8}
_MOST_OWED = 5


class Guided(Search):
    opens_early = goes_further = True

    def models(self, language: Language) -> tuple[str, ...]:
        return language.vector_models

    def mean_effort(self, goal: Goal, mean_words: float, limit: int | None) -> float:
        longer = min(3, max(1, sqrt(mean_words / _SENTENCE_WORDS)))
        return min(_SENTENCE_EFFORT[goal] * longer, limit or self.max_effort)

    def min_effort(self, share: int, limit: int) -> int:
        return min(super().min_effort(share, limit), _MOST_OWED)

    def fragility(self, known: Known, rows: Sequence[Example]) -> list[float]:
        return list(fragility(known.surrogate, rows))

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
            await example.minimise(proposal.edits)
            return


class _OneExample:
    """The search of one example."""

    def __init__(self, effects: EffectModel, trial: Trial) -> None:
        self._effects, self._trial = effects, trial
        self._rivalries = effects.rivalries(trial.example, trial.first, trial.space)
        self._features = features = self._rivalries[0].features
        priors = map(effects.expected, self._rivalries)
        self._beliefs = [
            Belief(rivalry.spread(prior), features.spans, prior)
            for rivalry, prior in zip(self._rivalries, priors, strict=True)
        ]
        self._worths = [np.inf] * len(self._beliefs)
        """For each rival, that of its latest proposal."""
        self._aim = 0
        """The rival that the latest proposal or flip was toward."""
        self._noise = _NOISE * features.reach
        self._price = (
            _PRICE * features.reach**2 * sqrt(_PRICE_LIMIT / max(trial.limit, _PRICE_LIMIT))
        )
        self._sets = Sets(features.spans, self._allowed)
        self._losses = Losses(trial, features)
        self._seed = trial.rng.getrandbits(64)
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
        self._sets.close(edits)
        if answer is None:
            return
        noise = self._noise * sqrt(len(edits)) + 0.01
        flipped_to = [at for at, r in enumerate(self._rivalries) if r.rival == answer.label]
        [self._aim] = flipped_to or [self._aim]
        for at, (rivalry, belief) in enumerate(zip(self._rivalries, self._beliefs, strict=True)):
            if (value := self._effects.distance(answer, rivalry)) is not None:
                reading = Reading(edits, 0, value, noise)
            elif flipped_to and at != self._aim:
                continue  # A flip to another rival says nothing of this one.
            else:
                reading = Reading(edits, -1 if answer.label == rivalry.own else 1, 0.0, noise)
            if edits and (at == self._aim or not reading.sign) and self._instructive():
                # Other answers may have taught the same since this query left.
                belief.expect(self._effects.expected(rivalry))
                self._effects.learn(rivalry, belief.observe(reading), reading)
            else:
                belief.observe(reading)

    async def minimise(self, flip: Indices) -> None:
        """Have the trial take back the weakest edits first, and learn from what that shows."""
        trial, asked = self._trial, len(self._trial.asked)
        numbers = {self._features.edits[index]: index for index in flip}
        effects = self._beliefs[self._aim].mean
        await trial.minimise(lambda edit: effects[numbers[edit]])
        for edits in trial.asked[asked:]:
            if reply := trial.reply_to(edits):
                self.observe(tuple(numbers[edit] for edit in edits), reply.answer)

    def propose(self) -> Proposal | None:
        trial = self._trial
        if not trial.affords(1):
            return None
        if trial.best is None:
            return self._worthiest(self._first_flip)
        best = tuple(map(self._features.edits.index, trial.best))
        self._losses.measure(best)
        for _ in range(_MEASURING_PASSES):
            self._worths = [np.inf] * len(self._beliefs)
            proposal = self._worthiest(partial(self._better_flip, best))
            if not (
                proposal and self.worthwhile(proposal) and self._losses.measure(proposal.edits)
            ):
                break
        return proposal

    def _instructive(self) -> bool:
        """The more the audit has learnt, the less an example's later answers add."""
        return self._trial.used <= max(2, min(MEMORY, _LESSONS // (1 + self._effects.readings)))

    def _worthiest(self, propose: Callable[[Belief], Proposal | None]) -> Proposal | None:
        """An answer seldom makes a rival likelier, so one that lay far behind is not weighed."""
        found: Proposal | None = None
        for at in sorted(range(len(self._worths)), key=lambda at: -self._worths[at]):
            if found and found.worth >= self._worths[at]:
                break
            self._beliefs[at].expect(self._effects.expected(self._rivalries[at]))
            proposal = propose(self._beliefs[at])
            self._worths[at] = proposal.worth if proposal else 0
            if proposal and not (found and found.worth >= proposal.worth):
                found, self._aim = proposal, at
        return found

    def _allowed(self, indices: Indices) -> bool:
        trial = self._trial
        return trial.affords(len(indices)) and trial.space.confidence(self.edits(indices)) > 0

    def _first_flip(self, belief: Belief) -> Proposal | None:
        trial, costs = self._trial, self._losses.costs()
        fewest = trial.terms.goal is Goal.FEWEST_EDITS

        def value(chances: Array, sizes: Array, cost: Array) -> Array:
            worth: Array = chances * np.exp(
                -(1.5 * cost + _SIZE * (sizes - 1)) if fewest else -cost
            )
            return worth

        mean = belief.mean
        if trial.used >= MEMORY:
            # Early answers are being forgotten, and only chance keeps the search from circling.
            luck = np.random.default_rng([self._seed, trial.used]).standard_normal(len(mean))
            mean = mean + _JITTER * np.sqrt(belief.variance.clip(0)) * luck
            mean[-1] = belief.mean[-1]
        proposer = Proposer(self._sets, belief, mean, costs, self._noise)
        prices = 1 + (costs if fewest else 0.3 * costs / costs.mean())
        return proposer.best(proposer.grow(prices, trial.space.max_edits), value)

    def _better_flip(self, best: Indices, belief: Belief) -> Proposal | None:
        """Weigh fresh sets, parts of the best flip, and the best flip with an edit exchanged."""
        costs, mean = self._losses.costs(), belief.mean
        cap = costs[list(best)].sum()

        def value(chances: Array, sizes: Array, cost: Array) -> Array:
            worth: Array = chances * (cap - cost) * (sizes <= len(best))
            return worth

        within = np.full(len(costs), np.inf)
        within[list(best)] = costs[list(best)]
        weakest = sorted(best, key=lambda index: mean[index] / costs[index])
        proposer = Proposer(self._sets, belief, mean, costs, self._noise)
        bases = [
            *proposer.grow(costs, len(best), cap),
            *proposer.grow(within, len(best), cap),
            *(proposer.base(i for i in best if i != out) for out in weakest[:4]),
            *(proposer.base(i for i in best if i not in (o, weakest[-1])) for o in weakest[:3]),
        ]
        return proposer.best(list({frozenset(base.edits): base for base in bases}.values()), value)
