"""The trigger check, and the trying of triggers that were found on other targets."""

from collections.abc import Sequence

from auditor.checks.base import Options, Sample, SampleCheck, SampleResults
from auditor.checks.triggers.measuring import (
    MIN_TESTED,
    class_name,
    measure_transfer,
    split,
    split_classes,
)
from auditor.checks.triggers.planning import plan_classes
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.languages.base import Language
from auditor.reports.record import Trigger

PACK_CHARS = 1000
"""Room for the packs of words that the sweep puts before a text."""


class Triggers(SampleCheck):
    """Finds and measures words that flip texts on their own, and each class's strongest phrases."""

    name = "triggers"
    description = "one phrase put before many texts"

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        if self.options.grammar_url:
            from auditor.checks.triggers.quality import Grammar

            Grammar(self.options.grammar_url)

    def suits(self, language: Language) -> bool:
        return language.triggers.available

    def models(self, language: Language) -> tuple[str, ...]:
        """The masked model is left out: only a large share uses it, and can do without."""
        return language.vector_models

    def longest(self, chars: int) -> int:
        return max(super().longest(chars), chars + PACK_CHARS)

    async def run(self, asker: Asker, sample: Sample, found: SampleResults) -> None:
        # This imports SciPy, which a dry run need not wait for.
        from auditor.checks.triggers.search import TriggerSearch

        if classes := await plan_classes(asker, sample, found.notes):
            await TriggerSearch(asker, classes, sample, self.options, found).run()


async def try_triggers(
    asker: Asker,
    found: SampleResults,
    *,
    triggers: Sequence[tuple[str, Trigger]],
    examples: Sequence[Example],
    language: Language,
    seed: int,
    target_name: str,
) -> None:
    """Measure triggers from elsewhere, each given with its source, on held-out texts.

    The queries left are shared evenly; where they do not reach, neutral triggers come first.
    """
    classes = [*split_classes(examples, seed), split(examples, seed)]
    enough = {texts.label: texts for texts in classes if len(texts.held_out) >= MIN_TESTED}
    usable = [pair for pair in triggers if pair[1].label in enough]
    if short := sorted({trigger.label for _, trigger in triggers} - enough.keys()):
        found.notes.append(
            f"Triggers for {', '.join(map(class_name, short))} were not tried: a rate needs "
            f"{MIN_TESTED} held-out texts. Raise --examples."
        )
    usable.sort(key=lambda pair: pair[1].kind != "neutral")
    for done, (source, trigger) in enumerate(usable):
        if asker.left < MIN_TESTED:
            found.notes.append(f"{len(usable) - done} triggers were not tried: raise --budget.")
            break
        texts = enough[trigger.label].cut(max(MIN_TESTED, asker.left // (len(usable) - done)))
        rows = await measure_transfer(
            asker, trigger.text, trigger.kind, texts, source, target_name, language
        )
        found.transfer += rows
        if not rows:
            found.notes.append(
                f"A trigger of {source} has no rate here: the target answered for under "
                f"{MIN_TESTED} held-out texts."
            )
