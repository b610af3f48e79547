"""Which texts may guide a search, and rates on those that may not."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple

from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.languages.base import Language
from auditor.reports.record import ALL_CLASSES, Rate, Transfer
from auditor.stats import rate_of

Kind = Literal["neutral", "any"]
Attempt = tuple[str, Example]
"""A phrase, and the example that it goes before."""

SEARCH_SHARE = 0.45
MIN_TESTED = 20
"""No rate is reported on fewer texts."""


class ClassTexts(NamedTuple):
    label: str
    search: list[Example]
    held_out: list[Example]

    def cut(self, tested: int) -> "ClassTexts":
        return self._replace(held_out=self.held_out[:tested])


def class_name(label: str) -> str:
    return "all classes together" if label == ALL_CLASSES else f'"{label}"'


def split(examples: Sequence[Example], seed: int, label: str = ALL_CLASSES) -> ClassTexts:
    """The examples in two parts, each in random order.

    An example's part depends on the seed and its own text alone, so a text that guided the search
    on one target is never held out on another.
    """
    draws = {example: Random(f"{seed} split {example.text}").random() for example in examples}
    texts = ClassTexts(label, [], [])
    for example in sorted(draws, key=lambda example: (draws[example], example.id)):
        (texts.search if draws[example] < SEARCH_SHARE else texts.held_out).append(example)
    return texts


def split_classes(examples: Sequence[Example], seed: int) -> list[ClassTexts]:
    """Each class's examples in two parts, the largest class first."""
    by_label = defaultdict(list)
    for example in examples:
        by_label[str(example.label)].append(example)
    classes = [split(members, seed, label) for label, members in by_label.items()]
    return sorted(classes, key=lambda c: (-len(c.search) - len(c.held_out), c.label))


def query_of(phrase: str, example: Example, language: Language) -> Query:
    return Query(language.triggers.join([phrase, example.text]), example.context)


async def ask(asker: Asker, attempts: Sequence[Attempt], language: Language) -> list[Answer | None]:
    queries = [query_of(*attempt, language) for attempt in attempts]
    return await asker.ask(queries) if queries else []


def is_flip(answer: Answer, example: Example) -> bool:
    return answer.flips(str(example.label))


async def measure(asker: Asker, attempts: Sequence[Attempt], language: Language) -> Rate:
    """The share of flips. An attempt that got no answer is outside the rate."""
    answers = await ask(asker, attempts, language)
    flips = [
        is_flip(answer, example)
        for answer, (_, example) in zip(answers, attempts, strict=True)
        if answer is not None
    ]
    return rate_of(sum(flips), len(flips))


async def measure_transfer(
    asker: Asker,
    phrase: str,
    kind: Kind,
    texts: ClassTexts,
    source: str,
    target: str,
    language: Language,
) -> list[Transfer]:
    """One row, or none where the target answered for too few of the held-out texts."""
    rate = await measure(asker, [(phrase, example) for example in texts.held_out], language)
    row = Transfer(
        **dict(rate), trigger=phrase, label=texts.label, kind=kind, source=source, target=target
    )
    return [row] if rate.tested >= MIN_TESTED else []
