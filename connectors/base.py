"""What a connector is: one attempt to classify a batch, plus declared facts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple


class Query(NamedTuple):
    """One input. For a pair, `context` is the first text (the premise) and is never edited."""

    text: str
    context: str | None = None

    @property
    def chars(self) -> int:
        """The length that a target's limit and price go by."""
        return len(self.text) + len(self.context or "")


class Answer(NamedTuple):
    """A target's verdict on one query."""

    label: str
    scores: Mapping[str, float] | None = None
    """Probabilities by label, where the target gives them. May hold the top label alone."""
    borderline: bool = False
    """The label comes from a threshold of ours that the score only just passed."""
    firm: bool = False
    """Of an approximate target: its own precision would give the same label."""

    def flips(self, label: str) -> bool:
        """Whether this answer, on an edited text, counts as a change from the original's label."""
        return self.label != label and not self.borderline


class Refusal(NamedTuple):
    """The target will not classify this query. Never a flip and never a pass."""

    reason: str


Result = Answer | Refusal


class ConnectorError(Exception):
    """Base of a connector's errors. Messages hold no credentials and no user's text."""


class SetupError(ConnectorError):
    """The target is named or configured wrongly, or its replies have an unknown shape."""


class FatalError(ConnectorError):
    """No later request can succeed: bad credentials, a spent quota, a dead worker."""


class RefusedError(ConnectorError):
    """The target rejected this request because of a text in it."""


class BatchTooLargeError(RefusedError):
    """The target takes at most `limit` texts in a request."""

    def __init__(self, message: str, limit: int = 1) -> None:
        super().__init__(message)
        self.limit = max(1, limit)


class TransientError(ConnectorError):
    """This attempt failed and another may succeed.

    `starting`: a gateway has no model behind it, as while an endpoint scales up from zero.
    """

    def __init__(
        self,
        message: str,
        *,
        throttled: bool = False,
        starting: bool = False,
        retry_after_seconds: float | None = None,
    ) -> None:
        super().__init__(message)
        self.throttled, self.starting = throttled, starting
        self.retry_after_seconds = retry_after_seconds


class UnreadableReplyError(TransientError):
    """A successful reply that holds no answer.

    Before the first good reply this means that the configuration is wrong; later it is a fault
    like any other.
    """


@dataclass(frozen=True)
class Price:
    """List price of one query, ignoring free tiers."""

    usd_per_unit: float
    unit_chars: int | None = None
    """Characters in a unit, rounded up for each query. None: a query is one unit."""

    def of(self, chars: int) -> float:
        units = 1 if self.unit_chars is None else max(1, ceil(chars / self.unit_chars))
        return units * self.usd_per_unit


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What the oracle must know about a target before it sends anything."""

    name: str
    """Shown in reports and the ledger. Holds no secret."""
    identity: str
    """All that can change an answer, and never a credential. Stored only as a hash."""
    pinned: bool = False
    """The identity names one model for good, as a hash of its weights does."""
    remote: bool = True
    loopback: bool = False
    """A server on this machine, which is taken to be free unless it has a price."""
    approximate: bool = False
    """`classify` trades precision for speed, and `confirm` does not."""
    labels: tuple[str, ...] | None = None
    """Every label that the target can give, where that is known."""
    pairs: bool = False
    """Takes queries with a context."""
    max_chars: int | None = None
    batch_size: int = 1
    max_batch_size: int | None = None
    concurrency: int = 64
    rate: float | None = None
    """Requests a second that the vendor allows."""
    price: Price | None = None
    details: Mapping[str, str] = field(default_factory=dict)
    """Shown in the report: API version, thresholds, device."""


class Connector(ABC):
    """A target. It never retries, caches, paces or counts: the oracle does."""

    facts: Facts

    @abstractmethod
    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        """Send one request, and return one item for each query, in order."""

    async def confirm(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        """Classify in the model's own precision."""
        return await self.classify(queries)

    def visible_chars(self, query: Query) -> int:
        """How many leading characters of the text the model reads."""
        return len(query.text)

    async def close(self) -> None:  # noqa: B027
        """Release connections and workers."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a connector may need to know about the audit."""

    batch_size: int | None = None
    """The user's `--batch-size`."""
    data_labels: tuple[str, ...] = ()
    """The data set's classes; a service that gives only a score fits its labels to them."""
    languages: tuple[str, ...] = ()
    """The codes of the data's languages, the commonest first. `und` is an unknown one."""
    config: Mapping[str, object] = field(default_factory=dict)
    """The target's table in audit.toml, less the keys that the audit itself reads."""
