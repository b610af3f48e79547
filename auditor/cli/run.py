"""`audit`, which is also `audit run`."""

import asyncio
from pathlib import Path

from auditor.audits.audit import Audit
from auditor.audits.settings import Settings
from auditor.cli.arguments import Arguments
from auditor.cli.output import may_quote
from auditor.cli.progress import announce, showing_progress
from auditor.reports import plain, terminal_summary
from auditor.validation import validated


def run(arguments: Arguments) -> int:
    specs, dataset = arguments.pop("target"), arguments.pop("dataset")
    dry_run = arguments.pop("dry_run", False)
    audit = Audit(specs, dataset, validated(Settings, arguments))
    try:
        asyncio.run(announce_and_run(audit, dry_run=dry_run))
    except KeyboardInterrupt:
        if audit.report is None:
            raise
    if audit.report is None:
        return 0
    print(terminal_summary(audit.report, quote_texts=may_quote(audit.inputs.settings)))
    print(plain(f"Report: {Path(arguments['out']) / 'index.html'}"))
    return audit.report.exit_code


async def announce_and_run(audit: Audit, *, dry_run: bool) -> None:
    async with audit:
        announce(audit.inputs.briefs, dry_run=dry_run)
        if not dry_run:
            async with showing_progress(audit):
                await audit.run()
