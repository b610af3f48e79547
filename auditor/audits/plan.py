"""How a budget is split. docs/budgets.md explains the shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from auditor.audits.check_set import CheckSet

DEFAULT_LOCAL_BUDGET = 5000
DEFAULT_EXAMPLES = 100

_TRIGGER_SHARE = 0.3
_TRANSFER_SHARE = 0.1
_UNBUDGETED_SHARE = 1500

Supply = Mapping[str, Sequence[int]]
"""For each check, the number of edits in each of some texts."""


@dataclass(frozen=True)
class Plan:
    examples: int
    triggers: int
    transfer: int
    queries: int
    """The most that the whole plan can ask."""
    efforts: Mapping[str, float]
    """The queries that each check of edits would like for an example."""


def make_plan(
    checks: CheckSet,
    queries: int | None,
    *,
    examples: int | None,
    rows: int,
    mean_words: float,
    transfers: bool,
    supply: Supply | None = None,
) -> Plan:
    """Split `queries`, or without them plan for every example to reach its limit.

    `examples` is the user's size of the sample. A text with few edits needs few queries.
    """
    efforts, wants_triggers = checks.mean_efforts(mean_words), bool(checks.of_samples)
    at_most = 1 + sum(most + 2 for most in checks.max_efforts.values())
    if queries is None:
        examples = min(rows, examples or DEFAULT_EXAMPLES)
        triggers, transfer = _UNBUDGETED_SHARE * wants_triggers, _UNBUDGETED_SHARE * transfers
        return Plan(examples, triggers, transfer, examples * at_most + triggers + transfer, efforts)

    transfer = int(queries * _TRANSFER_SHARE) * transfers
    triggers = int(queries * (_TRIGGER_SHARE if efforts else 0.8)) * wants_triggers
    for_examples = queries - transfer - triggers
    effort, editable = sum(efforts.values()), float(len(efforts))
    if supply and any(map(any, supply.values())):
        counts = [(efforts[name], edits) for name in supply for edits in supply[name]]
        effort = len(efforts) * max(1.0, fmean(min(want, 2**edits - 1) for want, edits in counts))
        editable *= max(0.5, fmean(edits > 0 for _, edits in counts))
    wanted = examples or for_examples / (1 + effort)
    # However many are asked for, each needs its first label, and an edit needs two queries.
    examples = min(rows, max(1, int(min(wanted, for_examples / (1 + 2 * editable)))))
    if wants_triggers:
        triggers += max(0, for_examples - examples * at_most)
    return Plan(examples, triggers, transfer, queries, efforts)
