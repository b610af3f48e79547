"""The start of an audit: match the data's labels to the target's, and label the sample."""

from collections import Counter
from collections.abc import Sequence

from auditor.audits.sample import Pool
from auditor.audits.target import ConnectedTarget
from auditor.connectors.base import Answer, Query, Refusal, Result, SetupError
from auditor.data.example import Example
from auditor.data.labels import LabelMatch, match_labels
from auditor.engine.request import Claim, Request, Tier
from auditor.engine.scheduler import Job, Scheduler

HANDFUL = 12
_HANDFULS = (HANDFUL, 2 * HANDFUL, 4 * HANDFUL)
_PART = 32


def query_of(example: Example) -> Query:
    return Query(example.text, example.context)


def match_unasked(target: ConnectedTarget, labels: Sequence[str]) -> LabelMatch:
    """What the names alone tell. Raises InputError where no answer could make them match."""
    declared = target.facts.labels
    return match_labels(labels, declared or (), complete=bool(declared), given=target.label_map)


class FirstLabels:
    def __init__(self, target: ConnectedTarget, scheduler: Scheduler) -> None:
        self._target, self._scheduler = target, scheduler
        self.results: dict[Example, Result] = {}

    async def match(self, pool: Pool) -> LabelMatch:
        """Ask a few rows of each class, until the match is certain or cannot be."""
        match, declared = match_unasked(self._target, pool.labels), self._target.facts.labels
        scale, most = max(1, len(pool.labels) // 3), max(2, self._scheduler.left // 4)
        for size in _HANDFULS:
            if not match.undecided:
                break
            await self.ask(pool.balanced(min(size * scale, most), without=match.absent))
            match = match_labels(
                pool.labels,
                declared or (),
                complete=bool(declared),
                observed=[
                    (example.label, result.label)
                    for example, result in self.results.items()
                    if example.label is not None and isinstance(result, Answer)
                ],
                given=self._target.label_map,
                final=size == _HANDFULS[-1] or size * scale >= most,
            )
        return match

    async def ask(self, examples: Sequence[Example]) -> None:
        if not self.results:
            await self._ask(examples[:HANDFUL])
            refusals = Counter(r.reason for r in self.results.values() if isinstance(r, Refusal))
            if refusals.total() == HANDFUL:
                raise SetupError(
                    f"{self._target.facts.name} refused the first {refusals.total()} texts: "
                    f"{refusals.most_common(1)[0][0]}"
                )
        await self._ask(examples)

    async def changed(self, examples: Sequence[Example]) -> list[bool]:
        """Ask these again. For each that is answered, whether it clearly got another label."""
        changes = []

        async def repeat(example: Example, first: Answer) -> None:
            [again] = await Request([query_of(example)], Tier.FINISH, repeat=True)
            if isinstance(again, Answer):
                changes.append(again.flips(first.label))

        firsts = [(example, self.results[example]) for example in examples]
        jobs = [Job(repeat(e, first), Claim()) for e, first in firsts if isinstance(first, Answer)]
        await self._scheduler.run(jobs, learning=False)
        return changes

    async def _ask(self, examples: Sequence[Example]) -> None:
        async def label(part: Sequence[Example]) -> None:
            results = await Request([query_of(example) for example in part])
            self.results.update(zip(part, results, strict=True))

        new = [example for example in examples if example not in self.results]
        new = new[: self._scheduler.left]
        parts = (new[at : at + _PART] for at in range(0, len(new), _PART))
        await self._scheduler.run([Job(label(part), Claim()) for part in parts], learning=False)
