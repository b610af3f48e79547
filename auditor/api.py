"""The Python API."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from auditor.audits.audit import Audit
from auditor.audits.input_errors import as_input_errors
from auditor.audits.settings import Settings
from auditor.audits.target import Spec
from auditor.audits.unfinished import never_green_on_failure
from auditor.data import Source
from auditor.reports.record import Report
from auditor.validation import validated


async def audit_async(target: Spec | Sequence[Spec], dataset: Source, **settings: Any) -> Report:
    """Audit one or more targets. The settings are the command's flags, with underscores.

    Files are written only where `out` is given. Raises `InputError` for wrong input; a target
    that fails gives a report whose status is `stopped`.
    """
    specs = target if isinstance(target, Sequence) and not isinstance(target, str) else [target]
    with never_green_on_failure(settings.get("out")), as_input_errors():
        async with Audit(specs, dataset, validated(Settings, settings, str)) as prepared:
            return await prepared.run()


def audit(target: Spec | Sequence[Spec], dataset: Source, **settings: Any) -> Report:
    """`audit_async` as a plain call, also where a loop is running, as in a notebook."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(audit_async(target, dataset, **settings))
    try:
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(loop.run_until_complete, task)
            try:
                return running.result()
            except KeyboardInterrupt:
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        loop.close()
