"""Train the averaged perceptron of the English tagger on the output of scripts.tag_glosses.

python -m scripts.train_tagger tagged.jsonl
"""

import json
import sys
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np

from auditor.languages.english import tagger
from scripts.wordnet import ASSETS

EPOCHS = 4
HELD_OUT = 1500
KEPT_FEATURES = 45_000


def main() -> None:
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    Random(0).shuffle(rows)
    counts = Counter(tag for _, tags in rows for tag in tags)
    names = sorted(tag for tag, count in counts.items() if count > 100)
    row_of: dict[str, int] = {}
    cases = [
        (
            np.array(
                [row_of.setdefault(name, len(row_of)) for name in tagger.features(words, at, tags)]
            ),
            names.index(tag),
        )
        for words, tags in rows[HELD_OUT:]
        for at, tag in enumerate(tags)
        if tag in names and (tag != "." or at % 4 == 0)  # Marks are easy: a few will do.
    ]
    weights = np.zeros((len(row_of), len(names)), np.float32)
    average = np.zeros_like(weights)
    for step, (active, truth) in enumerate(cases * EPOCHS):
        scores = weights.take(active, axis=0).sum(axis=0)
        scores[truth] -= 8  # A margin, so that rare evidence counts too.
        if (guess := scores.argmax()) != truth:
            for column, sign in ((truth, 1), (guess, -1)):
                weights[active, column] += sign
                average[active, column] += sign * (1 - step / (len(cases) * EPOCHS))
    kept = np.sort(np.argsort(-np.abs(average).sum(axis=1))[:KEPT_FEATURES])
    features = list(row_of)
    np.savez_compressed(
        ASSETS / "tagger.npz",
        features=np.frombuffer("\n".join(features[row] for row in kept).encode(), np.uint8),
        weights=np.clip(np.round(2 * average[kept]), -127, 127).astype(np.int8),
        tags=names,
    )
    agree = [
        ours == theirs
        for words, tags in rows[:HELD_OUT]
        for ours, theirs in zip(tagger.tag(words), tags, strict=True)
        if theirs != "."
    ]
    print(f"Agrees with its teacher on {np.mean(agree):.1%} of {len(agree)} held-out words")


if __name__ == "__main__":
    main()
