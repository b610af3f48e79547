"""How a budget is split. docs/budgets.md explains the shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from auditor.audits.check_set import CheckSet

DEFAULT_LOCAL_BUDGET = 5000
DEFAULT_EXAMPLES = 100
LEARNING_ROWS = 3000
"""Rows outside the sample that the searches may learn from, and go on to."""

_TRIGGER_SHARE, _TRIGGER_SHARE_AMONG_MANY = 0.3, 0.16
_FAULT_SHARES = 0.05, 0.21
"""The least and the most. Between them it goes by the checks."""
_FAULT_QUERIES = {False: 130, True: 210}
"""For each check, by whether it is screened and so has many causes."""
_MOST_EFFORT = 11
"""For an example over all checks, if they are many. With more, the sample is too small to gate."""
_FURTHER_SHARE = 0.4
"""Of the edits' queries, where the checks are few and the texts short."""
_SHORT_WORDS = 60
_TRANSFER_SHARE = 0.1
_UNBUDGETED_SHARE = 1500

Supply = Mapping[str, Sequence[int]]
"""For each check, the number of edits in each of some texts."""


@dataclass(frozen=True)
class Plan:
    examples: int
    triggers: int
    transfer: int
    faults: int
    queries: int
    """The most that the whole plan can ask."""
    efforts: Mapping[str, float]
    """The queries that each check of edits would like for an example."""
    further: int = 0
    """For the search beyond the sample, once every example has had its minimum effort."""


def make_plan(
    checks: CheckSet,
    queries: int | None,
    *,
    examples: int | None,
    rows: int,
    mean_words: float,
    transfers: bool,
    faults: bool = True,
    supply: Supply | None = None,
) -> Plan:
    """Split `queries`, or without them plan for every example to reach its limit.

    `examples` is the user's size of the sample. A text with few edits needs few queries.
    """
    efforts, wants_triggers = checks.mean_efforts(mean_words), bool(checks.of_samples)
    at_most = 1 + sum(most + 2 for most in checks.max_efforts.values())
    measuring = faults * sum(
        _FAULT_QUERIES[checks.searches[n].impartial] for n in checks.with_faults
    )
    if queries is None:
        examples = min(rows, examples or DEFAULT_EXAMPLES)
        triggers, transfer = _UNBUDGETED_SHARE * wants_triggers, _UNBUDGETED_SHARE * transfers
        queries = examples * at_most + triggers + transfer + measuring
        return Plan(examples, triggers, transfer, measuring, queries, efforts)

    transfer = int(queries * _TRANSFER_SHARE) * transfers
    many = len(efforts) > 2
    share = _TRIGGER_SHARE_AMONG_MANY if many else _TRIGGER_SHARE if efforts else 0.8
    triggers = int(queries * share) * wants_triggers
    least, most = (int(queries * share) for share in _FAULT_SHARES)
    measuring = measuring and min(max(least, measuring), most)
    for_examples = queries - transfer - triggers - measuring
    effort, editable = sum(efforts.values()), float(len(efforts))
    if supply and any(map(any, supply.values())):
        counts = [(efforts[name], edits) for name in supply for edits in supply[name]]
        effort = len(efforts) * max(1.0, fmean(min(want, 2**edits - 1) for want, edits in counts))
        editable *= max(0.5, fmean(edits > 0 for _, edits in counts))
    if many and all(search.impartial or search.opens_early for search in checks.searches.values()):
        effort = min(effort, max(_MOST_EFFORT, 1.8 * len(efforts)))
    wanted = examples or for_examples / (1 + effort)
    # However many are asked for, each needs its first label, and an edit needs two queries.
    examples = min(
        rows, max(1, int(min(wanted, for_examples / (1 + (1.8 if many else 2) * editable))))
    )
    if wants_triggers:
        triggers += max(0, for_examples - examples * at_most)
    further = 0
    if checks.going_further and not many and mean_words <= _SHORT_WORDS:
        share = _FURTHER_SHARE * len(checks.going_further) / len(efforts)
        further = min(
            int(share * (for_examples - examples)), 2 * min(rows - examples, LEARNING_ROWS)
        )
    return Plan(examples, triggers, transfer, measuring, queries, efforts, max(0, further))
