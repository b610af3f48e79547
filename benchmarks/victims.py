"""The targets that the benchmarks audit. `python -m benchmarks.victims` trains and scores them.

Each trained one is also a target of the command: `--target python:benchmarks.victims:lstm_mr`.
"""

from collections.abc import Callable, Sequence
from functools import cache
from hashlib import blake2b
from random import Random
from typing import Any, NamedTuple

import torch
from filelock import FileLock

from auditor.connectors.base import Answer, Connector, Facts, Query
from auditor.connectors.registry import connect
from benchmarks import paper_victims
from benchmarks.files import WORK, test_rows, train_rows
from benchmarks.word_models import Architecture, WordModel, train


class Recipe(NamedTuple):
    architecture: Architecture
    dataset: str
    epochs: int


RAW_MODEL_ROWS = 6000
TRAINED = {
    "lstm_mr": Recipe("lstm", "mr", 6),
    "lstm_sst2": Recipe("lstm", "sst2", 6),
    "cnn_ag_news": Recipe("cnn", "ag_news", 5),
    "lstm_tweets": Recipe("lstm", "tweets", 3),
    "cnn_imdb": Recipe("cnn", "imdb", 3),
    "lstm_imdb": Recipe("lstm", "imdb", 3),
    "cnn_amazon": Recipe("cnn", "amazon", 4),
}
FROM_HUB = {
    "distilbert_sst2": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "minilm_snli": "cross-encoder/nli-MiniLM2-L6-H768",
}


class WordModelConnector(Connector):
    def __init__(self, name: str, model: WordModel) -> None:
        self.model = model
        weights = b"".join(tensor.numpy().tobytes() for tensor in model.state_dict().values())
        self.facts = Facts(
            name=name,
            identity=blake2b(weights).hexdigest(),
            pinned=True,
            remote=False,
            labels=model.labels,
            batch_size=256,
            concurrency=1,
        )

    async def classify(self, queries: Sequence[Query]) -> list[Answer]:
        scored = _scores(self.model, [query.text for query in queries])
        return [Answer(max(scores, key=scores.__getitem__), scores) for scores in scored]


def _scores(model: WordModel, texts: Sequence[str]) -> list[dict[str, float]]:
    rows = model.probabilities(texts).tolist()
    return [dict(zip(model.labels, row, strict=True)) for row in rows]


@cache
def load_model(name: str) -> WordModel:
    """A trained victim's torch module. The first call trains it."""
    architecture, dataset, epochs = TRAINED[name]
    path = WORK / f"{name}.pt"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            model = train(architecture, train_rows(dataset), epochs=epochs)
            torch.save((model.labels, model.state_dict()), path)
    labels, weights = torch.load(path)
    model = WordModel(architecture, labels)
    model.load_state_dict(weights)
    return model.eval()


@cache
def raw_word_model(dataset: str) -> Any:
    """Logistic regression on words, and on tokens as they are written. It cleans nothing."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    rows = train_rows(dataset)
    rows = Random(0).sample(rows, min(len(rows), RAW_MODEL_ROWS))
    words = TfidfVectorizer(token_pattern=r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", min_df=2)
    written = TfidfVectorizer(
        token_pattern=r"[\u3400-\u9fff]{1,2}|[^ \u3400-\u9fff]+", lowercase=False, min_df=2
    )
    model = make_pipeline(make_union(words, written), LogisticRegression(C=10, max_iter=200))
    return model.fit([row.text for row in rows], [row.label for row in rows])


def load_victim(name: str) -> Connector:
    if name in FROM_HUB:
        return connect(f"hf:{FROM_HUB[name]}")
    if name in paper_victims.RECIPES:
        return connect(paper_victims.spec(name))
    return WordModelConnector(name, load_model(name))


def __getattr__(name: str) -> Callable[[Sequence[str]], list[dict[str, float]]]:
    """A trained victim as a function for a `python:` target."""
    if name not in TRAINED:
        raise AttributeError(name)
    return lambda texts: _scores(load_model(name), texts)


def main() -> None:
    for name, recipe in TRAINED.items():
        model, rows = load_model(name), test_rows(recipe.dataset)
        given = model.probabilities([row.text for row in rows]).argmax(1).tolist()
        right = sum(model.labels[i] == row.label for i, row in zip(given, rows, strict=True))
        print(f"{name}: {right / len(rows):.1%} of {len(rows)} test rows", flush=True)


if __name__ == "__main__":
    main()
