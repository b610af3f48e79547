"""The models that mending.py mends, and the steps that the faults' advice names."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Self
from urllib.parse import unquote_plus

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

WINDOWS = "overlapping windows"
CLEANING: dict[str, Callable[[str], str]] = {
    "unquote_plus": unquote_plus,
    "html.unescape": html.unescape,
    '"NFKC"': lambda text: unicodedata.normalize("NFKC", text),
    '"Cf"': lambda text: "".join(c for c in text if unicodedata.category(c) != "Cf"),
    r"(\w)\1{2,}": lambda text: re.sub(r"(\w)\1{2,}", r"\1", text),
    "str.casefold": str.casefold,
    "text.split()": lambda text: " ".join(text.split()),
}
"""By the words with which advice names them."""
WINDOW_WORDS = 32


class Mended(ClassifierMixin, BaseEstimator):
    """A model behind the named steps. Of a text's windows, the surest one answers."""

    def __init__(self, model: Any, steps: Sequence[str] = ()) -> None:
        self.model, self.steps = model, steps

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Self:
        self.classes_ = self.model.fit(list(map(self._cleaned, texts)), labels).classes_
        return self

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        windows = [self._windows(self._cleaned(text)) for text in texts]
        distinct = list(dict.fromkeys(window for each in windows for window in each))
        scores = dict(zip(distinct, self.model.predict_proba(distinct), strict=True))
        return np.array([max(map(scores.__getitem__, each), key=np.max) for each in windows])

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return self.classes_[self.predict_proba(texts).argmax(1)]

    def _cleaned(self, text: str) -> str:
        for name, step in CLEANING.items():
            text = step(text) if name in self.steps else text
        return text

    def _windows(self, text: str) -> list[str]:
        words, step = text.split(), WINDOW_WORDS // 2
        if WINDOWS not in self.steps or len(words) <= WINDOW_WORDS:
            return [text]
        return [" ".join(words[at : at + WINDOW_WORDS]) for at in range(0, len(words) - step, step)]


class SmallTransformer:
    """The first two layers of MiniLM, tuned with its word embeddings frozen."""

    SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
    MAX_TOKENS, BATCH, STEPS = 48, 32, 300

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Self:
        import torch
        from transformers import AutoModel, AutoTokenizer

        torch.manual_seed(0)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self._tokenizer = AutoTokenizer.from_pretrained(self.SOURCE)
        self._body = AutoModel.from_pretrained(self.SOURCE, num_hidden_layers=2).train()
        self._body.embeddings.requires_grad_(False)
        self._head = torch.nn.Linear(self._body.config.hidden_size, len(self.classes_))
        parts = [{"params": part.parameters()} for part in (self._body.encoder, self._head)]
        optimizer = torch.optim.AdamW(parts, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [4e-4, 5e-3], self.STEPS)
        random, batches = Random(0), []
        while len(batches) < self.STEPS:
            epoch = self._batches([len(text) * random.uniform(0.7, 1.3) for text in texts])
            batches += random.sample(epoch, len(epoch))
        for batch in batches[: self.STEPS]:
            optimizer.zero_grad()
            logits = self._logits([texts[at] for at in batch])
            torch.nn.functional.cross_entropy(logits, torch.tensor(numbers[batch])).backward()
            optimizer.step()
            schedule.step()
        self._body.eval().zero_grad()
        return self

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        scores = np.empty((len(texts), len(self.classes_)))
        with torch.inference_mode():
            for batch in self._batches(list(map(len, texts))):
                scores[batch] = self._logits([texts[at] for at in batch]).softmax(1).numpy()
        return scores

    def _batches(self, lengths: Sequence[float]) -> list[list[int]]:
        order = np.argsort(lengths, kind="stable").tolist()
        return [order[at : at + self.BATCH] for at in range(0, len(order), self.BATCH)]

    def _logits(self, texts: list[str]) -> Any:
        import torch

        inputs = self._tokenizer(
            texts, padding=True, truncation=True, max_length=self.MAX_TOKENS, return_tensors="pt"
        )
        with torch.autocast("cpu", torch.bfloat16):
            states = self._body(**inputs).last_hidden_state.float()
        mask = inputs["attention_mask"].unsqueeze(2)
        return self._head((states * mask).sum(1) / mask.sum(1))


MODELS: dict[str, Callable[[], Any]] = {
    "counts": lambda: make_pipeline(CountVectorizer(), MultinomialNB()),
    "tfidf": lambda: make_pipeline(
        TfidfVectorizer(),
        SGDClassifier(loss="log_loss", alpha=1e-5, max_iter=15, tol=None, random_state=0),
    ),
    "transformer": SmallTransformer,
}
