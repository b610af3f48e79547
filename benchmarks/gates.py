"""A trial of the baseline gate on trained models: harmless changes, and real regressions.

Each base model is audited once, and each change to it is audited against that baseline, with a
copy of the baseline's state folder.

What a change really did is measured without the auditor, on all test rows: accuracy, and the share
of rows that are right as written and under each of three random typos. A regression loses at least
5 points on one of the two, refuses rows or loses a class. A harmless change does none of that, and
loses under 1.5 points on both. A case that misses its rule is listed as "in between".
"""

import argparse
import json
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import auditor
from auditor.connectors.base import Answer
from auditor.reports.record import Report
from benchmarks import files
from benchmarks.gate_cases import (
    USD_PER_QUERY,
    WORD,
    Base,
    Case,
    Classifier,
    Model,
    Service,
    bases,
    harmless,
    regressions,
)
from benchmarks.tables import table

REGRESSION_POINTS = 5
HARMLESS_POINTS = 1.5
TYPOS = 3
GROUPS = ("harmless", "regression", "in between")
RESULTS = Path(__file__).parent / "results" / "gates.jsonl"

Result = dict[str, Any]


@dataclass(frozen=True)
class Truth:
    """What a model does on all test rows. Shares are in percent, and a refused row is wrong."""

    accuracy: float
    under_typos: float
    refused: int
    classes: frozenset[str]


def with_typo(text: str, random: Random) -> str:
    """Drop, add or replace a letter, or swap two, inside one word."""
    if not (words := list(WORD.finditer(text))):
        return text
    word = random.choice(words)
    at = random.randrange(word.start() + 1, word.end() - 1)
    this, following, letter = text[at], text[at + 1], random.choice(ascii_lowercase)
    typos = following, letter + this + following, letter + following, following + this
    return text[:at] + random.choice(typos) + text[at + 2 :]


@cache
def truth_of(model: Model) -> Truth:
    rows, random = files.test_rows(model.recipe.dataset), Random(model.recipe.seed)
    texts = [row.text for row in rows]
    texts += [with_typo(text, random) for text in texts * TYPOS]
    answers = [a.label if isinstance(a, Answer) else None for a in Classifier(model)(texts)]
    right = np.array(answers, dtype=object).reshape(1 + TYPOS, -1) == [row.label for row in rows]
    originals = answers[: len(rows)]
    return Truth(
        accuracy=100 * float(right[0].mean()),
        under_typos=100 * float(right.all(axis=0).mean()),
        refused=originals.count(None),
        classes=frozenset(filter(None, originals)),
    )


def judged(base: Base, case: Case, meant: str) -> Result:
    """The case, with its group by the ground truth alone."""
    before, after = truth_of(base.model), truth_of(case.model)
    loss = max(before.accuracy - after.accuracy, before.under_typos - after.under_typos)
    lost = len(before.classes - after.classes)
    regressed = loss >= REGRESSION_POINTS or after.refused > before.refused or lost > 0
    fits = regressed if meant == "regression" else not regressed and loss < HARMLESS_POINTS
    return {
        "base": base.name,
        "kind": case.kind,
        "variant": case.variant,
        "meant": meant,
        "group": meant if fits else "in between",
        "base_accuracy": round(before.accuracy, 2),
        "accuracy": round(after.accuracy, 2),
        "base_under_typos": round(before.under_typos, 2),
        "under_typos": round(after.under_typos, 2),
        "rows_refused": after.refused,
        "classes_lost": lost,
    }


class Trial:
    """A base model's baseline, and audits against it."""

    def __init__(self, base: Base, options: argparse.Namespace, folder: Path) -> None:
        self._base, self._seed, self._folder = base, options.seed, folder
        self._method = {
            "checks": options.checks or base.checks,
            "budget": options.budget,
            "seed": options.seed,
        }
        self._baseline = self._audit(Case("baseline", base.model), folder / "baseline")

    def run(self, case: Case) -> Result:
        before = self._baseline.targets[0]
        result: Result = {**self._method, "baseline_exit": self._baseline.exit_code}
        with TemporaryDirectory(dir=self._folder) as name:
            folder = Path(name)
            shutil.copytree(self._folder / "baseline" / "state", folder / "state")
            settings: dict[str, Any] = {"baseline": self._folder / "baseline/out/report.json"}
            if case.dismissed:
                count = result["dismissed"] = min(case.dismissed, len(before.findings))
                verdicts = {f.id: False for f in Random(self._seed).sample(before.findings, count)}
                path = settings["verdicts"] = folder / "verdicts.json"
                path.write_text(json.dumps({"format": 1, "verdicts": verdicts}), encoding="utf-8")
            if case.cost_share:
                settings["max_cost"] = case.cost_share * before.budget.sent * USD_PER_QUERY
            try:
                report = self._audit(case, folder, **settings)
            except auditor.InputError as error:
                return result | {"exit": 2, "problem": str(error).replace(str(self._folder), "")}
        target = report.targets[0]
        return result | {
            "exit": report.exit_code,
            "problem": report.reason or target.problem,
            "sent": target.budget.sent,
            "gates": [gate.model_dump(exclude_none=True) for gate in target.gates],
            "comparisons": [
                {"check": each.check, "p_value": each.p_value}
                | {name: len(getattr(each, name)) for name in ("new", "fixed", "still_there")}
                for each in target.comparisons
            ],
        }

    def _audit(self, case: Case, folder: Path, **settings: Any) -> Report:
        return auditor.audit(
            Service(case, self._seed),
            self._data(case),
            out=folder / "out",
            state_dir=folder / "state",
            perplexity=False,  # A slow metric that no gate reads.
            **self._method,
            **settings,
        )

    def _data(self, case: Case) -> list[object]:
        """The baseline has four fifths of the test rows, so that some can be added."""
        rows, random = files.test_rows(case.model.recipe.dataset), Random(self._seed)
        random.shuffle(rows)
        if case.rows == "more":
            random.shuffle(rows)
        else:
            rows = rows[: round(len(rows) * 0.8 * (0.7 if case.rows == "fewer" else 1))]
        return [(row.text, row.label) if self._base.labelled else row.text for row in rows]


def chosen(options: argparse.Namespace) -> dict[Base, list[tuple[Case, str]]]:
    """The cases of each base model that the options keep, with what each is meant to be."""
    found: dict[Base, list[tuple[Case, str]]] = {base: [] for base in bases(options.seed)}
    for meant, changes in ("harmless", harmless), ("regression", regressions):
        cases = [
            (base, case)
            for base in found
            for case in changes(base.model)
            if _named(f"{base.name} {meant} {case.kind} {case.variant}", options.only)
        ]
        if options.sample is not None and 0 <= options.sample < len(cases):
            cases = Random(options.seed).sample(cases, options.sample)
        for base, case in cases:
            found[base].append((case, meant))
    return {base: cases for base, cases in found.items() if cases}


def _named(name: str, filters: Sequence[str]) -> bool:
    return all(any(part in name for part in only.split("|")) for only in filters)


def results_of(
    base: Base, cases: Sequence[tuple[Case, str]], options: argparse.Namespace
) -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        trial = None if options.truth_only else Trial(base, options, Path(folder))
        for case, meant in cases:
            result, start = judged(base, case, meant), monotonic()
            if trial:
                result |= trial.run(case) | {"seconds": round(monotonic() - start, 1)}
            yield result


def line(result: Result) -> str:
    name = ", ".join(filter(None, (result["base"], result["kind"], result["variant"])))
    return (
        f"{name}: accuracy {result['base_accuracy']:.1f} to {result['accuracy']:.1f}, "
        f"under typos {result['base_under_typos']:.1f} to {result['under_typos']:.1f}; "
        f"{result['group']}" + (f"; exit {result['exit']}" if "exit" in result else "")
    )


def summary(results: Sequence[Result], codes: Sequence[int]) -> str:
    def row(group: str, name: str, cases: Sequence[Result]) -> list[str]:
        exits = Counter(case.get("exit") for case in cases)
        return [group, name, str(len(cases)), *(str(exits[code]) for code in codes)]

    rows = []
    for group in GROUPS:
        cases = [result for result in results if result["group"] == group]
        for kind in dict.fromkeys(case["kind"] for case in cases):
            rows.append(row(group, kind, [case for case in cases if case["kind"] == kind]))
        rows.append(row(group, "**total**", cases))
    return table(["Change", "Kind", "Cases", *(f"Exit {code}" for code in codes)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="of the audits and the training")
    parser.add_argument("--budget", type=int, default=2000)
    parser.add_argument("--checks", help="for every base model (default: each one's own)")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        help="part of a base model's name or of a kind, or 'harmless' or 'regression'; "
        "'A|B' keeps either, and a second --only narrows the first",
    )
    parser.add_argument("--sample", type=int, help="draw N harmless changes and N regressions")
    parser.add_argument("--truth-only", action="store_true", help="run no audit, write no file")
    parser.add_argument("--out", type=Path, default=RESULTS, help="raw results, as JSON Lines")
    options = parser.parse_args()
    if not (cases := chosen(options)):
        parser.error("No case is chosen. The names are in benchmarks/gate_cases.py.")
    print(__doc__)
    results = []
    with threadpool_limits(1):
        for base, changes in cases.items():
            for result in results_of(base, changes, options):
                print(f"- {line(result)}", flush=True)
                results.append(result)
                if not options.truth_only:  # After each case, so that a stopped run keeps its part.
                    options.out.parent.mkdir(parents=True, exist_ok=True)
                    lines = "".join(f"{json.dumps(each)}\n" for each in results)
                    options.out.write_text(lines, encoding="utf-8")
    print(f"\n{summary(results, () if options.truth_only else range(4))}")


if __name__ == "__main__":
    try:
        main()
    except auditor.InputError as error:
        raise SystemExit(str(error)) from None
