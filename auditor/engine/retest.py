"""Gives an example the queries that it had in a baseline, so that only the model differs.

A new search would differ from the baseline's by chance, and by how the budget was shared out.
"""

from contextlib import suppress
from hashlib import blake2b
from statistics import fmean

from auditor.edits.space import Edit, Edits, Space
from auditor.engine.request import LimitReached
from auditor.engine.trial import Search, Trial
from auditor.reports.record import Finding, Outcome, Target


def fingerprint(text: str, edits: Edits) -> str:
    """Names a set of edits without giving the text away."""
    return "+".join(
        blake2b(ascii((text, *edit[:3])).encode(), digest_size=4).hexdigest() for edit in edits
    )


class Retest:
    """The search of one check under `--baseline`."""

    def __init__(
        self, baseline: Target, check: str, search: Search, dismissed: frozenset[str]
    ) -> None:
        self._search = search
        outcomes = baseline.checks[check].outcomes
        self._outcomes = {outcome.example: outcome for outcome in outcomes}
        self._findings = {
            finding.example: finding
            for finding in baseline.findings
            if finding.check == check and finding.id not in dismissed
        }
        survivors = [outcome.queries for outcome in outcomes if not outcome.flipped]
        self._usual_effort = max(1, round(fmean(survivors or [1])))

    async def __call__(self, trial: Trial) -> None:
        outcome = self._outcomes.get(trial.example.id)
        finding = self._findings.get(trial.example.id)
        asked = _asked_again(trial.space, outcome) if outcome else []
        if asked is None and outcome:
            await self._search_for(trial, outcome.queries, owed=outcome.queries)
        if finding and trial.best is None:
            await _ask_flip(trial, finding)
            trial.missed = asked is None and trial.best is not None
        for edits in asked or []:
            await _ask(trial, edits)
        if not outcome:
            await self._search_for(trial, self._usual_effort, owed=trial.terms.min_effort)
        elif finding:
            # The baseline's search stopped at its flip, so it would have gone on here.
            await self._search_for(trial, self._usual_effort, owed=0)

    async def _search_for(self, trial: Trial, queries: int, *, owed: int) -> None:
        trial.owed, trial.ends_at = trial.used + owed, trial.used + queries
        with suppress(LimitReached):
            if trial.best is None:
                await self._search(trial)


async def _ask(trial: Trial, edits: Edits) -> None:
    trial.owed = trial.ends_at = trial.used + 1
    with suppress(LimitReached):
        if trial.best is None:
            await trial.ask(edits)


async def _ask_flip(trial: Trial, finding: Finding) -> None:
    offered = {edit[:3]: edit for slot in trial.space.slots for edit in slot.options}
    confidence = finding.confidence ** (1 / len(finding.changes))
    edits = tuple(
        offered.get((c.start, c.end, c.new)) or Edit(c.start, c.end, c.new, c.kind, confidence)
        for c in finding.changes
    )
    await _ask(trial, edits)
    reply = trial.reply_to(edits)
    if not (reply and reply.answer and (reply.flipped or reply.answer.label == trial.first.label)):
        trial.unsettled = True


def _asked_again(space: Space, outcome: Outcome) -> list[Edits] | None:
    """The baseline's queries. None if it did not record them, or the rules now lack an edit."""
    if outcome.asked is None:
        return None
    edits = (edit for slot in space.slots for edit in slot.options)
    offered = {fingerprint(space.text, (edit,)): edit for edit in edits}
    try:
        return [tuple(offered[part] for part in name.split("+")) for name in outcome.asked]
    except KeyError:
        return None
