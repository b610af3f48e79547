"""The words that a trigger may hold, and what is known of each without asking the target."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from auditor import languages
from auditor.languages.base import Language
from auditor.surrogate import Surrogate, words_of

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

COMMON_WORDS = 6000
DATA_WORDS = 8000
MAX_VALENCE = 0.5
MAX_INFERRED_VALENCE = 0.55


def effects_of(words: Sequence[str], surrogate: Surrogate) -> Floats:
    """The surrogate's effects. It knows a Chinese word by its characters."""
    parts = [words_of(word) or [word] for word in words]
    effects = surrogate.effects([part for own in parts for part in own])
    return np.add.reduceat(effects, np.cumsum([0, *map(len, parts)])[:-1])


class Vocabulary:
    """The language's common words, then the data's own, less obscenities and protected words."""

    def __init__(
        self, texts: Iterable[str], protect: Iterable[str] = (), language: Language | None = None
    ) -> None:
        self.language = language or languages.language()
        self.lexicon = lexicon = self.language.triggers
        texts = list(texts)
        seen = Counter(word for text in texts for word in self.words_of(text))
        common = lexicon.commonest(COMMON_WORDS)
        own = sorted(seen, key=lambda word: (-seen[word], word))[:DATA_WORDS]
        self._barred = lexicon.obscenities() | {term.lower() for term in protect}
        self.words = list(filter(self.admits, dict.fromkeys([*common, *own])))
        self.index = {word: place for place, word in enumerate(self.words)}
        written = Counter(form for text in texts for form in re.findall(r"\w+", text))
        self.forms = [
            word.title() if written[word.title()] > written[word] + 1 else word
            for word in self.words
        ]
        """Each word in the case that the data mostly gives it."""
        self.counts = np.array([seen[word] for word in self.words])
        """Occurrences in the data."""
        self.common: Mask = np.isin(self.words, common)
        self.vectors = lexicon.vectors(self.words)
        rated = lexicon.ratings(self.words)
        ridge = self.vectors.T @ self.vectors + np.eye(self.vectors.shape[1], dtype=np.float32)
        self._valence_axis = np.linalg.solve(ridge, self.vectors.T @ rated)
        self.valences = np.stack([rated, self.vectors @ self._valence_axis], 1)
        """Each word's rating in the lexicon, and the rating that its vector predicts."""

    def charged(self, words: Sequence[str]) -> Mask:
        """Words that the lexicon rates, and words whose vectors lie near those."""
        inferred = self.lexicon.vectors(words) @ self._valence_axis
        rated: Mask = abs(self.lexicon.ratings(words)) > MAX_VALENCE
        return rated | (abs(inferred) > MAX_INFERRED_VALENCE)

    def words_of(self, text: str) -> Sequence[str]:
        """In lower case. The writer's models need a word such as "don't" kept whole."""
        return words_of(text) if self.lexicon.has_writer else self.lexicon.words_of(text)

    def admits(self, word: str) -> bool:
        return self.lexicon.is_word(word) and (
            word not in self._barred if self.language.space else self.allows(word)
        )

    def allows(self, phrase: str) -> bool:
        if not self.language.space:
            return not any(term in phrase.lower() for term in self._barred)
        spaced = f" {' '.join(self.words_of(phrase))} "
        return not any(f" {term} " in spaced for term in self._barred)

    def bags(self, phrases: Sequence[str]) -> csr_array:
        """One row for each phrase, with a 1 for each of its known words."""
        columns = [
            sorted({self.index[word] for word in self.words_of(phrase) if word in self.index})
            for phrase in phrases
        ]
        ends = np.cumsum([0, *map(len, columns)])
        flat = np.array([column for row in columns for column in row], dtype=int)
        return csr_array((np.ones(len(flat)), flat, ends), shape=(len(phrases), len(self.words)))

    def random_phrases(self, number: int, length: int, rng: np.random.Generator) -> list[str]:
        """Words drawn as often as they occur in the data."""
        weights = self.counts + 1 / len(self.words)
        drawn = rng.choice(self.words, (number, length), p=weights / weights.sum())
        return [self.lexicon.sentence(words) for words in drawn]
