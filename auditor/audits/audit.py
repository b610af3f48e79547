"""A whole audit: from what the user asked for to the report."""

import asyncio
import platform
import shlex
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, closing
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from auditor.audits.baseline import adopt_method, baseline_of, read_baseline
from auditor.audits.brief import Brief
from auditor.audits.check_set import CheckSet
from auditor.audits.comparison import compare
from auditor.audits.config import read_config, with_gates
from auditor.audits.gates import apply_gates
from auditor.audits.limits import GATES, read_limits, shown_limit
from auditor.audits.result import target_record
from auditor.audits.rewordings import add_to_record, settle_rows, writing_for
from auditor.audits.settings import Settings, state_folder
from auditor.audits.spaces import Spaces
from auditor.audits.target import Spec, open_target
from auditor.audits.target_run import TargetRun
from auditor.audits.threads import threads
from auditor.audits.transfer import transfer_to
from auditor.audits.unfinished import STARTED, mark
from auditor.budgets.ledger import Account, CapError
from auditor.budgets.store import Store, StoreError
from auditor.connectors import redact
from auditor.connectors.base import FatalError, SetupError
from auditor.data import Source, load_dataset
from auditor.data.labels import label_map_text
from auditor.errors import InputError
from auditor.inference.loading import on_device
from auditor.inference.required import require_models
from auditor.languages.detection import Languages
from auditor.oracle.oracle import ModelChangedError
from auditor.reports import prepare_out, read_report, record, verdicts_for, write_report
from auditor.reports.reading import report_file
from auditor.reports.reviews import dismissed_findings
from auditor.validation import flag

Stage = Callable[[TargetRun], Awaitable[None]]


class Audit:
    """Entering checks all input and sends nothing. `run` spends."""

    def __init__(self, specs: Sequence[Spec], source: Source, settings: Settings) -> None:
        self._specs, self._source = specs, source
        self._started, self._clock = datetime.now(UTC), time.monotonic()
        self._config = read_config(settings.config)
        settings = with_gates(settings, self._config)
        self._baseline = read_baseline(settings.baseline) if settings.baseline else None
        settings = adopt_method(settings, self._baseline) if self._baseline else settings
        self.settings = settings.with_default_checks()
        self._stack = AsyncExitStack()
        self.briefs: list[Brief] = []
        self.runs: list[TargetRun] = []
        self._stages: list[Stage] = []
        self._notes: list[str] = []
        self.report: record.Report | None = None

    async def __aenter__(self) -> Self:
        async with self._stack:
            self._threads = self._stack.enter_context(threads())
            self._prepare()
            self._stack = self._stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def _shared_label(self) -> str | None:
        """The `label` in audit.toml, if every target that is given by name has the same."""
        tables = [self._config.targets.get(s, {}) for s in self._specs if isinstance(s, str)]
        label, *others = [table.get("label") for table in tables] or [None]
        return label if isinstance(label, str) and all(o == label for o in others) else None

    def _prepare(self) -> None:
        settings = self.settings
        if not self._specs:
            raise InputError("Name at least one target: --target hf:NAME, for example.")
        checks = CheckSet(settings, self._config.checks)
        self._stack.enter_context(on_device(settings.device))
        read_limits(settings, checks, self._specs)  # Before a large data set is read.
        inherited = self._baseline.verdicts if self._baseline else {}
        if settings.baseline:
            inherited = inherited | verdicts_for(None, report_file(settings.baseline).parent)
        self._review_notes: list[str] = []
        given = verdicts_for(settings.verdicts, settings.out, self._review_notes.append)
        self._verdicts = inherited | given
        self._earlier = [t for path in settings.triggers_from for t in read_report(path).targets]
        self.dataset = load_dataset(
            self._source,
            text_column=settings.text_column,
            label_column=settings.label_column,
            context_column=settings.context_column,
            label=settings.label or self._shared_label(),
        )
        examples = (example.id for example in self.dataset.examples)
        self._dismissed = dismissed_findings(self._verdicts, settings.out, self._baseline, examples)
        self._labels = tuple(sorted(filter(None, {e.label for e in self.dataset.examples})))
        languages = Languages([e.text for e in self.dataset.examples], settings.language)
        pairs = any(example.context is not None for example in self.dataset.examples)
        if pairs or languages.all != checks.languages.all:
            checks = CheckSet(settings, self._config.checks, languages)
            self._notes = [
                f"The check {name} is not available in {', '.join(codes)}."
                for name, codes in checks.lacking.items()
            ]
            self.settings = settings = _fitted(settings, checks, pairs=pairs)
            checks = CheckSet(settings, self._config.checks, languages)
        self._checks, self._limits = checks, read_limits(settings, checks, self._specs)
        self.writing = writing_for(settings, checks, self._config)
        cluster, codes = None, tuple(each.code for each in languages.all)
        if settings.ray:
            from auditor.audits.cluster import Cluster

            cluster = self._stack.enter_context(closing(Cluster(settings.ray)))
        self._spaces = Spaces(checks, self._threads.edits, cluster)
        for spec in self._specs:
            target = open_target(spec, settings, self._config, self._labels, cluster, codes)
            self._stack.push_async_callback(target.close)
            name = target.facts.name
            if any(brief.facts.name == name for brief in self.briefs):
                raise InputError(f"Two targets are named {name}. Name them in audit.toml.")
            earlier = (
                baseline_of(self._baseline, name, len(self._specs)) if self._baseline else None
            )
            transfers = len(self._specs) > 1 or bool(self._earlier)
            self.briefs.append(
                Brief(
                    target,
                    self.dataset,
                    settings,
                    checks,
                    transfers=transfers,
                    baseline=earlier,
                    writing=self.writing,
                )
            )
        for limit in self._limits:
            limit.check_scope(self.briefs, self._labels)
        if self.writing:
            settle_rows(self.writing, self.briefs)

    async def run(self) -> record.Report:
        """Whatever ends the audit, the report is made, and written where `out` is set."""
        require_models(self._checks.models)
        if self.settings.out:
            prepare_out(self.settings.out)
            mark(self.settings.out, STARTED)
        store = self._stack.enter_context(closing(Store(state_folder(self.settings.state_dir))))
        dismissed = frozenset(name for name, real in self._verdicts.items() if real is False)
        shared = [
            sorted(brief.target.model.hex() for brief in self.briefs),
            [trigger.text for target in self._earlier for trigger in target.triggers],
            sorted(dismissed),
        ]
        orders = {brief: brief.order(shared) for brief in self.briefs}
        accounts = {}
        # In one order everywhere, so that two processes cannot wait for each other.
        for brief in sorted(orders, key=lambda brief: orders[brief].key):
            account = await Account.open(store, orders[brief])
            accounts[brief] = self._stack.enter_context(closing(account))
        writing, writer = self.writing, self.writing and self.writing.writer
        if writing and writer:
            writing.file.check_writable()
            self._stack.push_async_callback(writer.close)
            await writer.open(
                store, self.dataset.name, sorted(o.key.hex() for o in orders.values())
            )
        self.runs = [
            TargetRun(brief, accounts[brief], self._spaces, self._threads, dismissed)
            for brief in self.briefs
        ]
        try:
            await self._write()
            await self._each(TargetRun.run)
            if len(self.runs) > 1 or self._earlier:
                found = {run.brief: target_record(run, self._verdicts) for run in self.runs}
                await self._each(
                    lambda run: transfer_to(
                        run, [found[peer] for peer in found if peer is not run.brief], self._earlier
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
        if self.writing and self.writing.writer:
            try:
                await self.writing.write(self.briefs[0].to_reword)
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
        settings, targets = self.settings, [target_record(run, self._verdicts) for run in self.runs]
        reason = self.with_resume_flag(reason) if reason else None
        for run, target in zip(self.runs, targets, strict=True):
            if run.stopped:
                target.problem = self.with_resume_flag(run.stopped)
            elif reason and not any(each.stopped for each in self.runs):
                target.problem = reason
            target.notes[:0] = [*self.dataset.notes, *self._notes, *self._review_notes]
            target.gates = apply_gates(target, self._limits, run.brief.usable_rows(run.left_out))
            if run.brief.baseline:
                compare(target, run.brief.baseline, self._verdicts)
            if self.writing:
                add_to_record(target, self.writing, run.brief, run.sample)
        self.report = record.Report(
            status="stopped" if reason else "complete",
            reason=reason,
            started=self._started.isoformat(timespec="seconds"),
            seconds=time.monotonic() - self._clock,
            command=self._command(),
            versions={"python": platform.python_version()}
            | {name: version(name) for name in ("text-auditor", "torch", "transformers")},
            settings=settings.method(),
            dataset=record.Data(
                name=self.dataset.name,
                rows=len(self.dataset.examples),
                labelled=bool(self._labels),
                languages=[each.code for each in self._checks.languages.all],
                set_aside=self.dataset.set_aside,
            ),
            targets=targets,
            writer=self.writing.writer.record() if self.writing and self.writing.writer else None,
            transfer=[row for run in self.runs for row in run.triggers.transfer],
            verdicts=self._verdicts,
            dismissed=self._dismissed,
        )
        if settings.out:
            write_report(self.report, settings.out, quote_texts=settings.quote_texts)
        return self.report

    def with_resume_flag(self, message: str) -> str:
        """Correct a message's "same command" where that alone would start over."""
        if all(brief.resumes_by_itself for brief in self.briefs):
            return message
        return message.replace("same command", "same command with --resume")

    def _command(self) -> str:
        """The command line that repeats this audit, however it was started."""
        words = ["audit"]
        for spec, brief in zip(self._specs, self.briefs, strict=True):
            words += ["--target", spec if isinstance(spec, str) else brief.facts.name]
        named = isinstance(self._source, str | Path)
        words += ["--dataset", str(self._source) if named else "FILE"]
        settings = self.settings.model_copy(
            update={name: self.settings.method()[name] for name in ("search", "checks")}
        )
        words = list(map(redact, words))
        for name, field in Settings.model_fields.items():
            value = getattr(settings, name)
            value = tuple(value) if isinstance(value, list) else value
            if value != field.default and name not in ("out", "state_dir"):
                words += _arguments(name, value, self._specs)
        return shlex.join(words)


def _fitted(settings: Settings, checks: CheckSet, *, pairs: bool) -> Settings:
    """Without the default checks that could test no row of the data."""
    unfit = checks.unfit_for_pairs if pairs else []
    if "checks" not in settings.model_fields_set:
        languages = len(checks.languages.all)
        unfit = unfit + [name for name, codes in checks.lacking.items() if len(codes) == languages]
        kept = tuple(name for name in settings.checks if name not in unfit)
        return settings.model_copy(update={"checks": kept})
    if unfit:
        raise InputError(
            f"The data holds pairs of texts, whose label {' and '.join(unfit)} could change. "
            "Leave that out of --checks."
        )
    return settings


def _finish(run: TargetRun, result: record.Target) -> None:
    """Close the audit in the ledger. A target's bad spell must not spoil later audits too."""
    if not run.brief.target.deterministic and result.problem:
        fallbacks = result.budget.refused or len(result.labels) < 2
        if fallbacks or run.steadiness.problem():
            run.oracle.retire_answers()
    run.account.finish()


def _arguments(name: str, value: object, specs: Sequence[Spec]) -> Iterable[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    if isinstance(value, dict):
        value = label_map_text(value)
    values = value if isinstance(value, tuple) else (value,)
    shown = (shown_limit(each, specs) if name in GATES else redact(str(each)) for each in values)
    return [word for each in shown for word in (flag(name), each)]
