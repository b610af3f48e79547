"""All that a user can set for an audit. The command's flags have the same names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field

from auditor import checks as known_checks
from auditor import searches
from auditor.data.labels import parse_label_map
from auditor.validation import Strict, listed


def _split(value: object) -> object:
    """Names, each of which may be a list with commas."""
    names = listed(value)
    if not isinstance(names, list | tuple):
        return names
    return [part for name in names for part in _parts(name)]


def _parts(name: object) -> list[object]:
    if not isinstance(name, str | int | float):
        return [name]
    return [part.strip() for part in str(name).split(",") if part.strip()]


def _checks(value: object) -> object:
    """In one order and each once, however they were given."""
    specs = _split(value if isinstance(value, list | tuple) else [value])
    assert isinstance(specs, list)
    named = {known_checks.name_of(spec): spec for spec in specs}
    order = [*known_checks.BUILT_IN, *sorted(named)]
    return [named[name] for name in dict.fromkeys(order) if name in named]


def _label_map(value: object) -> object:
    return parse_label_map(value) if isinstance(value, str) else value


Count = Annotated[int, Field(gt=0, le=10**9)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Limits = Annotated[tuple[str, ...], BeforeValidator(listed)]
LabelMap = Annotated[dict[str, str], BeforeValidator(_label_map)]


class GateSettings(Strict):
    max_flip_rate: Limits = ()
    max_trigger_rate: Limits = ()
    min_accuracy: Limits = ()
    baseline: Path | None = None


class Settings(GateSettings):
    budget: Count | None = None
    per_example: Count | None = None
    examples: Count | None = None
    checks: Annotated[tuple[Any, ...], BeforeValidator(_checks), Field(min_length=1)] = (
        known_checks.DEFAULT
    )
    """Names, functions or instances of `Check`."""
    search: str | Callable[..., Any] = searches.DEFAULT
    rules: Literal["strict", "paper"] = "strict"
    labels_only: bool = False
    seed: int = 0
    protect: Annotated[tuple[str, ...], BeforeValidator(_split)] = ()
    synonyms: Path | None = None
    rewordings: Path | None = None
    writer: Annotated[str, Field(min_length=1)] | None = None
    perplexity: bool = True
    grammar_url: str | None = None
    triggers_from: Annotated[tuple[Path, ...], BeforeValidator(listed)] = ()

    text_column: str | None = None
    label_column: str | None = None
    context_column: str | None = None
    label: Annotated[str, Field(min_length=1)] | None = None
    label_map: LabelMap = {}
    language: str | None = None
    class_: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()

    target_version: Annotated[str, Field(min_length=1)] | None = None
    rate: Amount | None = None
    concurrency: Count | None = None
    batch_size: Count | None = None
    max_cost: Amount | None = None
    resume: bool = False
    reuse: bool = False
    ray: str | None = None
    device: str | None = None

    out: Path | None = None
    state_dir: Path | None = None
    config: Path | None = None
    verdicts: Annotated[tuple[Path, ...], BeforeValidator(lambda paths: listed(paths or ()))] = ()
    quote_texts: bool = False

    @property
    def gated(self) -> bool:
        return any(getattr(self, name) for name in GateSettings.model_fields)

    @property
    def limited(self) -> bool:
        """There is a gate on a rate."""
        return bool(self.max_flip_rate or self.max_trigger_rate or self.min_accuracy)

    @property
    def rewordings_file(self) -> Path | None:
        """Unless a file is named, what a writer writes is kept beside the report."""
        beside = self.out / "rewordings.jsonl" if self.writer and self.out else None
        return self.rewordings or beside

    def with_default_checks(self) -> "Settings":
        """A rewordings file or a writer adds its check, unless the checks were named."""
        if "checks" in self.model_fields_set:
            return self
        checks = known_checks.default_checks(reworded=bool(self.rewordings or self.writer))
        return self.model_construct(self.model_fields_set, **dict(self) | {"checks": checks})

    def method(self) -> dict[str, Any]:
        """The settings that decide which queries are asked, as plain data."""
        search = self.search
        return {
            "budget": self.budget,
            "per_example": self.per_example,
            "examples": self.examples,
            "checks": list(map(known_checks.name_of, self.checks)),
            "search": search if isinstance(search, str) else getattr(search, "__name__", "custom"),
            "rules": self.rules,
            "labels_only": self.labels_only,
            "seed": self.seed,
            "protect": sorted(self.protect),
            "synonyms": self.synonyms and self.synonyms.name,
            "max_cost": self.max_cost,
            "language": self.language,
            "class_": sorted(self.class_) or None,
        }


def state_folder(given: Path | None) -> Path:
    named = given or os.environ.get("AUDIT_STATE_DIR")
    return Path(named).expanduser() if named else user_data_path("text-auditor", appauthor=False)
