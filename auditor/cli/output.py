"""What `audit` and `audit replay` print alike."""

import sys
from math import ceil

from auditor.audits.settings import Settings
from auditor.connectors.base import Facts
from auditor.reports import plain


def may_quote(settings: Settings) -> bool:
    """Output that goes to no terminal may end in a log, and the texts may be customers'."""
    return settings.quote_texts or sys.stdout.isatty()


def cost_line(facts: Facts, queries: int, usd: float | None) -> str:
    cost = "at an unknown price"
    if usd is not None:
        cost = f"costing at most ${ceil(usd * 100 - 1e-6) / 100:.2f}"
    pace = ""
    if facts.rate:
        minutes = ceil(queries / facts.batch_size) / facts.rate / 60
        pace = f", about {minutes:.1f} min at {facts.rate:g} requests a second"
    return plain(f"{facts.name}: at most {queries} queries, {cost}{pace}.")
