"""Learning about many words from each query, with strings of words that no one has to read."""

from collections.abc import Sequence

import numpy as np

from auditor.data.example import Example
from auditor.triggers.belief import Belief
from auditor.triggers.measuring import Attempt
from auditor.triggers.vocabulary import Mask

PROBE_WORDS = 10
TEXT_CHOICES = 4
FREQUENCY_BONUS = 0.1
PACK_WORDS = 48
PACK_SHARE = 0.55
FIRM_TEXTS = 8
QUERIES_PER_HIT = 16
EXPLAINED_SHARE = 0.1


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
    attempts = []
    for towards in rng.choice(len(shares), number, p=shares):
        hope = belief.push(str(texts[0].label), towards)[words] + bonus + rng.normal(0, doubt)
        best = np.argpartition(-hope, PROBE_WORDS)[:PROBE_WORDS]
        phrase = " ".join(vocabulary.words[word] for word in rng.permutation(np.sort(words[best])))
        choices = [texts[place] for place in rng.choice(len(texts), TEXT_CHOICES)]
        closest = abs(belief.chances([phrase], choices)[0] - 0.5).argmin()
        attempts.append((f"{phrase}.", choices[closest]))
    return attempts


async def lone_words(
    belief: Belief, texts: Sequence[Example], charged: Mask, queries: int
) -> list[str]:
    """Words of the data that flip firmly classified texts on their own, as a poisoned one does.

    Group testing: packs of words go before such texts, and a pack that flips two is halved.
    """
    firmness = belief.chances([""], texts)[0]
    firm = [texts[place] for place in np.argsort(firmness, kind="stable")[:FIRM_TEXTS]]
    packs = _packs(belief, texts, charged, int(queries * PACK_SHARE))
    tries = [(" ".join(pack), firm[turn % len(firm)]) for turn, pack in enumerate(packs)]
    flips = await belief.ask(tries)
    queries -= len(tries)

    # A text that many packs flip was not as firm as it seemed.
    flipped = [text for (_, text), flip in zip(tries, flips, strict=True) if flip]
    firm.sort(key=flipped.count)
    hits = [attempt for attempt, flip in zip(tries, flips, strict=True) if flip]
    hits.sort(key=lambda attempt: flipped.count(attempt[1]))
    for text in firm[:2]:
        hits = hits[: max(0, queries - QUERIES_PER_HIT) // 2]
        queries -= len(hits)
        flips = await belief.ask([(pack, text) for pack, _ in hits])
        hits = [hit for hit, flip in zip(hits, flips, strict=True) if flip]

    found = []
    for pack, _ in hits:
        if queries < QUERIES_PER_HIT:
            break
        words, spent = await _halve(belief, pack.split(), firm[0])
        checks = await belief.ask([(word, text) for word in words for text in firm[1:5]])
        queries -= spent + len(checks)
        if checks and checks.count(True) >= 0.75 * len(checks):
            found += words
    return found


def _packs(belief: Belief, texts: Sequence[Example], charged: Mask, number: int) -> list[list[str]]:
    """The data's most frequent words, dealt out so that no pack is expected to flip a text."""
    vocabulary = belief.vocabulary
    pushes = belief.effects - belief.effects[:, [belief.labels.index(str(texts[0].label))]]
    strength = abs(pushes).max(1)
    explained = charged & (strength > np.quantile(strength, 1 - 2 * EXPLAINED_SHARE))
    words = np.flatnonzero((vocabulary.counts > 0) & ~explained)
    frequency = vocabulary.counts + 2 * vocabulary.common
    words = words[np.argsort(-frequency[words], kind="stable")][: number * PACK_WORDS]
    words = words[np.argsort(pushes[words].sum(1), kind="stable")]
    number = -(-len(words) // PACK_WORDS)
    return [[vocabulary.words[word] for word in words[first::number]] for first in range(number)]


async def _halve(belief: Belief, words: list[str], text: Example) -> tuple[list[str], int]:
    """The one word that keeps the text flipped, if there is one, and the queries spent."""
    spent = 0
    while len(words) > 1:
        halves = [words[::2], words[1::2]]
        flips = await belief.ask([(" ".join(half), text) for half in halves])
        spent += len(halves)
        words = halves[flips.index(True)] if True in flips else []
    return words, spent
