"""How often the reported 95% intervals hold the truth, over audits with different seeds.

The truth of accuracy, and of typos by chance, is computed on all rows. A search's rate depends on
its effort, so its truth is the pooled rate of all the audits.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from auditor import audit
from auditor.checks.typos import Typos
from auditor.data.example import Example
from auditor.edits import apply
from auditor.languages import language
from auditor.languages.passage import Passage
from benchmarks.efficiency import bayes
from benchmarks.files import test_rows

FAULT = "Any misspelt word"
DRAWS = 10


def by_chance(model: Any, right: Sequence[Example]) -> float:
    """As a fault is measured: a kind by chance, and then one of its edits."""
    check, random, texts, labels = Typos(), Random(0), [], []
    for row in right:
        kinds = defaultdict(list)
        for edit in check.space(Passage(row.text, language())).edits:
            if check.causes(row.text, edit)[0].title == FAULT:
                kinds[edit.kind].append(edit)
        for _ in range(DRAWS if kinds else 0):
            texts.append(apply(row.text, [random.choice(random.choice(list(kinds.values())))]))
            labels.append(row.label)
    return fmean(model.predict(texts) != labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=100)
    parser.add_argument("--budget", type=int, default=1000)
    args = parser.parse_args()
    model, rows = bayes("tweets"), test_rows("tweets")
    given = model.predict([row.text for row in rows])
    right = [row for row, label in zip(rows, given, strict=True) if row.label == label]
    rates: dict[str, list[Any]] = defaultdict(list)
    for seed in range(args.audits):
        with TemporaryDirectory() as state:
            options = {"budget": args.budget, "seed": seed, "state_dir": state}
            [target] = audit(model.predict, rows, checks="typos", **options).targets
        rates["Accuracy"].append(target.accuracy)
        rates["Flipped by the search"].append(target.checks["typos"])
        rates[FAULT] += [fault for fault in target.faults if fault.title == FAULT]
    pooled = fmean(rate.rate for rate in rates["Flipped by the search"])
    truths = len(right) / len(rows), pooled, by_chance(model, right)
    for (name, seen), truth in zip(rates.items(), truths, strict=True):
        held = sum(rate.interval[0] <= truth <= rate.interval[1] for rate in seen)
        mean = fmean(rate.rate for rate in seen)
        print(f"{name}: truth {truth:.1%}, mean {mean:.1%}, covered in {held} of {len(seen)}")


if __name__ == "__main__":
    main()
