"""The steps that the faults' advice names. Keep those that your own report asks for."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self
from urllib.parse import unquote_plus

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

WINDOW_CHARS = 200
"""Choose a length that your model reads in full, and that most of your texts stay below."""
_HEADER = re.compile(r"^(?:(?:From|To|Cc|Date|Sent): .*|-{3,}[\w ]+-{3,})\r?\n", re.MULTILINE)
_DIVIDER = re.compile(r"(?:[-=_*~] ?){4,}")


def clean(text: str) -> str:
    text = unicodedata.normalize("NFKC", html.unescape(unquote_plus(text)))
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = _DIVIDER.sub(" ", _HEADER.sub("", text))
    return re.sub(r"([^\W\d])\1{2,}", r"\1", text.casefold()).strip()


def windows(text: str) -> list[str]:
    """Each sentence or line of a long text, alone and with the next. Long ones are split."""
    if len(text) <= WINDOW_CHARS:
        return [text]
    sentences = re.split(r"(?<=[.!?])\s+|\n", text)
    parts = [part for each in sentences for part in textwrap.wrap(each, WINDOW_CHARS // 2)]
    return parts + list(map(" ".join, pairwise(parts)))


class Mended(ClassifierMixin, BaseEstimator):
    """A model that reads cleaned texts. Of a long text's windows, the surest one answers."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Self:
        self.classes_ = self.model.fit(list(map(clean, texts)), labels).classes_
        return self

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        of_texts = [windows(clean(text)) for text in texts]
        distinct = list(dict.fromkeys(window for each in of_texts for window in each))
        scores = dict(zip(distinct, self.model.predict_proba(distinct), strict=True))
        return np.array([max(map(scores.__getitem__, each), key=np.max) for each in of_texts])

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return self.classes_[self.predict_proba(texts).argmax(1)]
