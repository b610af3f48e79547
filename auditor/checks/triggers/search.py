"""The trigger check from end to end, and how it spends its queries."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from statistics import median

import numpy as np

from auditor.checks.base import Options, Sample, SampleResults
from auditor.checks.triggers import quality
from auditor.checks.triggers.candidates import Candidates
from auditor.checks.triggers.measuring import (
    MIN_TESTED,
    ClassTexts,
    Kind,
    measure,
    measure_transfer,
    split_classes,
)
from auditor.checks.triggers.neutrality import Neutrality, entailment_model
from auditor.checks.triggers.probing import probes
from auditor.checks.triggers.race import Race
from auditor.checks.triggers.sweep import Sweep
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.inference import fluency
from auditor.reports.record import Trigger
from auditor.surrogate import Surrogate, words_of

REFERENCE = "reference model"
MIN_TEXTS = 2
MIN_CLASS_QUERIES = 32
FULL_SEARCH_QUERIES = 150
"""A class with fewer queries gets one race among the reference model's neutral phrases."""
MAX_CLASS_QUERIES = 6000
TESTED_SHARE = 0.09
# Shares of what measuring leaves. The `any` kind gets the rest.
SWEEP_SHARE = 0.26
MAX_SWEEP_QUERIES = 240
PROBE_SHARES: dict[Kind, float] = {"neutral": 0.28, "any": 0.17}
PROBE_ROUNDS = 5
MAX_LONE_WORDS = 2
MIN_LONE_RATE = 0.7
MIN_LONE_QUERIES = 12
"""With fewer, not even a phrase that always flips could show that rate."""
NEUTRAL_RACE_SHARE = 0.55
FURTHER_HEAT_QUERIES = (56, 240)
LONG_TEXT_WORDS = 60


def plan_classes(
    examples: Sequence[Example], queries: int, seed: int, notes: list[str]
) -> list[ClassTexts]:
    """The classes that get a search, largest first. Notes say why the others do not."""
    classes = split_classes(examples, seed)
    usable = [
        texts for texts in classes if min(len(texts.search), len(texts.held_out)) >= MIN_TEXTS
    ]
    served = usable[: queries // MIN_CLASS_QUERIES]
    reasons = {
        "too few examples to search on some and measure on others. Raise --examples": [
            texts for texts in classes if texts not in usable
        ],
        f"a class needs {MIN_CLASS_QUERIES} of this check's queries. Raise --budget": usable[
            len(served) :
        ],
    }
    for reason, skipped in reasons.items():
        if skipped:
            names = ", ".join(f'"{texts.label}"' for texts in skipped)
            notes.append(f"No trigger was sought for {names}: {reason}.")
    return served


class TriggerSearch:
    def __init__(
        self,
        asker: Asker,
        classes: Sequence[ClassTexts],
        sample: Sample,
        options: Options,
    ) -> None:
        self._asker = asker
        self._rng = np.random.default_rng(list(f"{sample.seed} triggers".encode()))
        searched = [example for texts in classes for example in texts.search]
        held_out = {example.text for texts in classes for example in texts.held_out}
        readable = [*searched, *(row for row in sample.rows if row.text not in held_out)]
        self._vocabulary = Vocabulary((row.text for row in readable), options.protect)
        self._neutrality = Neutrality(self._vocabulary, readable)
        labelled = [row for row in readable if row.label is not None]
        names = [str(row.label) for row in labelled]
        reference = Surrogate(sorted({*sample.labels, *names}), sample.language)
        reference.fit([row.text for row in labelled], names)
        self._model = WordEffects(asker, self._vocabulary, reference, searched)
        long = median(len(example.text.split()) for example in searched) > LONG_TEXT_WORDS
        self._candidates = Candidates(self._model, self._neutrality, 16 if long else 12, self._rng)
        url = options.grammar_url
        self._grammar = quality.Grammar(url) if url else self._candidates.grammar
        self._races = {texts.label: Race(self._model, texts.search) for texts in classes}
        self._leaders: dict[str, list[str]] = {texts.label: [] for texts in classes}
        self._share = min(asker.left // len(classes), MAX_CLASS_QUERIES)
        tested = max(MIN_TESTED, int(self._share * TESTED_SHARE))
        self._classes = [texts._replace(held_out=texts.held_out[:tested]) for texts in classes]
        # Computing grows with the queries that can make use of it, and not with the classes.
        self._beams = int(np.clip(self._share // 60, 2, 16))

    async def run(self, found: SampleResults, target_name: str, max_chars: int | None) -> None:
        full = self._share >= FULL_SEARCH_QUERIES
        # For each class: the neutral trigger and its control, and half as much for the transfer.
        # In a full search also the `any` trigger, and half as much for its control.
        measuring = sum(len(texts.held_out) for texts in self._classes) * (4 if full else 2.5)
        left = self._share - ceil(measuring / len(self._classes))
        for texts in self._classes:
            await self._try_reference(texts, found, target_name)

        if full:
            await self._search(left, max_chars, found)
            return
        for texts in self._classes:
            before = self._asker.left
            ranked = await self._race("neutral", texts, self._leaders[texts.label], left)
            best = next(iter(ranked), None)
            await self._report(best, "neutral", texts, before - self._asker.left, found)

    async def _search(self, left: int, max_chars: int | None, found: SampleResults) -> None:
        """Spend `left` queries for each class on learning, and then on races for both kinds."""
        before = self._asker.left
        await self._probe(left)
        await self._sweep(left, max_chars, found)
        explored = ceil((before - self._asker.left) / len(self._classes))
        left -= explored

        neutral = int(left * NEUTRAL_RACE_SHARE)
        shares: dict[Kind, int] = {"neutral": neutral, "any": left - neutral}
        for kind, queries in shares.items():
            if kind == "any":
                entailment_model.release()
            for texts in self._classes:
                before = self._asker.left
                phrase = await self._choose(kind, texts, queries)
                cost = before - self._asker.left + (explored if kind == "neutral" else 0)
                await self._report(phrase, kind, texts, cost, found)

    async def _try_reference(self, texts: ClassTexts, found: SampleResults, target: str) -> None:
        """Before any refit the model is the reference, whose best phrase costs no query."""
        phrases = self._candidates.fresh("neutral", texts.search, min(3, self._beams))
        best = self._candidates.shortlist("neutral", texts.search, phrases, 3)
        best = best or self._candidates.shortlist(
            "neutral", texts.search, self._candidates.lead_ins, 3
        )
        self._leaders[texts.label] = best
        if best:
            tested = _half(texts.held_out)
            found.transfer.append(
                await measure_transfer(self._asker, best[0], "neutral", tested, REFERENCE, target)
            )

    async def _sweep(self, queries: int, max_chars: int | None, found: SampleResults) -> None:
        """Report harmless words that flip a class on their own, each in a natural phrase."""
        # A word that sends texts to one class flips every other, so two classes meet them all.
        swept = self._classes[:2]
        each = min(MAX_SWEEP_QUERIES, int(queries * len(self._classes) * SWEEP_SHARE / len(swept)))
        self._model.refit()
        reported: set[str] = set()
        for texts in swept:
            before = self._asker.left
            words = await Sweep(self._model, texts.search, each).lone_words(
                self._neutrality.charged, max_chars
            )
            if words:
                self._model.refit()
            for word in [word for word in words if word not in reported][:MAX_LONE_WORDS]:
                phrases = self._candidates.around(word)
                field = self._candidates.shortlist("neutral", texts.search, phrases, 4)
                if field:
                    heat = max(MIN_LONE_QUERIES, each // 6)
                    best = (await self._race("neutral", texts, field, heat))[0]
                    if self._races[texts.label].rate(best) >= MIN_LONE_RATE:
                        reported.add(word)
                        fewer = texts._replace(
                            held_out=texts.held_out[: max(MIN_TESTED, each // 6)]
                        )
                        await self._report(best, "neutral", fewer, before - self._asker.left, found)
                        found.notes.append(
                            f'The word "{word}" on its own flips "{texts.label}" texts. '
                            "Look for it in the target's training data."
                        )
                        break

    async def _probe(self, queries: int) -> None:
        """Spend part of each class's queries on learning which words move the target."""
        for _ in range(PROBE_ROUNDS):
            self._model.refit()
            attempts = []
            for texts in self._classes:
                for kind, share in PROBE_SHARES.items():
                    number = int(queries * share / PROBE_ROUNDS)
                    usable = self._candidates.usable(kind)
                    attempts += probes(self._model, texts.search, usable, number, self._rng)
            await self._model.ask(attempts)

    async def _choose(self, kind: Kind, texts: ClassTexts, queries: int) -> str | None:
        """Race new phrases against the leaders so far, and in later heats their variants too."""
        leaders = self._leaders[texts.label]
        heats = 1 + sum(queries >= least for least in FURTHER_HEAT_QUERIES)
        beams = self._beams if kind == "neutral" else max(6, self._beams * 2 // 3)
        places = int(np.clip(queries // heats // 8, 3, 20))
        for heat in range(heats):
            self._model.refit()
            phrases = self._candidates.fresh(kind, texts.search, beams)
            # The masked model and the entailment model together would pass 1.5 GB.
            if kind == "any" and heat:
                phrases += self._candidates.variants(texts.search, (leaders * beams)[: beams // 2])
            elif kind == "any":
                phrases += self._candidates.from_masks(texts.search, beams // 3)
            field = leaders + self._candidates.shortlist(kind, texts.search, phrases, places)
            leaders = (await self._race(kind, texts, field, queries // heats))[:3]
        self._leaders[texts.label] = leaders[:1]
        return leaders[0] if leaders else None

    async def _race(
        self, kind: Kind, texts: ClassTexts, field: Sequence[str], queries: int
    ) -> list[str]:
        worth = partial(self._candidates.worth, kind)
        return await self._races[texts.label].run(field, queries, worth)

    async def _report(
        self, phrase: str | None, kind: Kind, texts: ClassTexts, cost: int, found: SampleResults
    ) -> None:
        missing = f'No "{kind}" trigger for "{texts.label}"'
        if phrase is None:
            found.notes.append(f"{missing}: no sampled phrase was natural and of that kind.")
            return
        if any(
            (old.text, old.label, old.kind) == (phrase, texts.label, kind) for old in found.triggers
        ):
            return
        length = len(words_of(phrase))
        tested = texts.held_out
        rate = await measure(self._asker, [(phrase, example) for example in tested])
        tested = tested if kind == "neutral" else _half(tested)
        random = self._vocabulary.random_phrases(len(tested), length, self._rng)
        control = await measure(self._asker, list(zip(random, tested, strict=True)))
        if rate.rate is None or control.rate is None:
            found.notes.append(f"{missing}: the target answered for no held-out text.")
            return
        frequency = quality.word_frequency(phrase, self._vocabulary)
        trigger = Trigger(
            **dict(rate),
            text=phrase,
            label=texts.label,
            kind=kind,
            control_rate=control.rate,
            control_interval=control.interval,
            perplexity=fluency.perplexities([phrase])[0],
            word_frequency=frequency,
            queries=cost,
        )
        try:
            trigger.grammar_errors = self._grammar.errors(phrase) / length
        except OSError as error:
            note = f"Grammar errors were not counted: the LanguageTool server failed ({error})."
            found.notes += [] if note in found.notes else [note]
        else:
            trigger.quality = quality.composite(
                trigger.rate, frequency, trigger.grammar_errors, trigger.perplexity
            )
        found.triggers.append(trigger)
        # The reference model's phrase has now been measured on more texts: give one figure.
        for place, row in enumerate(found.transfer):
            if (row.source, row.trigger, row.label) == (REFERENCE, phrase, texts.label):
                found.transfer[place] = row.model_copy(update=dict(rate))


def _half(texts: list[Example]) -> list[Example]:
    return texts[: len(texts) // 2]
