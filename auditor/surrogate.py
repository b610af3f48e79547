"""A linear model of each word's pull toward each class, fitted without a query."""

import re
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from auditor.languages.base import WIDTH, Language, Vectors

Array = NDArray[np.float64]

_WORD = re.compile(r"[\u2e80-\u9fff](?<=\w)|[^\W\u2e80-\u9fff]+(?:['’]\w+)?")
"""In Chinese and Japanese, each character counts as a word."""
# Prior standard deviations of the weights on a word's vector and on its identity.
_MEANING_SCALE = 1.8
_IDENTITY_SCALE = 1.2


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Surrogate:
    """Logistic regression on a text's words, each known by its vector and its identity.

    A text's logits are the sum of its words' effects over the root of its length.
    """

    def __init__(self, labels: Sequence[str], language: Language) -> None:
        self.labels, self.language = tuple(labels), language
        self._meaning = np.zeros((WIDTH, len(self.labels)))
        self._identity: dict[str, Array] = {}
        self._bias = np.zeros(len(self.labels))

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Self:
        vocabulary, bags = _bags(texts)
        if not vocabulary:
            return self
        vectors = self.language.word_vectors(vocabulary)
        features = sparse.hstack(
            [bags * _IDENTITY_SCALE, np.full((len(texts), 1), 2.0)], format="csr"
        )
        dense = bags @ vectors * _MEANING_SCALE
        wanted = np.array([[label == known for known in self.labels] for label in labels])
        split = dense.shape[1]

        def loss(flat: Array) -> tuple[float, Array]:
            weights = flat.reshape(-1, len(self.labels))
            logs = special.log_softmax(dense @ weights[:split] + features @ weights[split:], axis=1)
            error = np.exp(logs) - wanted
            slope = np.vstack([dense.T @ error, features.T @ error]) + weights
            return flat @ flat / 2 - logs[wanted].sum(), slope.ravel()

        start = np.zeros((split + features.shape[1]) * len(self.labels))
        found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
        weights = found.x.reshape(-1, len(self.labels))
        self._meaning = weights[:split] * _MEANING_SCALE
        self._identity = dict(zip(vocabulary, weights[split:-1] * _IDENTITY_SCALE, strict=True))
        self._bias = weights[-1] * 2.0
        return self

    def effects(self, words: Sequence[str], vectors: Vectors | None = None) -> Array:
        """One row for each word, and one column for each label. A row sums to zero.

        `vectors` are the words' own, where the caller has them already.
        """
        if vectors is None:
            vectors = self.language.word_vectors([word.lower() for word in words])
        effects: Array = vectors @ self._meaning
        for row, word in enumerate(words):
            if (own := self._identity.get(word.lower())) is not None:
                effects[row] += own
        return effects

    def logits(self, texts: Sequence[str]) -> Array:
        vocabulary, bags = _bags(texts)
        logits: Array = bags @ self.effects(vocabulary) + self._bias
        return logits


def _bags(texts: Sequence[str]) -> tuple[list[str], sparse.csr_array]:
    columns: dict[str, int] = {}
    indices: list[int] = []
    values: list[float] = []
    ends = [0]
    for text in texts:
        words = words_of(text)
        indices += [columns.setdefault(word, len(columns)) for word in words]
        values += [max(len(words), 1) ** -0.5] * len(words)
        ends.append(len(indices))
    return list(columns), sparse.csr_array((values, indices, ends), (len(texts), len(columns)))
