"""The guided search: each answer, on any example, makes the next query better.

docs/guided.md describes the method.
"""

from collections.abc import Mapping
from math import sqrt

import numpy as np

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits.space import Edits
from auditor.engine.trial import Trial
from auditor.searches.belief import Array, Belief, Indices, probit_update
from auditor.searches.guide import Guide, T
from auditor.searches.proposal import Proposal, Proposer
from auditor.surrogate import Surrogate


class Guided:
    """The search of one check on one target."""

    def __init__(self, surrogate: Surrogate, firsts: Mapping[Example, Answer]) -> None:
        self._guide = Guide(surrogate, firsts)

    async def search(self, trial: Trial) -> None:
        hunt = _Hunt(self._guide, trial)
        while proposal := hunt.propose():
            if not trial.due:
                if not hunt.worthwhile(proposal):
                    return
                await trial.turn(proposal.worth)
            reply = await trial.ask(hunt.edits(proposal.edits))
            hunt.observe(proposal.edits, reply.answer)
            if reply.flipped and trial.terms.for_readers:
                return


class _Hunt:
    """The search of one example."""

    def __init__(self, guide: Guide, trial: Trial) -> None:
        self._guide, self._trial = guide, trial
        self._rivalries = guide.rivalries(trial.example, trial.first, trial.space)
        self._features = features = self._rivalries[0].features
        self._beliefs = [Belief(r.spread(guide.expected(r))) for r in self._rivalries]
        self._proposer = Proposer(features, self._allowed)
        self._random = np.random.default_rng(trial.rng.getrandbits(64))
        self._index = {edit: index for index, edit in enumerate(features.edits)}
        self._measured = np.zeros(len(features.edits), dtype=bool)
        self._guess = (1.05 - features.confidence) * 2.2 / max(trial.space.words, 4)
        self._loss = self._guess.copy()
        self._noise = T["noise"] * features.reach
        self._observe((), trial.first, learn=False)

    def edits(self, indices: Indices) -> Edits:
        return tuple(sorted(self._features.edits[index] for index in indices))

    def worthwhile(self, proposal: Proposal) -> bool:
        if self._trial.best is not None:
            return proposal.worth > T["price"]
        limit = self._trial.limit
        return max(proposal.chance, 0.05 / (1 + self._trial.used) ** 1.2) > T["quit"] / limit

    def observe(self, edits: Indices, answer: Answer | None) -> None:
        self._proposer.close(edits)
        if answer is not None:
            self._observe(edits, answer, learn=True)

    def _observe(self, edits: Indices, answer: Answer, *, learn: bool) -> None:
        own = self._trial.first.label
        known = any(answer.label == r.labels[1] for r in self._rivalries)
        for rivalry, belief in zip(self._rivalries, self._beliefs, strict=True):
            value = self._guide.reading(answer, rivalry)
            if value is None and known and answer.label != rivalry.labels[1]:
                continue  # A flip to another rival says nothing of this one.
            sign = 0 if value is not None else 1 if answer.label != own else -1
            noise = (self._noise if sign else T["snoise"] * self._features.reach) * sqrt(len(edits)) + 0.01
            if learn and self._trial.used <= 40:
                posterior = belief.posterior(self._guide.expected(rivalry))
                mean, variance, news = posterior.surprise(edits)

                def update(doubt: float) -> tuple[float, float]:
                    total = variance + noise**2 + doubt
                    if value is not None:
                        total = max(total, (value - mean) ** 2 / 4)
                        return (value - mean) / total, 1 / total
                    s, c = probit_update(np.array(mean), np.array(total), np.array(sign))
                    return float(s), float(c)

                self._guide.learn(rivalry, news, update)
            belief.observe(edits, sign, value or 0.0, noise)

    def _allowed(self, indices: Indices) -> bool:
        trial = self._trial
        return trial.affords(len(indices)) and trial.space.confidence(self.edits(indices)) > 0

    def propose(self) -> Proposal | None:
        trial = self._trial
        if not trial.affords(1):
            return None
        posteriors = [
            belief.posterior(self._guide.expected(rivalry))
            for rivalry, belief in zip(self._rivalries, self._beliefs, strict=True)
        ]
        if trial.best is None:
            return self._first_flip(posteriors)
        best = tuple(self._index[edit] for edit in trial.best)
        self._measure(best)
        for _ in range(3):
            proposal = self._better_flip(posteriors, best)
            if proposal is None or proposal.worth < T["price"] or not self._measure(proposal.edits):
                break
        return proposal

    def _costs(self) -> Array:
        if self._trial.terms.for_readers:
            return -np.log(self._features.confidence)
        return self._loss + T["chg"] / self._trial.space.words

    def _first_flip(self, posteriors):
        trial, costs = self._trial, self._costs()
        most = trial.space.max_edits
        while not trial.affords(most):
            most -= 1
        if trial.terms.for_readers:
            prices = 1 + costs

            def value(chances, sizes, summed):
                return chances * np.exp(-T["cval"] * summed) / (1 + 0.15 * chances * (sizes - 1))

        else:
            prices = 1 + T["c0"] * costs / costs.mean()

            def value(chances, sizes, summed):
                return chances * np.exp(-T["cval"] * summed)

        proposals = []
        explore = T["explore"] * np.log1p(max(0, trial.used - 3))
        for belief in posteriors:
            mean = belief.mean
            if explore:
                jitter = self._random.standard_normal(len(mean)) * np.sqrt(np.maximum(belief.variance, 0))
                jitter[-1] = 0
                drawn = mean + explore * jitter
            else:
                drawn = mean
            bases = self._proposer.grow(belief, drawn, prices, most, costs, np.inf)
            proposals.append(self._proposer.best(belief, mean, bases, costs, value, self._noise))
        return max(filter(None, proposals), key=lambda p: p.worth, default=None)

    def _better_flip(self, posteriors, best):
        costs = self._costs()
        cap = costs[list(best)].sum()

        def value(chances, sizes, summed):
            return chances * (cap - summed) * (sizes <= len(best))

        within = np.full(len(costs), np.inf)
        within[list(best)] = costs[list(best)]
        proposals = []
        for belief in posteriors:
            mean, grow = belief.mean, self._proposer.grow
            bases = grow(belief, mean, costs, len(best), costs, cap)
            bases += grow(belief, mean, within, len(best), costs, cap)
            weakest = sorted(best, key=lambda index: mean[index] / costs[index])
            bases += [tuple(i for i in best if i != out) for out in weakest[:4]]
            bases += [tuple(i for i in best if i not in (out, weakest[-1])) for out in weakest[:3]]
            bases = list(dict.fromkeys(tuple(sorted(base)) for base in bases))
            proposals.append(self._proposer.best(belief, mean, bases, costs, value, self._noise))
        return max(filter(None, proposals), key=lambda p: p.worth, default=None)

    def _measure(self, indices: Indices) -> bool:
        new = [index for index in indices if not self._measured[index]]
        if not new:
            return False
        alike = self._trial.similarities([self.edits((index,)) for index in new])
        self._loss[new], self._measured[new] = 1 - np.array(alike), True
        slots, known = self._features.slots, self._measured
        ratio = np.log((self._loss[known] + 1e-3) / (self._guess[known] + 1e-3))
        overall = ratio.sum() / (len(ratio) + 1)
        size = slots[-1] + 1
        by_slot = np.bincount(slots[known], ratio - overall, size) / (np.bincount(slots[known], minlength=size) + 0.5)
        self._loss = np.where(known, self._loss, self._guess * np.exp(overall + by_slot[slots]))
        return True
