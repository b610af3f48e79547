"""Learn how a text classifier can be fooled, for a fixed number of queries."""

from importlib import import_module
from typing import TYPE_CHECKING

from auditor.errors import InputError

if TYPE_CHECKING:
    from auditor.api import audit, audit_async

__version__ = "0.1.0"
__all__ = ["InputError", "audit", "audit_async"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `audit --help` does not wait for the engine.
    if name in __all__:
        return getattr(import_module("auditor.api"), name)
    raise AttributeError(f"module 'auditor' has no attribute {name!r}")
