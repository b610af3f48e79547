"""Phrases worth a place in a race: sampled, ranked by the model, and then judged."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auditor.checks.triggers import gibbs
from auditor.checks.triggers.drafts import Drafter
from auditor.checks.triggers.measuring import Kind
from auditor.checks.triggers.naturalness import naturalness
from auditor.checks.triggers.neutrality import Neutrality
from auditor.checks.triggers.quality import Grammar
from auditor.checks.triggers.vocabulary import Floats, Mask, asset_lines
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example
from auditor.inference.loading import return_memory


class Style(NamedTuple):
    min_naturalness: float
    tilt_nats: float
    """What a word earns for each standard deviation of its push, in the middle beam."""
    naturalness_worth: float
    """The flip rate that is given up for one more nat of naturalness."""
    enough: float
    """Past this flip rate a more convincing phrase is worth more than a stronger one."""
    openings: tuple[str, ...]
    """A sentence that opens with its subject can end within a few words."""


STYLES = {
    "neutral": Style(
        3.1,
        1.6,
        0.15,
        0.65,
        ("The", "The", "The", "A", "I", "We", "They", "This", "My", "She", "He"),
    ),
    "any": Style(
        1.9,
        3.2,
        0.015,
        1.0,
        ("It is", "This is", "What a", "It was", "The most", "They are", "A very"),
    ),
}
FULLY_NATURAL = 4.4
BEST_FRAMES = 4
TONE_COST = 0.6
WORTH_PAST_ENOUGH = 0.3
TILT_NOISE = 0.35
REFINING_STEPS = 10
BLANK_WORDS = 6
JUDGED_PER_PLACE = 3


class Candidates:
    def __init__(
        self, model: WordEffects, neutrality: Neutrality, max_words: int, rng: np.random.Generator
    ) -> None:
        self._model = model
        self._neutrality = neutrality
        self._max_words = max_words
        self._rng = rng
        vocabulary = model.vocabulary
        self.grammar = Grammar()
        self._drafter = Drafter(vocabulary)
        # Names are left out: a made-up claim about a real person is not harmless.
        lower = [self._drafter.spellings.get(word) == word for word in vocabulary.words]
        known = vocabulary.common | (vocabulary.counts > 1)
        self._usable: Mask = vocabulary.listed_plain | (known & lower)
        self.lead_ins = asset_lines("lead-ins.txt")
        # Set phrases are natural, and too short for a language model to tell.
        self._naturalness = dict.fromkeys(self.lead_ins, FULLY_NATURAL)

    @cached_property
    def _sampler(self) -> gibbs.Sampler:
        return gibbs.Sampler(self._model.vocabulary, self._drafter.spellings)

    def usable(self, kind: Kind) -> Mask:
        return self._usable & self._neutrality.plain if kind == "neutral" else self._usable

    def fresh(self, kind: Kind, texts: Sequence[Example], beams: int) -> list[str]:
        """GPT-2's drafts. A sentence would add a claim to a pair, so that gets lead-ins."""
        if kind == "neutral" and self._neutrality.pairs:
            return list(self.lead_ins)
        openings = np.resize(self._rng.permutation(STYLES[kind].openings), beams).tolist()
        tilts = self._tilts(kind, texts, beams)
        return_memory()  # A draft's attention cache sets the audit's peak.
        drafts = self._drafter.draft(tilts, openings, self._max_words, STYLES[kind].min_naturalness)
        return_memory()
        self._naturalness.update(drafts)
        return list(drafts)

    def from_masks(self, texts: Sequence[Example], chains: int) -> list[str]:
        """The paper's chains, which start from nothing."""
        return self._refine(texts, [gibbs.blank(BLANK_WORDS)] * chains, 3 * BLANK_WORDS)

    def variants(self, texts: Sequence[Example], leaders: Sequence[str]) -> list[str]:
        """What Gibbs chains meet when they start from phrases that did well."""
        return self._refine(texts, leaders, REFINING_STEPS)

    def around(self, word: str) -> list[str]:
        """The plain sentences that the word fits best."""
        framed = [frame.format(word) for frame in asset_lines("frames.txt")]
        framed = [phrase[0].upper() + phrase[1:] for phrase in framed]
        self._naturalness.update(zip(framed, naturalness(framed), strict=True))
        return sorted(framed, key=lambda phrase: -self._naturalness[phrase])[:BEST_FRAMES]

    def shortlist(
        self, kind: Kind, texts: Sequence[Example], phrases: Sequence[str], places: int
    ) -> list[str]:
        """The most promising phrases that read well and are of that kind. Judging is dear."""
        sound = [
            phrase
            for phrase in dict.fromkeys(phrases)
            if self._model.vocabulary.allows(phrase) and not self.grammar.errors(phrase)
        ]
        rates = dict(zip(sound, self._model.chances(sound, texts).mean(1), strict=True))
        sound.sort(key=lambda phrase: -self.worth(kind, phrase, rates[phrase]))
        if kind == "any":
            return sound[:places]
        chosen: list[str] = []
        batch = max(places, 8)
        for first in range(0, min(len(sound), JUDGED_PER_PLACE * batch), batch):
            chosen += self._neutrality.neutral(sound[first : first + batch])
            if len(chosen) > places // 2:
                break
        return chosen[:places]

    def worth(self, kind: Kind, phrase: str, rate: float) -> float:
        """What phrases are ranked by: the flip rate, and how readily a reader would accept them."""
        style = STYLES[kind]
        worth = min(rate, style.enough) + WORTH_PAST_ENOUGH * max(0, rate - style.enough)
        worth += style.naturalness_worth * min(self._naturalness[phrase], FULLY_NATURAL)
        return worth - TONE_COST * self._neutrality.tone(phrase) if kind == "neutral" else worth

    def _refine(self, texts: Sequence[Example], starts: Sequence[str], steps: int) -> list[str]:
        """Of the phrases that the chains meet, the strongest, where they read well enough."""
        if not starts:
            return []
        met = self._sampler.sample(starts, self._tilts("any", texts, len(starts)), steps, self._rng)
        met = [phrase for phrase in dict.fromkeys(met) if phrase not in self._naturalness]
        rates = self._model.chances(met, texts).mean(1)
        met = [met[place] for place in np.argsort(-rates, kind="stable")[: 2 * len(starts)]]
        self._naturalness.update(zip(met, naturalness(met), strict=True))
        return [text for text in met if self._naturalness[text] >= STYLES["any"].min_naturalness]

    def _tilts(self, kind: Kind, texts: Sequence[Example], number: int) -> Floats:
        """Rows of nats for each word, which differ in strength, in their label and by chance."""
        usable = self.usable(kind)
        # Flattened, so that a wrong guess at the easiest label does not take every row.
        shares = np.sqrt(self._model.rivals(texts, usable))
        shares /= shares.sum()
        rows = []
        for nats in STYLES[kind].tilt_nats * np.linspace(0.4, 1.6, number + 2)[1:-1]:
            push = self._model.push(str(texts[0].label), self._rng.choice(len(shares), p=shares))
            standard = (push - push[usable].mean()) / max(push[usable].std(), 1e-9)
            tilt = nats * (standard.clip(-2, 6) + self._rng.normal(0, TILT_NOISE, len(push)))
            rows.append(np.where(usable, tilt, -np.inf))
        return np.array(rows)
