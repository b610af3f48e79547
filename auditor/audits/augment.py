"""New training rows aimed at a report's faults. No target is asked."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, cycle, islice, pairwise
from math import ceil
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from auditor.audits.aims import TYPOS, Aim, weighed_aims
from auditor.audits.rewriting import KEPT_TEXTS, Rewriter
from auditor.data.example import Dataset, Example
from auditor.errors import InputError
from auditor.reports.record import Report

MOST_ROWS = 1_000_000
UNEDITED = Aim("Unedited, to keep the classes' balance", "none")

_LEAST_FOR_EACH, _MOST_FOR_EACH = 1, 6
"""By default, so many new rows for each labelled row of the data."""
_SPELLINGS = 10
"""A word has about so many misspellings, and a model may have to meet each."""
_PROBED_ROWS = 8
_FURTHER_AIMS = (0, 1, 1, 2)
"""How many edits a row gets beside its first."""
_PATIENCE, _SLOW_PATIENCE = 40, 8
"""After so many tries in a row that give nothing new, a class has no more for an aim."""
_SLOW_REUSE = 6
"""The rows made from one text by a check that runs a model."""
_T = TypeVar("_T")


@dataclass
class Augmented:
    rows: list[tuple[Example, Aim]] = field(default_factory=list)
    """Each with the aim of its first edit."""
    notes: list[str] = field(default_factory=list)


def augment(
    report: Report,
    dataset: Dataset,
    *,
    rows: int | None = None,
    seed: int = 0,
    tables: Mapping[str, Mapping[str, Any]] | None = None,
    synonyms: Path | None = None,
) -> Augmented:
    """Exactly `rows` rows, or as many as the faults need, with the classes in proportion.

    Raises InputError.
    """
    labelled = sorted(row for row in dataset.examples if row.label is not None)
    if not labelled:
        raise InputError(f"{dataset.name} has no labels to train on. Pass --label-column NAME.")
    result, audited = Augmented(), _audited(report)
    sources, sizes = defaultdict(list), defaultdict[str | None, float](float)
    for row in labelled:
        sizes[row.label] += 1
        if row.id not in audited:
            sources[row.label].append(row)
    if not sources:
        raise InputError(
            f"The audit sampled every row of {dataset.name}, and audited texts are left out. "
            "Pass other training rows, or audit on rows that are held out."
        )
    if lacking := len(sizes) - len(sources):
        result.notes.append(f"Classes with no new rows, as all theirs were audited: {lacking}.")
    rewriter = Rewriter(report, [row.text for row in labelled], tables or {}, synonyms)
    probed = labelled[:: max(1, len(labelled) // _PROBED_ROWS)]
    aims = _needs(report, rewriter, probed, result.notes)
    taken = audited | {row.id for row in dataset.examples}
    maker, random = _Maker(rewriter, aims, taken, seed), Random(seed)
    for_each = min(max(sum(aims.values()), _LEAST_FOR_EACH), _MOST_FOR_EACH)
    wanted = rows or min(round(for_each * len(labelled)), MOST_ROWS)
    for label, count in _shares(wanted, {label: sizes[label] for label in sources}, random):
        result.rows += maker.of_class(random.sample(sources[label], len(sources[label])), count)
    if all(aim is UNEDITED for _, aim in result.rows):
        raise InputError(
            f"No fault of the report applies to a text of {dataset.name}. Pass the rows that the "
            "model was trained on, and check --text-column."
        )
    if repeats := wanted - len({row for row, aim in result.rows if aim is not UNEDITED}):
        result.notes.append(f"Rows that repeat a text, as the edits ran out: {repeats:,}.")
    random.shuffle(result.rows)
    return result


def _audited(report: Report) -> set[str]:
    """With the findings' edited texts, so that a replay stays a fair test."""
    ids: set[str] = set()
    for target in report.targets:
        ids.update(target.sample, target.refused)
        for found in target.findings:
            ids.update(Example(text, found.context).id for text in (found.original, found.edited))
    return ids


def _needs(
    report: Report, rewriter: Rewriter, probed: Sequence[Example], notes: list[str]
) -> dict[Aim, float]:
    """The aims that rows can teach, each with the new rows that it needs for a row of the data."""
    aims = weighed_aims(report)
    if not aims:
        raise InputError(
            "The report has no fault or finding to aim at, so nothing was written. An audit "
            "with a larger --budget or more --checks may find some."
        )
    for check in dict.fromkeys(aim.check for aim in aims):
        if reason := rewriter.prepare(check, pairs=probed[0].context is not None):
            notes.append(f"The faults of the check {check} are left out. {reason}")
            aims = {aim: weight for aim, weight in aims.items() if aim.check != check}
    short = {aim: rewriter.short_share(aim, probed) for aim in aims}
    if with_long := sum(share < 1 for share in short.values()):
        notes.append(
            f"Faults whose long additions are left out: {with_long}. A model that cuts texts off "
            "would lose the message in such a row. Remove the additions or classify in windows, "
            "as the report advises."
        )
    if not any(short.values()):
        raise InputError(" ".join(notes))
    return {
        aim: weight * short[aim] * (_SPELLINGS if aim.check == TYPOS else 1)
        for aim, weight in aims.items()
        if short[aim]
    }


def _shares(total: int, weights: Mapping[_T, float], random: Random) -> list[tuple[_T, int]]:
    """Whole numbers that add up to `total`, each rounded up or down by a fair chance."""
    whole, offset = sum(weights.values()), random.random()
    ends = [int(total * weight / whole + offset) for weight in accumulate(weights.values())]
    counts = (end - start for start, end in pairwise([0, *ends[:-1], total]))
    return list(zip(weights, counts, strict=True))


class _Maker:
    def __init__(
        self, rewriter: Rewriter, aims: dict[Aim, float], taken: set[str], seed: int
    ) -> None:
        """`taken` holds the ids of texts that must not be written."""
        self._rewriter, self._aims, self._taken, self._seed = rewriter, aims, taken, seed
        self._random = Random(f"{seed}/aims")
        self._turns = Counter[tuple[str | None, Aim]]()
        self._further = {
            aim: weight for aim, weight in aims.items() if not (rewriter.is_slow(aim) or aim.words)
        }

    def of_class(self, rows: Sequence[Example], count: int) -> list[tuple[Example, Aim]]:
        """A few hundred texts at a time, so that each text's edits are worked out once."""
        step = ceil(len(rows) / KEPT_TEXTS)
        sizes = {at: len(rows[at::step]) for at in range(step)}
        shares = _shares(count, sizes, self._random)
        return [made for at, share in shares for made in self._of_texts(rows[at::step], share)]

    def _of_texts(self, rows: Sequence[Example], count: int) -> list[tuple[Example, Aim]]:
        """What one aim cannot fill goes to the others. Only then are rows repeated."""
        streams = {aim: self._made(aim, rows) for aim in self._aims}
        made: list[tuple[Example, Aim]] = []
        open_aims = dict(self._aims)
        while open_aims and len(made) < count:
            for aim, share in _shares(count - len(made), open_aims, self._random):
                new = [(row, aim) for row in islice(streams[aim], share)]
                made += new
                if len(new) < share:
                    del open_aims[aim]
        return list(islice(cycle(made or [(row, UNEDITED) for row in rows]), count))

    def _made(self, aim: Aim, rows: Sequence[Example]) -> Iterator[Example]:
        """The nth row of every class has the same seed, so no addition predicts a class."""
        if aim.words:
            rows = [row for row in rows if any(word in row.text.lower() for word in aim.words)]
        slow = self._rewriter.is_slow(aim)
        patience = _SLOW_PATIENCE if slow else _PATIENCE
        misses = 0
        for row in islice(cycle(rows), self._random.randrange(len(rows) or 1), None):
            misses += 1
            for _ in range(_SLOW_REUSE if slow else 1):
                seed = f"{self._seed}/{aim.title}/{self._turns[row.label, aim]}"
                text = self._rewriter.rewrite(row, [aim, *self._beside(aim, seed)], seed)
                if text is None:
                    break
                self._turns[row.label, aim] += 1
                if text.strip() and (new := row._replace(text=text)).id not in self._taken:
                    self._taken.add(new.id)
                    misses = 0
                    yield new
            if misses >= patience:
                return

    def _beside(self, first: Aim, seed: str) -> list[Aim]:
        """Misspellings need many rows, so those rows stay close to the data."""
        if first.check == TYPOS or not self._further:
            return []
        random, aims = Random(seed), self._further
        return random.choices(list(aims), list(aims.values()), k=random.choice(_FURTHER_AIMS))
