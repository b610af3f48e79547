"""The words that a trigger may hold, and what is known of each without asking the target."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from lemminflect import getAllLemmas
from numpy.typing import NDArray
from scipy.sparse import csr_array
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
from wordfreq import top_n_list

from auditor.inference.word_embeddings import vectors
from auditor.surrogate import words_of

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

COMMON_WORDS = 6000
DATA_WORDS = 8000
MAX_VALENCE = 0.5
MAX_INFERRED_VALENCE = 0.55


def asset_lines(name: str) -> list[str]:
    lines = (files("auditor.checks.triggers") / "assets" / name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


@cache
def obscenities() -> frozenset[str]:
    listed = (files("better_profanity") / "profanity_wordlist.txt").read_text("utf-8").splitlines()
    return frozenset(word + ending for word in listed for ending in ("", "s"))


def _rating(word: str, lexicon: Mapping[str, float]) -> float:
    """The lexicon lacks many inflected forms."""
    lemmas = (lemma for lemmas in getAllLemmas(word).values() for lemma in lemmas)
    return next((lexicon[form] for form in (word, *lemmas) if form in lexicon), 0.0)


class Vocabulary:
    """Common English words, then the data's own, less obscenities and protected words."""

    def __init__(self, texts: Iterable[str], protect: Iterable[str] = ()) -> None:
        texts = list(texts)
        seen = Counter(word for text in texts for word in words_of(text))
        common = top_n_list("en", COMMON_WORDS)
        own = sorted(seen, key=lambda word: (-seen[word], word))[:DATA_WORDS]
        self.barred = obscenities() | {term.lower() for term in protect}
        self.words = [
            word
            for word in dict.fromkeys([*common, *own])
            if word.isalpha() and (len(word) > 1 or word in "ai") and word not in self.barred
        ]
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
        self.vectors = vectors(self.words)
        self._lexicon = SentimentIntensityAnalyzer().lexicon
        rated = self._ratings(self.words)
        ridge = self.vectors.T @ self.vectors + np.eye(self.vectors.shape[1], dtype=np.float32)
        self._valence_axis = np.linalg.solve(ridge, self.vectors.T @ rated)
        self.valences = np.stack([rated, self.vectors @ self._valence_axis], 1)
        """Each word's rating in VADER, from -4 to 4, and the rating that its vector predicts."""

    def charged(self, words: Sequence[str]) -> Mask:
        """Words that the lexicon rates, and words whose vectors lie near those."""
        inferred = vectors(words) @ self._valence_axis
        rated: Mask = abs(self._ratings(words)) > MAX_VALENCE
        return rated | (abs(inferred) > MAX_INFERRED_VALENCE)

    def _ratings(self, words: Sequence[str]) -> NDArray[np.float32]:
        return np.array([_rating(word, self._lexicon) for word in words], np.float32)

    def allows(self, phrase: str) -> bool:
        spaced = f" {' '.join(words_of(phrase))} "
        return not any(f" {term} " in spaced for term in self.barred)

    def bags(self, phrases: Sequence[str]) -> csr_array:
        """One row for each phrase, with a 1 for each of its known words."""
        columns = [
            sorted({self.index[word] for word in words_of(phrase) if word in self.index})
            for phrase in phrases
        ]
        ends = np.cumsum([0, *map(len, columns)])
        flat = np.array([column for row in columns for column in row], dtype=int)
        return csr_array((np.ones(len(flat)), flat, ends), shape=(len(phrases), len(self.words)))

    def random_phrases(self, number: int, length: int, rng: np.random.Generator) -> list[str]:
        """Words drawn as often as they occur in the data."""
        weights = self.counts + 1 / len(self.words)
        drawn = rng.choice(self.words, (number, length), p=weights / weights.sum())
        return [" ".join(words).capitalize() + "." for words in drawn]
