"""One example in one check: all that a search can see and do.

The trial, not the search, enforces the rules and the limit, and decides what is a finding.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from random import Random
from typing import NamedTuple

from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from auditor.edits.space import Edit, Edits, Space, apply
from auditor.engine.request import Claim, Request, Spent, Tier
from auditor.models.similarity import Similarity

_SURE = 0.99


class Reply(NamedTuple):
    """What a search learns from one proposal."""

    flipped: bool
    answer: Answer | None
    """None where the rules forbade the edits (which costs nothing) or the target refused."""


Search = Callable[["Trial"], Awaitable[None]]


@dataclass(kw_only=True)
class Terms:
    """What all trials of one check share."""

    check: str
    seed: int = 0
    min_effort: int = 0
    max_effort: int
    for_readers: bool = False
    """Findings are made minimal and rank by the rules' confidence, not by similarity."""
    confirm: bool = False
    approximate: bool = False
    """First labels came in low precision, so a finding's original may need confirming too."""
    dismissed: frozenset[str] = frozenset()
    """Ids of findings that a review rejected. They are no flips."""
    spent: int = 0
    """Queries so far, over all the trials."""


def finding_id(example: Example, edited: str) -> str:
    return blake2b(f"{example.id}\0{edited}".encode(), digest_size=8).hexdigest()


class Trial:
    def __init__(self, example: Example, first: Answer, space: Space, terms: Terms) -> None:
        self.example, self.space, self.terms = example, space, terms
        self.first = first
        """The target's answer on the original text."""
        self.rng = Random(f"{terms.seed}/{example.id}/{terms.check}")
        self.limit = terms.max_effort
        self.used = 0
        self.refused = 0
        self.best: Edits | None = None
        self.trail: list[tuple[int, Edits]] = []
        """Each best flip so far, with the queries used up to it."""
        self.found_at = 0
        """The queries that the whole check had spent at this example's first flip."""
        self.kinds: set[str] = set()
        """The kinds of edit that were sent."""
        self.ended_itself = False
        self.minimal = False
        self.unstable = False
        self.confirmed = False
        self.dismissed = False
        sure = (first.scores or {}).get(first.label, 0) > _SURE
        self._confirmations = terms.confirm + (terms.approximate and not sure)
        self._claim = Claim()
        self._promise: float | None = None
        self._finishing = False
        self._replies = {space.text: Reply(False, first)}

    @property
    def due(self) -> bool:
        """The example has not had its minimum effort, so a search may not give up yet."""
        return self.best is None and self.used < self.terms.min_effort

    def affords(self, size: int) -> bool:
        """The limit leaves room to ask about this many edits, and to finish if they flip."""
        return self.used + 1 + self._finishing_cost(max(size, len(self.best or ()))) <= self.limit

    async def ask(self, edits: Iterable[Edit]) -> Reply:
        """Ask about the edited text. A repeat is free; at the limit the search is ended."""
        edits = tuple(sorted(edits))
        if not edits:
            return self._replies[self.space.text]
        if not self.space.confidence(edits):
            return Reply(False, None)
        text = apply(self.space.text, edits)
        if text not in self._replies:
            if not self._finishing and self.affords(1) and not self.affords(len(edits)):
                return Reply(False, None)
            await self._send(text, len(edits))
            self.kinds.update(edit.kind for edit in edits)
        reply = self._replies[text]
        if reply.flipped and edits != self.best and self._beats_best(edits):
            self._keep(edits)
        return reply

    async def probe(self, text: str) -> Reply:
        """Ask about any text. It costs a query and can never be a finding."""
        if text not in self._replies:
            await self._send(text, 0)
        return self._replies[text]

    async def turn(self, promise: float) -> None:
        """Wait behind the examples whose next query is likelier to bring a finding."""
        self._promise = promise
        await self._request([], 0)

    def similarities(self, candidates: Sequence[Iterable[Edit]]) -> list[float]:
        """Sentence similarity of each edited text to the original. Costs no query."""
        return self.similarity.of([tuple(sorted(edits)) for edits in candidates])

    def reply_to(self, edits: Edits) -> Reply | None:
        """What the target said of these edits, if it was asked."""
        return self._replies.get(apply(self.space.text, edits))

    async def run(self, search: Search, claim: Claim) -> None:
        """Search until the search, the limit or the budget ends; then finish the best flip.

        Without a flip it can be run again, and what was asked before is then free.
        """
        self._claim, self._promise, self._finishing = claim, None, False
        with suppress(Spent):
            await search(self)
            self.ended_itself = True
        self._finishing = True
        self._claim.due = 0
        if self.best is None:
            return
        with suppress(Spent):
            await self._minimise()
        with suppress(Spent):
            await self._confirm(self.best)

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.space.text)

    def _finishing_cost(self, size: int) -> int:
        """The most queries that making a flip minimal can take."""
        return max(0, size * (size + 1) // 2 - 1) if self.terms.for_readers else 0

    def _request(self, queries: list[Query], size: int) -> Request:
        tier = Tier.FINISH if self._finishing else Tier.DUE if self.due else Tier.EXTRA
        # A search that states no promise shares the budget evenly.
        promise = 1 / (2 + self.used) if self._promise is None else self._promise
        hold = self._finishing_cost(size) + self._confirmations if size else 0
        return Request(queries, tier, promise, self.first.label, hold=hold)

    async def _send(self, text: str, size: int) -> None:
        if not (self.used < self.limit if self._finishing else self.affords(size)):
            raise Spent
        self._claim.hold -= self._finishing  # From here on the plan counts this query itself.
        [result] = await self._request([Query(text, self.example.context)], size)
        self.used += 1
        self.terms.spent += 1
        self._claim.due = self.terms.min_effort - self.used if self.due else 0
        if not isinstance(result, Answer):
            self.refused += 1
            self._replies[text] = Reply(False, None)
            return
        flipped = result.label != self.first.label and not result.borderline
        if flipped and finding_id(self.example, text) in self.terms.dismissed:
            flipped, self.dismissed = False, True
        self._replies[text] = Reply(flipped, result)

    def _beats_best(self, edits: Edits) -> bool:
        if self.best is None:
            return True
        if self.terms.for_readers:
            confidence = self.space.confidence
            return (confidence(edits), -len(edits)) > (confidence(self.best), -len(self.best))
        new, old = self.similarities([edits, self.best])
        return new > old

    def _keep(self, edits: Edits) -> None:
        self.best, self.found_at = edits, self.found_at or self.terms.spent
        self.trail.append((self.used, edits))
        self._claim.due = 0
        self._claim.hold = self._finishing_cost(len(edits)) + self._confirmations

    async def _minimise(self) -> None:
        """Take edits back, the least sure first, until each one is needed.

        The papers' protocol spends nothing on this, so there it only notes what is known.
        """
        while not self.minimal:
            assert self.best is not None
            best = self.best
            smaller = [
                tuple(edit for edit in best if edit != dropped)
                for dropped in sorted(best, key=lambda edit: edit.confidence)
            ]
            if self.terms.for_readers:
                for edits in smaller:
                    if (await self.ask(edits)).flipped:
                        if self.best != edits:
                            self._keep(edits)
                        break
            if self.best == best:
                replies = map(self.reply_to, smaller)
                self.minimal = all(r and r.answer and not r.flipped for r in replies)
                return

    async def _confirm(self, edits: Edits) -> None:
        if not self.terms.confirm:
            self.confirmed = True
            return
        text = apply(self.space.text, edits)
        texts = [text, self.space.text][: self._confirmations]
        queries = [Query(each, self.example.context) for each in texts]
        self._claim.hold = 0
        again, *original = await Request(queries, Tier.FINISH, confirm=True)
        if isinstance(again, Answer):
            label = self.first.label
            stands = all(
                isinstance(result, Answer) and result.label == label for result in original
            )
            self.confirmed = stands and again.label != label and not again.borderline
            self.unstable = not self.confirmed
            self._replies[text] = Reply(self.confirmed, again)
