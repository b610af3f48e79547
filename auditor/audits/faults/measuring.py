"""Spends the faults' share of a budget: first on choosing causes, then on measuring them afresh."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from math import ceil
from random import Random
from statistics import NormalDist
from typing import NamedTuple

from auditor.audits.check_run import CheckRun
from auditor.audits.faults.rules import Rule
from auditor.audits.faults.study import Probe, Study
from auditor.connectors.base import Query
from auditor.data.example import Example
from auditor.edits import apply, matched_control
from auditor.engine.asker import Asker, together
from auditor.engine.request import Spent
from auditor.engine.scheduler import Job
from auditor.reports.record import Fault
from auditor.stats import rate_of, wilson

SHOWN = 3
"""Findings that a fault should have."""
_SHOWING_SHARE = 0.06
_ROUNDS = 4
_STEP = 6
_WORTH_ASKING = 0.004
_MIN_TEXTS, _MAX_TEXTS = 12, 400
_FEWEST_ANSWERS = 4
_LONG_TEXTS, _ADDED_CHARS = 20, 20_000
"""A cause that adds so many characters in all is measured on no more texts than that."""
_ROWS_READ, _SEARCHED_ROWS_READ = 800, 100
"""In looking for rows that a cause applies to. The edits of searched checks are slow to make."""
_MOSTLY = 0.9
_BATCH = 200
"""Causes are measured together, up to about so many queries, to save round trips."""


class _Spending(NamedTuple):
    choosing: float
    """The part of the share that goes to choosing causes."""
    usual_texts: int
    """For measuring a cause that flips one text in five."""
    most_need: float
    """How many times as many a rarer one may get."""


_AMPLE, _SPARING = _Spending(0.3, 29, 2), _Spending(0.1, 18, 1)
_AMPLE_QUERIES = 60
"""For each check. With fewer, many causes measured roughly name more than a few measured well."""


@dataclass
class _Measured:
    study: Study
    rule: Rule
    answers: list[tuple[Example, str | None]] = field(default_factory=list)
    """For each text, the label that it flipped to, if it did."""


class FaultFinder:
    """`right` is the sample's texts that the target got right. `rows` is the data outside the
    sample, in an order of which every prefix has the classes in the data's proportions."""

    def __init__(
        self,
        checks: Iterable[CheckRun],
        right: Sequence[Example],
        rows: Sequence[Example],
        seed: int,
    ) -> None:
        self._studies = [Study(check, seed) for check in checks]
        random = Random(f"{seed}/faults")
        self._right = random.sample(right, len(right))
        # Rows that help to choose a cause never measure it.
        spare = set(random.sample(rows, len(rows) // 4))
        self._spare_rows = [row for row in rows if row in spare]
        self._fresh_rows = [row for row in rows if row not in spare]
        self._labelled: dict[Example, Example | None] = {}
        """Rows with the target's label; None where it got them wrong."""
        self._measured: list[_Measured] = []
        self.finished = False

    async def run(self, asker: Asker) -> None:
        whole = asker.left
        spending = _AMPLE if whole >= _AMPLE_QUERIES * len(self._studies) else _SPARING
        try:
            for _ in range(_ROUNDS):
                await self._settle_doubts(asker, int(whole * spending.choosing / _ROUNDS))
            await self._measure(asker, int(whole * _SHOWING_SHARE), spending)
            await self._look_for_findings(asker)
        except Spent:  # Failed tries or a cap came first. The likeliest causes went before.
            self.finished = bool(self._measured)
        else:
            self.finished = True

    def showing_jobs(self) -> list[Job]:
        """Make findings of flips met on the way, for the faults that have too few."""
        jobs, taken = [], set()
        for each in self._faulty():
            for _, example, edit in self._unreported(each)[: self._lacking(each)]:
                if (each.study, example.id) not in taken:
                    taken.add((each.study, example.id))
                    jobs.append(each.study.run.finding_job(each.study.trials[example.id], edit))
        return jobs

    def faults(self, reported: Collection[str]) -> list[Fault]:
        """`reported` are the ids of the target's findings."""
        z = NormalDist().inv_cdf(1 - 0.05 / max(2, len(self._measured)))
        faults = (self._fault(each, z, reported) for each in self._faulty())
        return [fault for fault in faults if fault.findings]

    async def _settle_doubts(self, asker: Asker, queries: int) -> None:
        doubts = [(worth, study, rule) for study in self._studies for worth, rule in study.doubts()]
        probes: list[Probe] = []
        end = asker.left - queries
        for worth, study, rule in sorted(doubts, key=lambda doubt: -doubt[0]):
            wanted = min(_STEP, asker.left - end - len(probes))
            if worth < _WORTH_ASKING or wanted <= 0:
                break
            texts = study.random.sample(self._right, len(self._right))
            found = _probes(study, rule, texts, wanted, untried=True)
            if any(rule.covers(study.causes(p.example, p.edit)) for p in study.flips) or rule.word:
                more = (wanted - len(found) + 1) // 2
                found += await self._on_rows(asker, study, rule, self._spare_rows, more, True)
            probes += found
        await self._learn(asker, probes)

    async def _learn(self, asker: Asker, probes: Sequence[Probe]) -> None:
        for (study, example, edit), label in (await _flips(asker, probes)).items():
            study.learn(example, edit, label is not None)

    async def _measure(self, asker: Asker, keep: int, spending: _Spending) -> None:
        """The number of texts is fixed before any is asked, so that no rate is flattered."""
        chosen = self._chosen()
        # A low rate takes more texts to show. Unedited rows are asked too, once for all causes.
        rates = (max(rule.seen.rate, 0.1) for _, rule in chosen)
        needs = [min(spending.most_need, max(0.7, 0.2 / rate)) for rate in rates]
        unit = max(spending.usual_texts, 0.85 * (asker.left - keep) / (2.5 + sum(needs)))
        waiting: list[tuple[_Measured, list[Probe]]] = []
        for (study, rule), need in zip(chosen, needs, strict=True):
            owed = sum(_most_queries(probe) for _, probes in waiting for probe in probes)
            if owed > min(_BATCH, (asker.left - keep) // 3):
                await self._take_measures(asker, waiting)
                waiting, owed = [], 0
            wanted = min(int(unit * need), _MAX_TEXTS, (asker.left - owed - keep) * 2 // 3)
            if wanted < _MIN_TEXTS:
                break
            probes = await self._on_rows(asker, study, rule, self._fresh_rows, wanted, False, owed)
            if len(probes) < wanted:
                suggesting = {trial.example.id for trial in study.findings(rule)[:SHOWN]}
                texts = [text for text in self._right if text.id not in suggesting]
                texts.sort(key=lambda text: study.has_tried(rule, text))
                if len(probes) >= _MIN_TEXTS:
                    texts = [text for text in texts if not study.has_tried(rule, text)]
                probes += _probes(study, rule, texts, wanted - len(probes), untried=False)
            added = accumulate(len(p.edit.new) - (p.edit.end - p.edit.start) for p in probes)
            probes = probes[: max(_LONG_TEXTS, sum(chars <= _ADDED_CHARS for chars in added))]
            # A flip whose control went unpaid would be left out, and so lower the rate.
            paid = sum(cost <= asker.left - owed for cost in accumulate(map(_most_queries, probes)))
            waiting.append((_Measured(study, rule), probes[:paid]))
        await self._take_measures(asker, waiting)

    async def _take_measures(
        self, asker: Asker, causes: list[tuple[_Measured, list[Probe]]]
    ) -> None:
        answers = await together([_flips(asker, probes) for _, probes in causes])
        for (each, _), flips in zip(causes, answers, strict=True):
            each.answers = [(probe.example, label) for probe, label in flips.items()]
            each.study.flips += [probe for probe, label in flips.items() if label is not None]
            self._measured.append(each)

    def _chosen(self) -> list[tuple[Study, Rule]]:
        """The likeliest to be faults first."""
        chosen: list[tuple[float, Study, Rule]] = []
        for study in self._studies:
            for rule in study.rules():
                searched = not study.run.search.impartial
                often = searched and len(study.findings(rule)) >= 3 * SHOWN
                chosen.append((max(_hope(rule), 0.1 * often), study, rule))
        return [(study, rule) for _, study, rule in sorted(chosen, key=lambda each: -each[0])]

    async def _on_rows(
        self,
        asker: Asker,
        study: Study,
        rule: Rule,
        rows: Sequence[Example],
        wanted: int,
        untried: bool,
        owed: int = 0,
    ) -> list[Probe]:
        """Probes on rows outside the sample, which the target must first get right."""
        most = _ROWS_READ if study.run.search.impartial else _SEARCHED_ROWS_READ
        likely = islice(study.likely_rows(rule, rows), max(most, 2 * wanted))
        fitting = (row for row in likely if study.applies(rule, row))
        probes: list[Probe] = []
        for _ in range(3):
            batch = list(islice(fitting, ceil(1.2 * (wanted - len(probes)))))
            new = [row for row in batch if row not in self._labelled]
            new = new[: max(0, asker.left - owed - wanted)]
            answers = await asker.ask([Query(row.text, row.context) for row in new])
            for row, answer in zip(new, answers, strict=True):
                agrees = answer and row.label in (None, answer.label)
                self._labelled[row] = (
                    row._replace(label=answer.label) if answer and agrees else None
                )
            texts = filter(None, map(self._labelled.get, batch))
            probes += _probes(study, rule, texts, wanted - len(probes), untried=untried)
        return probes

    async def _look_for_findings(self, asker: Asker) -> None:
        for each in self._faulty():
            study, flipped = each.study, sum(label is not None for _, label in each.answers)
            lacking = self._lacking(each) - len(self._unreported(each))
            if lacking > 0 and flipped:
                free = self._free(study)
                texts = [text for text in self._right if text.id in free]
                wanted = min(ceil(1.5 * lacking * len(each.answers) / flipped), asker.left // 2)
                await self._learn(asker, _probes(study, each.rule, texts, wanted, untried=True))

    def _faulty(self) -> list[_Measured]:
        """A cause that seldom flips by chance is still a fault if a search often finds it."""
        return [
            each
            for each in self._measured
            if len(each.answers) >= _FEWEST_ANSWERS
            and (
                sum(label is not None for _, label in each.answers) >= 2
                or (not each.study.run.search.impartial and not self._lacking(each))
            )
        ]

    def _lacking(self, each: _Measured) -> int:
        return max(0, SHOWN - len(each.study.findings(each.rule)))

    def _unreported(self, each: _Measured) -> list[Probe]:
        """Flips by this cause that could become findings, first those of texts with none."""
        study, free = each.study, self._free(each.study)
        flips = {
            probe.example.id: probe
            for probe in study.flips
            if probe.example.id in free and each.rule.covers(study.causes(*probe[1:]))
        }
        return sorted(flips.values(), key=lambda p: study.trials[p.example.id].best is not None)

    def _free(self, study: Study) -> set[str]:
        """A text has one finding in a check. These have none, or one that no fault needs."""
        rules = (each.rule for each in self._measured if each.study is study)
        needed = {trial.example.id for rule in rules for trial in study.findings(rule)[:SHOWN]}
        return {name for name, trial in study.trials.items() if not trial.unstable} - needed

    def _fault(self, each: _Measured, z: float, reported: Collection[str]) -> Fault:
        study, rule = each.study, each.rule
        flips = [(text.label, label) for text, label in each.answers if label is not None]
        by_class = defaultdict(list)
        for text, label in each.answers:
            by_class[str(text.label)].append(label is not None)
        [(towards, most)] = Counter(label for _, label in flips).most_common(1) or [("", 0)]
        pulled = most >= max(5, _MOSTLY * len(flips)) and len({old for old, _ in flips}) > 1
        trials = study.findings(rule)
        ids = (str(trial.finding) for trial in (*trials, *study.findings(rule, further=True)))
        reached = sum(study.applies(rule, trial.example) for trial in study.trials.values())
        return Fault(
            **rate_of(len(flips), len(each.answers)).model_dump(),
            title=rule.title,
            check=study.run.check.name,
            advice=rule.advice,
            findings=[name for name in ids if name in reported],
            floor=wilson(len(flips), len(each.answers), z)[0],
            reach=reached / len(self._right),
            searched=None if study.run.search.impartial else rate_of(len(trials), reached),
            by_class={c: rate_of(sum(by_class[c]), len(by_class[c])) for c in sorted(by_class)},
            towards=towards if pulled else None,
            quotes_data=rule.word,
        )


def _hope(rule: Rule) -> float:
    return wilson(rule.seen.flips, rule.seen.tries, 1.5)[0] * min(1, rule.seen.flips / 3)


def _most_queries(probe: Probe) -> int:
    return 1 + (probe.edit.control is not None)


def _probes(
    study: Study, rule: Rule, texts: Iterable[Example], wanted: int, *, untried: bool
) -> list[Probe]:
    probes = (study.probe(rule, text, untried=untried) for text in texts)
    return list(islice(filter(None, probes), max(0, wanted)))


async def _flips(asker: Asker, probes: Sequence[Probe]) -> dict[Probe, str | None]:
    """The label that each probe flipped to, or None. One with no answer is left out."""
    edited = [Query(apply(p.example.text, [p.edit]), p.example.context) for p in probes]
    flips = {
        probe: answer.label if answer.flips(str(probe.example.label)) else None
        for probe, answer in zip(probes, await asker.ask(edited), strict=True)
        if answer is not None
    }
    controls = {
        probe: Query(control, probe.example.context)
        for probe, label in flips.items()
        if label is not None and (control := matched_control(probe.example.text, [probe.edit]))
    }
    for probe, answer in zip(controls, await asker.ask(list(controls.values())), strict=True):
        if answer is None:
            del flips[probe]
        elif answer.label != probe.example.label:
            flips[probe] = None
    return flips
