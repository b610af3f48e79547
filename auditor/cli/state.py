"""`audit ledger` and `audit cache`."""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import groupby

from auditor.audits.settings import state_folder
from auditor.budgets import cache, ledger
from auditor.budgets.store import Store
from auditor.cli.arguments import Arguments
from auditor.connectors import redact
from auditor.errors import InputError
from auditor.reports import plain


def show_ledger(arguments: Arguments) -> int:
    with closing(Store(state_folder(arguments.get("state_dir")))) as store:
        rows = ledger.rows(store)
    if "json" in arguments:
        print(json.dumps([row._asdict() for row in rows], indent=2))
        return 0
    lines: list[Sequence[object]] = []
    for target, group in groupby(sorted(rows, key=lambda r: r.target), key=lambda r: r.target):
        audits = list(group)
        lines += [
            (target, row.id, _when(row.started), row.dataset, row.budget or "", *_spend([row]))
            for row in audits
        ]
        lines.append((target, "all", "", "", "", *_spend(audits)))
    heads = ("Target", "Audit", "Started (UTC)", "Data", "Budget", "Sent", "Failed", "USD", "")
    _table(heads, lines, empty="Nothing has been spent.")
    return 0


def show_cache(arguments: Arguments) -> int:
    with closing(Store(state_folder(arguments.get("state_dir")))) as store:
        sizes = cache.sizes(store)
        if "clear" in arguments:
            target, names = redact(arguments["clear"]), [size.target for size in sizes]
            if target not in names:
                raise InputError(
                    f"The cache has no target {target}. It has: {', '.join(names) or 'none'}."
                )
            print(plain(f"Cleared {cache.clear(store, target)} answers of {target}."))
            return 0
    lines = [(s.target, s.answers, f"{s.size_bytes / 1e6:.1f}", _when(s.oldest)) for s in sizes]
    _table(("Target", "Answers", "MB", "Oldest (UTC)"), lines, empty="The cache is empty.")
    return 0


def _spend(rows: Sequence[ledger.Row]) -> tuple[object, ...]:
    costs = [row.cost for row in rows if row.cost is not None]
    return (
        sum(row.sent for row in rows),
        sum(row.failed for row in rows),
        f"{sum(costs):.4f}" if costs else "",
        "unfinished" if any(row.finished is None for row in rows) else "",
    )


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    cells = [[plain(str(cell)) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    print("\n".join(lines) if len(lines) > 1 else empty)
