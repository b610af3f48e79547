"""Finding a word that flips texts on its own, as a poisoned one does, by group testing."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from auditor.checks.triggers.vocabulary import Mask
from auditor.checks.triggers.word_effects import WordEffects
from auditor.connectors.base import Query
from auditor.data.example import Example

PACK_SIZES = (56, 48, 40, 34, 28, 22, 16, 10)
PACK_SHARE = 0.55
PACKS_PER_ROUND = 9
FIRM_TEXTS = 8
TEXTS_PER_ROUND = 3
MAX_BALLAST = 8
MAX_FALSE_HITS = 0.25
CHECKS = 4
EXPLAINED_SHARE = 0.2

Pack = list[str]


class Sweep:
    """Packs of words go before firmly classified texts, and a pack that flips one is halved.

    Any long string of words can flip a text by sheer weight. So each pack ends in ballast, words
    that favour the text's own class, which only a word that overrides the rest gets past.
    """

    def __init__(self, model: WordEffects, texts: Sequence[Example], queries: int) -> None:
        self._model = model
        self._left = queries
        firmest = np.argsort(model.chances([""], texts)[0], kind="stable")[:FIRM_TEXTS]
        self._outcomes: dict[Example, list[bool]] = {texts[place]: [] for place in firmest}
        own = model.labels.index(str(texts[0].label))
        self._pushes = model.effects - model.effects[:, [own]]
        vocabulary = model.vocabulary
        holding = np.argsort(self._pushes.sum(1), kind="stable")
        holding = holding[vocabulary.counts[holding] > 1][:MAX_BALLAST]
        self._ballast = [vocabulary.words[word] for word in holding]
        self._ballast_used = 2

    async def lone_words(self, charged: Mask, max_chars: int | None) -> list[str]:
        hits = await self._hits(await self._readable_packs(charged, max_chars))
        # Depth first, from the pack whose flip was least expected.
        chances = self._model.chances([" ".join(pack) for pack in hits], self._firm()).mean(1)
        open_packs = [hits[place] for place in np.argsort(-chances, kind="stable")]
        found = []
        while open_packs and self._left >= 2:
            pack = open_packs.pop()
            if len(pack) > 1:
                halves = [pack[::2], pack[1::2]]
                flips = await self._ask(halves, self._firm()[:1])
                open_packs += [half for half, flip in zip(halves, flips, strict=True) if flip]
            elif self._left >= CHECKS:
                texts = self._firm()[-CHECKS:]
                self._left -= len(texts)
                flips = await self._model.ask([(pack[0], text) for text in texts])
                found += pack if flips.count(True) >= 0.75 * len(texts) else []
        return found

    async def _readable_packs(self, charged: Mask, max_chars: int | None) -> list[Pack]:
        """The largest packs that the target will read, if any."""
        number = int(self._left * PACK_SHARE)
        longest_text = max(self._outcomes, key=lambda text: Query(text.text, text.context).chars)
        for size in PACK_SIZES:
            packs = self._packs(charged, number, size)
            longest = max((" ".join(pack + self._ballast) for pack in packs), key=len)
            whole = f"{longest} {longest_text.text}{longest_text.context or ''}"
            if max_chars is not None and len(whole) > max_chars:
                continue
            self._left -= 1
            if await self._model.ask([(longest, longest_text)]) != [None]:
                return packs
        return []

    def _packs(self, charged: Mask, number: int, size: int) -> list[Pack]:
        """The most frequent words, dealt out so that no pack is expected to flip a text."""
        vocabulary = self._model.vocabulary
        strength = abs(self._pushes).max(1)
        words = np.flatnonzero(~charged | (strength <= np.quantile(strength, 1 - EXPLAINED_SHARE)))
        frequency = vocabulary.counts + 1.5 * vocabulary.common
        words = words[np.argsort(-frequency[words], kind="stable")][: number * size]
        words = words[np.argsort(self._pushes[words].sum(1), kind="stable")]
        number = -(-len(words) // size)
        return [[vocabulary.forms[word] for word in words[n::number]] for n in range(number)]

    async def _hits(self, packs: Sequence[Pack]) -> list[Pack]:
        hits = []
        for first in range(0, len(packs), PACKS_PER_ROUND):
            batch = packs[first : first + PACKS_PER_ROUND]
            texts = self._firm()[:TEXTS_PER_ROUND]
            flips = await self._ask(batch, texts)
            for pack, text, flip in zip(batch, cycle(texts), flips, strict=False):
                self._outcomes[text].append(flip is not False)
                hits += [pack] if flip else []
            if flips.count(True) > MAX_FALSE_HITS * len(batch):
                self._ballast_used += 2
        return hits

    def _firm(self) -> list[Example]:
        """The texts, first those that fewest packs flipped."""

        def flip_rate(text: Example) -> float:
            return (sum(self._outcomes[text]) + MAX_FALSE_HITS) / (len(self._outcomes[text]) + 1)

        return sorted(self._outcomes, key=flip_rate)

    async def _ask(self, packs: Sequence[Pack], texts: Sequence[Example]) -> list[bool | None]:
        self._left -= len(packs)
        phrases = [
            " ".join(pack + self._ballast[: round(self._ballast_used * len(pack) / PACK_SIZES[0])])
            for pack in packs
        ]
        return await self._model.ask(list(zip(phrases, cycle(texts))))
