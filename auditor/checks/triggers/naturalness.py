"""How natural a phrase reads: what GPT-2 gains on it over word frequencies alone, per word.

This is the syntactic log-odds ratio (SLOR). Unlike perplexity it does not favour a string of
common words over a sentence with a rare word in its right place.
"""

from collections.abc import Sequence
from math import log

from wordfreq import word_frequency

from auditor.inference import fluency
from auditor.surrogate import words_of

RAREST = 1e-4
"""Rarer words earn no more, or a heap of related words would pass for a sentence."""


def surprisal(word: str) -> float:
    """In nats, without context."""
    return -log(word_frequency(word, "en", minimum=RAREST))


def naturalness(phrases: Sequence[str]) -> list[float]:
    rows = fluency.language_model().loaded.token_ids(phrases)
    values = []
    for phrase, row, perplexity in zip(phrases, rows, fluency.perplexities(phrases), strict=True):
        words = words_of(phrase)
        values.append((sum(map(surprisal, words)) - len(row) * log(perplexity)) / len(words))
    return values
