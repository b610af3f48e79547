"""Telling a multi-label target from one whose labels exclude each other."""

from collections.abc import Collection, Mapping

from auditor.connectors.base import SetupError, UnreadableReplyError
from auditor.connectors.redaction import listed

_ENOUGH_REPLIES = 10
"""One text's logits may look like independent scores, and so may its top few probabilities."""
_MOST_CLASSES = 1000
_CLASSES_NEVER_SHOWN = 3
_ROUNDING = 0.005
_SEVERAL = "it gives a text several labels or none"


def are_probabilities(scores: Collection[float]) -> bool:
    return all(-1e-4 <= score <= 1 + 1e-4 for score in scores)


def choices(names: Collection[str]) -> str:
    """What `--label` may be, for a message."""
    if names and all(name == str(column) for column, name in enumerate(names)):
        return (
            f'a column from 0 to {len(names) - 1}, or its name once "labels" in audit.toml '
            "names the columns"
        )
    return f"one of {listed(names)}" if names else "a name that it gives"


def no_label_named(evidence: str, names: Collection[str]) -> str:
    return (
        f"The target is multi-label: {evidence}. Pass --label NAME (or set "
        f'"label" in audit.toml), where NAME is {choices(names)}.'
    )


class LabelSets:
    """Watches every reply, since many texts' independent scores add up to 1 by chance.

    Its methods raise SetupError once the replies show a multi-label target.
    """

    def __init__(self) -> None:
        self._names: dict[str, None] = {}
        self._replies = 0
        self._logits = self._varying = self._several = self._unbalanced = False
        self._unshown = 0.0
        """The fewest further classes with which every reply could be a distribution's top."""

    def see_names(self, names: Collection[str]) -> None:
        """Raises UnreadableReplyError for all but one name, until more choices can be listed."""
        self._several |= len(names) != 1
        self._judge(names)
        if len(names) != 1:
            raise UnreadableReplyError(no_label_named(_SEVERAL, self._names))

    def see_scores(self, scores: Mapping[str, float], *, whole: bool) -> None:
        """`whole`: they came as a row with a place for each class, so none is left out."""
        self._varying |= bool(self._names) and scores.keys() != self._names.keys()
        self._logits |= not are_probabilities(scores.values())
        if len(scores) > 1:
            missing = 1 - sum(scores.values())
            slack = min(_ROUNDING * (len(scores) + 2), 0.25)
            self._unbalanced |= missing < -slack or (whole and missing > slack)
            lowest = min(scores.values()) or _ROUNDING
            self._unshown = max(self._unshown, (missing - slack) / abs(lowest))
        self._judge(scores)

    def _judge(self, names: Collection[str]) -> None:
        self._replies += 1
        self._names |= dict.fromkeys(names)
        if self._replies < _ENOUGH_REPLIES:
            return
        most = _MOST_CLASSES if self._varying else _CLASSES_NEVER_SHOWN
        if self._several:
            evidence = _SEVERAL
        elif not self._logits and (self._unbalanced or self._unshown > most):
            evidence = "its scores for a text do not add up to 1"
        else:
            return
        raise SetupError(
            no_label_named(evidence, self._names)
            + " If only its top label counts, set multi_label = false."
        )
