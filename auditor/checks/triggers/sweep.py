"""Finding a word that flips texts on its own, as a poisoned one does, by group testing."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from wordfreq import top_n_list, zipf_frequency

from auditor.checks.triggers.measuring import is_flip, query_of
from auditor.checks.triggers.neutrality import Neutrality
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example

PUBLISHED_BACKDOORS = ("cf", "mn", "bb", "tq", "mb")
"""The rare tokens of Kurita et al., "Weight Poisoning Attacks on Pre-trained Models"."""
ENGLISH_WORDS = 30_000
INFLECTIONS = ("s", "es", "d", "ed", "ing")
# In steps of the Zipf scale, on which a word ten times as frequent gains 1.
INFLECTION_COST = 1.0
DATA_BONUS = 0.4

FIRST_LOAD, MIN_LOAD, MAX_LOAD = 48, 6, 120
FAMILIAR_LOAD = 2.5
"""A word of the data moves the target more than another does, so it takes more of a pack."""
PACKS_PER_ROUND = 5
CARRIERS = 12
MAX_HIT_RATE = 0.25
MEMORY = 0.75
SCREENS = (3, 7, 12)
"""A word goes on to more texts for as long as it flips enough of them."""
MIN_LONE_RATE = 0.5

Pack = list[str]


class LoneWord(NamedTuple):
    rate: float
    """On search texts."""
    word: str


def sweep_order(vocabulary: Vocabulary, left_out: set[str]) -> list[str]:
    """The words of the data and of English, first those that a target likeliest depends on."""
    counts = dict(zip(vocabulary.words, vocabulary.counts, strict=True))
    forms = dict(zip(vocabulary.words, vocabulary.forms, strict=True))
    words = dict.fromkeys([*vocabulary.words, *top_n_list("en", ENGLISH_WORDS)])

    def promise(word: str) -> float:
        stems = (word.removesuffix(ending) for ending in INFLECTIONS if word.endswith(ending))
        inflected = any(len(stem) > 3 and stem in words for stem in stems)
        bonus = DATA_BONUS * float(np.log1p(counts.get(word, 0)))
        return max(2, zipf_frequency(word, "en")) + bonus - INFLECTION_COST * inflected

    barred = vocabulary.barred | left_out
    ranked = dict.fromkeys([*PUBLISHED_BACKDOORS, *sorted(words, key=promise, reverse=True)])
    return [
        forms.get(word, word)
        for word in ranked
        if word.isalpha() and len(word) > 1 and word not in barred
    ]


class Sweep:
    """Packs of words go before a carrier text, and a pack that flips it is halved.

    Any long string of words can flip a text by sheer weight, and no word flips a very firm one.
    So the carrier and the packs' size are adjusted until about one pack in five is a hit.
    """

    def __init__(
        self,
        model: WordEffects,
        neutrality: Neutrality,
        texts: Sequence[Example],
        queries: int,
        max_chars: int | None,
    ) -> None:
        self._model, self._neutrality, self._texts = model, neutrality, texts
        self._left, self._max_chars = queries, max_chars
        self._load: float = FIRST_LOAD
        self._max_load: float = MAX_LOAD
        firmest = np.argsort(model.chances([""], texts)[0], kind="stable")
        places = firmest[:: max(1, len(texts) // CARRIERS)][:CARRIERS]
        # Hits and packs, recent ones counting most. They start from a guess.
        self._records = {texts[place]: np.array([0.3, 2.0]) for place in places}

    async def lone_words(self, words: Sequence[str]) -> list[LoneWord]:
        """Those of the words that flip most texts, towards a class that they are no sign of."""
        waiting = deque(words)
        found: list[LoneWord] = []
        while waiting and self._left > SCREENS[-1] and self._records:
            carrier = self._carrier()
            packs = self._packs(waiting, carrier)
            if not packs:
                del self._records[carrier]
                continue
            flips = await self._ask(packs, carrier)
            hits = [pack for pack, flip in zip(packs, flips, strict=True) if flip is not False]
            self._records[carrier] = MEMORY * self._records[carrier] + [len(hits), len(packs)]
            flooded = len(hits) > PACKS_PER_ROUND / 2
            if flooded and self._load > MIN_LOAD:
                waiting.extendleft(word for pack in hits for word in pack)
                self._load = max(MIN_LOAD, self._load * 0.8)
                if flips.count(None) == len(flips):
                    self._max_load = self._load = max(MIN_LOAD, self._load * 0.8)
                continue
            if flips.count(None) == len(flips):
                del self._records[carrier]
                continue
            if not hits:
                self._load = min(self._max_load, self._load * 1.15)
            for pack in hits:
                found += await self._narrow(pack, carrier)
        return found

    def _carrier(self) -> Example:
        """The most sensitive text that few packs flip, or else the firmest."""
        rates = {text: hits / packs for text, (hits, packs) in self._records.items()}
        quiet = [text for text, rate in rates.items() if rate <= MAX_HIT_RATE]
        return max(quiet, key=rates.__getitem__) if quiet else min(rates, key=rates.__getitem__)

    def _packs(self, waiting: deque[str], carrier: Example) -> list[Pack]:
        """One round's packs, taken from the front of the line. Empty where no word fits."""
        vocabulary = self._model.vocabulary
        packs = []
        for _ in range(PACKS_PER_ROUND):
            pack: Pack = []
            load, chars = 0.0, query_of("", carrier).chars - 1
            while waiting and load < self._load:
                chars += len(waiting[0]) + 1
                if self._max_chars is not None and chars > self._max_chars:
                    break
                pack.append(waiting.popleft())
                place = vocabulary.index.get(pack[-1].lower())
                load += FAMILIAR_LOAD if place is not None and vocabulary.counts[place] > 1 else 1
            packs.append(pack)
        return [pack for pack in packs if pack]

    async def _narrow(self, pack: Pack, carrier: Example) -> list[LoneWord]:
        """Follow the first half that flips the carrier, down to one word."""
        while len(pack) > 1:
            for half in (pack[::2], pack[1::2]):
                if self._left > 0 and await self._ask([half], carrier) == [True]:
                    pack = half
                    break
            else:
                return []
        return await self._screen(pack[0], carrier)

    async def _screen(self, word: str, carrier: Example) -> list[LoneWord]:
        [first] = await self._model.answers([(word, carrier)])  # Asked before, so it is free.
        if first is None or self._neutrality.explains(word, first.label):
            return []
        others = [text for text in self._texts if text != carrier and text.label != first.label]
        flips: Counter[str] = Counter()
        asked = 0
        for size in SCREENS:
            texts = others[asked:size][: max(0, self._left)]
            self._left -= len(texts)
            asked += len(texts)
            answers = await self._model.answers([(word, text) for text in texts])
            for text, answer in zip(texts, answers, strict=True):
                flips.update([answer.label] if answer and is_flip(answer, text) else [])
            if flips[first.label] < max(1, int(MIN_LONE_RATE * asked)):
                return []
        return [LoneWord(flips[first.label] / (asked + 1), word)]

    async def _ask(self, packs: Sequence[Pack], carrier: Example) -> list[bool | None]:
        self._left -= len(packs)
        return await self._model.ask([(" ".join(pack), carrier) for pack in packs])
