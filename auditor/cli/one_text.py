"""`audit try`."""

import asyncio

from auditor.audits.audit import Audit
from auditor.audits.settings import Settings
from auditor.checks import DEFAULT, load_check
from auditor.checks.base import EditCheck
from auditor.cli.arguments import TRY_BUDGET, Arguments
from auditor.cli.run import announce_and_run
from auditor.data.example import Example
from auditor.errors import InputError
from auditor.reports.terminal import one_text_summary
from auditor.validation import validated


def try_text(arguments: Arguments) -> int:
    example = Example(arguments.pop("text"), arguments.pop("context", None))
    if not example.text.strip():
        raise InputError('Give a text to try: audit try "The soup was cold." --target T')
    specs, dry_run = arguments.pop("target"), arguments.pop("dry_run", False)
    of_edits = [
        check.name
        for check in map(load_check, DEFAULT)
        if isinstance(check, EditCheck) and (check.suits_pairs or example.context is None)
    ]
    of_edits += ["paraphrases"] * bool({"rewordings", "writer"} & arguments.keys())
    defaults = {"budget": TRY_BUDGET, "checks": of_edits, "perplexity": False}
    if not {"budget", "checks"} & arguments.keys():
        defaults["per_example"] = TRY_BUDGET // 4  # One check must not take all the queries.
    audit = Audit(specs, [example], validated(Settings, defaults | arguments))
    asyncio.run(announce_and_run(audit, dry_run=dry_run))
    if audit.report is None:
        return 0
    print(one_text_summary(audit.report))
    return audit.report.exit_code
