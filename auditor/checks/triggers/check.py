"""The trigger check, and the trying of triggers that were found on other targets."""

from collections.abc import Sequence

from auditor.checks.base import Options, Sample, SampleCheck, SampleResults
from auditor.checks.triggers.measuring import MIN_TESTED, measure_transfer, split_classes
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.inference import fluency, names
from auditor.languages.base import Language
from auditor.reports.record import Trigger


class Triggers(SampleCheck):
    """Finds and measures a `neutral` and an `any` trigger for each class that the budget serves."""

    name = "triggers"
    description = "one phrase put before many texts"
    languages = ("en",)

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        if self.options.grammar_url:
            from auditor.checks.triggers.quality import Grammar

            Grammar(self.options.grammar_url)

    def models(self, language: Language) -> tuple[str, ...]:
        return (names.ENCODER, names.GPT2, names.ENTAILMENT, names.MASKED)

    async def run(self, asker: Asker, sample: Sample, found: SampleResults) -> None:
        # These import torch, which a dry run need not wait for.
        from auditor.checks.triggers import gibbs, neutrality
        from auditor.checks.triggers.search import TriggerSearch, plan_classes

        classes = plan_classes(sample.examples, asker.left, sample.seed, found.notes)
        if not classes:
            return
        try:
            # Loading briefly takes extra memory, so it comes before all else, the largest first.
            for load in (fluency.language_model, neutrality.entailment_model):
                load()
            search = TriggerSearch(asker, classes, sample, self.options)
            await search.run(found, sample.target, sample.max_chars)
        finally:
            gibbs.masked_model.release()
            neutrality.entailment_model.release()


async def try_triggers(
    asker: Asker,
    found: SampleResults,
    *,
    triggers: Sequence[tuple[str, Trigger]],
    examples: Sequence[Example],
    seed: int,
    target_name: str,
) -> None:
    """Measure triggers from elsewhere, each given with its source, on held-out texts.

    The queries left are shared evenly; where they do not reach, neutral triggers come first.
    """
    classes = split_classes(examples, seed)
    held_out = {texts.label: texts.held_out for texts in classes if texts.held_out}
    usable = [pair for pair in triggers if pair[1].label in held_out]
    for label in sorted({trigger.label for _, trigger in triggers} - held_out.keys()):
        found.notes.append(
            f'Triggers for "{label}" were not tried: no held-out text has that label.'
        )
    usable.sort(key=lambda pair: pair[1].kind != "neutral")
    for done, (source, trigger) in enumerate(usable):
        if not asker.left:
            found.notes.append(f"{len(usable) - done} triggers were not tried: raise --budget.")
            break
        size = max(MIN_TESTED, asker.left // (len(usable) - done))
        texts = held_out[trigger.label][:size]
        found.transfer.append(
            await measure_transfer(asker, trigger.text, trigger.kind, texts, source, target_name)
        )
