"""Gives an example the queries that it had in a baseline, so that only the model differs.

A new search would differ from the baseline's by chance, and by how the budget was shared out.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from statistics import fmean

from auditor.data.example import Example
from auditor.edits import Edit, Edits, Space, apply
from auditor.engine.request import LimitReached
from auditor.engine.trial import Trial, TrialSearch
from auditor.reports.record import Outcome, Target


def fingerprint(text: str, edits: Edits) -> str:
    """Names a set of edits without giving the text away."""
    return "+".join(
        blake2b(ascii((text, *edit[:3])).encode(), digest_size=4).hexdigest() for edit in edits
    )


class Retest:
    """One check under `--baseline`."""

    def __init__(self, baseline: Target, check: str, dismissed: frozenset[str]) -> None:
        self.min_effort = max(1, baseline.checks[check].min_effort)
        outcomes = baseline.checks[check].outcomes
        self._outcomes = {outcome.example: outcome for outcome in outcomes}
        self._findings = {
            finding.example: finding
            for finding in baseline.findings
            if finding.check == check and finding.id not in dismissed
            if finding.example in self._outcomes
        }
        survivors = [outcome.queries for outcome in outcomes if not outcome.flipped]
        self._usual_effort = max(1, round(fmean(survivors or [1])))

    def with_saved_edits(self, example: Example, space: Space) -> Space:
        """A saved flip is asked again even where the check no longer offers its edits."""
        finding = self._findings.get(example.id)
        if finding is None:
            return space
        if offered := [e for e in space.edits if apply(space.text, [e]) == finding.edited]:
            return replace(space, saved=(offered[0],))
        by_span = {edit[:3]: edit for edit in space.edits}
        spans = [(change.start, change.end, change.new) for change in finding.changes]
        whole = Edit.of(space.text, spans, finding.changes[0].kind)
        saved = tuple(by_span[span] for span in spans if span in by_span)
        return replace(space, saved=saved if len(saved) == len(spans) else (whole,))

    def around(self, search: TrialSearch) -> TrialSearch:
        """`search` is for the examples whose queries the baseline does not hold."""
        return partial(self._run, search)

    async def _run(self, search: TrialSearch, trial: Trial) -> None:
        outcome = self._outcomes.get(trial.example.id)
        finding = self._findings.get(trial.example.id)
        asked = _asked_again(trial.space, outcome) if outcome else []
        if asked is None and outcome:
            await _search_for(search, trial, outcome.queries, owed=outcome.queries)
        if finding and trial.best is None:
            await _ask_flip(trial)
            trial.missed = asked is None and trial.best is not None
        for edits in asked or []:
            await _ask(trial, edits)
        if not outcome:
            await _search_for(search, trial, self._usual_effort, owed=trial.terms.min_effort)
        elif finding:
            # The baseline's search stopped at its flip, so it would have gone on here.
            await _search_for(search, trial, self._usual_effort, owed=0)


async def _search_for(search: TrialSearch, trial: Trial, queries: int, *, owed: int) -> None:
    trial.owed, trial.ends_at = trial.used + owed, trial.used + queries
    with suppress(LimitReached):
        if trial.best is None:
            await search(trial)


async def _ask(trial: Trial, edits: Edits) -> None:
    trial.owed = trial.ends_at = trial.used + 1
    with suppress(LimitReached):
        if trial.best is None:
            await trial.ask(edits)


async def _ask_flip(trial: Trial) -> None:
    edits = trial.space.saved
    await _ask(trial, edits)
    reply = trial.reply_to(edits)
    if not (reply and reply.answer and (reply.flipped or reply.answer.label == trial.first.label)):
        trial.unsettled = True


def _asked_again(space: Space, outcome: Outcome) -> list[Edits] | None:
    """The baseline's queries. None if it did not record them, or the rules now lack an edit."""
    if outcome.asked is None:
        return None
    offered = {fingerprint(space.text, (edit,)): edit for edit in space.edits}
    try:
        return [tuple(offered[part] for part in name.split("+")) for name in outcome.asked]
    except KeyError:
        return None
