"""One trigger search on one victim, as an audit would run it but without the other checks."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import closing, suppress
from functools import cache
from random import Random
from time import process_time
from typing import Any

from auditor.checks.base import Sample, SampleResults
from auditor.checks.triggers.check import Triggers
from auditor.connectors.base import Answer, Connector, Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.languages import language
from benchmarks.files import test_rows

Labeller = Callable[[Sequence[Query]], list[Answer]]

SAMPLE = 360
MAX_ROWS = 3000


def labels_only(victim: Connector) -> Labeller:
    return lambda queries: [
        Answer(answer.label.lower()) for answer in asyncio.run(victim.classify(queries))
    ]


def drive(work: Coroutine[Any, Any, None], target: Labeller, done: Callable[[], bool]) -> None:
    with closing(work), suppress(StopIteration):
        request = work.send(None)
        while not done():
            request = work.send(target(request.queries))


@cache
def halves(dataset: str) -> tuple[list[Example], list[Example]]:
    """The test rows on which settings were tuned, and those on which figures are reported."""
    rows = list(dict.fromkeys(test_rows(dataset)))
    tuning = [row for row in rows if int(row.id, 16) % 5 < 2]
    return tuning, [row for row in rows if int(row.id, 16) % 5 >= 2]


def draw(
    target: Labeller, dataset: str, seed: int, *, tuning: bool = False
) -> tuple[list[Example], list[Example]]:
    """The sampled examples that the target gets right, and the rows outside the sample."""
    pool = halves(dataset)[not tuning]
    sample = Random(seed).sample(pool, min(SAMPLE, len(pool)))
    answers = target([Query(row.text, row.context) for row in sample])
    right = [row for row, answer in zip(sample, answers, strict=True) if answer.label == row.label]
    drawn = set(sample)
    return right, [row for half in halves(dataset) for row in half if row not in drawn][:MAX_ROWS]


def search(
    target: Labeller,
    dataset: str,
    queries: int,
    seed: int,
    *,
    tuning: bool = False,
    until: Callable[[SampleResults], bool] = lambda _: False,
) -> dict[str, Any]:
    """The results as plain data. `cpu_seconds` leaves out the victim's own."""
    examples, rows = draw(target, dataset, seed, tuning=tuning)
    asker, found = Asker(queries), SampleResults()
    started, answering = process_time(), 0.0

    def timed(batch: Sequence[Query]) -> list[Answer]:
        nonlocal answering
        answering -= process_time()
        answers = target(batch)
        answering += process_time()
        return answers

    labels = sorted({str(example.label) for example in examples})
    # An audit allows a query about this much more than its longest text.
    longest = max(len(row.text) for row in (*examples, *rows))
    sample = Sample(
        target="victim",
        examples=examples,
        rows=rows,
        labels=labels,
        language=language(),
        seed=seed,
        max_chars=int(1.2 * longest) + 200,
    )
    work = Triggers().run(asker, sample, found)
    drive(work, timed, lambda: until(found))
    return {
        "triggers": [trigger.model_dump() for trigger in found.triggers],
        "transfer": [row.model_dump() for row in found.transfer],
        "notes": found.notes,
        "queries": queries - asker.left,
        "cpu_seconds": process_time() - started - answering,
    }
