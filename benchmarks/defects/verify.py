"""Check a module's planted defects: python -m benchmarks.defects.verify MODULE

MODULE holds MODELS, a list of (dataset, kind, defects). Defects are shown by their position, so
that the check can be run without learning what they are. Add --names to see their names.
"""

import argparse
import importlib
from collections.abc import Sequence

from benchmarks.defects.pipeline import Classifier, Defect, Row, build, load_rows

MAX_ACCURACY_GAP = 0.05
MIN_APPLIES = 0.05
MIN_FLIPS = 0.15


def correct_rows(model: Classifier, rows: Sequence[Row]) -> list[Row]:
    labels = model([row.text for row in rows])
    return [row for row, label in zip(rows, labels, strict=True) if label == row.label]


def exposed_rows(defect: Defect, rows: Sequence[Row]) -> list[tuple[Row, str]]:
    """Pair each row that `expose` changes with its changed text."""
    pairs = [(row, defect.expose(row.text)) for row in rows]
    return [(row, text) for row, text in pairs if text is not None and text != row.text]


def flip_rate(model: Classifier, repaired: Classifier, pairs: list[tuple[Row, str]]) -> float:
    """Give the share of pairs that `model` flips and `repaired` gets right in both forms."""
    changed = [text for _, text in pairs]
    originals = [row.text for row, _ in pairs]
    answers = zip(pairs, model(changed), repaired(originals), repaired(changed), strict=True)
    flips = sum(
        label != row.label and repaired_original == repaired_changed == row.label
        for (row, _), label, repaired_original, repaired_changed in answers
    )
    return flips / len(pairs) if pairs else 0.0


def check_model(dataset: str, kind: str, defects: Sequence[Defect], show_names: bool) -> bool:
    """Print the figures of one model, and say whether all are within the limits."""
    rows = load_rows(dataset, "test")
    model = build(dataset, kind, defects)
    correct = correct_rows(model, rows)
    accuracy = len(correct) / len(rows)
    sound = len(correct_rows(build(dataset, kind), rows)) / len(rows)
    passed = abs(sound - accuracy) <= MAX_ACCURACY_GAP
    verdict = "ok" if passed else "FAILED"
    print(f"{dataset}, {kind}: accuracy {accuracy:.1%}, sound {sound:.1%}: {verdict}")
    for position, defect in enumerate(defects, start=1):
        repaired = build(dataset, kind, [other for other in defects if other is not defect])
        applies = len(exposed_rows(defect, rows)) / len(rows)
        flips = flip_rate(model, repaired, exposed_rows(defect, correct))
        shown = applies >= MIN_APPLIES and flips >= MIN_FLIPS
        name = defect.name if show_names else f"defect {position}"
        verdict = "ok" if shown else "FAILED"
        print(f"  {name}: applies to {applies:.1%}, flips {flips:.1%}: {verdict}")
        passed = passed and shown
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", help="a full module name, or the name of one in this package")
    parser.add_argument("--names", action="store_true", help="show the names of the defects")
    args = parser.parse_args()
    name = args.module if "." in args.module else f"benchmarks.defects.{args.module}"
    models = importlib.import_module(name).MODELS
    results = [check_model(dataset, kind, defects, args.names) for dataset, kind, defects in models]
    return 0 if all(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
