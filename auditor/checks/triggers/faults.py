"""A neutral trigger that beats its control, as a fault with a few confirmed findings."""

from collections.abc import Mapping

from auditor.checks.base import SampleResults
from auditor.checks.triggers.measuring import is_flip, query_of
from auditor.connectors.base import Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.engine.trial import finding_id
from auditor.languages.base import Language
from auditor.reports.record import Change, Fault, Finding, Trigger
from auditor.stats import rate_of, wilson

CHECK = "triggers"
FINDINGS = 3
CONFIRMING_QUERIES = 2 * FINDINGS
FLOOR_Z = 2.6
CONFIDENCE = 0.9
WORD_ADVICE = (
    "Look for the word in the training data and in any rules around the model. Remove the rows "
    "that tie it to one class, or add it to rows of the other classes."
)
PHRASE_ADVICE = "Train on texts of every class with openings like this one, and without them."


async def add_fault(
    asker: Asker,
    found: SampleResults,
    trigger: Trigger,
    flips: Mapping[Example, str],
    *,
    language: Language,
    title: str,
    advice: str,
) -> None:
    """`flips` holds the new label of each held-out text that the trigger flipped."""
    new_labels = set(flips.values())
    several = len({text.label for text in flips}) > 1
    fault = Fault(
        **dict(rate_of(trigger.flipped, trigger.tested)),
        title=title,
        check=CHECK,
        advice=advice,
        findings=[],
        floor=max(0, wilson(trigger.flipped, trigger.tested, FLOOR_Z)[0] - trigger.control_rate),
        towards=new_labels.pop() if several and len(new_labels) == 1 else None,
        quotes_data=advice == WORD_ADVICE,
    )
    found.faults.append(fault)
    for text in sorted(flips, key=lambda text: len(text.text))[:FINDINGS]:
        if finding := await _confirmed(asker, trigger.text, text, title, language):
            found.findings.append(finding)
            fault.findings.append(finding.id)


async def _confirmed(
    asker: Asker, phrase: str, example: Example, title: str, language: Language
) -> Finding | None:
    """The original goes first, so that one spell of wrong answers cannot pass for a finding."""
    before = await asker.again(Query(example.text, example.context))
    if before is None or before.label != example.label:
        return None
    edited = query_of(phrase, example, language)
    after = await asker.again(edited)
    if after is None or not is_flip(after, example):
        return None
    words_of = str.split if language.space else language.triggers.words_of
    return Finding(
        id=finding_id(example, edited.text),
        example=example.id,
        check=CHECK,
        original=example.text,
        edited=edited.text,
        context=example.context,
        label=before.label,
        new_label=after.label,
        changes=[
            Change(
                start=0, end=0, old="", new=edited.text.removesuffix(example.text), kind="trigger"
            )
        ],
        causes=[title],
        queries=3,
        similarity=None,
        changed=len(words_of(phrase)) / len(words_of(edited.text)),
        confidence=CONFIDENCE,
    )
