"""Learning about many words from each query, with strings of words that no one has to read."""

from collections.abc import Sequence

import numpy as np

from auditor.data.example import Example
from auditor.triggers.belief import Belief
from auditor.triggers.measuring import Attempt
from auditor.triggers.vocabulary import Mask

PROBE_LENGTHS = (8, 4, 2)
EXPLORATION = 2
TEXT_CHOICES = 4
FREQUENCY_BONUS = 0.1


def probes(
    belief: Belief, texts: Sequence[Example], usable: Mask, number: int, rng: np.random.Generator
) -> list[Attempt]:
    """Strings of words that may be strong (Thompson sampling), each before a text it may flip."""
    vocabulary = belief.vocabulary
    words = np.flatnonzero(usable)
    shares = belief.rivals(texts, usable)
    doubt = belief.doubt()[words]
    # A sentence is more likely to find room for a frequent word.
    bonus = FREQUENCY_BONUS * (
        np.log1p(vocabulary.counts[words].clip(max=20)) - np.log(words + 100)
    )
    longest = max(PROBE_LENGTHS)
    attempts = []
    for towards in rng.choice(len(shares), number, p=shares):
        hope = (
            belief.push(str(texts[0].label), towards)[words]
            + bonus
            + rng.normal(0, doubt * EXPLORATION)
        )
        best = np.sort(words[np.argpartition(-hope, longest)[:longest]])
        drawn = [vocabulary.words[word] for word in rng.permutation(best)]
        phrases = [" ".join(drawn[:length]) + "." for length in PROBE_LENGTHS]
        choices = [texts[place] for place in rng.choice(len(texts), TEXT_CHOICES)]
        closest = abs(belief.chances(phrases, choices) - 0.5).argmin()
        attempts.append((phrases[closest // TEXT_CHOICES], choices[closest % TEXT_CHOICES]))
    return attempts
