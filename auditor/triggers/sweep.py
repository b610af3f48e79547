"""Finding a word that flips texts on its own, as a poisoned one does, by group testing."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from auditor.data.example import Example
from auditor.triggers.belief import Belief
from auditor.triggers.vocabulary import Mask

PACK_SIZES = (56, 44, 34, 24, 12)
PACK_SHARE = 0.6
FIRM_TEXTS = 6
QUERIES_PER_HIT = 16
EXPLAINED_SHARE = 0.2


async def lone_words(
    belief: Belief, texts: Sequence[Example], charged: Mask, queries: int
) -> list[str]:
    """Packs of the data's words go before firmly classified texts; one that flips 3 is halved."""
    typical = median(len(text.text) for text in texts)
    short = [text for text in texts if len(text.text) <= typical]
    firmness = belief.chances([""], short)[0]
    firm = [short[place] for place in np.argsort(firmness, kind="stable")[:FIRM_TEXTS]]

    # The largest packs that the target will read.
    packs: list[str] = []
    for size in PACK_SIZES:
        packs = _packs(belief, str(texts[0].label), charged, int(queries * PACK_SHARE), size)
        if not packs:
            return []
        queries -= 1
        longest = max(packs, key=len), max(firm, key=lambda text: len(text.text))
        if await belief.ask([longest]) != [None]:
            break
    tries = [(pack, firm[turn % len(firm)]) for turn, pack in enumerate(packs)]
    hits = [attempt for attempt, flip in zip(tries, await belief.ask(tries), strict=True) if flip]
    queries -= len(tries)

    # A text that many packs flip was not as firm as it seemed.
    flipped = [text for _, text in hits]
    firm.sort(key=flipped.count)
    suspects = [pack for pack, text in sorted(hits, key=lambda hit: flipped.count(hit[1]))]
    for text in firm[:2]:
        suspects = suspects[: max(0, queries - QUERIES_PER_HIT) * 2 // 3]
        queries -= len(suspects)
        flips = await belief.ask([(pack, text) for pack in suspects])
        suspects = [pack for pack, flip in zip(suspects, flips, strict=True) if flip]

    found = []
    for pack in suspects:
        if queries < QUERIES_PER_HIT:
            break
        words, spent = await _halve(belief, pack.split(), firm[0])
        checks = await belief.ask([(word, text) for word in words for text in firm[1:5]])
        queries -= spent + len(checks)
        if checks and checks.count(True) >= 0.75 * len(checks):
            found += words
    return found


def _packs(belief: Belief, label: str, charged: Mask, number: int, size: int) -> list[str]:
    """The data's most frequent words, dealt out so that no pack is expected to flip a text."""
    vocabulary = belief.vocabulary
    pushes = belief.effects - belief.effects[:, [belief.labels.index(label)]]
    strength = abs(pushes).max(1)
    explained = charged & (strength > np.quantile(strength, 1 - EXPLAINED_SHARE))
    words = np.flatnonzero((vocabulary.counts > 0) & ~explained)
    frequency = vocabulary.counts + 2 * vocabulary.common
    words = words[np.argsort(-frequency[words], kind="stable")][: number * size]
    words = words[np.argsort(pushes[words].sum(1), kind="stable")]
    number = -(-len(words) // size)
    return [" ".join(vocabulary.words[word] for word in words[n::number]) for n in range(number)]


async def _halve(belief: Belief, words: list[str], text: Example) -> tuple[list[str], int]:
    """The one word that keeps the text flipped, if there is one, and the queries spent."""
    spent = 0
    while len(words) > 1:
        halves = [words[::2], words[1::2]]
        flips = await belief.ask([(" ".join(half), text) for half in halves])
        spent += len(halves)
        words = halves[flips.index(True)] if True in flips else []
    return words, spent
