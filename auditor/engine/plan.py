"""How a budget is split. docs/budgets.md explains the shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from auditor.settings import Settings

DEFAULT_LOCAL_BUDGET = 5000
DEFAULT_EXAMPLES = 100

_TRIGGER_SHARE = 0.3
_TRANSFER_SHARE = 0.1
_UNBUDGETED_SHARE = 1500
_SENTENCE_WORDS = 25
_GUIDED_MIN_EFFORT = 5


@dataclass(frozen=True)
class Plan:
    examples: int
    triggers: int
    transfer: int
    queries: int
    """The most that the whole plan can ask."""


def max_effort(settings: Settings) -> int:
    return settings.per_example or (200 if settings.search == "guided" else 2000)


def make_plan(
    settings: Settings,
    queries: int | None,
    *,
    rows: int,
    mean_words: float,
    transfers: bool,
    supply: Sequence[int] = (),
) -> Plan:
    """Split `queries`, or without them plan for every example to reach its limit.

    `supply` is the number of edits that each of some searches has: one with few needs few queries.
    """
    checks, most = len(settings.edit_checks), max_effort(settings)
    wants_triggers = "triggers" in settings.checks
    at_most = 1 + checks * (most + 2)
    if queries is None:
        examples = min(rows, settings.examples or DEFAULT_EXAMPLES)
        triggers, transfer = _UNBUDGETED_SHARE * wants_triggers, _UNBUDGETED_SHARE * transfers
        return Plan(examples, triggers, transfer, examples * at_most + triggers + transfer)

    transfer = int(queries * _TRANSFER_SHARE) * transfers
    triggers = int(queries * (_TRIGGER_SHARE if checks else 0.8)) * wants_triggers
    for_examples = queries - transfer - triggers
    effort, editable = _mean_effort(settings, mean_words), 1.0
    if any(supply):
        effort = max(1.0, fmean(min(effort, 2**edits - 1) for edits in supply))
        editable = max(0.5, fmean(edits > 0 for edits in supply))
    wanted = settings.examples or for_examples / (1 + checks * effort)
    # However many are asked for, each needs its first label, and an edit needs two queries.
    examples = min(rows, max(1, int(min(wanted, for_examples / (1 + 2 * checks * editable)))))
    if wants_triggers:
        triggers += max(0, for_examples - examples * at_most)
    return Plan(examples, triggers, transfer, queries)


def min_effort(settings: Settings, even: int) -> int:
    """What every trial is owed: half of an `even` split, the rest going where finds are likely."""
    most = max_effort(settings)
    owed = most if even > most else max(1, even // 2)
    return min(owed, _GUIDED_MIN_EFFORT) if settings.search == "guided" else owed


def _mean_effort(settings: Settings, mean_words: float) -> float:
    """The queries for an example at which a search finds the most for a fixed budget."""
    if settings.search != "guided":
        return 0.7 * (settings.per_example or 100)
    for_a_sentence = 8 if settings.rules == "paper" else 3.3
    longer = min(3, max(1, sqrt(mean_words / _SENTENCE_WORDS)))
    return min(for_a_sentence * longer, max_effort(settings))
