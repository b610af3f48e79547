"""The standing caps that hold for a target: those of every table that reaches its endpoint."""

from collections.abc import Callable
from functools import cache

from auditor.audits.config import Config
from auditor.audits.settings import Amount, Count
from auditor.budgets.ledger import Cap, Caps
from auditor.connectors import redact
from auditor.connectors.base import Price
from auditor.connectors.destination import Endpoint, endpoint_of
from auditor.connectors.settings import CommonSettings, read_settings
from auditor.validation import Strict, validated


class CapSettings(Strict):
    daily_cap: Count | None = None
    monthly_cap: Count | None = None
    daily_cost_cap: Amount | None = None
    monthly_cost_cap: Amount | None = None


def caps_for(spec: str, config: Config) -> tuple[Caps, Price | None]:
    """The caps, and the highest price in those tables, for a target that has none of its own."""
    own = endpoint_of(spec, config.targets.get(spec, {}))
    endpoints = {name: endpoint_of(name, table) for name, table in config.targets.items()}
    standing: list[Cap] = []
    prices = []
    for name, table in config.targets.items():
        if not own.overlaps(endpoints[name]):
            continue
        given = {key: table[key] for key in CapSettings.model_fields if key in table}
        limits = validated(CapSettings, given, lambda key: f"{key} under [targets]")
        counts = _counter(name, endpoints)
        standing += [Cap(key, limit, redact(name), counts) for key, limit in limits if limit]
        given = {key: table[key] for key in ("price", "price_unit_chars") if key in table}
        common = read_settings(CommonSettings, given)
        if common.price is not None:
            prices.append(Price(common.price, common.price_unit_chars))
    return Caps(str(own), tuple(standing)), max(prices, key=lambda p: p.of(1000), default=None)


def _counter(table: str, endpoints: dict[str, Endpoint]) -> Callable[[str, str], bool]:
    by_name = {redact(name): endpoint for name, endpoint in endpoints.items()}

    @cache
    def counts(target: str, stored: str) -> bool:
        if target == redact(table):  # Also from before the table's URL was changed.
            return True
        spent_at = Endpoint.read(stored) if stored else by_name.get(target)
        return endpoints[table].overlaps(spent_at or endpoint_of(target, {}))

    return counts
