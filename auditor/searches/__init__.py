"""Searches choose which of a check's edits to ask about."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from auditor.errors import InputError

if TYPE_CHECKING:
    from auditor.engine.trial import TrialSearch
    from auditor.searches.base import Search

DEFAULT = "guided"
_PATHS = {
    DEFAULT: "auditor.searches.guided.search:Guided",
    "tde": "auditor.searches.published.tde:search",
    "hla": "auditor.searches.published.hla:search",
    "hqa": "auditor.searches.published.hqa:search",
    "lime": "auditor.searches.published.lime:search",
    "greedy": "auditor.searches.published.greedy:search",
}
"""By path, so that `audit --help` imports none of them."""
NAMES = tuple(_PATHS)


def load_search(spec: "str | TrialSearch") -> "Search":
    """A search by its name, or from the coroutine function that runs one trial."""
    from auditor.searches.base import Standalone

    if isinstance(spec, str) and spec not in NAMES:
        raise InputError(f"--search cannot be {spec!r}. Use {', '.join(NAMES)}.")
    found = resolve_name(_PATHS[spec]) if isinstance(spec, str) else spec
    search: Search = found() if isinstance(found, type) else Standalone(found)
    return search
