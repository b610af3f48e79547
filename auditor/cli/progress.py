"""What the command shows before and while it spends."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing

from auditor.audits.audit import Audit
from auditor.audits.brief import Brief
from auditor.audits.settings import state_folder
from auditor.audits.writing import Writing
from auditor.budgets import cache
from auditor.budgets.store import Store
from auditor.cli.output import cost_line
from auditor.reports import plain

_SHOWN_FINDINGS = 5
_REFRESH_SECONDS = 0.25


def announce(briefs: Sequence[Brief], *, dry_run: bool) -> None:
    for brief in briefs:
        plan = brief.plan(brief.planned_queries(), brief.absent)
        if brief.facts.remote or dry_run:
            print(cost_line(brief.facts, brief.budget or plan.queries, brief.worst_cost()))
        if not brief.trusts_cache:
            _offer_reuse(brief)
        if dry_run:
            edits = plan.queries - plan.examples - plan.triggers - plan.transfer - plan.faults
            print(
                f"  Plan: first labels for {plan.examples} examples, {edits} queries for edits, "
                f"{plan.faults} for measuring faults, {plan.triggers} for triggers, "
                f"{plan.transfer} for transfer. Nothing was sent."
            )
            for reason, count in brief.set_aside.items():
                print(f"  Set aside, {reason}: {count} rows.")
    if briefs and (writing := briefs[0].writing):
        announce_writer(writing, briefs[0].to_reword, judges=True)
    sys.stdout.flush()


def announce_writer(writing: Writing, texts: Sequence[str], *, judges: bool) -> None:
    if writer := writing.writer:
        cost = writer.worst_cost(writing.longest_request(texts))
        print(cost_line(writer.facts, writer.budget, cost).replace(" queries,", " requests,"))
        tasks = f"{len(writing.missing(texts)):,} to reword" + ", and each flip to judge" * judges
        saved = f" What it writes is added to {writing.file.path}." * bool(writing.file.path)
        print(plain(f"  Your texts go to it, at {writer.address}: {tasks}.{saved}"), flush=True)


def _offer_reuse(brief: Brief) -> None:
    folder = state_folder(brief.settings.state_dir)
    if not (folder / "state.sqlite").exists():
        return
    with closing(Store(folder)) as store:
        answers = cache.of_finished_audits(store, brief.target.model)
    if answers := min(answers, brief.budget or answers):
        cost = brief.worst_cost()
        money = f" (${cost * answers / (brief.budget or answers):.2f})" if cost else ""
        print(
            plain(
                f"{brief.facts.name} is asked afresh, since its model may have changed. If it has "
                f"not, --reuse saves up to {answers:,} queries{money}."
            )
        )


def showing_progress(audit: Audit) -> AbstractAsyncContextManager[None]:
    """A bar for each target, and the first findings as they come."""
    return _showing(lambda: _show(audit))


def showing_writer(writing: Writing, texts: Sequence[str]) -> AbstractAsyncContextManager[None]:
    async def show() -> None:
        from rich.console import Console

        with Console(stderr=True).status("") as status:
            while True:
                status.update(_to_reword(writing, texts))
                await asyncio.sleep(_REFRESH_SECONDS)

    return _showing(show)


def _to_reword(writing: Writing, texts: Sequence[str]) -> str:
    return f"{len(writing.missing(texts)):,} texts left to reword"


@asynccontextmanager
async def _showing(show: Callable[[], Coroutine[None, None, None]]) -> AsyncIterator[None]:
    """Silent without a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    task = asyncio.create_task(show())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _show(audit: Audit) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[state]}"),
        TimeRemainingColumn(),
    )
    shown: set[str] = set()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, speed_estimate_period=120
    ) as progress:
        bars = [
            progress.add_task(plain(brief.facts.name[-30:]), total=None, state="starting")
            for brief in audit.inputs.briefs
        ]
        while True:
            for bar, run in zip(bars, audit.runs, strict=False):
                spend = run.account.row
                checks = list(run.checks.values())
                found = [f for each in checks for f in each.findings.so_far if each.may_report(f)]
                cost = f" (${spend.cost:.2f})" if spend.cost else ""
                state = f"{spend.sent} sent{cost}, {len(found)} found"
                if run.brief.writing and run.brief.to_reword and not run.scheduler.results:
                    state = _to_reword(run.brief.writing, run.brief.to_reword)
                done = len(run.scheduler.results)
                progress.update(bar, total=run.plan.queries, completed=done, state=state)
                for finding in found[:_SHOWN_FINDINGS]:
                    if finding.id not in shown and len(shown) < _SHOWN_FINDINGS:
                        shown.add(finding.id)
                        edits = ", ".join(f"{c.old} → {c.new}" for c in finding.changes[:4])
                        line = f"Found: {edits} turns {finding.label} into {finding.new_label}"
                        progress.console.print(
                            plain(line), markup=False, highlight=False, emoji=False
                        )
            await asyncio.sleep(_REFRESH_SECONDS)
