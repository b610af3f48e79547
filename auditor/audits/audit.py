"""A whole audit: from what the user asked for to the report."""

import asyncio
import platform
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, closing
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Self

from auditor.audits.command_line import command_line
from auditor.audits.comparison import compare
from auditor.audits.gates import apply_gates
from auditor.audits.inputs import Inputs
from auditor.audits.result import target_record
from auditor.audits.rewordings import add_to_record
from auditor.audits.settings import Settings, state_folder
from auditor.audits.target import Spec
from auditor.audits.target_run import TargetRun
from auditor.audits.threads import threads
from auditor.audits.transfer import transfer_to
from auditor.audits.unfinished import STARTED, mark
from auditor.budgets.ledger import Account, CapError
from auditor.budgets.store import Store, StoreError
from auditor.connectors.base import FatalError, SetupError
from auditor.data import Source
from auditor.errors import InputError
from auditor.inference.required import require_models
from auditor.oracle.oracle import ModelChangedError
from auditor.reports import prepare_out, record, write_report

Stage = Callable[[TargetRun], Awaitable[None]]


class Audit:
    """Entering checks all input and sends nothing. `run` spends."""

    def __init__(self, specs: Sequence[Spec], source: Source, settings: Settings) -> None:
        self._given = specs, source, settings
        self._started, self._clock = datetime.now(UTC), time.monotonic()
        self._stack = AsyncExitStack()
        self.runs: list[TargetRun] = []
        self._stages: list[Stage] = []
        self.report: record.Report | None = None

    async def __aenter__(self) -> Self:
        async with self._stack:
            self._threads = self._stack.enter_context(threads())
            self.inputs = Inputs(*self._given, self._stack, self._threads.edits)
            self._stack = self._stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def run(self) -> record.Report:
        """Whatever ends the audit, the report is made, and written where `out` is set."""
        inputs = self.inputs
        require_models(inputs.checks.models)
        if inputs.settings.out:
            prepare_out(inputs.settings.out)
            mark(inputs.settings.out, STARTED)
        store = self._stack.enter_context(closing(Store(state_folder(inputs.settings.state_dir))))
        dismissed = frozenset(name for name, real in inputs.verdicts.items() if real is False)
        shared = [
            sorted(brief.target.model.hex() for brief in inputs.briefs),
            [trigger.text for target in inputs.earlier for trigger in target.triggers],
            sorted(dismissed),
        ]
        orders = {brief: brief.order(shared) for brief in inputs.briefs}
        accounts = {}
        # In one order everywhere, so that two processes cannot wait for each other.
        for brief in sorted(orders, key=lambda brief: orders[brief].key):
            account = await Account.open(store, orders[brief])
            accounts[brief] = self._stack.enter_context(closing(account))
        writing, writer = inputs.writing, inputs.writing and inputs.writing.writer
        if writing and writer:
            writing.file.check_writable()
            self._stack.push_async_callback(writer.close)
            await writer.open(
                store, inputs.dataset.name, sorted(o.key.hex() for o in orders.values())
            )
        self.runs = [
            TargetRun(brief, accounts[brief], inputs.spaces, self._threads, dismissed)
            for brief in inputs.briefs
        ]
        try:
            await self._write()
            await self._each(TargetRun.run)
            if len(self.runs) > 1 or inputs.earlier:
                found = {run.brief: target_record(run, inputs.verdicts) for run in self.runs}
                await self._each(
                    lambda run: transfer_to(
                        run,
                        [found[peer] for peer in found if peer is not run.brief],
                        inputs.earlier,
                    )
                )
        except (InputError, SetupError):
            # Nothing was learnt, and once the input is mended it is another audit.
            if not any(run.checks for run in self.runs):
                for run in self.runs:
                    run.account.finish()
                if writer:
                    writer.finish()
            else:
                self._conclude("The target's replies or the input could not be used.")
            raise
        except StoreError as error:
            error.args = (self.with_resume_flag(str(error)),)
            self._conclude("The state folder could not be written. Run the same command to resume.")
            raise
        except (asyncio.CancelledError, KeyboardInterrupt):
            self._conclude("Interrupted. Run the same command to resume.")
            raise
        except Exception as error:
            self._conclude(f"Unexpected {type(error).__name__}. Run the same command to resume.")
            raise
        stops = [f"{run.brief.facts.name}: {run.stopped}" for run in self.runs if run.stopped]
        report = self._conclude(" ".join(stops) or None)
        if not stops:
            for run, result in zip(self.runs, report.targets, strict=True):
                _finish(run, result)
            if writer:
                writer.finish()
        return report

    async def _write(self) -> None:
        """Before any target is asked. If the writer fails, none is."""
        inputs = self.inputs
        if inputs.writing and inputs.writing.writer:
            try:
                await inputs.writing.write(inputs.briefs[0].to_reword)
            except FatalError as error:
                for run in self.runs:
                    run.stopped = str(error)

    async def _each(self, stage: Stage) -> None:
        """Take all targets through the next stage, side by side."""
        self._stages.append(stage)
        try:
            async with asyncio.TaskGroup() as group:
                for index, run in enumerate(self.runs):
                    if not run.stopped:
                        group.create_task(self._advance(index))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _advance(self, index: int) -> None:
        """A target that fails stops alone. One whose model has changed starts again."""
        run = self.runs[index]
        try:
            try:
                await self._stages[-1](run)
                await run.oracle.check_old_answers()
            except ModelChangedError:
                run = self.runs[index] = run.afresh()
                for stage in self._stages:
                    await stage(run)
        except (FatalError, CapError) as error:
            run.stopped = str(error)

    def _conclude(self, reason: str | None) -> record.Report:
        inputs = self.inputs
        settings, targets = (
            inputs.settings,
            [target_record(run, inputs.verdicts) for run in self.runs],
        )
        reason = self.with_resume_flag(reason) if reason else None
        for run, target in zip(self.runs, targets, strict=True):
            if run.stopped:
                target.problem = self.with_resume_flag(run.stopped)
            elif reason and not any(each.stopped for each in self.runs):
                target.problem = reason
            target.notes[:0] = inputs.notes
            target.gates = apply_gates(target, inputs.limits, run.brief.usable_rows(run.left_out))
            if run.brief.baseline:
                compare(target, run.brief.baseline, inputs.verdicts)
            if inputs.writing:
                add_to_record(target, inputs.writing, run.brief, run.sample)
        self.report = record.Report(
            status="stopped" if reason else "complete",
            reason=reason,
            started=self._started.isoformat(timespec="seconds"),
            seconds=time.monotonic() - self._clock,
            command=command_line(inputs),
            versions={"python": platform.python_version()}
            | {name: version(name) for name in ("text-auditor", "torch", "transformers")},
            settings=settings.method(),
            dataset=record.Data(
                name=inputs.dataset.name,
                rows=len(inputs.dataset.examples),
                labelled=bool(inputs.labels),
                languages=list(inputs.languages),
                set_aside=inputs.dataset.set_aside,
            ),
            targets=targets,
            writer=inputs.writing.writer.record()
            if inputs.writing and inputs.writing.writer
            else None,
            transfer=[row for run in self.runs for row in run.triggers.transfer],
            verdicts=inputs.verdicts,
            dismissed=inputs.dismissed,
        )
        if settings.out:
            write_report(self.report, settings.out, quote_texts=settings.quote_texts)
        return self.report

    def with_resume_flag(self, message: str) -> str:
        """Correct a message's "same command" where that alone would start over."""
        if all(brief.resumes_by_itself for brief in self.inputs.briefs):
            return message
        return message.replace("same command", "same command with --resume")


def _finish(run: TargetRun, result: record.Target) -> None:
    """Close the audit in the ledger. A target's bad spell must not spoil later audits too."""
    if not run.brief.target.deterministic and result.problem:
        fallbacks = result.budget.refused or len(result.labels) < 2
        if fallbacks or run.steadiness.problem():
            run.oracle.retire_answers()
    run.account.finish()
