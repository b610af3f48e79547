"""One target's part in an audit: its account, its oracle, and why it stopped."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Executor

from auditor.budgets.ledger import Account, CapError
from auditor.connectors.base import FatalError
from auditor.engine.brief import Brief
from auditor.engine.oracle import ModelChangedError, Oracle
from auditor.engine.result import target_record
from auditor.engine.run import Run
from auditor.engine.spaces import Spaces
from auditor.engine.transfer import transfer_to
from auditor.reports import record


class TargetAudit:
    def __init__(
        self,
        brief: Brief,
        account: Account,
        spaces: Spaces,
        worker: Executor,
        verdicts: Mapping[str, bool],
    ) -> None:
        self.brief, self.account = brief, account
        self._spaces, self._worker, self._verdicts = spaces, worker, verdicts
        self._oracle = Oracle(brief.target.connector, brief.facts, account)
        self._notes: list[str] = []
        self.stopped: str | None = None
        self.run = self._new_run()

    async def check(self) -> None:
        await self._stage(self._check)

    async def transfer(
        self, peers: Sequence[record.Target], earlier: Sequence[record.Target]
    ) -> None:
        await self._stage(lambda: transfer_to(self.run, peers, earlier))

    def record(self) -> record.Target:
        result = target_record(
            self.run, self._oracle, self.account.row, self._verdicts, self._notes
        )
        result.problem = self.stopped or result.problem
        return result

    def _new_run(self) -> Run:
        return Run(
            self.brief,
            self._oracle,
            self._spaces,
            self._worker,
            forfeited=self.account.row.forfeited,
            dismissed=frozenset(name for name, real in self._verdicts.items() if not real),
        )

    async def _check(self) -> None:
        await self.run.run()

    async def _stage(self, work: Callable[[], Awaitable[None]]) -> None:
        """A target that fails stops alone: the others go on."""
        if self.stopped:
            return
        try:
            try:
                await work()
                await self._oracle.vouch()
            except ModelChangedError:
                self._notes.append("The model has changed, so its cached answers were set aside.")
                self._oracle.start_afresh()
                self.run = self._new_run()
                if work != self._check:
                    await self._check()
                await work()
        except (FatalError, CapError) as error:
            self.stopped = str(error)
