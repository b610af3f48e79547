"""The trained models of the gates' trial, and the changes made to them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Any, Literal
from zlib import crc32

import numpy as np
from joblib import Memory
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from auditor.connectors.base import Answer, Connector, Facts, Price, Query, Refusal, TransientError
from benchmarks.files import WORK, train_rows

USD_PER_QUERY = 0.001
WORD = re.compile(r"[A-Za-z]{4,}")
_MAX_TRAINING_ROWS = 20_000


@dataclass(frozen=True)
class Recipe:
    """All that decides a model's weights."""

    dataset: str
    learner: Literal["bayes", "logistic", "sgd"]
    features: Literal["words", "chars", "hashed"]
    seed: int
    """Orders the training rows, so that a larger share holds a smaller one."""
    share: float = 0.7
    """Of the training rows. The rest is left for a better model."""
    learner_seed: int = 0
    regularisation: float = 1
    label_noise: float = 0
    vocabulary: int = 20_000


@dataclass(frozen=True)
class Model:
    """Weights, and the code around them. Classes are ranked by their training rows, from 0."""

    recipe: Recipe
    corrector: bool = False
    words_read: int | None = None
    bias: tuple[int, float] | None = None
    """A class's rank, and a factor on its score."""
    swapped: bool = False
    """The two commonest classes have each other's names."""
    refuses: float = 0


@dataclass(frozen=True)
class Base:
    name: str
    model: Model
    labelled: bool = True
    checks: str = "typos"


@dataclass(frozen=True)
class Case:
    """A model, and the circumstances of its audit."""

    kind: str
    model: Model
    variant: str = ""
    failing: float = 0
    """Share of requests that fail."""
    upper_case: float = 0
    """Share of requests that are answered in upper case."""
    rows: Literal["same", "fewer", "more"] = "same"
    dismissed: int = 0
    cost_share: float | None = None
    """`max_cost`, as a share of what the baseline spent."""


def bases(seed: int) -> list[Base]:
    news = Model(Recipe("ag_news", "bayes", "words", seed))
    banking = Recipe("banking77", "sgd", "words", seed)
    return [
        Base("ag_news-bayes", news),
        Base("ag_news-unlabelled", news, labelled=False),
        Base("banking77-corrector", Model(banking, corrector=True)),
        Base("banking77-chars", Model(replace(banking, features="chars"))),
        Base("tweets-sgd", Model(Recipe("tweets", "sgd", "words", seed))),
        Base(
            "sst2-logistic",
            Model(Recipe("sst2", "logistic", "words", seed)),
            checks="synonyms,typos",
        ),
    ]


def harmless(model: Model) -> Iterator[Case]:
    share = model.recipe.share
    yield Case("same model", model)
    if model.recipe.learner == "sgd":  # The other learners draw no random numbers.
        for seed in 1, 2:
            yield Case("other seed", _retrained(model, learner_seed=seed), str(seed))
    yield Case("slight retrain", _retrained(model, share=share * 0.98), "98% of the rows")
    yield Case("slight retrain", _retrained(model, share=share * 1.03), "3% more rows")
    yield Case("slight retrain", _retrained(model, regularisation=1.2), "regularisation")
    yield Case("rows removed", model, rows="fewer")
    yield Case("rows added and shuffled", model, rows="more")
    yield Case("review", model, dismissed=15)
    for rate in 0.05, 0.2:
        yield Case("flaky line", model, f"{rate:.0%}", failing=rate)
    yield Case("upper-case replicas", model, upper_case=0.3)
    yield Case("better model", _retrained(model, share=1))


def regressions(model: Model) -> Iterator[Case]:
    starved = _retrained(model, share=model.recipe.share / 10)
    shrunk = _retrained(model, vocabulary=300)
    truncated = replace(model, words_read=6)
    yield Case("class never given", replace(model, bias=(1, 0)))
    yield Case("less training data", starved)
    yield Case("noisy labels", _retrained(model, label_noise=0.6))
    if model.corrector:
        yield Case("spelling tolerance lost", replace(model, corrector=False), "no corrector")
    if model.recipe.features == "chars":
        yield Case("spelling tolerance lost", _retrained(model, features="words"), "words")
    yield Case("truncated input", truncated)
    yield Case("classes swapped", replace(model, swapped=True))
    yield Case("shifted threshold", replace(model, bias=(-1, 6)))
    yield Case("shrunk vocabulary", shrunk)
    yield Case("hashing collisions", _retrained(model, features="hashed", vocabulary=256))
    yield Case("rows refused", replace(model, refuses=0.25))
    yield Case("near-constant model", replace(model, bias=(0, 300)))
    yield Case("worse, on a flaky line", starved, failing=0.1)
    yield Case("worse, under a lower max-cost", shrunk, cost_share=0.4)
    yield Case("worse, with rows removed", truncated, rows="fewer")


def _retrained(model: Model, **changes: Any) -> Model:
    return replace(model, recipe=replace(model.recipe, **changes))


def _train(recipe: Recipe) -> tuple[Pipeline, Counter[str], list[str]]:
    """The classifier, the counts of its training words, and its classes, commonest first."""
    random = Random(recipe.seed)
    rows = train_rows(recipe.dataset)
    random.shuffle(rows)
    rows = rows[: round(recipe.share * min(len(rows), _MAX_TRAINING_ROWS))]
    texts = [row.text for row in rows]
    ranked = [label for label, _ in Counter(str(row.label) for row in rows).most_common()]
    labels = [
        random.choice(ranked) if random.random() < recipe.label_noise else row.label for row in rows
    ]
    features = {
        "words": TfidfVectorizer(max_features=recipe.vocabulary),
        "chars": TfidfVectorizer(
            max_features=recipe.vocabulary, analyzer="char_wb", ngram_range=(3, 4), min_df=2
        ),
        "hashed": HashingVectorizer(n_features=recipe.vocabulary, alternate_sign=False),
    }[recipe.features]
    learner = {
        "bayes": MultinomialNB(alpha=0.1 * recipe.regularisation),
        "logistic": LogisticRegression(C=4 / recipe.regularisation, max_iter=1000),
        "sgd": SGDClassifier(
            "log_loss", alpha=2e-5 * recipe.regularisation, random_state=recipe.learner_seed
        ),
    }[recipe.learner]
    words = Counter(WORD.findall(" ".join(texts).lower()))
    return make_pipeline(features, learner).fit(texts, labels), words, ranked


_trained = lru_cache(4)(Memory(WORK / "gates", verbose=0).cache(_train))


class Corrector:
    """Replaces an unknown word with the commonest training word about one edit away."""

    def __init__(self, words: Counter[str]) -> None:
        self._words = words
        rarest_first = sorted(words, key=words.__getitem__)
        self._near = {key: word for word in rarest_first for key in self._keys(word)}

    def __call__(self, text: str) -> str:
        return WORD.sub(lambda found: self._corrected(found[0].lower()), text)

    def _corrected(self, word: str) -> str:
        if word in self._words:
            return word
        near = (self._near[key] for key in self._keys(word) if key in self._near)
        return max(near, key=self._words.__getitem__, default=word)

    @staticmethod
    def _keys(word: str) -> list[str]:
        return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]


class Classifier:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._pipeline, words, ranked = _trained(model.recipe)
        self._correct = Corrector(words) if model.corrector else str
        self._labels = self._pipeline.classes_.tolist()
        self._factors = np.ones(len(ranked))
        if model.bias:
            rank, factor = model.bias
            self._factors[self._labels.index(ranked[rank])] = factor
        if model.swapped:
            other = {ranked[0]: ranked[1], ranked[1]: ranked[0]}
            self._labels = [other.get(label, label) for label in self._labels]

    def __call__(self, texts: Sequence[str]) -> list[Answer | Refusal]:
        read = [self._correct(" ".join(text.split()[: self._model.words_read])) for text in texts]
        scores = self._pipeline.predict_proba(read) * self._factors
        scores /= scores.sum(axis=1, keepdims=True)
        return [self._answer(text, row) for text, row in zip(texts, scores, strict=True)]

    def _answer(self, text: str, row: np.ndarray) -> Answer | Refusal:
        if crc32(text.encode()) < self._model.refuses * 2**32:
            return Refusal("The service rejected the text")
        scores = {label: p for label, p in zip(self._labels, row.tolist(), strict=True) if p}
        return Answer(self._labels[row.argmax()], scores)


class Service(Connector):
    """A paid endpoint that keeps its address when the model behind it changes."""

    facts = Facts(name="service", identity="service", batch_size=16, price=Price(USD_PER_QUERY))

    def __init__(self, case: Case, seed: int) -> None:
        self._case = case
        self._classifier = Classifier(case.model)
        self._random = Random(seed)

    async def classify(self, queries: Sequence[Query]) -> list[Answer | Refusal]:
        if self._random.random() < self._case.failing:
            raise TransientError("The line dropped")
        answers = self._classifier([query.text for query in queries])
        if self._random.random() < self._case.upper_case:
            return [_upper_case(each) if isinstance(each, Answer) else each for each in answers]
        return answers


def _upper_case(answer: Answer) -> Answer:
    scores = {label.upper(): score for label, score in (answer.scores or {}).items()}
    return Answer(answer.label.upper(), scores)
