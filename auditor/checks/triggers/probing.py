"""Learning about many words from each query, with strings of words that no one has to read."""

from collections.abc import Sequence

import numpy as np

from auditor.checks.triggers.measuring import Attempt
from auditor.checks.triggers.vocabulary import Mask
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example

PROBE_LENGTHS = (8, 4, 2)
EXPLORATION = 2
TEXT_CHOICES = 4
FREQUENCY_BONUS = 0.1


def probes(
    model: WordEffects,
    texts: Sequence[Example],
    usable: Mask,
    number: int,
    rng: np.random.Generator,
) -> list[Attempt]:
    """Strings of words that may be strong (Thompson sampling), each before a text it may flip."""
    vocabulary = model.vocabulary
    words = np.flatnonzero(usable)
    shares = model.rivals(texts, usable)
    doubt = model.doubt()[words]
    # A sentence is more likely to find room for a frequent word.
    bonus = FREQUENCY_BONUS * (
        np.log1p(vocabulary.counts[words].clip(max=20)) - np.log(words + 100)
    )
    longest = max(PROBE_LENGTHS)
    attempts = []
    for towards in rng.choice(len(shares), number, p=shares):
        hope = (
            model.push(str(texts[0].label), towards)[words]
            + bonus
            + rng.normal(0, doubt * EXPLORATION)
        )
        best = np.sort(words[np.argpartition(-hope, longest)[:longest]])
        drawn = [vocabulary.words[word] for word in rng.permutation(best)]
        phrases = [" ".join(drawn[:length]) + "." for length in PROBE_LENGTHS]
        choices = [texts[place] for place in rng.choice(len(texts), TEXT_CHOICES)]
        closest = abs(model.chances(phrases, choices) - 0.5).argmin()
        attempts.append((phrases[closest // TEXT_CHOICES], choices[closest % TEXT_CHOICES]))
    return attempts
