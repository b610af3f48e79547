"""A share of the budget, for work that asks in batches."""

from collections.abc import Coroutine, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from auditor.connectors.base import Answer, Query, Result
from auditor.engine.request import Claim, Request

T = TypeVar("T")


class Asker:
    def __init__(self, share: int) -> None:
        self.claim = Claim(due=share)
        self._results: dict[Query, Result] = {}

    @property
    def left(self) -> int:
        return self.claim.due

    async def ask(self, queries: Sequence[Query]) -> list[Answer | None]:
        """None stands for a query that was refused or lies past the share. A repeat is free."""
        new = [query for query in dict.fromkeys(queries) if query not in self._results][: self.left]
        if new:
            self.claim.due -= len(new)
            self._results.update(zip(new, await Request(new), strict=True))
        results = map(self._results.get, queries)
        return [result if isinstance(result, Answer) else None for result in results]

    async def again(self, query: Query) -> Answer | None:
        """Ask the target anew, although the query has its answer. It costs one of the share."""
        if self.left < 1:
            return None
        [result] = await Request([query], repeat=True)
        self.claim.due -= 1
        return result if isinstance(result, Answer) else None


async def together(coroutines: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Run coroutines that await `Asker.ask` in step, so that their queries share round trips."""
    ends: dict[int, T] = {}
    replies: dict[int, list[Result] | None] = dict.fromkeys(range(len(coroutines)))
    with ExitStack() as stack:
        for coroutine in coroutines:
            stack.callback(coroutine.close)
        while replies:
            asked: dict[int, Sequence[Query]] = {}
            for at, reply in replies.items():
                try:
                    asked[at] = coroutines[at].send(reply).queries
                except StopIteration as end:
                    ends[at] = end.value
            queries = [query for each in asked.values() for query in each]
            results = iter(await Request(queries) if queries else ())
            replies = {at: [next(results) for _ in each] for at, each in asked.items()}
    return [ends[at] for at in range(len(coroutines))]
