"""Reading answers from the plain data that an endpoint or a function returns."""

from collections.abc import Collection, Mapping, Sequence
from math import isfinite
from typing import Any, TypeGuard

from pydantic import Field

from auditor.connectors.base import Answer, Refusal, RefusedError, SetupError, UnreadableReplyError
from auditor.connectors.label_sets import LabelSets, are_probabilities, choices
from auditor.connectors.redaction import listed
from auditor.connectors.thresholds import Thresholds, ThresholdSettings, softmax

MAX_LABEL_CHARS = 200
FALLBACKS = frozenset(
    ["unknown", "unk", "error", "n/a", "null", "undefined", "timeout", "unavailable"]
)
"""What a failing service may give in place of a label."""


class ReplySettings(ThresholdSettings):
    score_range: tuple[float, float] = (0.0, 1.0)
    # Excluded from dumps, of which cache keys are made.
    labels: tuple[str, ...] | None = Field(None, exclude=True)
    """The names of the target's class numbers, and of the places in its rows."""
    multi_label: bool | None = Field(None, exclude=True)
    """False: the top label counts, although the scores are independent."""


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
    if count == 1 and (not isinstance(reply, list) or (reply and _is_flat(reply))):
        return [reply]
    raise UnreadableReplyError(f"the reply to {count} text(s) is {describe(reply)}")


def _is_flat(reply: list[Any]) -> bool:
    if all(isinstance(entry, dict) and "score" in entry for entry in reply):
        return len({str(entry.get("label")) for entry in reply}) == len(reply)
    return all(map(is_number, reply)) and any(isinstance(entry, float) for entry in reply)


def spelt(label: str | None, names: Collection[str]) -> str | None:
    """The name that the user's label stands for, whatever its case."""
    if label is None or label in names:
        return label
    return next((name for name in names if name.casefold() == label.casefold()), None)


class Reader:
    """Turns one text's item into an answer. Raises UnreadableReplyError or SetupError."""

    def __init__(
        self, settings: ReplySettings, data_labels: Sequence[str], classes: Sequence[str] = ()
    ) -> None:
        """`classes` are the model's own names for the places in its rows."""
        self._settings, self._label = settings, settings.label
        self._names = settings.labels or tuple(classes)
        self._thresholds = None
        self._sets = LabelSets()
        self._gives_verdicts = self._gives_scores = False
        self._widths: set[int] = set()
        self.details: dict[str, str] = {}
        if settings.multi_label and not self._label:
            raise SetupError('it is multi-label. Pass --label NAME, or set "label" in audit.toml.')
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
        if isinstance(item, list) and len(item) == 1 and isinstance(item[0], dict | list):
            item = item[0]
        item = _unpacked(item)
        if isinstance(item, list) and all(type(entry) is int for entry in item):
            self._check_width(item)
        if isinstance(item, list) and all(map(_is_unscored, item)):
            return self._of_names(item, names)
        if isinstance(item, list) and len(item) == 1:
            item = item[0]
        if isinstance(item, dict) and _is_unscored(item):
            item = item["label"]
        if self._thresholds:
            return self._of_one_label(item, self._thresholds)
        if not isinstance(item, dict | list):
            answer = Answer(_named(item, names))
            self._gives_verdicts = True
            return answer
        scores = _scores(item, names)
        self._gives_scores = True
        # Scores that come beside the target's own verdict do not choose the label.
        if self._settings.multi_label is None and not self._gives_verdicts:
            self._sets.see_scores(scores, whole=isinstance(item, list) and is_number(item[0]))
        return best_of(scores)

    def _check_width(self, row: list[int]) -> None:
        self._widths |= {len(row)} if row else set()
        if len(self._widths) > 1:
            raise SetupError(
                "The target gives lists of class numbers, which cannot be told from scores. "
                "Make it give the labels' names, or a 0 or 1 for each label."
            )

    def _of_names(self, entries: list[Any], names: Sequence[str] | None) -> Answer:
        """The answer of a target that lists the labels that apply."""
        top_only = self._settings.multi_label is False
        if not entries and (top_only or self._gives_verdicts or self._gives_scores):
            raise UnreadableReplyError("an answer is an empty list, with no label or scores")
        given = [entry["label"] if isinstance(entry, dict) else entry for entry in entries]
        given = given[:1] if top_only else given
        if self._thresholds:
            return self._among(given, self._thresholds)
        labels = [_named(label, names) for label in given]
        self._sets.see_names(labels)
        return Answer(labels[0])

    def _of_one_label(self, item: Any, thresholds: Thresholds) -> Answer:
        numbered = self._label and (self._label.isdecimal() or self._label in self._names)
        is_class = type(item) is int and numbered and not self._settings.cuts_a_score
        if isinstance(item, str) or is_class:
            self._gives_verdicts = True
            return self._among([item], thresholds)
        if isinstance(item, bool) and not self._settings.cuts_a_score:
            return Answer(thresholds.classes[item])
        score = read_score(item) if is_number(item) else self._chosen(item)
        self._gives_scores = True
        low, high = thresholds.score_range
        if not low - 1e-4 <= score <= high + 1e-4:
            raise UnreadableReplyError(
                f"the score {score:g} is outside {low:g} to {high:g}. Make the target give "
                'probabilities, or set "score_range"'
            )
        return thresholds.answer(score)

    def _among(self, given: list[Any], thresholds: Thresholds) -> Answer:
        """Whether the audited label is one of those that the target gave, without scores."""
        if self._settings.cuts_a_score or not self._label:
            raise UnreadableReplyError("a label came with no score, which a threshold needs")
        labels = [self._renamed(read_label(label)) for label in given]
        # An outage must not pass for "not LABEL": the audit knows such answers by their names.
        if len(labels) == 1 and labels[0].casefold() in FALLBACKS - {self._label.casefold()}:
            return Answer(labels[0])
        if any(map(_is_class_number, labels)) and not _is_class_number(self._label):
            raise SetupError(
                f'The target gives class numbers, so "{self._label}" is none of its labels. '
                'Name them with "labels" in audit.toml.'
            )
        return Answer(thresholds.classes[spelt(self._label, labels) is not None])

    def _chosen(self, item: Any) -> float:
        row = isinstance(item, list) and all(map(is_number, item))
        found = _scores(item, self._names if row else None)
        scores = found | {self._renamed(name): score for name, score in found.items()}
        if (name := spelt(self._label, scores)) is not None:
            return scores[name]
        # Counted as a refusal, a reply with only the other class would hide every flip.
        raise SetupError(
            f'Every reply needs the score of --label (or "label"), and one scores only '
            f"{listed(scores)}. Make the target score every label, or name {choices(scores)}."
        )

    def _renamed(self, label: str) -> str:
        return _named(label, self._names) if _is_class_number(label) else label


def best_of(scores: Mapping[str, float]) -> Answer:
    """The top label. Scores that are no probabilities are read as logits."""
    label = max(scores, key=scores.__getitem__)
    if are_probabilities(scores.values()):
        return Answer(label, {name: min(max(score, 0.0), 1.0) for name, score in scores.items()})
    if len(scores) == 1:
        return Answer(label)
    return Answer(label, dict(zip(scores, softmax(list(scores.values())), strict=True)))


def _unpacked(item: Any) -> Any:
    """A zero-shot pipeline's two lists as scored labels, and true and false in rows as numbers."""
    match item:
        case {"labels": list(labels), "scores": list(scores)} if 0 < len(labels) == len(scores):
            return [{"label": a, "score": b} for a, b in zip(labels, scores, strict=True)]
        case {"labels": list(labels)} if not item.keys() & {"label", "scores"}:
            return labels
        case [_, _, *_] if all(isinstance(entry, bool) for entry in item):
            return list(map(float, item))
        case dict() if len(item) > 1 and all(isinstance(entry, bool) for entry in item.values()):
            return {name: float(entry) for name, entry in item.items()}
    return item


def _is_class_number(label: str) -> bool:
    return label.removeprefix("LABEL_").isdecimal()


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
