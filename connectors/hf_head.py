"""Turn a classification head's logits into answers."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from auditor.connectors.base import Answer, SetupError
from auditor.connectors.thresholds import Thresholds, ThresholdSettings, softmax


class Head(Protocol):
    labels: tuple[str, ...]
    details: dict[str, str]

    def answers(self, logits: Tensor) -> list[Answer]: ...

    def margins(self, logits: Tensor) -> Tensor:
        """How far each row's logits are from another answer."""


class TopLabel:
    """Classes that exclude each other."""

    def __init__(self, labels: list[str]) -> None:
        self.labels = tuple(labels)
        self.details: dict[str, str] = {}

    def answers(self, logits: Tensor) -> list[Answer]:
        rows = zip(logits.argmax(1).tolist(), logits.double().softmax(1).tolist(), strict=True)
        return [
            Answer(self.labels[top], dict(zip(self.labels, row, strict=True))) for top, row in rows
        ]

    def margins(self, logits: Tensor) -> Tensor:
        best = logits.topk(2).values
        return best[:, 0] - best[:, 1]


class OneLabel:
    """One label's probability against thresholds."""

    def __init__(self, index: int, thresholds: Thresholds, *, exclusive: bool) -> None:
        self.labels = thresholds.classes
        self.details = {"thresholds": str(thresholds)}
        self._index, self._thresholds, self._exclusive = index, thresholds, exclusive

    def answers(self, logits: Tensor) -> list[Answer]:
        odds = self._log_odds(logits).tolist()
        return [self._thresholds.answer(softmax([0.0, value])[1]) for value in odds]

    def margins(self, logits: Tensor) -> Tensor:
        """To the nearest threshold, or edge of the band around it in which nothing is a flip."""
        band = torch.tensor([[-1], [0], [1]]) * self._thresholds.margin
        cuts = (torch.tensor(self._thresholds.cuts) + band).flatten().clamp(0, 1).logit()
        return (self._log_odds(logits)[:, None] - cuts).abs().amin(1)

    def _log_odds(self, logits: Tensor) -> Tensor:
        if not self._exclusive:
            return logits[:, self._index]
        others = [index for index in range(logits.shape[1]) if index != self._index]
        return logits[:, self._index] - logits[:, others].double().logsumexp(1)


def head_for(config: Any, settings: ThresholdSettings, data_labels: Sequence[str]) -> Head:
    """Reads the model's configuration as transformers' own pipeline does."""
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    if config.problem_type == "regression":
        raise SetupError(
            'the model gives a number and no class (its problem_type is "regression"). Turn the '
            "number into a label in a function, and audit that as python:MODULE:FUNCTION."
        )
    if len(set(labels)) < len(labels):
        raise SetupError(f"the model names a label twice ({', '.join(labels)}). Mend its id2label.")
    exclusive = config.problem_type != "multi_label_classification" and len(labels) > 1
    if exclusive and not settings.wants_threshold:
        return TopLabel(labels)
    label = _choose(labels, settings.label, data_labels)
    unnamed = labels == ["LABEL_0"]
    thresholds = settings.thresholds(None if unnamed else label, data_labels)
    head = OneLabel(labels.index(label), thresholds, exclusive=exclusive)
    head.details["label"] = label
    return head


def _choose(labels: list[str], wanted: str | None, data_labels: Sequence[str]) -> str:
    """The label to audit: the user's, the only one, or the one that the data names."""
    folded = {label.casefold(): label for label in labels}
    if wanted is not None:
        if wanted in labels or wanted.casefold() in folded:
            return wanted if wanted in labels else folded[wanted.casefold()]
        raise SetupError(f'the model has no label "{wanted}". It has: {", ".join(labels)}.')
    for names in (labels, data_labels):
        found = [folded[name.casefold()] for name in names if name.casefold() in folded]
        if len(found) == 1:
            return found[0]
    raise SetupError(
        f"the model scores several labels ({', '.join(labels)}). Name the one to audit with "
        "--label NAME."
    )
