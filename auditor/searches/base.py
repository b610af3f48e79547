"""What a search declares, and what it may know before its first query."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits import Goal
from auditor.engine.trial import TrialSearch
from auditor.languages.base import Language
from auditor.surrogate import Surrogate


@dataclass(frozen=True)
class Known:
    """Shared by the searches of all checks on one target."""

    language: Language
    right: Mapping[Example, Answer]
    """The examples to search, with the target's answers on them."""
    labelled: Sequence[Example]
    """All texts whose label is known, from the target or from the data."""

    @cached_property
    def surrogate(self) -> Surrogate:
        labels = [str(row.label) for row in self.labelled]
        model = Surrogate(sorted(set(labels)), self.language)
        return model.fit([row.text for row in self.labelled], labels)


class Search(ABC):
    """It sees no cache, clock, retry or connector. Efforts are queries for one example."""

    max_effort = 200
    """Unless `--per-example` is given."""
    opens_early = False
    """It finds flips in a few queries, so some examples are searched before all are labelled."""
    goes_further = False
    """It can tell which rows beyond the sample are worth a search, and needs few queries each."""
    impartial = False
    """It does not choose edits to suit the text, so its answers tell which causes matter."""

    def models(self, language: Language) -> tuple[str, ...]:
        """The hub models that it runs."""
        return ()

    @abstractmethod
    def mean_effort(self, goal: Goal, mean_words: float, limit: int | None) -> float:
        """The effort at which it finds the most for a fixed budget. `limit` is the user's."""

    def min_effort(self, share: int, limit: int) -> int:
        """What every example is owed: half of its share. The rest goes where finds are likely."""
        return limit if share > limit else max(1, share // 2)

    def fragility(self, known: Known, rows: Sequence[Example]) -> list[float]:
        """For each row, a number in proportion to its chance of a flip."""
        return [1.0] * len(rows)

    @abstractmethod
    def prepare(self, known: Known) -> TrialSearch:
        """The function that runs each trial of one check."""


class Standalone(Search):
    """Searches each example on its own, and learns nothing from the others."""

    max_effort = 2000

    def __init__(self, search: TrialSearch) -> None:
        self._search = search

    def models(self, language: Language) -> tuple[str, ...]:
        return (language.encoder,)

    def mean_effort(self, goal: Goal, mean_words: float, limit: int | None) -> float:
        return 0.7 * (limit or 100)

    def prepare(self, known: Known) -> TrialSearch:
        return self._search
