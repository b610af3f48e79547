"""Reading answers from the plain data that an endpoint or a function returns."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, TypeGuard

from auditor.connectors.base import Answer, Refusal, RefusedError, SetupError, UnreadableReplyError
from auditor.connectors.redaction import listed
from auditor.connectors.thresholds import ThresholdSettings, softmax

MAX_LABEL_CHARS = 200


class ReplySettings(ThresholdSettings):
    score_range: tuple[float, float] = (0.0, 1.0)


class BareScoreError(UnreadableReplyError):
    """A score came with no label, and no threshold is set to make one."""


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def read_score(value: object) -> float:
    if not is_number(value) or not abs(value) < 1e300:
        raise UnreadableReplyError(f"a score is {describe(value)}, not a finite number")
    return float(value)


def read_label(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and isfinite(value) and not value.is_integer():
        raise BareScoreError(
            'an answer is a score with no label. Give labels, or set "threshold" in audit.toml'
        )
    if is_number(value):
        value = str(int(read_score(value)))
    if not isinstance(value, str):
        raise UnreadableReplyError(f"a label is {describe(value)}")
    label = " ".join(value.split())
    if not 0 < len(label) <= MAX_LABEL_CHARS or not label.replace("\u200d", "").isprintable():
        raise UnreadableReplyError(
            f"a label is empty, unprintable or over {MAX_LABEL_CHARS} characters long"
        )
    return label


def describe(value: object) -> str:
    """A value's shape without its content, which may echo a text or a secret."""
    if isinstance(value, dict):
        return f"an object with the keys {listed(value)}"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    if isinstance(value, float) and not isfinite(value):
        return str(value)
    return "null" if value is None else f"of the type {type(value).__name__}"


def split_reply(reply: Any, count: int) -> list[Any]:
    """One item for each text. For one text, the item alone or its flat scores will do."""
    if isinstance(reply, list) and len(reply) == count:
        return reply
    if count == 1 and (not isinstance(reply, list) or _is_flat(reply)):
        return [reply]
    raise UnreadableReplyError(f"the reply to {count} text(s) is {describe(reply)}")


def _is_flat(reply: list[Any]) -> bool:
    if all(isinstance(entry, dict) and "score" in entry for entry in reply):
        return len({str(entry.get("label")) for entry in reply}) == len(reply)
    return all(map(is_number, reply)) and any(isinstance(entry, float) for entry in reply)


class Reader:
    """Turns one text's item into an answer. Raises UnreadableReplyError or SetupError."""

    def __init__(self, settings: ReplySettings, data_labels: Sequence[str]) -> None:
        self._label = settings.label
        self._thresholds = None
        self.details: dict[str, str] = {}
        if settings.wants_threshold:
            self._thresholds = settings.thresholds(self._label, data_labels, settings.score_range)
            self.details = {
                "score": self._label or "the only one",
                "classes": str(self._thresholds),
            }
        self.labels = self._thresholds.classes if self._thresholds else None

    def read(self, item: Any, names: Sequence[str] | None = None) -> Answer | Refusal:
        """`names` are the target's labels, in the order of its class numbers."""
        if isinstance(item, Answer | Refusal):
            return item
        if isinstance(item, list) and len(item) == 1:
            item = item[0]
        if self._thresholds:
            score = read_score(item) if is_number(item) else self._chosen(_scores(item, None))
            low, high = self._thresholds.score_range
            if not low - 1e-4 <= score <= high + 1e-4:
                raise UnreadableReplyError(
                    f'the score {score:g} is outside {low:g} to {high:g}. Set "score_range"'
                )
            return self._thresholds.answer(score)
        if isinstance(item, list) and item and all(map(_is_unscored, item)):
            item = item[0]
        if isinstance(item, dict) and _is_unscored(item):
            return Answer(_named(item["label"], names))
        if not isinstance(item, dict | list):
            return Answer(_named(item, names))
        return best_of(_scores(item, names))

    def _chosen(self, scores: Mapping[str, float]) -> float:
        for name, score in scores.items():
            if self._label and name.casefold() == self._label.casefold():
                return score
        # Counted as a refusal, a reply with only the other class would hide every flip.
        raise SetupError(
            f'A threshold needs the score of "label" in every reply, and one scores only '
            f'{listed(scores)}. Set "label" to a name that is always scored, or drop the threshold.'
        )


def best_of(scores: Mapping[str, float]) -> Answer:
    """The top label. Scores that are no probabilities are read as logits."""
    label = max(scores, key=scores.__getitem__)
    if all(-1e-4 <= score <= 1 + 1e-4 for score in scores.values()):
        return Answer(label, {name: min(max(score, 0.0), 1.0) for name, score in scores.items()})
    if len(scores) == 1:
        return Answer(label)
    return Answer(label, dict(zip(scores, softmax(list(scores.values())), strict=True)))


def _is_unscored(entry: object) -> bool:
    if isinstance(entry, dict):
        return "label" in entry and entry.get("score") is None
    return isinstance(entry, str)


def _scores(item: Any, names: Sequence[str] | None) -> dict[str, float]:
    if isinstance(item, dict) and "label" in item:
        item = [item]
    pairs: list[tuple[object, object]] = []
    if isinstance(item, dict) and all(is_number(v) or v is None for v in item.values()):
        pairs = [(name, score) for name, score in item.items() if score is not None]
    elif isinstance(item, list) and all(map(is_number, item)):
        if names and len(names) != len(item):
            raise UnreadableReplyError(f'{len(item)} scores came for {len(names)} "labels"')
        pairs = list(zip(names or range(len(item)), item, strict=True))
    elif isinstance(item, list) and all(isinstance(entry, dict) for entry in item):
        pairs = [(entry.get("label"), entry.get("score")) for entry in item]
    if not pairs:
        raise UnreadableReplyError(f"an answer is {describe(item)}, with no label or scores")
    return {_named(label, names): read_score(score) for label, score in pairs}


def _named(value: object, names: Sequence[str] | None) -> str:
    label = read_label(value)
    if not names or label in names:
        return label
    number = label.removeprefix("LABEL_")
    if not (number.isdecimal() and int(number) < len(names)):
        raise UnreadableReplyError(
            f'the label {listed([label])} is none of the target\'s "labels" ({", ".join(names)})'
        )
    if number == label and any(map(str.isdecimal, names)):
        raise SetupError(
            f'The target gives class numbers such as {label}, which "labels" that are numbers '
            f'({", ".join(names)}) cannot be told from. Remove "labels", and use "label_map".'
        )
    return names[int(number)]


def valid_unicode(text: str) -> str:
    """The text, for a protocol that cannot carry half a surrogate pair. Raises RefusedError."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise RefusedError("the text is not valid Unicode") from None
    return text
