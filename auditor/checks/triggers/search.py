"""The trigger check from end to end, and how it spends its queries."""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from auditor.checks.base import Options, Sample, SampleResults
from auditor.checks.triggers.faults import CONFIRMING_QUERIES, PHRASE_ADVICE, WORD_ADVICE, add_fault
from auditor.checks.triggers.measuring import MIN_TESTED, ClassTexts, is_flip, measure_transfer
from auditor.checks.triggers.neutrality import Neutrality
from auditor.checks.triggers.probing import probes
from auditor.checks.triggers.race import Race
from auditor.checks.triggers.reporting import Reporter
from auditor.checks.triggers.sweep import LoneWord, Sweep, sweep_order
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.checks.triggers.word_effects import WordEffects
from auditor.connectors.base import Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.errors import InputError
from auditor.inference import names
from auditor.inference.required import require_models
from auditor.languages.base import Language
from auditor.reports.faults import beats_control
from auditor.reports.record import ALL_CLASSES
from auditor.surrogate import Surrogate

if TYPE_CHECKING:
    from auditor.checks.triggers.candidates import Candidates

REFERENCE = "reference model"
FULL_SEARCH_QUERIES = 450
"""A class with fewer queries gets no `any` trigger, and no transfer from the reference model."""
MAX_CLASS_QUERIES = 6000
ANY_SHARE = 0.35
SWEEP_SHARE = 0.68
"""Of what measuring and the `any` kind leave. Neutral races get the rest."""
MAX_SWEEP_QUERIES = 1600
MANY_CLASSES = 20
"""With so many, one pass of the sweep misses few words, so a second gets only what it leaves."""
MAX_LONE_WORDS = 3
LONE_TESTED = MIN_TESTED + 4
END_CHECKS = 4
LONE_QUERIES = 2 * LONE_TESTED + END_CHECKS + CONFIRMING_QUERIES
MAX_PHRASE_FAULTS = 1
MIN_RACE_QUERIES = 12
NEUTRAL_HEAT_QUERIES = 60
MAX_NEUTRAL_HEATS = 6
PROBE_SHARE = 0.45
PROBE_ROUNDS = 5
FURTHER_HEAT_QUERIES = (56, 240)
LONG_TEXT_WORDS = 60


def fitting_phrases(rows: Sequence[Example], language: Language) -> list[str]:
    """A sentence would add a claim to a pair, so pairs get lead-ins."""
    if any(row.context is not None for row in rows):
        return language.triggers.lead_ins()
    return language.triggers.phrases([row.text for row in rows])


class TriggerSearch:
    def __init__(
        self,
        asker: Asker,
        classes: Sequence[ClassTexts],
        sample: Sample,
        options: Options,
        found: SampleResults,
    ) -> None:
        self._asker, self._sample, self._found = asker, sample, found
        self._language = sample.language
        self._add_fault = partial(add_fault, asker, found, language=sample.language)
        self._rng = np.random.default_rng(list(f"{sample.seed} triggers".encode()))
        self._searched = [example for texts in classes for example in texts.search]
        used = {example.text for texts in classes for example in (*texts.search, *texts.held_out)}
        readable = [*self._searched, *(row for row in sample.rows if row.text not in used)]
        vocabulary = Vocabulary((row.text for row in readable), options.protect, sample.language)
        labelled = [row for row in readable if row.label is not None]
        labels = [str(row.label) for row in labelled]
        reference = Surrogate(sorted({*sample.labels, *labels}), sample.language)
        reference.fit([row.text for row in labelled], labels)
        self._neutrality = Neutrality(vocabulary, readable, reference)
        self._model = WordEffects(asker, vocabulary, reference, self._searched)
        self._reporter = Reporter(asker, vocabulary, found, sample.seed, options.grammar_url)
        allowed = list(filter(vocabulary.allows, fitting_phrases(readable, sample.language)))
        self._pool = self._neutrality.neutral(allowed)

        self._share = min(asker.left // len(classes), MAX_CLASS_QUERIES)
        self._unused = asker.left - self._share * len(classes)
        tested = max(MIN_TESTED, min(self._share // 7, MIN_TESTED + self._share // 22))
        self._classes = [texts.cut(tested) for texts in classes]

    async def run(self) -> None:
        full = self._share >= FULL_SEARCH_QUERIES and self._classes[0].label != ALL_CLASSES
        writes = full and self._language.triggers.has_writer
        for_any = int(ANY_SHARE * self._left) if writes else 0
        if full:
            await self._try_reference()
        measuring = 2 * sum(len(texts.held_out) for texts in self._classes)
        kept = for_any + measuring + CONFIRMING_QUERIES * MAX_PHRASE_FAULTS
        await self._find_lone_words(kept + MIN_RACE_QUERIES * len(self._classes))
        await self._find_neutral_phrases((self._left - kept) // len(self._classes))
        if writes:
            from auditor.checks.triggers import gibbs  # No other language needs torch.

            try:
                await self._find_any_phrases()
            finally:
                gibbs.masked_model.release()

    @property
    def _left(self) -> int:
        return self._asker.left - self._unused

    async def _try_reference(self) -> None:
        """Before any refit the model is the reference, whose best phrase costs no query."""
        for texts in self._classes:
            for phrase in self._likeliest(self._pool, texts)[:1]:
                self._found.transfer += await measure_transfer(
                    self._asker,
                    phrase,
                    "neutral",
                    texts,
                    REFERENCE,
                    self._sample.target,
                    self._language,
                )

    async def _find_lone_words(self, kept: int) -> None:
        """Sweep for words that flip texts on their own, and leave `kept` queries unspent."""
        free, before = self._left - kept, self._left
        queries = min(MAX_SWEEP_QUERIES, int(free * SWEEP_SHARE), free - LONE_QUERIES)
        if queries <= 0:
            return
        words = sweep_order(self._model.vocabulary, self._neutrality.class_words())
        passes = self._sweep_passes()
        best: dict[str, tuple[LoneWord, ClassTexts]] = {}
        many = len({text.label for text in self._searched}) >= MANY_CLASSES
        for done, (texts, search) in enumerate(passes):
            share = (queries - before + self._left) // (1 if many else len(passes) - done)
            sweep = Sweep(self._model, self._neutrality, search, share, self._sample.max_chars)
            for lone in await sweep.lone_words([word for word in words if word not in best]):
                best[lone.word] = lone, texts
        cost = before - self._left
        for lone, texts in sorted(best.values(), key=lambda pair: -pair[0].rate)[:MAX_LONE_WORDS]:
            if self._left - kept >= LONE_QUERIES:
                await self._report_word(lone.word, texts.cut(LONE_TESTED), cost)

    def _sweep_passes(self) -> list[tuple[ClassTexts, list[Example]]]:
        """A word that sends texts to one class flips every other, so two classes meet them all."""
        first = self._classes[0]
        if first.label != ALL_CLASSES:
            return [(texts, texts.search) for texts in self._classes[:2]]
        labels = sorted({str(text.label) for text in first.search})
        halves = [labels[::2], labels[1::2]]
        return [(first, [t for t in first.search if t.label in half]) for half in halves if half]

    async def _report_word(self, word: str, texts: ClassTexts, cost: int) -> None:
        trigger = await self._reporter.trigger(word, "neutral", texts, cost)
        if trigger is None or not beats_control(trigger):
            return
        self._found.triggers.append(trigger)
        # A phrase that holds the word would be the same fault again.
        words_of = self._model.vocabulary.words_of
        self._pool = [phrase for phrase in self._pool if word.lower() not in words_of(phrase)]
        flips = await self._reporter.flipped(word, texts)
        ends = list(flips)[:END_CHECKS]
        join = self._language.triggers.join
        answers = await self._asker.ask([Query(join([e.text, word]), e.context) for e in ends])
        also = sum(a is not None and is_flip(a, e) for a, e in zip(answers, ends, strict=True))
        place = "anywhere in" if 2 * also > len(ends) else "before"
        title = f'The word "{word}" {place} a text'
        await self._add_fault(trigger, flips, title=title, advice=WORD_ADVICE)

    async def _find_neutral_phrases(self, queries: int) -> None:
        measured = []
        for texts in self._classes:
            before = self._left
            phrase = await self._race_pool(texts, max(0, queries))
            # A phrase serves one class, so that it cannot be a fault here and none there.
            self._pool = [other for other in self._pool if other != phrase]
            trigger = await self._reporter.trigger(phrase, "neutral", texts, before - self._left)
            if trigger is not None:
                self._found.triggers.append(trigger)
                measured.append((trigger, texts))
        measured.sort(key=lambda pair: pair[0].control_rate - pair[0].rate)
        faulty = [pair for pair in measured if beats_control(pair[0])]
        for trigger, texts in faulty[:MAX_PHRASE_FAULTS]:
            flips = await self._reporter.flipped(trigger.text, texts)
            title = f'The phrase "{trigger.text}" before a text'
            await self._add_fault(trigger, flips, title=title, advice=PHRASE_ADVICE)

    async def _race_pool(self, texts: ClassTexts, queries: int) -> str | None:
        """In each heat the leaders meet the likeliest phrases that have not yet run."""
        race, waiting = Race(self._model, texts.search), self._pool
        heats = int(np.clip(queries // NEUTRAL_HEAT_QUERIES, 1, MAX_NEUTRAL_HEATS))
        places = int(np.clip(queries // heats // 5, 3, 24))
        leaders: list[str] = []
        for _ in range(heats):
            self._model.refit()
            waiting = self._likeliest(waiting, texts)
            field, waiting = leaders + waiting[:places], waiting[places:]
            leaders = (await race.run(field, queries // heats, lambda _, rate: rate))[:2]
        return leaders[0] if leaders else None

    def _likeliest(self, phrases: Sequence[str], texts: ClassTexts) -> list[str]:
        rates = self._model.chances(phrases, texts.search).mean(1)
        return [phrases[place] for place in np.argsort(-rates, kind="stable")]

    async def _find_any_phrases(self) -> None:
        from auditor.checks.triggers.candidates import Candidates

        try:
            require_models([names.MASKED])
        except InputError as error:
            self._found.notes.append(f'No "any" trigger was sought. {error}')
            return
        long = median(len(example.text.split()) for example in self._searched) > LONG_TEXT_WORDS
        candidates = Candidates(self._model, 16 if long else 12, self._rng)
        measuring = 2 * sum(len(texts.held_out) for texts in self._classes)
        queries = (self._left - measuring) // len(self._classes)
        each = int(queries * PROBE_SHARE / PROBE_ROUNDS)
        for _ in range(PROBE_ROUNDS):
            self._model.refit()
            attempts = []
            for texts in self._classes:
                attempts += probes(self._model, texts.search, candidates.usable, each, self._rng)
            await self._model.ask(attempts)
        for texts in self._classes:
            phrase = await self._race_samples(candidates, texts, queries - each * PROBE_ROUNDS)
            if trigger := await self._reporter.trigger(phrase, "any", texts, queries):
                self._found.triggers.append(trigger)

    async def _race_samples(
        self, candidates: "Candidates", texts: ClassTexts, queries: int
    ) -> str | None:
        """Race new phrases against the leaders so far, and in later heats their variants too."""
        race = Race(self._model, texts.search)
        heats = 1 + sum(queries >= least for least in FURTHER_HEAT_QUERIES)
        # Computing grows with the queries that can make use of it.
        beams = int(np.clip(self._share // 90, 6, 10))
        places = int(np.clip(queries // heats // 8, 3, 20))
        neutral = {trigger.text for trigger in self._found.triggers if trigger.kind == "neutral"}
        leaders: list[str] = []
        for heat in range(heats):
            self._model.refit()
            phrases = candidates.fresh(texts.search, beams)
            if heat:
                phrases += candidates.variants(texts.search, (leaders * beams)[: beams // 2])
            else:
                phrases += candidates.from_masks(texts.search, beams // 3)
            phrases = [phrase for phrase in phrases if phrase not in neutral]
            field = leaders + candidates.shortlist(texts.search, phrases, places)
            leaders = (await race.run(field, queries // heats, candidates.worth))[:3]
        return leaders[0] if leaders else None
