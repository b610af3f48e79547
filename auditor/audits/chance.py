"""Edits chosen by chance, the same in every audit, by which a baseline sees a lost tolerance.

A search learns to avoid what a model can cope with. So if a model loses its spelling corrector,
the queries of its old search show nothing: the corrector never helped with those.
"""

from collections.abc import Mapping
from random import Random

from auditor.audits.check_run import CheckRun
from auditor.audits.retest import fingerprint
from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from auditor.edits import Edits, apply
from auditor.engine.asker import Asker

MAX_TEXTS, BUDGET_SHARE = 100, 0.05
_DRAWS = 12


async def ask_by_chance(check: CheckRun, right: Mapping[Example, Answer], asker: Asker) -> None:
    """One query a text, with as many edits as it allows. A flip here is no finding."""
    asked: dict[str, tuple[Query, str]] = {}
    for example, first in right.items():
        if len(asked) == asker.left:
            break
        if edits := _drawn(check, example):
            query = Query(apply(example.text, edits), example.context)
            asked[f"{example.id} {fingerprint(example.text, edits)}"] = query, first.label
    answers = await asker.ask([query for query, _ in asked.values()])
    check.by_chance = {
        name: answer.flips(label)
        for (name, (_, label)), answer in zip(asked.items(), answers, strict=True)
        if answer is not None
    }


def _drawn(check: CheckRun, example: Example) -> Edits:
    trial, random = check.trial_of(example), Random(f"{check.terms.seed}/{example.id}/chance")
    offered = trial.space.edits
    edits: Edits = ()
    for edit in random.sample(offered, min(_DRAWS, len(offered))):
        if trial.allows(more := tuple(sorted((*edits, edit)))):
            edits = more
    return edits
