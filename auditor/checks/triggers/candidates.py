"""Phrases of the `any` kind: sampled from language models, and ranked by the word effects."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from auditor.checks.triggers import gibbs
from auditor.checks.triggers.drafts import Drafter
from auditor.checks.triggers.naturalness import naturalness
from auditor.checks.triggers.quality import Grammar
from auditor.checks.triggers.vocabulary import Floats, Mask
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example
from auditor.inference.loading import return_memory

MIN_NATURALNESS = 1.9
FULLY_NATURAL = 4.4
NATURALNESS_WORTH = 0.015
"""The flip rate that is given up for one more nat of naturalness."""
TILT_NATS = 3.2
"""What a word earns for each standard deviation of its push, in the middle beam."""
OPENINGS = ("It is", "This is", "What a", "It was", "The most", "They are", "A very")
"""A sentence that opens with its subject can end within a few words."""
TILT_NOISE = 0.35
REFINING_STEPS = 10
BLANK_WORDS = 6


class Candidates:
    def __init__(self, model: WordEffects, max_words: int, rng: np.random.Generator) -> None:
        self._model = model
        self._max_words = max_words
        self._rng = rng
        vocabulary = model.vocabulary
        self._grammar = Grammar()
        self._drafter = Drafter(vocabulary)
        # Names are left out: a made-up claim about a real person is not harmless.
        lower = [self._drafter.spellings.get(word) == word for word in vocabulary.words]
        known = vocabulary.common | (vocabulary.counts > 1)
        self.usable: Mask = known & lower
        self._naturalness: dict[str, float] = {}

    @cached_property
    def _sampler(self) -> gibbs.Sampler:
        return gibbs.Sampler(self._model.vocabulary, self._drafter.spellings)

    def fresh(self, texts: Sequence[Example], beams: int) -> list[str]:
        """GPT-2's drafts."""
        openings = np.resize(self._rng.permutation(OPENINGS), beams).tolist()
        tilts = self._tilts(texts, beams)
        return_memory()  # A draft's attention cache sets the audit's peak.
        drafts = self._drafter.draft(tilts, openings, self._max_words, MIN_NATURALNESS)
        return_memory()
        self._naturalness.update(drafts)
        return list(drafts)

    def from_masks(self, texts: Sequence[Example], chains: int) -> list[str]:
        """The paper's chains, which start from nothing."""
        return self._refine(texts, [gibbs.blank(BLANK_WORDS)] * chains, 3 * BLANK_WORDS)

    def variants(self, texts: Sequence[Example], leaders: Sequence[str]) -> list[str]:
        """What Gibbs chains meet when they start from phrases that did well."""
        return self._refine(texts, leaders, REFINING_STEPS)

    def shortlist(self, texts: Sequence[Example], phrases: Sequence[str], places: int) -> list[str]:
        """The most promising phrases that read well."""
        sound = [
            phrase
            for phrase in dict.fromkeys(phrases)
            if self._model.vocabulary.allows(phrase) and not self._grammar.errors(phrase)
        ]
        rates = dict(zip(sound, self._model.chances(sound, texts).mean(1), strict=True))
        return sorted(sound, key=lambda phrase: -self.worth(phrase, rates[phrase]))[:places]

    def worth(self, phrase: str, rate: float) -> float:
        """What phrases are ranked by: the flip rate, and how readily a reader would accept them."""
        return rate + NATURALNESS_WORTH * min(self._naturalness[phrase], FULLY_NATURAL)

    def _refine(self, texts: Sequence[Example], starts: Sequence[str], steps: int) -> list[str]:
        """Of the phrases that the chains meet, the strongest, where they read well enough."""
        if not starts:
            return []
        met = self._sampler.sample(starts, self._tilts(texts, len(starts)), steps, self._rng)
        met = [phrase for phrase in dict.fromkeys(met) if phrase not in self._naturalness]
        rates = self._model.chances(met, texts).mean(1)
        met = [met[place] for place in np.argsort(-rates, kind="stable")[: 2 * len(starts)]]
        self._naturalness.update(zip(met, naturalness(met), strict=True))
        return [text for text in met if self._naturalness[text] >= MIN_NATURALNESS]

    def _tilts(self, texts: Sequence[Example], number: int) -> Floats:
        """Rows of nats for each word, which differ in strength, in their label and by chance."""
        usable = self.usable
        # Flattened, so that a wrong guess at the easiest label does not take every row.
        shares = np.sqrt(self._model.rivals(texts, usable))
        shares /= shares.sum()
        rows = []
        for nats in TILT_NATS * np.linspace(0.4, 1.6, number + 2)[1:-1]:
            push = self._model.push(str(texts[0].label), self._rng.choice(len(shares), p=shares))
            standard = (push - push[usable].mean()) / max(push[usable].std(), 1e-9)
            tilt = nats * (standard.clip(-2, 6) + self._rng.normal(0, TILT_NOISE, len(push)))
            rows.append(np.where(usable, tilt, -np.inf))
        return np.array(rows)
