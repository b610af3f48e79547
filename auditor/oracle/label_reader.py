"""Makes sure that a new label means a new class."""

from collections.abc import Iterable

from auditor.connectors.base import Refusal, Result
from auditor.connectors.replies import FALLBACKS
from auditor.data.label_names import key

_FALLBACKS = frozenset(map(key, FALLBACKS))


class LabelReader:
    """Replicas may spell one class in several ways, and a failing service may say "unknown".

    `declared` are the labels that the target says it has, and `classes` those of the data.
    """

    def __init__(self, declared: Iterable[str], classes: Iterable[str]) -> None:
        self._spelling = {label: label for label in declared}
        self._by_key = {key(label): label for label in self._spelling}
        self._fallbacks = _FALLBACKS - {*self._by_key, *map(key, classes)}

    def read(self, result: Result) -> Result:
        """The answer in its class's first spelling, or a refusal in place of a fallback."""
        if isinstance(result, Refusal):
            return result
        if key(result.label) in self._fallbacks:
            return Refusal(
                f'it answered "{result.label}". If that is one of its classes, list them all '
                'as "labels" in audit.toml'
            )
        label = self._spelt(result.label)
        if label == result.label:
            return result
        scores = result.scores and {self._spelt(name): s for name, s in result.scores.items()}
        return result._replace(label=label, scores=scores)

    def _spelt(self, label: str) -> str:
        if label not in self._spelling:
            self._spelling[label] = self._by_key.setdefault(key(label), label)
        return self._spelling[label]
