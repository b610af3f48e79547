"""One example in one check: all that a search can see and do.

The trial, not the search, enforces the check's rules and the limit, and decides what is a finding.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from itertools import combinations
from random import Random
from typing import NamedTuple

from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from auditor.edits import Edit, Edits, Goal, Space, apply, matched_control
from auditor.engine.request import Claim, LimitReached, Request, Spent, Tier
from auditor.engine.steadiness import Steadiness
from auditor.inference import names
from auditor.inference.similarity import Similarity
from auditor.oracle.oracle import TOO_LONG

_HALVED = 4
"""A flip of so many edits is first tried with each half of them."""
_SMALL_SET = 8
"""Every part of a set of up to this many edits is compared with the dismissed findings."""


class Reply(NamedTuple):
    """What a search learns from one proposal."""

    flipped: bool
    answer: Answer | None
    """None where the check forbade the edits (which costs nothing) or the target refused."""


TrialSearch = Callable[["Trial"], Awaitable[None]]


@dataclass(kw_only=True)
class Terms:
    """What all trials of one check share."""

    check: str
    seed: int = 0
    min_effort: int = 0
    max_effort: int
    goal: Goal = Goal.CLOSEST_TEXT
    encoder: str = names.ENCODER
    """The hub model that measures similarity."""
    deterministic: bool = True
    """The target always repeats its answers. If not, both texts of a flip are asked again."""
    approximate: bool = False
    """Answers come in low precision, so those of a flip are asked again unless firm."""
    steadiness: Steadiness = field(default_factory=Steadiness)
    max_chars: int | None = None
    """Of a query. Edits that make a longer one are not allowed."""
    dismissed: frozenset[str] = frozenset()
    """Ids of findings that a review rejected. Nothing that holds their edits is asked."""
    spent: int = 0
    """Queries so far, over all the trials."""


def finding_id(example: Example, edited: str) -> str:
    return blake2b(f"{example.id}\0{edited}".encode(), digest_size=8).hexdigest()


class Trial:
    def __init__(self, example: Example, first: Answer, space: Space, terms: Terms) -> None:
        self.example, self.space, self.terms = example, space, terms
        self.first = first
        """The target's answer on the original text."""
        self.assumed = False
        """`first` is only the data's label. The original is asked once an edit seems to flip it."""
        self.rng = Random(f"{terms.seed}/{example.id}/{terms.check}")
        self.limit = terms.max_effort
        self.owed: int | None = None
        """If set, it replaces the check's minimum effort."""
        self.ends_at: int | None = None
        """If set, the search ends after so many queries, or at its first flip."""
        self.used = 0
        self.asked: list[Edits] = []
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
        self.rounds = 0
        """Of confirming, that the best flip has passed."""
        self.dismissed = False
        self.unsettled = False
        """An answer that might have been a flip is missing."""
        self.missed = False
        """A baseline's flip stands, and a new search at the same effort found none."""
        self._claim = Claim()
        self._promise: float | None = None
        self._finishing = False
        self._replies = {space.text: Reply(False, first)}

    @property
    def due(self) -> bool:
        """The example has not had its minimum effort, so a search may not give up yet."""
        return self.best is None and self.used < self._owed

    @property
    def confirmed(self) -> bool:
        return not self.unstable and self.terms.steadiness.suffices(self.rounds)

    @property
    def finding(self) -> str | None:
        """The id of the best flip."""
        return finding_id(self.example, apply(self.space.text, self.best)) if self.best else None

    def affords(self, size: int) -> bool:
        """The limit leaves room to ask about this many edits, and to finish if they flip."""
        return self.used + 1 + self._finishing_cost(max(size, len(self.best or ()))) <= self.limit

    def allows(self, edits: Edits) -> bool:
        """The check offers each edit and lets them go together, and no review dismissed them."""
        space = self.space
        fits = space.offers(edits) and space.confidence(edits) > 0 and self._short_enough(edits)
        return fits and not self._builds_on_dismissed(edits)

    async def ask(self, edits: Iterable[Edit]) -> Reply:
        """Ask about the edited text. A repeat is free; at the limit the search is ended."""
        edits = tuple(sorted(edits))
        if not edits:
            return self._replies[self.space.text]
        if not self.allows(edits):
            return Reply(False, None)
        text = apply(self.space.text, edits)
        if text not in self._replies:
            if not self._finishing and self.affords(1) and not self.affords(len(edits)):
                return Reply(False, None)
            await self._send(text, len(edits))
            self.asked.append(edits)
            self.kinds.update(edit.kind for edit in edits)
            if self.assumed and self._replies[text].flipped:
                await self._ask_original(text)
            reply, control = self._replies[text], matched_control(self.space.text, edits)
            if reply.flipped and control is not None:
                self._replies[text] = Reply(False, reply.answer)
                self._replies[text] = Reply(await self._control_holds(control), reply.answer)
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

    async def run(self, search: TrialSearch, claim: Claim) -> None:
        """Search until the search, the limit or the budget ends; then finish the best flip.

        Without a flip it can be run again, and what was asked before is then free.
        """
        self._claim, self._promise, self._finishing = claim, None, False
        with suppress(Spent):
            await search(self)
            self.ended_itself = True
        self._claim.due = 0
        if self.best is not None:
            await self.minimise()
        if self.best is not None:
            await self.confirm(claim)

    async def adopt(self, edit: Edit, claim: Claim) -> bool:
        """Make a flip that was met outside the search the best one, if it can be confirmed."""

        async def ask(trial: Trial) -> None:
            await trial.ask([edit])

        before = self.best, self.rounds, self.minimal
        self.best, self.rounds, self.minimal = None, 0, False
        await self.run(ask, claim)
        adopted = bool(self.rounds) and not self.unstable
        if adopted:
            self.terms.steadiness.confirmed[before[1]] -= before[1] > 0
        elif before[0] is not None:
            (self.best, self.rounds, self.minimal), self.unstable = before, False
        return adopted

    async def minimise(self, strength: Callable[[Edit], float] | None = None) -> Edits:
        """End the search, and return the edits that its best flip needs.

        It takes fewer queries if the search can guess how much each edit does for the flip.
        """
        if not self._finishing:
            self._finishing = True
            with suppress(Spent):
                await self._take_edits_back(strength)
            if self.space.stacked and len(self.best or ()) > 1:
                self.unsettled |= not self.minimal
                self.best, self.minimal, self._claim.hold = None, False, 0
        return self.best or ()

    async def confirm(self, claim: Claim) -> None:
        """Give the best flip the rounds of confirming that it still lacks."""
        self._claim, steadiness = claim, self.terms.steadiness
        with suppress(Spent):
            while not self.unstable and self.rounds < steadiness.rounds:
                stands = await self._repeats()
                if stands is None:
                    return
                steadiness.confirmed[self.rounds] -= self.rounds > 0
                self.rounds, self.unstable = self.rounds + stands, not stands
                steadiness.confirmed[self.rounds] += stands
                steadiness.unstable += not (stands or self.terms.deterministic)

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.space.text, self.terms.encoder)

    @property
    def _owed(self) -> int:
        return self.terms.min_effort if self.owed is None else self.owed

    @property
    def _confirmations(self) -> int:
        """The queries that confirming a flip still takes."""
        terms = self.terms
        if not terms.deterministic:
            return 2 * max(0, terms.steadiness.rounds - self.rounds)
        reply = self.reply_to(self.best) if self.best else None
        firm = self.first.firm, bool(reply and reply.answer and reply.answer.firm)
        return terms.approximate * firm.count(False)

    def _short_enough(self, edits: Edits) -> bool:
        growth = sum(len(edit.new) - (edit.end - edit.start) for edit in edits)
        chars = Query(self.space.text, self.example.context).chars + growth
        return chars <= (self.terms.max_chars or chars)

    async def _ask_original(self, edited: str) -> None:
        """If the target has the original wrong, nothing flipped and the search is over."""
        reply, self._replies[edited] = self._replies[edited], Reply(False, None)
        [result] = await Request([Query(self.space.text, self.example.context)], Tier.FINISH)
        self.terms.spent += 1
        if not isinstance(result, Answer) or result.label != self.first.label:
            raise LimitReached
        self.first, self.assumed = result, False
        self._replies |= {edited: reply, self.space.text: Reply(False, result)}

    async def _control_holds(self, control: str) -> bool:
        """Whether the text keeps its label with all that was added but the terms under test."""
        if control not in self._replies:
            self.unsettled, unsettled = True, self.unsettled
            [result] = await Request([Query(control, self.example.context)], Tier.FINISH)
            self.terms.spent += 1
            if not isinstance(result, Answer):
                return False
            self.unsettled, self._replies[control] = unsettled, Reply(False, result)
        answer = self._replies[control].answer
        return answer is not None and answer.label == self.first.label

    def _builds_on_dismissed(self, edits: Edits) -> bool:
        if not self.terms.dismissed:
            return False
        sizes = range(1, len(edits) + 1) if len(edits) <= _SMALL_SET else (1, 2, len(edits))
        found = any(
            finding_id(self.example, apply(self.space.text, part)) in self.terms.dismissed
            for size in sizes
            for part in combinations(edits, size)
        )
        self.dismissed |= found
        return found

    def _finishing_cost(self, size: int) -> int:
        """The most queries that making a flip minimal can take."""
        if self.terms.goal is not Goal.FEWEST_EDITS:
            return 0
        return max(0, size * (size + 1) // 2 - 1) + max(0, 2 * size - 5)

    def _request(self, queries: list[Query], size: int) -> Request:
        ended = self.ends_at is not None and (self.best is not None or self.used >= self.ends_at)
        if ended and not self._finishing:
            raise LimitReached
        tier = Tier.FINISH if self._finishing else Tier.DUE if self.due else Tier.EXTRA
        # A search that states no promise shares the budget evenly.
        promise = 1 / (2 + self.used) if self._promise is None else self._promise
        hold = self._finishing_cost(size) + self._confirmations + self.assumed if size else 0
        return Request(queries, tier, promise, hold=hold)

    async def _send(self, text: str, size: int) -> None:
        if not (self.used < self.limit if self._finishing else self.affords(size)):
            raise LimitReached
        self._claim.hold -= self._finishing  # From here on the plan counts this query itself.
        [result] = await self._request([Query(text, self.example.context)], size)
        self.used += 1
        self.terms.spent += 1
        self.terms.steadiness.queries += 1
        self._claim.due = self._owed - self.used if self.due else 0
        if not isinstance(result, Answer):
            self.refused += 1
            self.unsettled |= result is not TOO_LONG
            self._replies[text] = Reply(False, None)
            return
        self._replies[text] = Reply(result.flips(self.first.label), result)

    def _beats_best(self, edits: Edits) -> bool:
        if self.best is None:
            return True
        if self.terms.goal is Goal.FEWEST_EDITS:
            confidence = self.space.confidence
            return (confidence(edits), -len(edits)) > (confidence(self.best), -len(self.best))
        new, old = self.similarities([edits, self.best])
        return new > old

    def _keep(self, edits: Edits) -> None:
        self.best, self.found_at = edits, self.found_at or self.terms.spent
        self.trail.append((self.used, edits))
        self._claim.due = 0
        self._claim.hold = self._finishing_cost(len(edits)) + self._confirmations

    async def _take_edits_back(self, strength: Callable[[Edit], float] | None) -> None:
        """Take edits back, the weakest or least sure first, until each one is needed.

        The papers' protocol spends nothing on this, so there it only notes what is known.
        """
        while not self.minimal:
            assert self.best is not None
            best = self.best
            ranked = sorted(best, key=strength or (lambda edit: edit.confidence))
            smaller = [tuple(edit for edit in best if edit != dropped) for dropped in ranked]
            if self.terms.goal is Goal.FEWEST_EDITS:
                parts = [best[::2], best[1::2]] if len(best) >= _HALVED else []
                if strength and len(best) > 1:
                    parts = [tuple(sorted(ranked[-size:])) for size in (1, len(best) // 2)]
                for edits in (*parts, *smaller):
                    if (await self.ask(edits)).flipped:
                        if self.best != edits:
                            self._keep(edits)
                        break
            if self.best == best:
                replies = map(self.reply_to, smaller)
                self.minimal = all(r and r.answer and not r.flipped for r in replies)
                return

    async def _repeats(self) -> bool | None:
        """Whether the original keeps its label and the edited text flips again. None: no answer.

        The original goes between the two askings of the flip, so that one spell of wrong answers
        cannot pass for a finding.
        """
        assert self.best is not None
        left, label = self._confirmations, self.first.label
        edited = apply(self.space.text, self.best)
        for text in self.space.text, edited:
            known = self._replies[text].answer
            if self.terms.deterministic and (not self.terms.approximate or (known and known.firm)):
                continue
            self._claim.hold = left = left - 1
            query = Query(text, self.example.context)
            [again] = await Request([query], Tier.FINISH, repeat=True)
            if not isinstance(again, Answer):
                self.unsettled = True
                return None
            if not (again.flips(label) if text == edited else again.label == label):
                return False
            if text == edited:
                self._replies[edited] = Reply(True, again)
        return True
