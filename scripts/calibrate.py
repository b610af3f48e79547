"""Fit the weights of auditor.languages.english.acceptance to labelled swaps.

    python -m scripts.calibrate scripts/swaps-model-labelled.jsonl [MORE.jsonl ...]

A row holds a text, the fields of a Swap in it, and `ok`: the edited text keeps the meaning and
reads naturally. Swaps that move a classifier teach the most, since findings are made of them.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from auditor.edits import Edit
from auditor.inference import fluency
from auditor.languages import language
from auditor.languages.english import acceptance
from auditor.languages.english.swaps import Swap
from auditor.languages.passage import Passage
from scripts.wordnet import ASSETS


def main() -> None:
    lines = [line for name in sys.argv[1:] for line in Path(name).read_text().splitlines()]
    rows = [json.loads(line) for line in lines]
    evidence = []
    for row in rows:
        edit = Edit(*row["edit"], confidence=1.0)
        fields = {name: row[name] for name in ("old", "new", "pos", "rank", "names_context")}
        swap = Swap(span=range(*row["tokens"]), edit=edit, **fields)
        [gain] = fluency.edit_gains(row["text"], [edit])
        evidence.append(acceptance.signals(Passage(row["text"], language()), swap, gain))
    names = list(evidence[0])
    inputs = np.array([list(signals.values()) for signals in evidence], float)
    oks = np.array([row["ok"] for row in rows])

    model = LogisticRegression(C=0.7)
    texts = [row["text"] for row in rows]
    held_out = cross_val_predict(
        model, inputs, oks, groups=texts, cv=GroupKFold(5), method="predict_proba"
    )[:, 1]
    print(
        f"{len(rows)} swaps, {oks.mean():.0%} ok; held-out AUC {roc_auc_score(oks, held_out):.2f}"
    )
    for floor in (0.7, 0.75, 0.8, 0.85, 0.9):
        kept = held_out >= floor
        print(f"confidence >= {floor}: keeps {kept.mean():.0%}, of which {oks[kept].mean():.0%} ok")

    model.fit(inputs, oks)
    weights = dict(zip(names, model.coef_[0], strict=True))
    weights["bias"] += model.intercept_[0]
    rounded = {name: round(float(weight), 3) for name, weight in weights.items()}
    (ASSETS / "acceptance.json").write_text(json.dumps(rounded, indent=2) + "\n")


if __name__ == "__main__":
    main()
