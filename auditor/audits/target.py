"""A connector, with all that the user has said about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Protocol

from auditor.audits.caps import CapSettings, caps_for
from auditor.audits.config import Config
from auditor.audits.settings import LabelMap, Settings
from auditor.budgets.ledger import Caps
from auditor.connectors import connect
from auditor.connectors.base import Connector, Facts, Options
from auditor.connectors.registry import takes_label
from auditor.data import label_names
from auditor.data.labels import NO_LABEL
from auditor.errors import InputError
from auditor.validation import validated

if TYPE_CHECKING:
    from auditor.audits.cluster import Cluster


class Estimator(Protocol):
    """A fitted scikit-learn classifier that takes texts."""

    def predict(self, texts: Any, /) -> Any: ...


Spec = str | Connector | Callable[..., Any] | Estimator


class _Table(CapSettings):
    """The keys of a target's table that the audit reads; the connector reads the rest."""

    version: str | None = None
    label_map: LabelMap = {}


@dataclass(frozen=True)
class ConnectedTarget:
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
    languages: tuple[str, ...] = (),
) -> ConnectedTarget:
    """Sends nothing."""
    rest = dict(config.targets.get(spec, {})) if isinstance(spec, str) else {}
    ours = {key: rest.pop(key) for key in _Table.model_fields if key in rest}
    table = validated(_Table, ours, lambda key: f"{key} under [targets]")
    label_map = settings.label_map | table.label_map
    classes = tuple(dict.fromkeys(filter(None, (label_map.get(x, x) for x in data_labels))))
    takes = takes_label(spec, rest) if isinstance(spec, str) else not isinstance(spec, Connector)
    if settings.label and takes:
        rest.setdefault("label", settings.label)
    elif settings.label and len(classes) > 2:
        raise InputError(
            "--label cannot set one class against the rest for a target that chooses its own "
            "label. Drop it, and limit a gate to one class if you wish."
        )
    options = Options(
        batch_size=settings.batch_size, data_labels=classes, languages=languages, config=rest
    )
    if isinstance(spec, Connector):
        connector = spec
    elif isinstance(spec, str):
        connector = (cluster.connector if cluster else connect)(spec, options)
    elif callable(spec):
        from auditor.connectors.function import FunctionConnector

        name = f"{spec.__module__}:{getattr(spec, '__qualname__', type(spec).__name__)}"
        connector = FunctionConnector(spec, f"python:{name}", options)
    elif hasattr(spec, "predict"):
        from auditor.connectors.scikit import EstimatorConnector

        connector = EstimatorConnector(spec, f"sklearn:{type(spec).__name__}", options)
    else:
        raise InputError(
            f"A target is a name, a function, an estimator or a Connector, not {spec!r:.60}."
        )
    if label := rest.get("label"):
        label_map = _the_rest(str(label), data_labels, label_map, connector.facts) | label_map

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
    return ConnectedTarget(connector, facts, label_map, caps, owned=connector is not spec)


def _the_rest(
    label: str, data_labels: tuple[str, ...], given: Mapping[str, str], facts: Facts
) -> dict[str, str]:
    """Where the audited label is one of the data's several classes, the others are its opposite."""
    sides = facts.labels or ()
    own = label_names.find(label, data_labels)
    if own is None or len(data_labels) < 3 or len(sides) != 2:
        return {}
    told = {label_names.find(written, data_labels) for written in given}
    others = (name for name in data_labels if name not in (own, NO_LABEL))
    both = dict.fromkeys(others, sides[0]) | {own: sides[1]}
    return {name: side for name, side in both.items() if name not in told}
