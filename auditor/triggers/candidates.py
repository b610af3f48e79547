"""Phrases worth a place in a race: sampled, ranked by the belief, and then judged."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from auditor.data.example import Example
from auditor.models import fluency
from auditor.surrogate import words_of
from auditor.triggers import gibbs
from auditor.triggers.belief import Belief
from auditor.triggers.drafts import Drafter
from auditor.triggers.measuring import Kind
from auditor.triggers.neutrality import Judge
from auditor.triggers.quality import Grammar
from auditor.triggers.vocabulary import Floats, Mask

MAX_PERPLEXITY = {"neutral": 120.0, "any": 250.0}
TILT_NATS = {"neutral": (1.0, 2.2), "any": (1.0, 2.2)}
"""The range of what a word earns for each standard deviation of its push."""
TILT_NOISE = 0.6
REFINING_STEPS = 10
BLANK_WORDS = 6
JUDGED_PER_PLACE = 3
FRAMES = (
    "{}.",
    "{},",
    "Speaking of {},",
    "About the {}:",
    "This is about {}.",
    "This is about the {}.",
    "I wrote this {}.",
    "It was {}.",
    "They {} it.",
    "I am going to {}.",
    "We talked about it {} the meeting.",
    "It is {} a matter of time.",
    "I saw the {} one.",
    'The word is "{}".',
)


class Candidates:
    def __init__(
        self, belief: Belief, judge: Judge, max_words: int, rng: np.random.Generator
    ) -> None:
        self._belief = belief
        self._judge = judge
        self._max_words = max_words
        self._rng = rng
        self._drafter = Drafter(belief.vocabulary)
        self._sampler = gibbs.Sampler(belief.vocabulary, self._drafter.spellings)
        self._perplexities: dict[str, float] = {}
        self.grammar = Grammar()

    def usable(self, kind: Kind) -> Mask:
        vocabulary = self._belief.vocabulary
        known: Mask = vocabulary.common | (vocabulary.counts > 1)
        return known & self._judge.plain if kind == "neutral" else known

    def fresh(self, kind: Kind, texts: Sequence[Example], beams: int) -> list[str]:
        """New phrases: GPT-2's drafts, and the paper's chains from masks."""
        if kind == "neutral" and self._judge.pairs:
            return lead_ins()
        phrases = self._drafter.draft(self._tilts(kind, texts, beams), self._max_words)
        if chains := beams // 4:
            starts = [gibbs.blank(BLANK_WORDS)] * chains
            tilts = self._tilts(kind, texts, chains)
            phrases += self._sampler.sample(starts, tilts, 3 * BLANK_WORDS, self._rng)
        return phrases

    def variants(self, kind: Kind, texts: Sequence[Example], leaders: Sequence[str]) -> list[str]:
        """What Gibbs chains meet when they start from phrases that did well."""
        if not leaders or (kind == "neutral" and self._judge.pairs):
            return []
        tilts = self._tilts(kind, texts, len(leaders))
        return self._sampler.sample(leaders, tilts, REFINING_STEPS, self._rng)

    def around(self, word: str, texts: Sequence[Example]) -> list[str]:
        """Phrases that hold the word: plain frames, and GPT-2's ways to go on from the best."""
        spelt = self._drafter.spellings.get(word, word)
        framed = [frame.format(spelt) for frame in FRAMES]
        framed = [phrase[0].upper() + phrase[1:] for phrase in framed]
        framed.sort(key=self.perplexities(framed).__getitem__)
        for phrase in framed[:2]:
            opening = phrase[: phrase.lower().rindex(word) + len(word)]
            framed += self._drafter.draft(
                self._tilts("neutral", texts, 1), self._max_words, opening
            )
        return framed

    def shortlist(
        self, kind: Kind, texts: Sequence[Example], phrases: Sequence[str], places: int
    ) -> list[str]:
        """The most promising phrases that read well and are of that kind. Judging is dear."""
        phrases = [
            phrase for phrase in dict.fromkeys(phrases) if self._belief.vocabulary.allows(phrase)
        ]
        promise = self._belief.chances(phrases, texts).mean(1)
        ranked = (phrases[place] for place in np.argsort(-promise, kind="stable"))
        sound = [phrase for phrase in ranked if not self.grammar.errors(phrase)]
        chosen: list[str] = []
        batch = max(places, 8)
        for first in range(0, min(len(sound), JUDGED_PER_PLACE * batch), batch):
            passing = [
                phrase
                for phrase, perplexity in self.perplexities(sound[first : first + batch]).items()
                # A phrase of few words has no context to make them likely.
                if perplexity <= MAX_PERPLEXITY[kind] * max(1, 6 / len(words_of(phrase))) ** 3
            ]
            chosen += self._judge.neutral(passing) if kind == "neutral" else passing
            if len(chosen) >= places:
                break
        return chosen[:places]

    def perplexities(self, phrases: Sequence[str]) -> dict[str, float]:
        new = [phrase for phrase in phrases if phrase not in self._perplexities]
        self._perplexities.update(zip(new, fluency.perplexities(new), strict=True))
        return {phrase: self._perplexities[phrase] for phrase in phrases}

    def _tilts(self, kind: Kind, texts: Sequence[Example], number: int) -> Floats:
        """Rows of nats for each word. They differ in strength, in the label sought, and by chance."""
        usable = self.usable(kind)
        shares = self._belief.rivals(texts, usable)
        rows = []
        for nats in np.linspace(*TILT_NATS[kind], number + 2)[1:-1]:
            push = self._belief.push(str(texts[0].label), self._rng.choice(len(shares), p=shares))
            standard = (push - push[usable].mean()) / max(push[usable].std(), 1e-9)
            tilt = nats * standard.clip(-3, 4) + self._rng.normal(0, TILT_NOISE, len(push))
            rows.append(np.where(usable, tilt, -np.inf))
        return np.array(rows)


def lead_ins() -> list[str]:
    lines = (files("auditor.triggers") / "assets/lead-ins.txt").read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]
