"""Audit, take the advice, retrain and audit afresh, on banking77. See mending.md.

python -m benchmarks.mending {counts,tfidf,transformer} [--test]
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import Any

import joblib

from auditor.audits.aims import Aim, weighed_aims
from auditor.checks import load_check
from auditor.data import Example, load_dataset
from auditor.edits import Edit, apply
from auditor.languages import language
from auditor.languages.passage import Passage
from auditor.reports import read_report
from auditor.reports.record import Report
from benchmarks import files
from benchmarks.mending_models import MODELS
from examples.mended import Mended

CHECKS = "typos,format,context,names,identity"
HELD_OUT = 0.12
"""The share of the train rows for the first audit. As many more stand in for the test rows."""
MEASURED_ROWS = 300
TRAIN_SKLEARN = Path(__file__).parents[1] / "examples/train_sklearn.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=[*MODELS, "tfidf"])
    parser.add_argument("--test", action="store_true", help="judge on the test rows")
    arguments = parser.parse_args()
    name, folder = arguments.model, files.WORK / "mending" / arguments.model
    alone = name == "counts"
    checks = "typos" if alone else CHECKS
    train, held, fresh = split(folder, few=name == "transformer", test=arguments.test)

    before = fit(name, [train], folder / "before.joblib", advised=False)
    report, more = folder / "before-0/report.json", folder / "more.jsonl"
    if not report.exists():  # The same for both kinds of run.
        audit(folder / "before.joblib", held, 0, checks, 3000 if name == "transformer" else 12000)
    first = read_report(report)
    command("augment", report, "--dataset", train, "--out", more)
    faults = first.targets[0].faults or []
    after = fit(name, [train, more], folder / "after.joblib", advised=not alone)

    print(f"New rows: {len(load_dataset(more).examples):,}")
    rows, aims = load_dataset(fresh).examples, {aim.title: aim for aim in weighed_aims(first)}
    for model, stage in ((before, "before"), (after, "after")):
        answers = model.predict([row.text for row in rows])
        right = [row for row, answer in zip(rows, answers, strict=True) if row.label == answer]
        print(f"{stage}: accuracy {len(right) / len(rows):.1%} of {len(rows)}")
        right = Random(0).sample(right, min(MEASURED_ROWS, len(right)))
        for fault in faults[:3]:
            print(f"  {fault.title}: {flips(model, right, by_cause(aims[fault.title]))}")
        for unseen in (random_letter, unrelated_news):
            print(f"  Never offered, {unseen.__name__}: {flips(model, right, unseen)}")
    for stage in ("before", "after") if alone else ("after",):
        print(f"{stage}:")
        target = audit(folder / f"{stage}.joblib", fresh, 1, checks, 3000).targets[0]
        for check, result in target.checks.items():
            print(
                f"  Fresh audit, {check}: {result.flipped / result.tested:.1%} of {result.tested}"
            )
        for fault in target.faults or []:
            print(f"  Fresh audit, fault {fault.title}: {fault.rate:.0%} of {fault.tested}")


def split(folder: Path, *, few: bool, test: bool) -> list[Path]:
    """Rows to train on, to audit first, and to judge by. `few` keeps every fourth intent."""
    rows = files.train_rows("banking77")
    Random(0).shuffle(rows)
    cut = int(HELD_OUT * len(rows))
    parts = {
        "train": rows[2 * cut :],
        "held": rows[:cut],
        "fresh": files.test_rows("banking77") if test else rows[cut : 2 * cut],
    }
    labels = sorted({str(row.label) for row in rows})[:: 4 if few else 1]
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        kept = (json.dumps({"text": r.text, "label": r.label}) for r in part if r.label in labels)
        (folder / f"{name}.jsonl").write_text("\n".join(kept), encoding="utf-8")
    return [folder / f"{name}.jsonl" for name in parts]


def fit(name: str, data: Sequence[Path], out: Path, *, advised: bool) -> Any:
    """`tfidf` is trained by the command of the manual's walk-through."""
    if name not in MODELS:
        subprocess.run(
            [sys.executable, TRAIN_SKLEARN, out, *data, *["--clean"] * advised], check=True
        )
        return joblib.load(out)
    rows = [row for path in data for row in load_dataset(path).examples]
    model = Mended(MODELS[name]()) if advised else MODELS[name]()
    joblib.dump(model.fit([row.text for row in rows], [str(row.label) for row in rows]), out)
    return model


def command(*words: object) -> None:
    arguments = [sys.executable, "-m", "auditor", *map(str, words)]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)


def audit(model: Path, data: Path, seed: int, checks: str, budget: int) -> Report:
    out = model.with_name(f"{model.stem}-{seed}")
    method = ["--checks", checks, "--budget", budget]
    places = ["--out", out, "--state-dir", model.with_name("state")]
    command("--target", f"sklearn:{model}", "--dataset", data, "--seed", seed, *method, *places)
    return read_report(out / "report.json")


def flips(model: Any, rows: Sequence[Example], edit: Callable[[str], str | None]) -> str:
    edited = [(text, row.label) for row in rows if (text := edit(row.text))]
    answers = model.predict([text for text, _ in edited])
    wrong = sum(answer != label for answer, (_, label) in zip(answers, edited, strict=True))
    return f"{wrong / len(edited):.1%} of {len(edited)}"


def by_cause(aim: Aim) -> Callable[[str], str | None]:
    """One of the check's own edits with the fault's cause, by chance."""
    check = load_check(aim.check)

    def edited(text: str) -> str | None:
        edits: list[Edit] = [
            edit
            for edit in check.space(Passage(text, language())).edits
            if any(cause.title == aim.cause for cause in check.causes(text, edit))
        ]
        return apply(text, [Random(text).choice(edits)]) if edits else None

    return edited


def random_letter(text: str) -> str:
    """A letter put into the longest word, which neither the audit nor augment does."""
    word, random = max(text.split(), key=len), Random(text)
    at = random.randrange(len(word))
    return text.replace(word, word[:at] + random.choice(ascii_lowercase) + word[at:], 1)


def unrelated_news(text: str) -> str:
    """Padding that no model here has met: three sports reports."""
    random = Random(text)
    padding = " ".join(random.sample(_sports(), 3))
    return random.choice([f"{text}\n\n{padding}", f"{padding}\n\n{text}"])


@cache
def _sports() -> list[str]:
    return [row.text for row in files.test_rows("ag_news") if str(row.label).lower() == "sports"]


if __name__ == "__main__":
    main()
