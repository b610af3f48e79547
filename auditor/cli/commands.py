"""What each command does: call the library, print, and choose the exit code."""

import asyncio
import signal
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from auditor.cli import state
from auditor.cli.progress import announce, cost_line, showing_progress
from auditor.config import read_config
from auditor.engine.audit import Audit, verdicts_for
from auditor.replay import findings_for, replay, replay_budget
from auditor.reports import export_findings, plain, read_report, terminal_summary, write_report
from auditor.reports.record import Report
from auditor.settings import Settings, validated
from auditor.target import open_target

Arguments = dict[str, Any]


def _run(arguments: Arguments) -> int:
    specs, dataset = arguments.pop("target"), arguments.pop("dataset")
    dry_run = arguments.pop("dry_run", False)
    audit = Audit(specs, dataset, validated(Settings, arguments))

    async def run() -> None:
        async with audit:
            announce(audit.briefs, dry_run=dry_run)
            if not dry_run:
                async with showing_progress(audit):
                    await audit.run()

    # A CI runner ends a job with SIGTERM, and a shell starts background jobs deaf to SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        asyncio.run(run())
    except KeyboardInterrupt:
        if audit.report is None:
            raise
    if audit.report is None:
        return 0
    print(terminal_summary(audit.report, quote_texts=_may_quote(arguments)))
    print(plain(f"Report: {Path(arguments['out']) / 'index.html'}"))
    return audit.report.exit_code


def _may_quote(arguments: Arguments) -> bool:
    return bool(arguments.get("quote_texts")) or sys.stdout.isatty()


def _reviewed(arguments: Arguments) -> tuple[Report, Path]:
    """The report with every verdict given since, and its folder."""
    path = arguments.pop("report")
    report, folder = read_report(path), path if path.is_dir() else path.parent
    report.verdicts |= verdicts_for(arguments.pop("verdicts", None), folder)
    return report, folder


def _replay(arguments: Arguments) -> int:
    report, _ = _reviewed(arguments)
    specs, dry_run = arguments.pop("target"), arguments.pop("dry_run", False)
    settings = validated(Settings, arguments)
    config = read_config(settings.config)
    # A target that gives only a score must get the classes that it had in the audit.
    classes = tuple(sorted({label for target in report.targets for label in target.label_map}))

    async def run(spec: str) -> int:
        target = open_target(spec, settings, config, classes)
        try:
            findings = findings_for(report, target.facts.name, report.verdicts)
            budget, price = replay_budget(findings, settings), target.facts.price
            if findings and (target.facts.remote or dry_run):
                chars = max(max(len(f.original), len(f.edited)) for f in findings)
                print(cost_line(target.facts, budget, budget * price.of(chars) if price else None))
            if dry_run:
                return 0
            result = await replay(findings, target, settings)
        finally:
            await target.close()
        for finding, outcome in result.states:
            if outcome != "fixed":
                quote = f": {finding.edited}" if _may_quote(arguments) else ""
                print(plain(f"  {finding.id} {outcome}{quote}"))
        counts = Counter(outcome for _, outcome in result.states)
        told = "".join(f"; {outcome}: {count}" for outcome, count in sorted(counts.items()))
        print(plain(f"{result.target}: {len(findings)} findings, {result.sent} queries{told}."))
        if result.problem:
            print(plain(f"Inconclusive: {result.problem}"))
        return result.exit_code

    codes = [asyncio.run(run(spec)) for spec in specs]
    return 1 if 1 in codes else max(codes)


def _report(arguments: Arguments) -> int:
    report, folder = _reviewed(arguments)
    out = arguments.get("out", folder)
    write_report(report, out, quote_texts="quote_texts" in arguments)
    print(plain(f"Report: {out / 'index.html'}"))
    return 0


def _export(arguments: Arguments) -> int:
    report, _ = _reviewed(arguments)
    rows = export_findings(report, arguments["out"], report.verdicts)
    print(plain(f"Wrote {rows} rows to {arguments['out']}."))
    return 0


COMMANDS: dict[str, Callable[[Arguments], int]] = {
    "run": _run,
    "replay": _replay,
    "report": _report,
    "export": _export,
    "ledger": state.show_ledger,
    "cache": state.show_cache,
}
