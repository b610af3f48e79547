"""What each word does to the target when it stands before a text, learnt from the answers.

A multinomial regression shared by all classes. A text's logits are the surrogate's, rescaled, plus
a margin of its own; a phrase adds its words' effects. A word's effect is the surrogate's,
rescaled, plus a linear function of its vector, plus a part of its own.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from auditor.checks.triggers.measuring import Attempt, ask, is_flip
from auditor.checks.triggers.vocabulary import Floats, Mask, Vocabulary, effects_of
from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.surrogate import Surrogate

# Standard deviations of the prior, in logits.
WORD_SPREAD = 0.25
VECTOR_SPREAD = 0.35
TEXT_SPREAD = 1.5
CLASS_SPREAD = 1.5
SCALE_SPREAD = 0.3
PRIOR_EFFECT = 0.25
PRIOR_LOGIT = 0.7
PRIOR_MARGIN = 2.0
SCORED_WEIGHT = 3.0
ITERATIONS = 25
KNEE = 0.5


class WordEffects:
    """Every query of the search passes through `answers`, so none on a held-out text can."""

    def __init__(
        self, asker: Asker, vocabulary: Vocabulary, surrogate: Surrogate, texts: Sequence[Example]
    ) -> None:
        self._asker = asker
        self.vocabulary = vocabulary
        self.labels = list(surrogate.labels)
        self._place = {text: place for place, text in enumerate(texts)}
        self._own = np.array([self.labels.index(str(text.label)) for text in texts])
        # The last column stands for labels that the target had not given before.
        width = len(self.labels) + 1
        self._prior_effects = _standard(effects_of(vocabulary.words, surrogate), width)
        self._prior_logits = _standard(surrogate.logits([text.text for text in texts]), width)
        # A target has learnt most about the words of its own domain, and about charged ones.
        familiar = np.log1p(vocabulary.counts.clip(max=10), dtype=np.float32)[:, None]
        valences = vocabulary.valences
        self._features = np.hstack([vocabulary.vectors, valences, valences * familiar / 2])
        self._spreads = WORD_SPREAD * (1 + abs(valences).max(1, keepdims=True) / 2)
        self._shapes: list[tuple[int, ...]] = [
            (len(vocabulary.words), width),
            (self._features.shape[1], width),
        ]
        self._shapes += [(len(texts),), (width, width), (2,)]
        self._seen: dict[Attempt, Answer] = {}
        self._fitted = 0
        self._uses = np.zeros(len(vocabulary.words))
        self._adopt(np.zeros(sum(int(np.prod(shape)) for shape in self._shapes)))

    async def answers(self, attempts: Sequence[Attempt]) -> list[Answer | None]:
        answers = await ask(self._asker, attempts, self.vocabulary.language)
        pairs = zip(attempts, answers, strict=True)
        self._seen.update((attempt, answer) for attempt, answer in pairs if answer is not None)
        return answers

    async def ask(self, attempts: Sequence[Attempt]) -> list[bool | None]:
        """Whether each attempt flipped; None where it got no answer."""
        return [
            None if answer is None else is_flip(answer, text)
            for (_, text), answer in zip(attempts, await self.answers(attempts), strict=True)
        ]

    def chances(self, phrases: Sequence[str], texts: Sequence[Example]) -> Floats:
        """The chance of a flip, one row for each phrase and one column for each text."""
        places = [self._place[text] for text in texts]
        pooled, _ = _pooled(self.vocabulary.bags(phrases) @ self._stretched)
        logits = pooled[:, None] + self._logits[places]
        kept: Floats = softmax(logits, axis=2)[:, np.arange(len(places)), self._own[places]]
        return 1 - kept

    def push(self, label: str, towards: int) -> Floats:
        """How far each word moves a text of that class towards another label's column."""
        moved: Floats = self.effects[:, towards] - self.effects[:, self.labels.index(label)]
        return moved

    def rivals(self, texts: Sequence[Example], usable: Mask) -> Floats:
        """For each column, the share of these texts' flips that it would get from strong words."""
        label = str(texts[0].label)
        pushes = self.effects - self.effects[:, [self.labels.index(label)]]
        reach = np.sort(pushes[usable], axis=0)[-100:].mean(0) * 2
        logits = self._logits[[self._place[text] for text in texts]].mean(0) + reach
        logits[self.labels.index(label)] = -np.inf
        shares: Floats = softmax(logits)
        return shares

    def doubt(self) -> Floats:
        """Roughly, the standard deviation of each word's push."""
        spread: Floats = np.sqrt(2 / (1 / self._spreads[:, 0] ** 2 + 0.3 * self._uses))
        return spread

    def refit(self) -> None:
        # A fit costs in proportion to the labels, so with many it waits for more news.
        if len(self._seen) - self._fitted < len(self.labels):
            return
        self._fitted = len(self._seen)
        bags = self.vocabulary.bags([phrase for phrase, _ in self._seen])
        texts = np.array([self._place[text] for _, text in self._seen])
        outcomes = np.stack([self._outcome(answer) for answer in self._seen.values()])
        own = self._own[texts]

        def loss(weights: Floats) -> tuple[float, Floats]:
            effects, logits = self._model(weights)
            stretched, stretch_slope = _stretched(effects)
            pooled, pool_slope = _pooled(bags @ stretched)
            log_chances = log_softmax(pooled + logits[texts], axis=1)
            error = np.exp(log_chances) * outcomes.sum(1, keepdims=True) - outcomes
            by_word = bags.T @ (error * pool_slope) * stretch_slope
            by_class = np.zeros(self._shapes[3])
            np.add.at(by_class, own, error)
            by_scale = [
                (by_word * self._prior_effects).sum() * PRIOR_EFFECT,
                (error * self._prior_logits[texts]).sum() * PRIOR_LOGIT,
            ]
            slopes = [
                self._spreads * by_word,
                VECTOR_SPREAD * (self._features.T @ by_word.astype(np.float32)),
                TEXT_SPREAD * np.bincount(texts, error[np.arange(len(own)), own], len(self._own)),
                CLASS_SPREAD * by_class,
                SCALE_SPREAD * np.array(by_scale),
            ]
            slope = weights + np.concatenate([part.ravel() for part in slopes])
            return weights @ weights / 2 - (outcomes * log_chances).sum(), slope

        options = {"maxiter": ITERATIONS, "maxcor": 5}
        self._adopt(minimize(loss, self._weights, jac=True, method="L-BFGS-B", options=options).x)
        self._uses = bags.T @ (3 / bags.sum(1).clip(3))

    def _adopt(self, weights: Floats) -> None:
        self._weights = weights
        self.effects, self._logits = self._model(weights)
        self._stretched, _ = _stretched(self.effects)

    def _model(self, weights: Floats) -> tuple[Floats, Floats]:
        """Word effects and text logits, from weights whose prior is the standard normal."""
        ends = np.cumsum([np.prod(shape) for shape in self._shapes])
        word, vector, text, shift, scale = (
            part.reshape(shape)
            for part, shape in zip(np.split(weights, ends[:-1]), self._shapes, strict=True)
        )
        scale = 1 + SCALE_SPREAD * scale
        effects = scale[0] * PRIOR_EFFECT * self._prior_effects + self._spreads * word
        effects += VECTOR_SPREAD * (self._features @ vector.astype(np.float32))
        logits = scale[1] * PRIOR_LOGIT * self._prior_logits + CLASS_SPREAD * shift[self._own]
        logits[np.arange(len(text)), self._own] += PRIOR_MARGIN + TEXT_SPREAD * text
        logits[:, -1] -= 3 * PRIOR_MARGIN
        return effects, logits

    def _outcome(self, answer: Answer) -> Floats:
        """An answer as weights on the columns. Scores say more than a label, and weigh more."""
        outcome = np.zeros(len(self.labels) + 1)
        for label, score in (answer.scores or {answer.label: 1.0}).items():
            outcome[self.labels.index(label) if label in self.labels else -1] += max(0.0, score)
        if answer.scores:
            unnamed = [label not in answer.scores for label in self.labels]
            outcome[:-1][unnamed] = max(0.0, 1 - outcome.sum()) / max(1, sum(unnamed))
            outcome *= SCORED_WEIGHT / max(outcome.sum(), 1e-9)
        return outcome


def _standard(values: Floats, width: int) -> Floats:
    """Scaled to a standard deviation of 1, with columns of zeros up to the width."""
    return np.pad(values / max(float(values.std()), 1e-9), [(0, 0), (0, width - values.shape[1])])


def _stretched(effects: Floats) -> tuple[Floats, Floats]:
    """Linear near zero and quadratic past the knee; and the slope."""
    root = np.sqrt(1 + (effects / KNEE) ** 2)
    return effects * root, 2 * root - 1 / root


def _pooled(sums: Floats) -> tuple[Floats, Floats]:
    """Linear near zero and a square root past the knee; and the slope."""
    square = 1 + (sums / KNEE) ** 2
    root = np.sqrt(np.sqrt(square))
    return sums / root, (1 + 1 / square) / (2 * root)
