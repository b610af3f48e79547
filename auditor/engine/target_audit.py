"""One target's part in an audit: its account, its oracle, and why it stopped."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from auditor.budgets.ledger import Account, CapError
from auditor.connectors.base import FatalError
from auditor.engine.brief import Brief
from auditor.engine.oracle import ModelChangedError, Oracle
from auditor.engine.result import target_record
from auditor.engine.run import Run
from auditor.engine.spaces import Spaces
from auditor.engine.threads import Threads
from auditor.engine.transfer import transfer_to
from auditor.reports.record import Target


class TargetAudit:
    def __init__(
        self,
        brief: Brief,
        account: Account,
        spaces: Spaces,
        threads: Threads,
        verdicts: Mapping[str, bool],
    ) -> None:
        self.brief, self.account = brief, account
        self._spaces, self._threads, self._verdicts = spaces, threads, verdicts
        self._oracle = Oracle(brief.target.connector, brief.facts, account)
        self._notes: list[str] = []
        self.stopped: str | None = None
        self._stages: list[Callable[[Run], Awaitable[None]]] = []
        self.run = self._new_run()

    async def check(self) -> None:
        await self._stage(Run.run)

    async def transfer(
        self, peers: Sequence[Target], earlier: Sequence[Target]
    ) -> None:
        await self._stage(lambda run: transfer_to(run, peers, earlier))

    def record(self) -> Target:
        return target_record(self.run, self._oracle, self.account.row, self._verdicts, self._notes)

    def finish(self, result: Target) -> None:
        """Close the audit in the ledger. A target's bad spell must not spoil later audits too."""
        if not self.brief.target.deterministic and result.problem:
            fallbacks = result.budget.refused or len(result.labels) < 2
            if fallbacks or self.run.steadiness.problem():
                self._oracle.retire_answers()
        self.account.finish()

    def _new_run(self) -> Run:
        return Run(
            self.brief,
            self._oracle,
            self._spaces,
            self._threads,
            forfeited=self.account.row.forfeited,
            dismissed=frozenset(name for name, real in self._verdicts.items() if not real),
        )

    async def _stage(self, stage: Callable[[Run], Awaitable[None]]) -> None:
        """A target that fails stops alone: the others go on."""
        if self.stopped:
            return
        self._stages.append(stage)
        try:
            try:
                await stage(self.run)
                await self._oracle.check_old_answers()
            except ModelChangedError:
                await self._start_again()
        except (FatalError, CapError) as error:
            self.stopped = str(error)

    async def _start_again(self) -> None:
        self._notes.append("The model changed during the break, so the audit started again.")
        self._oracle.start_afresh()
        self.run = self._new_run()
        for stage in self._stages:
            await stage(self.run)
