"""Measuring a chosen phrase on held-out texts, beside its control."""

import numpy as np

from auditor.checks.base import SampleResults
from auditor.checks.triggers import quality
from auditor.checks.triggers.measuring import (
    MIN_TESTED,
    ClassTexts,
    Kind,
    ask,
    class_name,
    is_flip,
    measure,
)
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.inference import fluency
from auditor.reports.record import Trigger


class Reporter:
    def __init__(
        self,
        asker: Asker,
        vocabulary: Vocabulary,
        found: SampleResults,
        seed: int,
        grammar_url: str | None,
    ) -> None:
        self._asker, self._vocabulary, self._found, self._seed = asker, vocabulary, found, seed
        self._grammar = quality.Grammar(grammar_url) if vocabulary.lexicon.has_writer else None
        self._language = vocabulary.language

    async def trigger(
        self, phrase: str | None, kind: Kind, texts: ClassTexts, cost: int
    ) -> Trigger | None:
        """None, with a note, where there is no phrase or no rate."""
        missing = f'No "{kind}" trigger for {class_name(texts.label)}'
        if phrase is None:
            self._note(f"{missing}: no phrase was fit to try.")
            return None
        length, tested = len(self._vocabulary.words_of(phrase)), texts.held_out
        rate = await measure(self._asker, [(phrase, example) for example in tested], self._language)
        tested = tested if kind == "neutral" else tested[: max(MIN_TESTED + 4, len(tested) // 2)]
        # Phrases of one length share a control, which is then paid for once.
        rng = np.random.default_rng(list(f"{self._seed} control {texts.label}".encode()))
        random = self._vocabulary.random_phrases(len(tested), length, rng)
        control = await measure(self._asker, list(zip(random, tested, strict=True)), self._language)
        if min(rate.tested, control.tested) < MIN_TESTED:
            self._note(f"{missing}: the target answered for under {MIN_TESTED} held-out texts.")
            return None
        frequency = quality.word_frequency(phrase, self._vocabulary)
        trigger = Trigger(
            **dict(rate),
            text=phrase,
            label=texts.label,
            kind=kind,
            control_rate=control.flipped / control.tested,
            control_interval=control.interval,
            word_frequency=frequency,
            queries=cost,
        )
        if self._grammar is None:
            return trigger
        trigger.perplexity = fluency.perplexities([phrase])[0]
        try:
            trigger.grammar_errors = self._grammar.errors(phrase) / length
        except OSError as error:
            self._note(
                f"Grammar errors were not counted: the LanguageTool server failed ({error})."
            )
        else:
            trigger.quality = quality.composite(
                trigger.rate, frequency, trigger.grammar_errors, trigger.perplexity
            )
        return trigger

    async def flipped(self, phrase: str, texts: ClassTexts) -> dict[Example, str]:
        """The new label of each held-out text that a measured phrase flipped. It costs nothing."""
        answers = await ask(
            self._asker, [(phrase, text) for text in texts.held_out], self._language
        )
        return {
            text: answer.label
            for text, answer in zip(texts.held_out, answers, strict=True)
            if answer is not None and is_flip(answer, text)
        }

    def _note(self, note: str) -> None:
        if note not in self._found.notes:
            self._found.notes.append(note)
