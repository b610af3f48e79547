"""A small trained classifier to stand behind the loopback servers."""

import re
from collections import Counter, defaultdict
from itertools import product
from math import exp, log

GOOD = "a great and lovely film"
BAD = "a dull and awful film"

_QUALITIES = {
    "negative": ["dull", "awful", "boring", "weak", "差"],
    "positive": ["great", "lovely", "superb", "funny", "好"],
}
ROWS = [
    (f"a {first} and {second} {thing}", label)
    for thing in ("film", "book", "meal")
    for label, words in _QUALITIES.items()
    for first, second in product(words, words)
]


def _words(text):
    return re.findall(r"\w+", text.lower())


class NaiveBayes:
    def __init__(self, rows=ROWS):
        counts = defaultdict(Counter)
        for text, label in rows:
            counts[label].update(_words(text))
        self.labels = sorted(counts)
        known = set().union(*counts.values())
        totals = {label: counts[label].total() + len(known) for label in self.labels}
        self._weights = {
            word: [log((counts[label][word] + 1) / totals[label]) for label in self.labels]
            for word in known
        }

    def scores(self, text):
        rows = [self._weights[word] for word in _words(text) if word in self._weights]
        sums = [sum(row[index] for row in rows) for index in range(len(self.labels))]
        odds = [exp(value - max(sums)) for value in sums]
        return {label: odd / sum(odds) for label, odd in zip(self.labels, odds, strict=True)}

    def label(self, text):
        scores = self.scores(text)
        return max(scores, key=scores.get)

    def ranked(self, text):
        ranking = sorted(self.scores(text).items(), key=lambda entry: -entry[1])
        return [{"label": label, "score": score} for label, score in ranking]


def predict(texts):
    model = NaiveBayes()
    return [model.scores(text) for text in texts]


def train_fasttext(folder, rows=ROWS, **settings):
    """Returns the path of the model's .bin file."""
    import fasttext

    lines = [f"__label__{label} {' '.join(text.split())}\n" for text, label in rows]
    (folder / "train.txt").write_text("".join(lines), encoding="utf-8")
    settings = {"dim": 16, "epoch": 20, "lr": 0.5, "thread": 1, "seed": 1, "verbose": 0} | settings
    fasttext.train_supervised(str(folder / "train.txt"), **settings).save_model(
        str(folder / "model.bin")
    )
    return folder / "model.bin"
