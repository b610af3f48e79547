"""A share of the budget, for work that asks in batches."""

from collections.abc import Sequence

from auditor.connectors.base import Answer, Query, Result
from auditor.engine.request import Claim, Request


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
            self._results.update(zip(new, await Request(new), strict=True))
            self.claim.due -= len(new)
        results = map(self._results.get, queries)
        return [result if isinstance(result, Answer) else None for result in results]

    async def again(self, query: Query) -> Answer | None:
        """Ask the target anew, although the query has its answer. It costs one of the share."""
        if self.left < 1:
            return None
        [result] = await Request([query], repeat=True)
        self.claim.due -= 1
        return result if isinstance(result, Answer) else None
