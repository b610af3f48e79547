"""Labels for targets that give only a score."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp, inf, log

from auditor.connectors.base import Answer, SetupError
from auditor.connectors.settings import Settings

DEFAULT_MARGIN_SHARE = 0.05
"""Of the score's range."""


def softmax(values: Sequence[float]) -> list[float]:
    top = max(values)
    weights = [exp(value - top) for value in values]
    total = sum(weights)
    return [weight / total for weight in weights]


@dataclass(frozen=True)
class Thresholds:
    """Cuts a score's range into classes. A score on a cut belongs to the class above it."""

    classes: tuple[str, ...]
    """From the lowest score to the highest."""
    cuts: tuple[float, ...]
    margin: float
    """A score this near to a cut is borderline."""
    score_range: tuple[float, float]

    def __post_init__(self) -> None:
        low, high = self.score_range
        if not all(a < b for a, b in pairwise((low, *self.cuts, high))):
            raise SetupError(
                f"thresholds must rise and lie between {low:g} and {high:g}, "
                f"and {list(self.cuts)} do not."
            )
        if not len(self.classes) == len(set(self.classes)) == len(self.cuts) + 1:
            raise SetupError(
                f'the threshold {list(self.cuts)} needs {len(self.cuts) + 1} different "classes", '
                f"lowest score first, and not {list(self.classes)}."
            )
        bands = [(self.cuts[0] - low), high - self.cuts[-1]]
        bands += [(b - a) / 2 for a, b in pairwise(self.cuts)]
        if not 0 <= self.margin < min(bands):
            raise SetupError(
                f'"margin" must be at least 0 and under {min(bands):g}, or one class would '
                f"always be borderline. It is {self.margin:g}."
            )

    def answer(self, score: float) -> Answer:
        """The score's class, with probabilities that peak at it and move as the score does.

        With one cut at 0.5, the upper class's probability is the score itself.
        """
        rounded = round(score, 6)  # Or float32 puts 0.7 under a cut at 0.7.
        index = bisect_right(self.cuts, rounded)
        at = self._log_odds(score)
        edges = [-inf, *map(self._log_odds, self.cuts), inf]
        depths = [min(at - below, above - at) / 2 for below, above in pairwise(edges)]
        depths[index] = abs(depths[index]) + 1e-9  # The label also wins on a cut.
        return Answer(
            self.classes[index],
            dict(zip(self.classes, softmax(depths), strict=True)),
            borderline=any(round(abs(rounded - cut), 6) < self.margin for cut in self.cuts),
        )

    def _log_odds(self, score: float) -> float:
        low, high = self.score_range
        share = min(max((score - low) / (high - low), 1e-9), 1 - 1e-9)
        return log(share / (1 - share))

    def __str__(self) -> str:
        """For a connector's identity, and its details in a report."""
        steps = "".join(
            f" < {cut} <= {name}" for cut, name in zip(self.cuts, self.classes[1:], strict=True)
        )
        return f"{self.classes[0]}{steps}, borderline within {self.margin:g}"


class ThresholdSettings(Settings):
    """The keys of any target whose label can come from one score."""

    label: str | None = None
    """Of a multi-label target's scores, the one to audit."""
    threshold: float | tuple[float, ...] | None = None
    classes: tuple[str, ...] | None = None
    margin: float | None = None

    @property
    def wants_threshold(self) -> bool:
        return any(getattr(self, key) is not None for key in ThresholdSettings.model_fields)

    @property
    def cuts_a_score(self) -> bool:
        """Otherwise a target's own verdict on `label` will do."""
        return self.threshold is not None or self.margin is not None

    def thresholds(
        self,
        label: str | None = None,
        data_labels: Sequence[str] = (),
        score_range: tuple[float, float] = (0.0, 1.0),
    ) -> Thresholds:
        """The user's thresholds on the score of `label`; by default one in the middle."""
        low, high = score_range
        given = (low + high) / 2 if self.threshold in (None, ()) else self.threshold
        cuts = given if isinstance(given, tuple) else (given or 0.0,)
        classes = self.classes or _default_classes(label, len(cuts), data_labels)
        margin = self.margin
        if margin is None:
            narrowest = min(b - a for a, b in pairwise((low, *cuts, high)))
            margin = min(DEFAULT_MARGIN_SHARE * (high - low), narrowest / 4)
        return Thresholds(classes, cuts, margin, score_range)


def _default_classes(label: str | None, cuts: int, data_labels: Sequence[str]) -> tuple[str, ...]:
    if label is None:
        return ("negative", "positive") if cuts == 1 else ("negative", "neutral", "positive")
    same = [name for name in data_labels if name.casefold() == label.casefold()]
    others = [name for name in data_labels if name not in same]
    if len(same) == len(others) == 1:
        return others[0], same[0]
    return f"not {label}", label
