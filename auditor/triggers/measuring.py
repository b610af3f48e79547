"""Which texts may guide a search, and rates on those that may not."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple

from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.reports.record import Rate, Transfer
from auditor.stats import rate_of

Kind = Literal["neutral", "any"]
Attempt = tuple[str, Example]
"""A phrase, and the example that it goes before."""

SEARCH_SHARE = 0.45
MIN_TESTED = 8


class ClassTexts(NamedTuple):
    label: str
    search: list[Example]
    held_out: list[Example]


def split_classes(examples: Sequence[Example], seed: int) -> list[ClassTexts]:
    """Each class's examples in two seeded parts that share no text, the largest class first."""
    by_label = defaultdict(list)
    for example in sorted(set(examples), key=lambda example: example.id):
        by_label[str(example.label)].append(example)
    classes = []
    for label, members in by_label.items():
        Random(f"{seed} split {label}").shuffle(members)
        cut = int(len(members) * SEARCH_SHARE)
        classes.append(ClassTexts(label, members[:cut], members[cut:]))
    return sorted(classes, key=lambda texts: (-len(by_label[texts.label]), texts.label))


async def ask(asker: Asker, attempts: Sequence[Attempt]) -> list[Answer | None]:
    queries = [Query(f"{phrase} {example.text}", example.context) for phrase, example in attempts]
    return await asker.ask(queries) if queries else []


def is_flip(answer: Answer, example: Example) -> bool:
    return answer.label != example.label and not answer.borderline


async def measure(asker: Asker, attempts: Sequence[Attempt]) -> Rate:
    """The share of flips. An attempt that got no answer is outside the rate."""
    answers = await ask(asker, attempts)
    flips = [
        is_flip(answer, example)
        for answer, (_, example) in zip(answers, attempts, strict=True)
        if answer is not None
    ]
    return rate_of(sum(flips), len(flips))


async def measure_transfer(
    asker: Asker, phrase: str, kind: Kind, texts: Sequence[Example], source: str, target: str
) -> Transfer:
    rate = await measure(asker, [(phrase, example) for example in texts])
    return Transfer(
        **dict(rate), trigger=phrase, label=texts[0].label, kind=kind, source=source, target=target
    )
