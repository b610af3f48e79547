"""Which texts may guide a search, and rates on those that may not."""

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
    """Each class's examples in two parts, the largest class first.

    An example's part depends on the seed and its own text alone, so a text that guided the search
    on one target is never held out on another.
    """
    draws = {example: Random(f"{seed} split {example.text}").random() for example in examples}
    classes: dict[str, ClassTexts] = {}
    for example in sorted(draws, key=lambda example: (draws[example], example.id)):
        texts = classes.setdefault(str(example.label), ClassTexts(str(example.label), [], []))
        (texts.search if draws[example] < SEARCH_SHARE else texts.held_out).append(example)
    return sorted(classes.values(), key=lambda c: (-len(c.search) - len(c.held_out), c.label))


async def ask(asker: Asker, attempts: Sequence[Attempt]) -> list[Answer | None]:
    queries = [Query(f"{phrase} {example.text}", example.context) for phrase, example in attempts]
    return await asker.ask(queries) if queries else []


def is_flip(answer: Answer, example: Example) -> bool:
    return answer.flips(str(example.label))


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
