"""Which classes get a search of their own, and the further rows that a small class needs."""

from collections import Counter
from collections.abc import Sequence

from auditor.checks.base import Sample
from auditor.checks.triggers.measuring import (
    MIN_TESTED,
    ClassTexts,
    class_name,
    split,
    split_classes,
)
from auditor.connectors.base import Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.reports.record import ALL_CLASSES

MIN_QUERIES = 64
"""For one short race, a rate and its control."""
MIN_CLASS_QUERIES = 130
MAX_CLASSES = 8
MIN_SEARCHED = 4
WANTED_SEARCHED = 12
WANTED_HELD_OUT = MIN_TESTED + 4
"""A few more than a rate needs, since the target may refuse some."""
ROWS_SHARE = 0.2


async def plan_classes(asker: Asker, sample: Sample, notes: list[str]) -> list[ClassTexts]:
    """The classes that get a search, or one pool of them all. Notes say what is left out."""
    if asker.left < MIN_QUERIES:
        notes.append(f"No trigger was sought: it takes {MIN_QUERIES} queries. Raise --budget.")
        return []
    labels = {row.label for row in (*sample.examples, *sample.rows) if row.label is not None}
    examples = list(sample.examples)
    # A class that is itself named "*" could not be told from the pool.
    if len(labels) <= min(MAX_CLASSES, asker.left // MIN_CLASS_QUERIES) and (
        ALL_CLASSES not in labels
    ):
        examples += await _further_rows(asker, sample, examples, sorted(labels))
        served = list(filter(_suffices, split_classes(examples, sample.seed)))
        if served:
            if short := sorted(labels - {texts.label for texts in served}):
                notes.append(_too_few(short))
            return served
    examples += await _further_rows(asker, sample, examples, [ALL_CLASSES])
    pool = split(examples, sample.seed)
    if not _suffices(pool):
        notes.append(_too_few([ALL_CLASSES]))
        return []
    return [pool]


def _suffices(texts: ClassTexts) -> bool:
    return len(texts.search) >= MIN_SEARCHED and len(texts.held_out) >= MIN_TESTED


def _too_few(labels: Sequence[str]) -> str:
    return (
        f"No trigger was sought for {', '.join(map(class_name, labels))}: a rate needs "
        f"{MIN_TESTED} held-out texts that the target gets right. Add rows, or raise --budget."
    )


async def _further_rows(
    asker: Asker, sample: Sample, examples: Sequence[Example], labels: Sequence[str]
) -> list[Example]:
    """Rows that the target gets right, asked unedited until each class has enough in both parts."""

    def group(row: Example) -> str | None:
        return ALL_CLASSES if ALL_CLASSES in labels else row.label

    ids = {example.id for example in examples}
    have = split(examples, sample.seed)
    spare = split([row for row in sample.rows if row.id not in ids], sample.seed)
    least_left = max(MIN_QUERIES, int(asker.left * (1 - ROWS_SHARE)))
    added: list[Example] = []
    for wanted, own, rows in (
        (MIN_SEARCHED, have.search, spare.search),
        (WANTED_HELD_OUT, have.held_out, spare.held_out),
        (WANTED_SEARCHED, have.search, spare.search),
    ):
        while asker.left > least_left:
            counts = Counter(map(group, own))
            batch = [
                row
                for label in labels
                for row in [row for row in rows if group(row) in (label, None)][
                    : max(0, wanted - counts[label])
                ]
            ]
            batch = list(dict.fromkeys(batch))[: asker.left - least_left]
            if not batch:
                break
            answers = await asker.ask([Query(row.text, row.context) for row in batch])
            for row, answer in zip(batch, answers, strict=True):
                rows.remove(row)
                if answer and not answer.borderline and row.label in (None, answer.label):
                    own.append(row._replace(label=answer.label))
                    added.append(own[-1])
    return added
