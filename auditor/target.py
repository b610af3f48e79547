"""A connector, with all that the user has said about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from auditor.budgets.ledger import Caps
from auditor.caps import CapSettings, caps_for
from auditor.config import Config
from auditor.connectors import connect
from auditor.connectors.base import Connector, Facts, Options
from auditor.errors import InputError
from auditor.settings import LabelMap, Settings, validated

if TYPE_CHECKING:
    from auditor.cluster import Cluster

Spec = str | Connector | Callable[..., Any]


class _Table(CapSettings):
    """The keys of a target's table that the audit reads; the connector reads the rest."""

    version: str | None = None
    label_map: LabelMap = {}


@dataclass(frozen=True)
class Target:
    connector: Connector
    facts: Facts
    """The connector's facts, after the user's flags."""
    label_map: Mapping[str, str]
    caps: Caps
    owned: bool
    """The audit made the connector, and so closes it."""

    @property
    def model(self) -> bytes:
        return blake2b(self.facts.identity.encode(errors="replace"), digest_size=16).digest()

    @property
    def deterministic(self) -> bool:
        """Known weights that run here. Nobody's word shows that a target repeats its answers."""
        own = self.connector.facts
        return own.pinned and not own.remote

    async def close(self) -> None:
        if self.owned:
            await self.connector.close()


def open_target(
    spec: Spec,
    settings: Settings,
    config: Config,
    data_labels: tuple[str, ...],
    cluster: "Cluster | None" = None,
) -> Target:
    """Sends nothing."""
    rest = dict(config.targets.get(spec, {})) if isinstance(spec, str) else {}
    ours = {key: rest.pop(key) for key in _Table.model_fields if key in rest}
    table = validated(_Table, ours, lambda key: f"{key} under [targets]")
    label_map = settings.label_map | table.label_map
    classes = tuple(dict.fromkeys(filter(None, (label_map.get(x, x) for x in data_labels))))
    options = Options(batch_size=settings.batch_size, data_labels=classes, config=rest)
    if isinstance(spec, Connector):
        connector = spec
    elif isinstance(spec, str):
        connector = (cluster.connector if cluster else connect)(spec, options)
    elif callable(spec):
        from auditor.connectors.function import FunctionConnector

        name = f"{spec.__module__}:{getattr(spec, '__qualname__', type(spec).__name__)}"
        connector = FunctionConnector(spec, f"python:{name}", options)
    else:
        raise InputError(f"A target is a name, a function or a Connector, not {spec!r:.60}.")

    facts = connector.facts
    batch_size = settings.batch_size or facts.batch_size
    facts = replace(
        facts,
        rate=settings.rate or facts.rate,
        concurrency=settings.concurrency or facts.concurrency,
        batch_size=min(batch_size, facts.max_batch_size or batch_size),
    )
    if (version := settings.target_version or table.version) and not facts.pinned:
        facts = replace(
            facts,
            identity=f"{facts.identity}\0{version}",
            pinned=True,
            details={**facts.details, "version": version},
        )
    caps, price = caps_for(spec if isinstance(spec, str) else facts.name, config)
    facts = replace(facts, price=facts.price or price)
    if facts.price is None and (
        settings.max_cost or any("cost" in cap.name for cap in caps.standing)
    ):
        raise InputError(
            f"The price of {facts.name} is unknown, so money cannot be capped. Set `price` in "
            "its table in audit.toml, or cap queries with --budget."
        )
    return Target(connector, facts, label_map, caps, owned=connector is not spec)
