"""audit.toml: a table for each named target, writer and check, and the gates."""

import re
import tomllib
from pathlib import Path
from typing import Any

from auditor.audits.settings import GateSettings, Settings
from auditor.checks import BUILT_IN
from auditor.connectors.redaction import redact_message
from auditor.errors import InputError
from auditor.validation import Strict, validated

DEFAULT_FILE = Path("audit.toml")


class Config(Strict):
    targets: dict[str, dict[str, Any]] = {}
    writers: dict[str, dict[str, Any]] = {}
    checks: dict[str, dict[str, Any]] = {}
    gates: dict[str, Any] = {}


def read_config(path: Path | None) -> Config:
    """The named file, or audit.toml in the working folder if there is one."""
    if path is None and not DEFAULT_FILE.exists():
        return Config()
    path = path or DEFAULT_FILE
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {redact_message(str(error))}.") from None
    targets = tables.get("targets", {})
    if not isinstance(targets, dict) or not all(isinstance(t, dict) for t in targets.values()):
        raise InputError(
            f"[targets] in {path} must hold a table for each target. Write [targets.NAME], "
            'in single brackets, with url = "..." or target = "..." on the next line.'
        )
    config = validated(Config, tables, lambda name: f"[{name}] in {path}")
    for name in config.checks:
        if name in BUILT_IN or not re.fullmatch(r"[\w-]+", name):
            raise InputError(
                f"[checks.{name}] in {path} needs another name: one word, which no built-in "
                "check has."
            )
    return config


def with_gates(settings: Settings, config: Config) -> Settings:
    """Add the file's gates. A flag replaces the gate of its name."""
    gates = validated(GateSettings, config.gates, lambda name: f"{name} under [gates]")
    unset = gates.model_fields_set - settings.model_fields_set
    return settings.model_copy(update={name: getattr(gates, name) for name in unset})
