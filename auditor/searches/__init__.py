"""Searches: coroutines that propose edits to one example and await the answers."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditor.connectors.base import Answer
    from auditor.data.example import Example
    from auditor.engine.trial import Search

NAMES = ("guided", "tde", "hla", "hqa", "lime", "greedy")
"""Each is a module here. All but `guided`, which learns across examples, have a `search`."""


def searches_for(
    checks: Sequence[str],
    search: "str | Search",
    firsts: "Mapping[Example, Answer]",
    known: "Sequence[Example]",
) -> "dict[str, Search]":
    """Each check's search of the examples in `firsts`. `guided` learns from `known` labels."""
    if not isinstance(search, str):
        return dict.fromkeys(checks, search)
    if search != "guided":
        return dict.fromkeys(checks, import_module(f"{__name__}.{search}").search)
    from auditor.searches.guided import Guided
    from auditor.surrogate import Surrogate

    labels = [str(row.label) for row in known]
    surrogate = Surrogate(sorted(set(labels))).fit([row.text for row in known], labels)
    return {check: Guided(surrogate, firsts).search for check in checks}
