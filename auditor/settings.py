"""All that a user can set for an audit. The command's flags have the same names."""

import os
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from platformdirs import user_data_path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf, ValidationError

from auditor.connectors.redaction import redact
from auditor.data.labels import parse_label_map
from auditor.edits.space import Rules
from auditor.errors import InputError

CHECKS = ("synonyms", "typos", "triggers")
_SHORT_WORD = re.compile(r"[\w.,%$+-]{0,16}")


def _listed(value: object) -> object:
    """One value, or a table of scopes and limits, where a list is expected."""
    if isinstance(value, Mapping):
        return [f"{scope}={limit}" for scope, limit in value.items()]
    return [value] if isinstance(value, str | int | float | os.PathLike) else value


def _split(value: object) -> object:
    """Names, each of which may be a list with commas."""
    names = _listed(value)
    if not isinstance(names, list | tuple):
        return names
    return [part.strip() for name in names for part in str(name).split(",") if part.strip()]


def _label_map(value: object) -> object:
    return parse_label_map(value) if isinstance(value, str) else value


Count = Annotated[int, Field(gt=0, le=10**9)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Limits = Annotated[tuple[str, ...], BeforeValidator(_listed)]
LabelMap = Annotated[dict[str, str], BeforeValidator(_label_map)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class GateSettings(Strict):
    max_flip_rate: Limits = ()
    max_trigger_rate: Limits = ()
    min_accuracy: Limits = ()
    baseline: Path | None = None


class Settings(GateSettings):
    budget: Count | None = None
    per_example: Count | None = None
    examples: Count | None = None
    checks: Annotated[
        tuple[Literal["synonyms", "typos", "triggers"], ...],
        BeforeValidator(_split),
        Field(min_length=1),
    ] = ("synonyms", "typos", "triggers")
    search: str | Callable[..., Any] = "guided"
    rules: Literal["strict", "paper"] | InstanceOf[Rules] = "strict"
    labels_only: bool = False
    seed: int = 0
    protect: Annotated[tuple[str, ...], BeforeValidator(_split)] = ()
    synonyms: Path | None = None
    perplexity: bool = True
    grammar_url: str | None = None
    triggers_from: Annotated[tuple[Path, ...], BeforeValidator(_listed)] = ()

    text_column: str | None = None
    label_column: str | None = None
    context_column: str | None = None
    label: Annotated[str, Field(min_length=1)] | None = None
    label_map: LabelMap = {}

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
    verdicts: Path | None = None
    quote_texts: bool = False

    @property
    def edit_checks(self) -> list[str]:
        return [check for check in CHECKS[:2] if check in self.checks]

    @property
    def gated(self) -> bool:
        return any(getattr(self, name) for name in GateSettings.model_fields)

    @property
    def limited(self) -> bool:
        """There is a gate on a rate."""
        return bool(self.max_flip_rate or self.max_trigger_rate or self.min_accuracy)

    def method(self) -> dict[str, Any]:
        """The settings that decide which queries are asked, as plain data."""
        search = self.search
        return {
            "budget": self.budget,
            "per_example": self.per_example,
            "examples": self.examples,
            "checks": [check for check in CHECKS if check in self.checks],
            "search": search if isinstance(search, str) else getattr(search, "__name__", "custom"),
            "rules": self.rules if isinstance(self.rules, str) else type(self.rules).__name__,
            "labels_only": self.labels_only,
            "seed": self.seed,
            "protect": sorted(self.protect),
            "synonyms": self.synonyms and self.synonyms.name,
            "max_cost": self.max_cost,
        }


def state_folder(given: Path | None) -> Path:
    named = given or os.environ.get("AUDIT_STATE_DIR")
    return Path(named).expanduser() if named else user_data_path("text-auditor", appauthor=False)


Model = TypeVar("Model", bound=BaseModel)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def validated(
    model: type[Model], values: Mapping[str, object], spell: Callable[[str], str] = flag
) -> Model:
    """The model, or an InputError on the first wrong value, with its name as the user wrote it.

    A value may hold a secret or a text, so only a number or a flag's short word is shown.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    name = redact(str(problem["loc"][0]))
    if problem["type"] == "extra_forbidden":
        near = get_close_matches(name, model.model_fields, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"Known: {', '.join(model.model_fields)}."
        raise InputError(f"{spell(name)} is no setting. {hint}")
    value = problem["input"]
    word = model is Settings and isinstance(value, str) and _SHORT_WORD.fullmatch(value)
    wrong = f"cannot be {value!r:.80}" if word or isinstance(value, int | float) else "is wrong"
    raise InputError(f"{spell(name)} {wrong}. {problem['msg']}.")
