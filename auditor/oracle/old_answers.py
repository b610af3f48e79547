"""A resumed audit's answers from before the break, and whether the target still gives them."""

from collections.abc import Mapping
from random import Random

from auditor.connectors.base import Answer, Query
from auditor.data.label_names import key

_MIN_SAMPLE, _MAX_SAMPLE, _SAMPLE_SHARE = 20, 100, 0.05
_SCORE_TOLERANCE = 0.05


class OldAnswers:
    """The cache holds no texts, so its answers are met one by one as the audit replays itself."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._answers: dict[Query, Answer] = {}
        self._confirmations: dict[Query, Answer] = {}
        self._sampled = 0

    def add(self, query: Query, answer: Answer, *, confirmation: bool) -> None:
        (self._confirmations if confirmation else self._answers)[query] = answer

    @property
    def owed(self) -> int:
        """The queries that checking them will take."""
        return self._sample_left() + len(self._confirmations)

    def first_sample(self) -> dict[Query, Answer]:
        """Half of the random sample, to ask before any more is spent. Empty the second time."""
        return {} if self._sampled else self._draw((self._sample_left() + 1) // 2)

    def rest(self) -> dict[Query, Answer]:
        """The other half, and every text on which a finding rests."""
        confirmations, self._confirmations = self._confirmations, {}
        return self._draw(self._sample_left()) | confirmations

    def _sample_left(self) -> int:
        share = int((len(self._answers) + self._sampled) * _SAMPLE_SHARE)
        wanted = min(max(_MIN_SAMPLE, share), _MAX_SAMPLE)
        return min(len(self._answers), wanted - self._sampled)

    def _draw(self, count: int) -> dict[Query, Answer]:
        self._sampled += count
        drawn = self._random.sample(list(self._answers), count)
        return {query: self._answers.pop(query) for query in drawn}


def contradicted(old: Mapping[Query, Answer], new: Mapping[Query, Answer]) -> bool:
    return any(
        key(old[query].label) != key(answer.label)
        or abs(_certainty(old[query]) - _certainty(answer)) > _SCORE_TOLERANCE
        for query, answer in new.items()
    )


def _certainty(answer: Answer) -> float:
    return (answer.scores or {}).get(answer.label) or 1.0
