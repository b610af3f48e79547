"""Checks say what may change in a text. Each is one file or folder."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from auditor.errors import InputError

if TYPE_CHECKING:
    from auditor.checks.base import Check, Options

PARAPHRASES = "paraphrases"
BUILT_IN = {
    "synonyms": "auditor.checks.synonyms:Synonyms",
    PARAPHRASES: "auditor.checks.paraphrases.check:Paraphrases",
    "typos": "auditor.checks.typos:Typos",
    "format": "auditor.checks.format.check:Format",
    "context": "auditor.checks.context:Context",
    "names": "auditor.checks.names:Names",
    "identity": "auditor.checks.identity:Identity",
    "evasion": "auditor.checks.evasion:Evasion",
    "triggers": "auditor.checks.triggers.check:Triggers",
}
"""By path, so that an audit imports only those that it runs. Reports keep this order."""
DEFAULT = ("synonyms", "typos", "format", "context", "names", "identity", "triggers")
PYTHON = "python:"


def default_checks(*, reworded: bool) -> tuple[str, ...]:
    """`reworded` says that a rewordings file or a writer is given."""
    return tuple(name for name in BUILT_IN if name in DEFAULT or (reworded and name == PARAPHRASES))


def name_of(spec: object) -> str:
    """The name in reports and gates of what the user gave as a check."""
    if isinstance(spec, str):
        return spec
    own = getattr(spec, "name", None)
    attribute = getattr(spec, "__qualname__", type(spec).__name__)
    return own if isinstance(own, str) else f"{PYTHON}{spec.__module__}:{attribute}"


def load_check(
    spec: "str | Callable[..., Any] | Check",
    options: "Options | None" = None,
    tables: Mapping[str, Mapping[str, Any]] | None = None,
) -> "Check":
    """A built-in check or a user's. `tables` are those under [checks] in audit.toml."""
    from auditor.checks.base import Check
    from auditor.checks.own import FunctionCheck, TableCheck, imported

    name, tables = name_of(spec), tables or {}
    found: object = spec
    if isinstance(spec, str):
        if spec in BUILT_IN:
            found = resolve_name(BUILT_IN[spec])
        elif spec in tables:
            found = TableCheck(spec, tables[spec])
        elif spec.startswith(PYTHON):
            found = imported(spec.removeprefix(PYTHON))
        else:
            known = ", ".join([*BUILT_IN, *tables])
            raise InputError(
                f"--checks cannot be {spec!r:.40}. Use {known}, python:MODULE:FUNCTION, or the "
                "NAME of a [checks.NAME] table in audit.toml."
            )
    if isinstance(found, type) and issubclass(found, Check):
        found = found(options)
    if not isinstance(found, Check):
        if not callable(found):
            raise InputError(f"The check {name} is not a function.")
        found = FunctionCheck(found)
    found.name = name
    return found
