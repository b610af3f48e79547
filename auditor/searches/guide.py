"""What one audit learns about its target: the effect of an edit, from the edit's features.

A Bayesian linear model, updated after every answer. It has weights that hold for any two
classes, weights of each class on a word's meaning, and of each class on the word itself.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import log

import numpy as np
from scipy.special import ndtri

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits.space import Space
from auditor.models.meanings import WIDTH
from auditor.searches.belief import Array, Spread
from auditor.searches.features import CLASS_FEATURES, KINDS, WORD_BUCKETS, Features
from auditor.surrogate import Surrogate, words_of

import json, os
T = dict(new=.09, old=.11, const=.08, own=.13, shared=.13, gain=.5, sal=.35, margin=.75, vec=.05, word=.08, wsd=1., noise=.08, snoise=.08, price=.004, c0=.3, chg=1., quit=.02, m0=.9, m1=.25, plain=.03, explore=.25, cval=1.5)
T.update(json.loads(os.environ.get("T", "{}")))

_RIVALS = 3
_OTHER = "\0other"


class _Weights:
    def __init__(self, mean: Array, deviation: Array) -> None:
        self.mean, self.covariance = mean, np.diag(deviation**2)


def _class_weights() -> _Weights:
    deviation = np.full(CLASS_FEATURES, T["plain"])
    deviation[: WIDTH - 1], deviation[WIDTH - 1] = T["vec"], 0.02
    return _Weights(np.zeros(CLASS_FEATURES), deviation)


class Rivalry:
    """One example's edits, as a way from its own class to one other."""

    def __init__(self, features: Features, labels: tuple[str, str], pulls: Array, lead: float):
        self.features, self.labels = features, labels
        """The example's own class, and the rival."""
        self._old, self._new = pulls
        self._lead = lead

    def design(self) -> Array:
        """The features for the weights that hold for any two classes; a last row for the margin."""
        f, old, new = self.features, self._old, self._new
        both, kinds = old + new, np.eye(KINDS)[f.kinds]
        edits = np.column_stack(
            [
                new,
                old,
                np.ones(len(old)),
                both * f.place * 2,
                both * f.after_contrast,
                both * f.negated,
                np.abs(old),
                np.maximum(new, 0),
                new * (f.new_zipf - 3.5),
                old * (f.confidence - 0.7) * 3,
                f.confidence - 0.7,
                (f.old_zipf - 4.5) / 2,
                (f.new_zipf - 3.5) / 2,
                f.respelt,
                kinds,
                kinds * old[:, None],
            ]
        )
        design = np.zeros((len(old) + 1, edits.shape[1] + 2))
        design[:-1, :-2], design[-1, -2:] = edits * f.reach, (-1, -self._lead)
        return design

    def spread(self, mean: Array) -> Spread:
        f = self.features
        salience = f.reach * np.where(f.respelt, 0.4, 1) * (1 + T["sal"] * np.abs(self._old))
        own = T["own"] * salience * np.where(f.new_zipf > 0, 0.7 + T["sal"] * np.abs(self._new), 0.6)
        return Spread(
            np.append(own, T["margin"]), f.slots, T["shared"] * salience, T["gain"] * mean[:-1]
        )


class Guide:
    def __init__(self, surrogate: Surrogate, firsts: Mapping[Example, Answer]) -> None:
        self._surrogate = surrogate
        words = [word for example in list(firsts)[:200] for word in words_of(example.text)]
        pulls = surrogate.effects(sorted(set(words)))
        self._unit = float(np.sqrt(np.mean(np.square(np.ptp(pulls, axis=1))))) if words else 0.0
        self._unit = self._unit or 1.0
        logits = surrogate.logits([example.text for example in firsts])
        self._logits = dict(zip(firsts, logits, strict=True))
        top = np.sort(logits, axis=1)[:, -2:]
        self._typical_lead = float(np.mean(top[:, -1] - top[:, 0])) + 1e-6 if firsts else 1.0
        leads = (_log_odds(answer, answer.label, None) for answer in firsts.values())
        self._leads = np.sort([0.0, *(-lead for lead in leads if lead is not None and lead < 0)])

        mean = np.zeros(16 + 2 * KINDS)
        mean[:3], mean[5], mean[-2:] = (T["new"], T["old"], T["const"]), -0.05, (T["m0"], T["m1"])
        mean[13] = -0.05
        deviation = np.full(len(mean), 0.03 * T["wsd"])
        deviation[:3], deviation[-2:] = 0.06 * T["wsd"], 0.2
        self._general = _Weights(mean, deviation)
        self._classes: dict[str, _Weights] = defaultdict(_class_weights)
        self._words: dict[str, Array] = defaultdict(
            lambda: np.array([[0.0], [T["word"] ** 2]]).repeat(WORD_BUCKETS, 1)
        )

    def rivalries(self, example: Example, first: Answer, space: Space) -> list[Rivalry]:
        """The likeliest classes for the example to flip to."""
        labels, logits = self._surrogate.labels, self._logits[example]
        own = labels.index(first.label)
        features = Features(example, space, self._surrogate, own, self._unit)
        scores = first.scores or {}
        others = [index for index in range(len(labels)) if index != own]
        others.sort(key=lambda index: (-scores.get(labels[index], 0), -logits[index]))
        pulls = np.array([-features.old_pulls, features.new_pulls])
        return [
            Rivalry(
                features,
                (first.label, labels[rival] if rival != own else _OTHER),
                np.clip(pulls[..., rival] - pulls[..., own], -4, 4),
                min(3.0, (logits[own] - logits[rival]) / self._typical_lead) - 1,
            )
            for rival in others[:_RIVALS] or [own]
        ]

    def reading(self, answer: Answer, rivalry: Rivalry) -> float | None:
        """How far past the boundary a scored answer lies, in units of a typical margin.

        Going by rank among the first answers undoes the saturation of a confident model.
        """
        odds = _log_odds(answer, *rivalry.labels)
        if odds is None or len(self._leads) < 5 or not np.ptp(self._leads[1:]):
            return None
        ranks = np.arange(len(self._leads)) / len(self._leads)
        rank = np.interp(abs(odds), self._leads, ranks)
        beyond = max(0.0, abs(odds) / self._leads[-1] - 1)
        even = abs(odds) / self._leads[len(self._leads) // 2]
        return float(np.sign(odds) * (0.9 * ndtri(0.5 + rank / 2) + beyond + 0.3 * even))

    def expected(self, rivalry: Rivalry) -> Array:
        """Each edit's effect, and last minus the margin."""
        f, (own, rival) = rivalry.features, rivalry.labels
        mean: Array = rivalry.design() @ self._general.mean
        weights = self._classes[rival].mean - self._classes[own].mean
        words = f.vectors @ weights[:WIDTH]
        words += self._words[rival][0, f.buckets] - self._words[own][0, f.buckets]
        mean[:-1] += f.reach * (f.change @ words + f.plain @ weights[WIDTH:])
        return mean

    def learn(self, rivalry: Rivalry, news: Array, update: "Update") -> None:
        """One step of a Kalman filter. `news` weighs each edit's features, and the margin's."""
        f, (own, rival) = rivalry.features, rivalry.labels
        words = f.reach * (f.change.T @ news[:-1])
        of_class = np.concatenate([words @ f.vectors, f.reach * (news[:-1] @ f.plain)])
        blocks = [
            (self._general, news @ rivalry.design()),
            (self._classes[rival], of_class),
            (self._classes[own], -of_class),
        ]
        gains = [weights.covariance @ x for weights, x in blocks]
        tables = [(self._words[rival], words), (self._words[own], -words)]
        doubt = sum(float(gain @ x) for gain, (_, x) in zip(gains, blocks, strict=True))
        doubt += sum(float(table[1, f.buckets] @ x**2) for table, x in tables)
        slope, curvature = update(doubt)
        for gain, (weights, _) in zip(gains, blocks, strict=True):
            weights.mean += slope * gain
            weights.covariance -= np.outer(curvature * gain, gain)
        for table, x in tables:
            gain = table[1, f.buckets] * x
            table[0, f.buckets] += slope * gain
            table[1, f.buckets] -= curvature * gain**2


def _log_odds(answer: Answer, own: str, rival: str | None) -> float | None:
    """Of the rival against the own class. A class without a score gets what the others leave."""
    if not answer.scores:
        return None
    rest = max(0.0, 1 - sum(answer.scores.values()))
    others = [score for label, score in answer.scores.items() if label != own]
    against = answer.scores.get(rival or _OTHER, max([rest, *others]) if rival in (None, _OTHER) else rest)
    return log(max(against, 1e-7)) - log(max(answer.scores.get(own, rest), 1e-7))
