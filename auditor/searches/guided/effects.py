"""What one audit learns about its target: the effect of an edit, from the edit's features.

A Bayesian linear model, updated after every answer. It has weights that hold for any two
classes, weights of each class on a word's meaning, and of each class on the word itself.
Effects are measured in typical margins.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import log
from zlib import crc32

import numpy as np
from scipy.linalg.blas import dger
from scipy.special import ndtri

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits import Space
from auditor.languages.base import WIDTH
from auditor.searches.guided.belief import Array, Forecast, Reading, Spread
from auditor.searches.guided.features import CLASS_FEATURES, KINDS, Features
from auditor.surrogate import Surrogate, words_of

_RIVALS = 3
_UNSEEN = "\0"
"""The rival where the target has so far given one label."""
_TOWARD_RIVAL = np.array([-1.0, 1.0])

# Prior mean and standard deviation of each general weight, in the order of `Rivalry.design`.
_PRIOR = [
    (0.18, 0.06),  # The new word's pull toward the rival.
    (0.17, 0.06),  # The old word's pull toward the example's own class.
    (0.04, 0.02),  # Any edit.
    (-0.05, 0.03),  # Both pulls, after a negation.
    (-0.05, 0.03),  # An edit of letter case or punctuation.
    *[(0.0, 0.03)] * (9 + 2 * KINDS),
    (1.0, 0.2),  # The margin.
    (0.45, 0.2),  # The margin, by the surrogate's lead.
]
_MARGIN_DEVIATION = 0.75
_OWN_DEVIATION = 0.17
_SLOT_DEVIATION = 0.13
_GAIN_DEVIATION = 0.5
_WORD_DEVIATION = 0.11
_WORD_BUCKETS = 1 << 19
"""The weights on words share one table, by the hashes of class and word."""


class _Weights:
    def __init__(self, mean: Array, deviation: Array) -> None:
        self.mean, self.covariance = mean, np.asfortranarray(np.diag(deviation**2))


def _class_weights() -> _Weights:
    deviation = np.full(CLASS_FEATURES, 0.03)
    deviation[: WIDTH - 1], deviation[WIDTH - 1] = 0.05, 0.02
    return _Weights(np.zeros(CLASS_FEATURES), deviation)


class Rivalry:
    """One example's edits, as a way from its own class to one other."""

    def __init__(self, features: Features, own: str, rival: str, pulls: Array, lead: float) -> None:
        self.features, self.own, self.rival = features, own, rival
        self._old, self._new = pulls
        self.design = self._design(lead).astype(np.float32)
        """The features of each edit for the general weights, and a last row for the margin."""
        salts = [[crc32(label.encode(errors="replace"))] for label in (own, rival)]
        self.buckets = (features.hashes + salts) % _WORD_BUCKETS
        """Each word's places among the weights on words: for the own class, and for the rival."""

    def _design(self, lead: float) -> Array:
        f, old, new = self.features, self._old, self._new
        both = old + new
        general = [
            new,
            old,
            np.ones(len(old)),
            both * f.negated,
            f.respelt,
            both * f.place * 2,
            both * f.after_contrast,
            np.abs(old),
            np.maximum(new, 0),
            new * (f.new_zipf - 3.5),
            old * (f.confidence - 0.7) * 3,
            f.confidence - 0.7,
            (f.old_zipf - 4.5) / 2,
            (f.new_zipf - 3.5) / 2,
        ]
        design, edits = np.zeros((len(old) + 1, len(_PRIOR))), np.arange(len(old))
        design[:-1, : len(general)] = np.array(general).T
        design[edits, len(general) + f.kinds] = 1
        design[edits, len(general) + KINDS + f.kinds] = old
        design *= f.reach
        design[-1, -2:] = -1, -lead
        return design

    def spread(self, expected: Array) -> Spread:
        """Words that pull hard are also the less predictable."""
        f = self.features
        salience = f.reach * np.where(f.respelt, 0.4, 1) * (1 + 0.35 * np.abs(self._old))
        own = f.bulk * salience * np.where(f.new_zipf > 0, 0.7 + 0.35 * np.abs(self._new), 0.6)
        spread = np.zeros((3, len(expected)))
        spread[:, :-1] = (
            _OWN_DEVIATION * own,
            _SLOT_DEVIATION * salience,
            _GAIN_DEVIATION * expected[:-1],
        )
        spread[0, -1] = _MARGIN_DEVIATION
        return Spread(*spread)


class EffectModel:
    def __init__(self, surrogate: Surrogate, firsts: Mapping[Example, Answer]) -> None:
        self._surrogate = surrogate
        texts = [example.text for example in firsts]
        pulls = surrogate.effects(sorted({word for text in texts[:200] for word in words_of(text)}))
        self._unit = float(np.linalg.norm(np.ptp(pulls, axis=1)) / max(1, len(pulls)) ** 0.5) or 1.0
        logits = surrogate.logits(texts)
        self._logits = dict(zip(firsts, logits, strict=True))
        leads = np.ptp(np.sort(logits, axis=1)[:, -2:], axis=1)
        self._typical_lead = float(leads.sum()) / max(1, len(leads)) or 1.0
        odds = (_log_odds(answer, answer.label, _UNSEEN) for answer in firsts.values())
        self._margins = np.sort([0.0, *(-each for each in odds if each is not None and each < 0)])

        self._general = _Weights(*np.array(_PRIOR).T.copy())
        self._classes: dict[str, _Weights] = defaultdict(_class_weights)
        self._words = np.zeros(_WORD_BUCKETS)
        self._word_variances = np.full(_WORD_BUCKETS, _WORD_DEVIATION**2)
        self.readings = 0
        """Those that it has learnt from."""

    def rivalries(self, example: Example, first: Answer, space: Space) -> list[Rivalry]:
        """The likeliest classes for the example to flip to."""
        labels, logits = self._surrogate.labels, self._logits.get(example)
        if logits is None:
            [logits] = self._surrogate.logits([example.text])
        own = labels.index(first.label)
        scores = [first.scores.get(label, 0) for label in labels] if first.scores else 0 * logits
        likeliest = np.lexsort((logits, scores))[::-1][: _RIVALS + 1].tolist()
        rivals = [index for index in likeliest if index != own][:_RIVALS] or [own]
        features = Features(example, space, self._surrogate, [own, *rivals], self._unit)
        pulls = np.array([-features.old_pulls, features.new_pulls])
        return [
            Rivalry(
                features,
                first.label,
                labels[rival] if rival != own else _UNSEEN,
                (pulls[..., column] - pulls[..., 0]).clip(-4, 4),
                min(3.0, (logits[own] - logits[rival]) / self._typical_lead) - 1,
            )
            for column, rival in enumerate(rivals, 1)
        ]

    def distance(self, answer: Answer, rivalry: Rivalry) -> float | None:
        """How far past the boundary an answer lies, or None where its scores do not tell.

        Going by rank among the first answers undoes the saturation of a confident model.
        """
        odds, margins = _log_odds(answer, rivalry.own, rivalry.rival), self._margins
        if odds is None or len(margins) < 5 or margins[1] == margins[-1]:
            return None
        size = abs(odds)
        rank = np.interp(size, margins, np.arange(len(margins)) / len(margins))
        plain = 0.3 * size / margins[len(margins) // 2] + max(0.0, size / margins[-1] - 1)
        return float(np.sign(odds) * min(6, 0.9 * ndtri(0.5 + rank / 2) + plain))

    def expected(self, rivalry: Rivalry) -> Array:
        """Each edit's effect, and last minus the margin."""
        f = rivalry.features
        mean: Array = rivalry.design @ self._general.mean
        weights = self._classes[rivalry.rival].mean - self._classes[rivalry.own].mean
        words = _TOWARD_RIVAL @ self._words[rivalry.buckets]
        words[f.meaningful] += f.vectors @ weights[:WIDTH]
        mean[:-1] += f.reach * (f.of_edits(words) + f.plain @ weights[WIDTH:])
        return mean

    def learn(self, rivalry: Rivalry, forecast: Forecast, reading: Reading) -> None:
        """One step of a Kalman filter, on what the example's earlier answers did not foretell."""
        f, (mean, variance, reliance) = rivalry.features, forecast
        self.readings += 1
        of_edits = f.reach * reliance[:-1]
        words = f.of_words(of_edits)
        of_class = np.concatenate([words[f.meaningful] @ f.vectors, of_edits @ f.plain])
        blocks = [
            (self._general, reliance @ rivalry.design),
            (self._classes[rivalry.rival], of_class),
            (self._classes[rivalry.own], -of_class),
        ]
        gains = [weights.covariance @ x for weights, x in blocks]
        variance += sum(float(gain @ x) for gain, (_, x) in zip(gains, blocks, strict=True))
        of_words = _TOWARD_RIVAL[:, None] * words
        word_gains = self._word_variances[rivalry.buckets] * of_words
        slope, curvature = reading.update(mean, variance + float(np.vdot(word_gains, of_words)))
        for gain, (weights, _) in zip(gains, blocks, strict=True):
            weights.mean += slope * gain
            weights.covariance = dger(-curvature, gain, gain, a=weights.covariance, overwrite_a=1)
        self._words[rivalry.buckets] += slope * word_gains
        self._word_variances[rivalry.buckets] -= curvature * word_gains**2


def _log_odds(answer: Answer, own: str, rival: str) -> float | None:
    """Of the rival against the own class. A class without a score gets what the others leave."""
    scores = answer.scores
    if not scores or not all(0 <= score <= 1 for score in scores.values()):
        return None
    rest = max(0.0, 1 - sum(scores.values()))
    against = scores.get(rival, rest)
    if rival == _UNSEEN:
        against = max([rest, *(score for label, score in scores.items() if label != own)])
    return log(max(against, 1e-7)) - log(max(scores.get(own, rest), 1e-7))
