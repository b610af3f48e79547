"""Checks what users set, and names a wrong value as they wrote it."""

import os
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from auditor.connectors.redaction import redact
from auditor.errors import InputError

_SHORT_WORD = re.compile(r"[\w.,%$+-]{0,16}")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def listed(value: object) -> object:
    """One value, or a table of scopes and limits, where a list is expected."""
    if isinstance(value, Mapping):
        return [f"{scope}={limit}" for scope, limit in value.items()]
    return [value] if isinstance(value, str | int | float | os.PathLike) else value


Model = TypeVar("Model", bound=BaseModel)


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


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
    word = spell in (flag, str) and isinstance(value, str) and _SHORT_WORD.fullmatch(value)
    wrong = f"cannot be {value!r:.80}" if word or isinstance(value, int | float) else "is wrong"
    raise InputError(f"{spell(name)} {wrong}. {problem['msg']}.")
