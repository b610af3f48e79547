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
_MOST_WEIGHTS = 300_000
"""On identities. With many classes, only the commonest words have any."""
_STEPS, _WORK = 60, 50_000_000
"""The fit's steps are fewer where rows times classes times steps would pass this."""


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Surrogate:
    """Logistic regression on a text's words, each known by its vector and its identity.

    A text's logits are the sum of its words' effects over the root of its length.
    """

    def __init__(self, labels: Sequence[str], language: Language) -> None:
        self.labels, self.language = tuple(labels), language
        self._meaning = np.zeros((WIDTH, len(self.labels)))
        self._identity = np.zeros((1, len(self.labels)))
        self._rows: dict[str, int] = {}
        """Of `_identity`. Its last row, of zeros, is for all other words."""
        self._bias = np.zeros(len(self.labels))

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Self:
        vocabulary, bags = _bags(texts)
        if not vocabulary:
            return self
        vectors = self.language.word_vectors(vocabulary)
        uses = np.bincount(bags.indices, minlength=len(vocabulary))
        common = np.sort(np.argsort(-uses, kind="stable")[: _MOST_WEIGHTS // len(self.labels)])
        features = sparse.hstack(
            [bags[:, common] * _IDENTITY_SCALE, np.full((len(texts), 1), 2.0)], format="csr"
        )
        dense = bags @ vectors * _MEANING_SCALE
        numbers = {label: number for number, label in enumerate(self.labels)}
        wanted = np.arange(len(labels)), np.array([numbers[label] for label in labels])
        split = dense.shape[1]

        def loss(flat: Array) -> tuple[float, Array]:
            weights = flat.reshape(-1, len(self.labels))
            logs = special.log_softmax(dense @ weights[:split] + features @ weights[split:], axis=1)
            error = np.exp(logs)
            error[wanted] -= 1
            slope = np.vstack([dense.T @ error, features.T @ error]) + weights
            return flat @ flat / 2 - logs[wanted].sum(), slope.ravel()

        start = np.zeros((split + features.shape[1]) * len(self.labels))
        options = {"maxiter": min(_STEPS, max(8, _WORK // (len(texts) * len(self.labels))))}
        found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        weights = found.x.reshape(-1, len(self.labels))
        self._meaning = weights[:split] * _MEANING_SCALE
        self._identity = np.vstack([weights[split:-1] * _IDENTITY_SCALE, 0 * weights[-1]])
        self._rows = {vocabulary[word]: row for row, word in enumerate(common)}
        self._bias = weights[-1] * 2.0
        return self

    def effects(
        self, words: Sequence[str], vectors: Vectors | None = None, classes: list[int] | None = None
    ) -> Array:
        """One row for each word, and one column for each label. A row sums to zero.

        `vectors` are the words' own, where the caller has them already. `classes` picks columns.
        """
        if vectors is None:
            vectors = self.language.word_vectors([word.lower() for word in words])
        rows = np.array([self._rows.get(word.lower(), -1) for word in words], dtype=np.intp)
        columns = np.arange(len(self.labels)) if classes is None else classes
        effects: Array = (
            vectors @ self._meaning[:, columns] + self._identity[rows[:, None], columns]
        )
        return effects

    def logits(self, texts: Sequence[str]) -> Array:
        vocabulary, bags = _bags(texts)
        own = bags @ self._identity[[self._rows.get(word, -1) for word in vocabulary]]
        logits: Array = bags @ self.language.word_vectors(vocabulary) @ self._meaning + own
        return logits + self._bias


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
