"""How a job, a coroutine that the scheduler drives by hand, asks for answers."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from auditor.connectors.base import Query, Result


class Tier(IntEnum):
    """The order in which requests are admitted."""

    FINISH = 0
    """Makes a flip minimal or confirms it. Its budget was held when the flip was asked."""
    DUE = 1
    """Within an example's minimum effort or a share that was set aside."""
    EXTRA = 2
    """Beyond the minimum effort. Those likeliest to bring a finding go first."""


class Spent(Exception):
    """Ends a job's search: the audit's budget is reached."""


class LimitReached(Spent):
    """Ends a search that has had all the queries that its example may get."""


@dataclass(slots=True)
class Request:
    """Awaited by a job. Without queries it only waits for its turn."""

    queries: Sequence[Query]
    tier: Tier = Tier.DUE
    promise: float = 0.0
    """The chance that it brings a finding, by which extra requests are ordered."""
    repeat: bool = False
    """Ask the target again, although the queries have their answers."""
    hold: int = 0
    """Queries that the job may need to finish if this request flips."""

    def __await__(self) -> Generator[Self, list[Result], list[Result]]:
        return (yield self)


@dataclass(slots=True)
class Claim:
    """What the scheduler keeps back for one job. The job keeps it current."""

    due: int = 0
    """Queries still owed to it."""
    hold: int = 0
    """Queries that it needs to finish the flip that it has."""
