"""One check of edits on one target: its trials, and the honest count of what they found."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import count

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits.space import Edits, Space, apply
from auditor.engine.request import Claim
from auditor.engine.scheduler import Job
from auditor.engine.trial import Search, Terms, Trial, finding_id
from auditor.models.fluency import perplexities
from auditor.reports.record import Change, Check, Finding, Metrics, Outcome, Rate
from auditor.stats import rate_of

NOTHING_TO_EDIT = "nothing to edit"
REFUSED = "refused"
UNFINISHED = "budget or audit ended first"

PERPLEXITY_CHARS = 6000
"""GPT-2 is slow, so only the first findings, up to this much text, are measured."""
_CURVE_POINTS = 200


class CheckRun:
    def __init__(
        self,
        terms: Terms,
        search: Search,
        space_of: Callable[[Example], Space],
        *,
        perplexity: bool,
    ) -> None:
        self.terms, self._search, self._space_of = terms, search, space_of
        self._perplexity_chars = PERPLEXITY_CHARS * perplexity
        self._trials: dict[Example, Trial | None] = {}
        self.findings: list[Finding] = []

    def job(self, example: Example, first: Answer) -> Job:
        claim = Claim(due=self.terms.min_effort)
        self._trials[example] = None

        async def run() -> None:
            trial = Trial(example, first, self._space_of(example), self.terms, claim)
            self._trials[example] = trial
            if trial.space.slots:
                await trial.run(self._search)
            if trial.best is not None and trial.confirmed:
                self.findings.append(self._finding(trial, trial.best))

        return Job(run(), claim)

    def _finding(self, trial: Trial, edits: Edits) -> Finding:
        example, space = trial.example, trial.space
        edited = apply(space.text, edits)
        reply = trial.reply_to(edits)
        assert reply is not None and reply.answer is not None
        trail = [] if self.terms.for_readers else trial.trail
        similarity, *earlier = trial.similarities([edits, *(flip for _, flip in trail)])
        perplexity_change = None
        if self._perplexity_chars > 0:
            self._perplexity_chars -= len(edited)
            before, after = perplexities([space.text, edited])
            perplexity_change = after - before
        return Finding(
            id=finding_id(example, edited),
            example=example.id,
            check=self.terms.check,
            original=space.text,
            edited=edited,
            context=example.context,
            label=trial.first.label,
            new_label=reply.answer.label,
            data_label=example.label,
            changes=[
                Change(
                    start=e.start,
                    end=e.end,
                    old=space.text[e.start : e.end],
                    new=e.new,
                    kind=e.kind,
                )
                for e in edits
            ],
            queries=trial.used,
            similarity=similarity,
            changed=space.changed(edits),
            confidence=space.confidence(edits),
            minimal=trial.minimal,
            perplexity_change=perplexity_change,
            trail=[
                (used, alike, space.changed(flip))
                for (used, flip), alike in zip(trail, earlier, strict=True)
            ],
        )

    def record(self, untested: Mapping[str, int]) -> Check:
        """The result so far. `untested` counts the sampled examples that got no trial."""
        found = {finding.example: finding for finding in self.findings}
        reasons = Counter(untested)
        tested: list[tuple[Trial, Finding | None]] = []
        for example, trial in self._trials.items():
            finding = found.get(example.id)
            if reason := None if finding else _why_untested(trial):
                reasons[reason] += 1
            elif trial is not None:
                tested.append((trial, finding))
        by_class, by_kind = defaultdict(list), defaultdict(list)
        for trial, finding in tested:
            by_class[trial.first.label].append(finding is not None)
            kinds = {change.kind for change in finding.changes} if finding else set()
            for kind in trial.kinds:
                by_kind[kind].append(kind in kinds)
        spent = sorted(trial.found_at for trial, finding in tested if finding)
        curve = list(zip(spent, count(1)))[:: 1 + len(spent) // _CURVE_POINTS]
        return Check(
            **rate_of(len(found), len(tested)).model_dump(),
            untested=reasons,
            unstable=sum(trial.unstable for trial, _ in tested),
            dismissed=sum(trial.dismissed for trial, _ in tested),
            min_effort=self.terms.min_effort,
            max_effort=self.terms.max_effort,
            queries=self.terms.tally.queries,
            by_class=_rates(by_class),
            by_kind=_rates(by_kind),
            curve=[(0, 0), *curve, (self.terms.tally.queries, len(found))],
            metrics=Metrics(
                changed=_mean([finding.changed for finding in self.findings]),
                similarity=_mean([finding.similarity for finding in self.findings]),
                perplexity_change=_mean([finding.perplexity_change for finding in self.findings]),
                queries=_mean([trial.used for trial, _ in tested]),
                achieving_rate=_mean([bool(hit) and trial.ended_itself for trial, hit in tested]),
            ),
            outcomes=[
                Outcome(example=trial.example.id, flipped=finding is not None, queries=trial.used)
                for trial, finding in tested
            ],
        )


def _why_untested(trial: Trial | None) -> str | None:
    """Why an example without a finding must not count as a survivor."""
    if trial is None:
        return UNFINISHED
    if not trial.space.slots or (trial.ended_itself and not trial.used):
        return NOTHING_TO_EDIT
    if trial.refused and 2 * trial.refused >= trial.used:
        return REFUSED
    if trial.best is not None:
        return None if trial.unstable else UNFINISHED
    return UNFINISHED if trial.due and not trial.ended_itself else None


def _rates(groups: Mapping[str, list[bool]]) -> dict[str, Rate]:
    return {name: rate_of(sum(groups[name]), len(groups[name])) for name in sorted(groups)}


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
