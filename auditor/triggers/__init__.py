"""Universal triggers: short natural phrases that flip most texts of a class when put before them.

Both entry points await nothing but `asker.ask`, and append each result as soon as it is measured.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from auditor.data.example import Example
from auditor.reports.record import Transfer, Trigger

if TYPE_CHECKING:
    from auditor.engine.asker import Asker


@dataclass
class TriggerResults:
    triggers: list[Trigger] = field(default_factory=list)
    transfer: list[Transfer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Why a class has no trigger, and words that flip a class on their own."""


async def find_triggers(
    asker: "Asker",
    found: TriggerResults,
    *,
    examples: Sequence[Example],
    rows: Sequence[Example],
    labels: Sequence[str],
    seed: int,
    target_name: str,
    protect: Iterable[str] = (),
    grammar_url: str | None = None,
    max_chars: int | None = None,
) -> None:
    """Find and measure a `neutral` and an `any` trigger for each class that the budget serves.

    `examples` carry the target's own labels. `rows` are only read, never sent. No trigger holds
    a word of `protect`. `grammar_url` names a LanguageTool server to use for grammar errors.
    `max_chars` is the longest query that the target takes, where that is known.
    """
    from auditor.models import fluency
    from auditor.triggers import gibbs, neutrality
    from auditor.triggers.search import TriggerSearch, plan_classes

    classes = plan_classes(examples, asker.left, seed, found.notes)
    if not classes:
        return
    try:
        # Loading briefly takes extra memory, so it comes before all else, the largest first.
        for load in (fluency.language_model, neutrality.entailment_model):
            load()
        search = TriggerSearch(asker, classes, rows, labels, seed, protect, grammar_url)
        await search.run(found, target_name, max_chars)
    finally:
        gibbs.masked_model.release()
        neutrality.entailment_model.release()


async def try_triggers(
    asker: "Asker",
    found: TriggerResults,
    *,
    triggers: Sequence[tuple[str, Trigger]],
    examples: Sequence[Example],
    seed: int,
    target_name: str,
) -> None:
    """Measure triggers from elsewhere, each given with its source, on held-out texts.

    The queries left are shared evenly; where they do not reach, neutral triggers come first.
    """
    from auditor.triggers.measuring import MIN_TESTED, measure_transfer, split_classes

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
