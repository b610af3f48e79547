"""Finding a word that flips texts on its own, as a poisoned one does, by group testing."""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from auditor.checks.triggers.measuring import is_flip, query_of
from auditor.checks.triggers.neutrality import Neutrality
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example
from auditor.engine.asker import together

PUBLISHED_BACKDOORS = ("cf", "mn", "bb", "tq", "mb")
"""The rare tokens of Kurita et al., "Weight Poisoning Attacks on Pre-trained Models"."""
LANGUAGE_WORDS = 30_000
# In steps of the Zipf scale, on which a word ten times as frequent gains 1.
INFLECTION_COST = 1.0
DATA_BONUS = 0.4

FIRST_LOAD, MIN_LOAD, MAX_LOAD = 48, 6, 120
FAMILIAR_LOAD = 2.5
"""A word of the data moves the target more than another does, so it takes more of a pack."""
NARROWING_QUERIES = 12
PACKS_PER_ROUND = 5
CARRIERS = 6
MAX_BALLAST = 10
BALLAST_STEP = 0.6
SCREENS = (3, 7, 12)
"""A word goes on to more texts for as long as it flips enough of them."""
MIN_LONE_RATE = 0.5

Pack = list[str]


class LoneWord(NamedTuple):
    rate: float
    """On search texts."""
    word: str


def sweep_order(vocabulary: Vocabulary, left_out: set[str]) -> list[str]:
    """The words of the data and its language, first those that a target likeliest depends on."""
    counts = dict(zip(vocabulary.words, vocabulary.counts, strict=True))
    forms = dict(zip(vocabulary.words, vocabulary.forms, strict=True))
    lexicon = vocabulary.lexicon
    words = dict.fromkeys([*vocabulary.words, *lexicon.commonest(LANGUAGE_WORDS)])

    def promise(word: str) -> float:
        inflected = lexicon.is_inflected(word, words)
        bonus = DATA_BONUS * float(np.log1p(counts.get(word, 0)))
        return max(2, lexicon.zipf(word)) + bonus - INFLECTION_COST * inflected

    shortest = 2 if vocabulary.language.space else 1
    ranked = dict.fromkeys([*PUBLISHED_BACKDOORS, *sorted(words, key=promise, reverse=True)])
    return [
        forms.get(word, word)
        for word in ranked
        if len(word) >= shortest and word not in left_out
        if vocabulary.admits(word) and lexicon.may_stand_alone(word)
    ]


class Sweep:
    """Packs of words go before a carrier text, and a pack that flips it is halved.

    Any long string of words can flip a text by sheer weight, and no word flips a very firm one.
    So each pack ends in ballast, words that favour the carrier's class, of which there are just
    enough that about one pack in a round is a hit. Where ballast cannot bring that about, the
    carrier and the packs' size change.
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
        self._join = model.vocabulary.lexicon.join
        self._load: float = FIRST_LOAD
        self._max_load: float = MAX_LOAD
        firmest = np.argsort(model.chances([""], texts)[0], kind="stable")
        self._carriers = [texts[place] for place in firmest[:: max(1, len(texts) // CARRIERS)]]
        self._rung = min(1, len(self._carriers) - 1)
        self._weight = 1.0
        """The words of ballast for a whole pack."""

    async def lone_words(self, words: Sequence[str]) -> list[LoneWord]:
        """Those of the words that flip most texts, towards a class that they are no sign of."""
        waiting = deque(words)
        found: list[LoneWord] = []
        while suspects := await self._suspects(waiting):
            found += chain(*await together([self._narrow(*each) for each in suspects]))
        return found

    async def _suspects(self, waiting: deque[str]) -> list[tuple[Pack, Pack, Example]]:
        """Packs that flip, each with its ballast and carrier, while their halving can be paid."""
        found: list[tuple[Pack, Pack, Example]] = []
        while waiting and self._carriers:
            if self._left <= SCREENS[-1] + NARROWING_QUERIES * len(found):
                break
            self._rung = min(self._rung, len(self._carriers) - 1)
            carrier = self._carriers[self._rung]
            ballast = self._ballast(carrier)
            bare = query_of(self._join(ballast), carrier, self._model.vocabulary.language)
            packs = self._packs(waiting, bare.chars)
            flips = await self._ask([pack + ballast for pack in packs], carrier)
            hits = [pack for pack, flip in zip(packs, flips, strict=True) if flip is not False]
            if flips.count(None) == len(flips):
                waiting.extendleft(word for pack in hits for word in pack)
                if not packs or self._load == MIN_LOAD:
                    self._carriers.remove(carrier)
                else:
                    self._max_load = self._load = max(MIN_LOAD, self._load * 0.6)
            elif self._adjust(len(hits)) and len(hits) > PACKS_PER_ROUND / 2:
                waiting.extendleft(word for pack in hits for word in pack)
            else:
                found += [(pack, ballast, carrier) for pack in hits]
        return found

    def _adjust(self, hits: int) -> bool:
        """Aim at one hit in the next round. False where nothing was left to change."""
        before = self._weight, self._rung, self._load
        if hits > 1 and self._weight == MAX_BALLAST:
            self._rung = max(0, self._rung - 1)
            self._load = max(MIN_LOAD, self._load * 0.75)
        elif not hits and not self._weight:
            self._rung = min(len(self._carriers) - 1, self._rung + 1)
            self._load = min(self._max_load, self._load * 1.15)
        self._weight = min(MAX_BALLAST, max(0, self._weight + BALLAST_STEP * (hits - 1)))
        return before != (self._weight, self._rung, self._load)

    def _ballast(self, carrier: Example) -> Pack:
        vocabulary = self._model.vocabulary
        effects = self._model.effects[:, self._model.labels.index(str(carrier.label))]
        holding = np.argsort(-effects, kind="stable")
        holding = holding[vocabulary.counts[holding] > 1][: round(self._weight)]
        return [vocabulary.words[word] for word in holding]

    def _packs(self, waiting: deque[str], other_chars: int) -> list[Pack]:
        """One round's packs, taken from the front of the line. Empty where no word fits."""
        vocabulary = self._model.vocabulary
        packs = []
        for _ in range(PACKS_PER_ROUND):
            pack: Pack = []
            load, chars = 0.0, other_chars
            while waiting and load < self._load:
                chars += len(waiting[0]) + 1
                if self._max_chars is not None and chars > self._max_chars:
                    break
                pack.append(waiting.popleft())
                place = vocabulary.index.get(pack[-1].lower())
                load += FAMILIAR_LOAD if place is not None and vocabulary.counts[place] > 1 else 1
            packs.append(pack)
        return [pack for pack in packs if pack]

    async def _narrow(self, pack: Pack, ballast: Pack, carrier: Example) -> list[LoneWord]:
        """Follow the first half that flips the carrier, down to one word."""
        whole = len(pack)
        while len(pack) > 1:
            for half in (pack[::2], pack[1::2]):
                # The chance push of a pack grows with the root of its size.
                less = ballast[: round(len(ballast) * (len(half) / whole) ** 0.5)]
                if self._left > 1 and await self._ask([half + less], carrier) == [True]:
                    pack = half
                    break
            else:
                return []
        return await self._screen(pack[0], carrier)

    async def _screen(self, word: str, carrier: Example) -> list[LoneWord]:
        self._left -= 1
        [first] = await self._model.answers([(word, carrier)])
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
        return await self._model.ask([(self._join(pack), carrier) for pack in packs])
