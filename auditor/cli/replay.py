"""`audit replay`."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack

from auditor.audits.config import read_config
from auditor.audits.replay import Replay
from auditor.audits.settings import Settings
from auditor.audits.target import open_target
from auditor.cli.arguments import Arguments
from auditor.cli.output import cost_line, may_quote
from auditor.cli.saved import read_reviewed
from auditor.inference.loading import on_device
from auditor.reports import plain
from auditor.reports.record import Report
from auditor.validation import validated


def replay(arguments: Arguments) -> int:
    path, specs = arguments.pop("report"), arguments.pop("target")
    dry_run = arguments.pop("dry_run", False)
    settings = validated(Settings, arguments)
    report = read_reviewed(path, settings.verdicts)
    return asyncio.run(_replay_all(report, specs, settings, dry_run=dry_run))


async def _replay_all(
    report: Report, specs: list[str], settings: Settings, *, dry_run: bool
) -> int:
    config = read_config(settings.config)
    # A target that gives only a score must get the classes that it had in the audit.
    classes = tuple(sorted({label for target in report.targets for label in target.label_map}))
    languages = tuple(report.dataset.languages)
    async with AsyncExitStack() as stack:
        stack.enter_context(on_device(settings.device))
        replays = []
        for spec in specs:
            target = open_target(spec, settings, config, classes, languages=languages)
            stack.push_async_callback(target.close)
            replays.append(Replay(report, target, settings))
        for each in replays:
            if each.facts.remote or dry_run:
                print(cost_line(each.facts, each.budget, each.worst_cost()), flush=True)
        if dry_run:
            return 0
        for each in replays:
            await each.run()
            _show(each, quote_texts=may_quote(settings))
    codes = [each.exit_code for each in replays]
    return 1 if 1 in codes else max(codes)


def _show(done: Replay, *, quote_texts: bool) -> None:
    for finding in done.findings:
        if (state := done.states[finding.id]) != "fixed":
            print(plain(f"  {finding.id} {state}" + (f": {finding.edited}" if quote_texts else "")))
    counts = sorted(Counter(done.states.values()).items())
    told = "".join(f"; {state}: {count}" for state, count in counts)
    print(plain(f"{done.facts.name}: {len(done.findings)} findings, {done.sent} queries{told}."))
    if done.problem:
        print(plain(f"Inconclusive: {done.problem}"))
