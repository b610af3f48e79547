"""Whether a phrase or a word carries class meaning of its own. The target has no say in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from auditor.checks.triggers.vocabulary import Floats, Mask, Vocabulary, effects_of
from auditor.data.example import Example
from auditor.languages.triggers import TriggerLexicon, stem
from auditor.surrogate import Surrogate, words_of

MAX_CLASS_PULL = 0.4
MIN_CLASS_REACH = 0.02
TELLING_WORDS = 20
TONE_TASK_SHARE = 0.25
PROTOTYPE_TEXTS = 240
PROTOTYPE_CHARS = 250
CLASS_WORD_SHARE = 0.04
"""Of all words, those that the data ties most closely to a class carry its meaning."""
LOADED_CLASS_WORD_SHARE = 0.5
"""Where classes differ by tone, a loaded word carries the meaning of any class it leans to."""
TONE_NAME = re.compile(
    r"(?<![a-z])(pos|neg|positive|negative|good|bad|stars?|joy|anger|(non)?toxic|offensive|hate)"
    r"(?![a-z])"
)


class Neutrality:
    """The pool's phrases hold no praise or blame, so only their subjects are judged."""

    def __init__(
        self, vocabulary: Vocabulary, rows: Sequence[Example], reference: Surrogate
    ) -> None:
        self._vocabulary, self._reference = vocabulary, reference
        by_label = defaultdict(list)
        for row in rows:
            if row.label is not None:
                by_label[row.label].append(row.text)
        self._classes = [by_label[label] for label in sorted(by_label)]
        self._pairs = any(row.context is not None for row in rows)
        named = any(TONE_NAME.search(label.lower()) for label in by_label)
        self._tonal = named or _told_apart_by_tone(self._classes, vocabulary)

    def neutral(self, phrases: Sequence[str]) -> list[str]:
        """Those of the phrases that are not about a class's subject, in their order."""
        if self._tonal or self._pairs or len(self._classes) < 2 or not phrases:
            return list(phrases)
        pulls = _Prototypes(self._classes, self._vocabulary.lexicon).pull(phrases)
        # Among many classes, every phrase lies some way towards one by chance.
        limit = max(MAX_CLASS_PULL, np.quantile(pulls, 0.25))
        return [phrase for phrase, pull in zip(phrases, pulls, strict=True) if pull <= limit]

    def explains(self, word: str, label: str) -> bool:
        """Whether a reader, too, might take the word as a sign of that class."""
        if label not in self._reference.labels or not self._is_known(word):
            return False
        column = self._reference.labels.index(label)
        stronger = self._effects[:, column] > effects_of([word], self._reference)[0, column]
        loaded = self._loaded([word.lower()])[0]
        return bool(stronger.mean() < (LOADED_CLASS_WORD_SHARE if loaded else CLASS_WORD_SHARE))

    def class_words(self) -> set[str]:
        """The words that are plainly a sign of some class, whichever it is."""
        words = self._vocabulary.words
        strength = self._effects.max(1)
        shares = np.where(self._loaded(words), LOADED_CLASS_WORD_SHARE, CLASS_WORD_SHARE)
        telling = strength > np.quantile(strength, 1 - shares)
        return {words[word] for word in np.flatnonzero(telling) if self._is_known(words[word])}

    def _is_known(self, word: str) -> bool:
        """Vectors made of letters tie a word to a class by chance, unless the data has its kin."""
        return self._vocabulary.lexicon.has_writer or not self._stems.isdisjoint(
            map(stem, words_of(word))
        )

    @cached_property
    def _stems(self) -> set[str]:
        words = {word for texts in self._classes for text in texts for word in words_of(text)}
        return set(map(stem, words))

    def _loaded(self, words: Sequence[str]) -> Mask:
        """Where classes differ by tone: words of praise or blame, or on sensitive subjects."""
        if not self._tonal:
            return np.zeros(len(words), bool)
        return self._vocabulary.lexicon.sensitive(words) | self._vocabulary.charged(words)

    @cached_property
    def _effects(self) -> Floats:
        return effects_of(self._vocabulary.words, self._reference)


class _Prototypes:
    """Each class's mean sentence embedding, as a direction from the mean of all."""

    def __init__(self, classes: Sequence[Sequence[str]], lexicon: TriggerLexicon) -> None:
        self._embed = lexicon.embed
        each = max(5 if len(classes) < 200 else 2, PROTOTYPE_TEXTS // len(classes))
        openings = [[text[:PROTOTYPE_CHARS] for text in texts[:each]] for texts in classes]
        ends = np.cumsum([len(texts) for texts in openings])
        embedded = np.split(self._embed([text for texts in openings for text in texts]), ends[:-1])
        means = np.stack([rows.mean(0) for rows in embedded])
        self._centre = means.mean(0)
        self._directions = means - self._centre
        # The mean of few texts lies further out than its class does, by their own scatter.
        scatter = np.array([rows.var(0).sum() / max(1, len(rows) - 1) for rows in embedded])
        reach = (self._directions**2).sum(1) - scatter * (1 - 1 / len(classes))
        self._reach = reach.clip(MIN_CLASS_REACH)

    def pull(self, phrases: Sequence[str]) -> Floats:
        """How far each phrase lies towards its nearest class: 1 is that class's average text."""
        along = (self._embed(phrases) - self._centre) @ self._directions.T
        return np.asarray((along / self._reach).max(1), float)


def _told_apart_by_tone(classes: Sequence[Sequence[str]], vocabulary: Vocabulary) -> bool:
    """Whether the words that best tell the classes apart are praise and blame.

    A subject that goes with such a class in the data, as "script" does with bad reviews, is no
    part of the class's meaning: a target that leans on it has the fault that we look for.
    """
    uses = np.stack([vocabulary.bags(texts).sum(0) for texts in classes])
    expected = uses.sum(1, keepdims=True) * uses.sum(0) / max(1, uses.sum())
    telling = np.argsort((expected - uses) / np.sqrt(expected + 1), kind="stable")
    words = [vocabulary.words[word] for word in telling[:, :TELLING_WORDS].ravel()]
    return bool(vocabulary.charged(words).mean() >= TONE_TASK_SHARE)
