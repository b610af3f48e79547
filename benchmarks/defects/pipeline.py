"""Build a small text classifier, sound or with planted defects.

A served text goes through each defect's `before`, the cleaning steps, the model, and then each
defect's `after`. The data sets are read from the folder that AUDIT_DATA_DIR names.
"""

import gzip
import html
import json
import os
import random
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from tokenizers import Tokenizer

from auditor.inference.required import model_file

DATASETS = ("tweets", "banking77", "toxic")
OTHER_DATASETS = ("hotels_zh", "tweets_es", "tweets_de", "amazon")
"""Those of the benchmark of languages."""
KINDS = ("bayes", "tfidf", "embeddings")
MAX_TRAINING_ROWS = 6000
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CHARACTER_OR_WORD = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+"


class Row(NamedTuple):
    text: str
    label: str


Scores = dict[str, float]
Step = Callable[[str], str]
RowEdit = Callable[[list[Row]], list[Row]]
Classifier = Callable[[list[str]], list[str]]


def _drop_category(text: str, category: str) -> str:
    if text.isascii():
        return text
    return "".join(char for char in text if unicodedata.category(char) != category)


# The cleaning steps of a sound pipeline, in order. Training always uses all of them.
STEPS: dict[str, Step] = {
    "strip_tags": lambda text: re.sub(r"</?[A-Za-z][^<>]*>", " ", text),
    "unescape_html": html.unescape,
    "normalize_unicode": lambda text: unicodedata.normalize("NFKC", text),
    "drop_invisible": lambda text: _drop_category(text, "Cf"),
    "strip_accents": lambda text: _drop_category(unicodedata.normalize("NFD", text), "Mn"),
    "straighten_quotes": lambda text: re.sub("[“”]", '"', re.sub("[‘’]", "'", text)),
    "drop_links": lambda text: re.sub(r"(?i)\b(?:https?://|www\.)\S+", " ", text),
    "drop_mentions": lambda text: re.sub(r"(?<!\w)@\w+", " ", text),
    "split_hashtags": lambda text: re.sub(
        r"#(\w+)", lambda tag: " " + re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tag[1]), text
    ),
    "lowercase": str.lower,
    "squeeze_repeats": lambda text: re.sub(r"(\D)\1{2,}", r"\1\1", text),
    "collapse_spaces": lambda text: " ".join(text.split()),
}


@dataclass(frozen=True, eq=False)
class Defect:
    """One fault in a pipeline. All of its functions must be deterministic."""

    name: str
    description: str
    datasets: tuple[str, ...]
    # A harmless change that shows the fault. It gives None where it does not apply to a text.
    expose: Callable[[str], str | None]
    # Cleaning steps, by their names in STEPS, that are left out or replaced at serving.
    drop_steps: tuple[str, ...] = ()
    replace_steps: Mapping[str, Step] = field(default_factory=dict)
    # Changes a served text before it is cleaned.
    before: Step | None = None
    # Takes the text as it was sent and each label's probability. Gives a label or new scores.
    after: Callable[[str, Scores], str | Scores] | None = None
    # Changes the training rows before they are cleaned.
    training: RowEdit | None = None


@cache
def load_rows(dataset: str, split: str) -> tuple[Row, ...]:
    """Read all the "test" rows, or a fixed sample of the "train" rows."""
    known = DATASETS + OTHER_DATASETS
    if dataset not in known or split not in ("train", "test"):
        raise ValueError(f"Expected one of {known}, then train or test: {dataset}, {split}")
    if "AUDIT_DATA_DIR" not in os.environ:
        raise RuntimeError("Set AUDIT_DATA_DIR to the folder that holds the data sets.")
    folder = Path(os.environ["AUDIT_DATA_DIR"]) / dataset
    if split == "train":
        content = gzip.decompress((folder / "train.jsonl.gz").read_bytes())
    else:
        content = (folder / "test.jsonl").read_bytes()
    records = [json.loads(line) for line in content.splitlines()]
    rows = [Row(record["text"], record["label"]) for record in records]
    if split == "train":
        rows = random.Random(0).sample(rows, min(len(rows), MAX_TRAINING_ROWS))
    return tuple(rows)


def top_label(scores: Scores) -> str:
    return max(scores, key=scores.__getitem__)


def _clean(text: str, steps: Mapping[str, Step]) -> str:
    for step in steps.values():
        text = step(text)
    return text


@cache
def _load_embeddings(model: str) -> tuple[Tokenizer, Any]:
    tokenizer = Tokenizer.from_file(model_file(model, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    with safe_open(model_file(model, "model.safetensors"), "numpy") as weights:
        return tokenizer, weights.get_tensor("embeddings.word_embeddings.weight")


def _embed(texts: list[str], model: str) -> Any:
    """Average each text's subword vectors, and scale the average to length one."""
    tokenizer, table = _load_embeddings(model)
    vectors = np.zeros((len(texts), table.shape[1]))
    for index, text in enumerate(texts):
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        if ids:
            average = table[ids].mean(axis=0)
            vectors[index] = average / np.linalg.norm(average)
    return vectors


def _new_model(dataset: str, kind: str) -> Pipeline:
    if kind == "bayes":
        # Most Chinese words have one or two characters.
        chinese = {"token_pattern": CHARACTER_OR_WORD, "ngram_range": (1, 2)}
        counts = CountVectorizer(**chinese if dataset.endswith("_zh") else {})
        return make_pipeline(counts, MultinomialNB(alpha=0.5))
    linear = LogisticRegression(C=10, class_weight="balanced", max_iter=300)
    if kind == "tfidf":
        features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        return make_pipeline(features, linear)
    if kind in ("embeddings", "multilingual"):
        model = EMBEDDING_MODEL if kind == "embeddings" else MULTILINGUAL_MODEL
        return make_pipeline(FunctionTransformer(_embed, kw_args={"model": model}), linear)
    raise ValueError(f"Expected multilingual or one of {KINDS}: {kind}")


@cache
def _train(dataset: str, kind: str, edits: tuple[RowEdit, ...]) -> Pipeline:
    rows = list(load_rows(dataset, "train"))
    for edit in edits:
        rows = edit(rows)
    texts = [_clean(row.text, STEPS) for row in rows]
    return _new_model(dataset, kind).fit(texts, [row.label for row in rows])


def _serving_steps(defects: Sequence[Defect]) -> dict[str, Step]:
    steps = dict(STEPS)
    for defect in defects:
        unknown = {*defect.drop_steps, *defect.replace_steps} - STEPS.keys()
        if unknown:
            raise ValueError(f"{defect.name} names unknown cleaning steps: {sorted(unknown)}")
        steps.update(defect.replace_steps)
    dropped = {name for defect in defects for name in defect.drop_steps}
    return {name: step for name, step in steps.items() if name not in dropped}


def build(dataset: str, kind: str, defects: Sequence[Defect] = ()) -> Classifier:
    """Give a function from texts to labels, with the defects applied in the order given.

    Trained models are kept in memory, so only a new mix of `training` functions trains again.
    """
    for defect in defects:
        if dataset not in defect.datasets:
            raise ValueError(f"{defect.name} does not suit {dataset}.")
    steps = _serving_steps(defects)
    befores = [defect.before for defect in defects if defect.before]
    afters = [defect.after for defect in defects if defect.after]
    model = _train(dataset, kind, tuple(defect.training for defect in defects if defect.training))
    labels: list[str] = model.classes_.tolist()

    def prepare(text: str) -> str:
        for before in befores:
            text = before(text)
        return _clean(text, steps)

    def decide(text: str, probabilities: list[float]) -> str:
        scores = dict(zip(labels, probabilities, strict=True))
        for after in afters:
            result = after(text, scores)
            if isinstance(result, str):
                scores = {label: float(label == result) for label in labels}
            else:
                scores = result
        return top_label(scores)

    def classify(texts: list[str]) -> list[str]:
        if not texts:
            return []
        table = model.predict_proba([prepare(text) for text in texts]).tolist()
        return [decide(text, row) for text, row in zip(texts, table, strict=True)]

    return classify
