"""Checking a target's table from audit.toml."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from auditor.connectors.base import Facts, Price, SetupError

Count = Annotated[int, Field(gt=0, strict=True)]
Positive = Annotated[float, Field(gt=0, strict=True)]

DEFAULT_TIMEOUT_SECONDS = 30.0

# The audit takes these out of a table first. They are here so that a misspelling finds them.
_AUDIT_KEYS = (
    *("version", "label_map"),
    *("daily_cap", "monthly_cap", "daily_cost_cap", "monthly_cost_cap"),
)


class Settings(BaseModel):
    """Base of every connector's settings. An unknown key is refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


S = TypeVar("S", bound=Settings)


def read_settings(model: type[S], table: Mapping[str, object]) -> S:
    """Check a table against a model. Raises SetupError, which names the key and its fix."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # A misspelt key is also why the right one is missing.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        known = sorted({*model.model_fields, *CommonSettings.model_fields, *_AUDIT_KEYS})
        near = get_close_matches(key, known, n=1)
        fix = f'Did you mean "{near[0]}"?' if near else f"It takes: {', '.join(known)}."
        raise SetupError(f'it has no setting "{key}". {fix}')
    if problem["type"] == "missing":
        raise SetupError(f'it needs the setting "{key}".')
    # A string may be a secret, so only numbers are shown.
    value = f" = {problem['input']}" if isinstance(problem["input"], int | float) else ""
    raise SetupError(f"the setting {key}{value} is wrong. {problem['msg']}.")


class CommonSettings(Settings):
    """The keys that every target takes."""

    target: str | None = None
    url: str | None = None
    rate: Positive | None = None
    concurrency: Count | None = None
    batch_size: Count | None = None
    max_chars: Count | None = None
    price: Annotated[float, Field(ge=0, strict=True)] | None = None
    price_unit_chars: Count | None = None
    labels: Annotated[tuple[str, ...], Field(min_length=2)] | None = None

    def meant(self, spec: str) -> str:
        """The spec that a table's name stands for."""
        if self.target and self.url:
            raise SetupError('it has both "target" and "url". Keep one.')
        return self.target or self.url or spec

    def applied_to(self, facts: Facts, batch_size: int | None, *, one_label: bool) -> Facts:
        """With `one_label`, the target gives two classes about one of `labels`."""
        changes: dict[str, Any] = self.model_dump(
            include={"rate", "concurrency", "max_chars"}, exclude_none=True
        )
        if batch_size:
            changes["batch_size"] = min(batch_size, facts.max_batch_size or batch_size)
        if self.price is not None:
            unit_chars = self.price_unit_chars or (facts.price.unit_chars if facts.price else None)
            changes["price"] = Price(self.price, unit_chars)
        elif self.price_unit_chars:
            raise SetupError('"price_unit_chars" needs a "price" beside it.')
        if self.labels:
            if len(set(self.labels)) < len(self.labels):
                raise SetupError(f'"labels" names a label twice: {", ".join(self.labels)}.')
            if facts.labels and not one_label and set(facts.labels) != set(self.labels):
                raise SetupError(
                    f'it names its own labels ({", ".join(facts.labels)}). Remove "labels"; '
                    '"classes" names the sides of a threshold, and "label_map" the data\'s labels.'
                )
            changes["labels"] = facts.labels if one_label else self.labels
            changes["identity"] = f"{facts.identity} {self.labels}"
        return replace(facts, **changes)
