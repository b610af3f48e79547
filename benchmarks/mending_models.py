"""The models that mending.py mends, beside that of examples/train_sklearn.py."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


class SmallTransformer(ClassifierMixin, BaseEstimator):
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

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return self.classes_[self.predict_proba(texts).argmax(1)]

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
    "transformer": SmallTransformer,
}
