"""One check of edits on one target: its trials, and the honest count of what they found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from itertools import count

from auditor.audits.brief import Brief
from auditor.audits.findings import Findings
from auditor.audits.retest import Retest, fingerprint
from auditor.audits.spaces import Spaces
from auditor.checks.base import EditCheck
from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits import Edit, Space, apply
from auditor.engine.request import Claim
from auditor.engine.scheduler import Job
from auditor.engine.steadiness import Steadiness
from auditor.engine.trial import Terms, Trial, TrialSearch
from auditor.reports.record import CheckResult, Finding, Metrics, Outcome, Rate
from auditor.searches.base import Known
from auditor.stats import rate_of, weighted_rate

NOTHING_TO_EDIT = "nothing to edit"
REFUSED = "refused"
UNFINISHED = "budget or audit ended first"

_CURVE_POINTS = 200


class CheckRun:
    def __init__(
        self,
        check: EditCheck,
        brief: Brief,
        spaces: Spaces,
        aside: Executor,
        steadiness: Steadiness,
        dismissed: frozenset[str],
    ) -> None:
        self.check, self.search = check, brief.checks.searches[check.name]
        self._brief, self._spaces = brief, spaces
        encoder = brief.checks.languages.main.encoder
        self.terms = Terms(
            check=check.name,
            seed=brief.settings.seed,
            min_effort=1,
            max_effort=brief.checks.max_efforts[check.name],
            goal=check.goal,
            encoder=encoder,
            deterministic=brief.target.deterministic,
            steadiness=steadiness,
            approximate=brief.facts.approximate,
            max_chars=brief.facts.max_chars,
            dismissed=dismissed,
        )
        self.findings = Findings(check, aside, similarity=encoder in brief.checks.models)
        compared = (
            brief.baseline if brief.baseline and check.name in brief.baseline.checks else None
        )
        self._retest = compared and Retest(compared, check.name, dismissed)
        self._trials: dict[Example, Trial] = {}
        self._further: dict[Example, Trial] = {}
        """Those of rows beyond the sample."""
        self.goes_further = check.name in brief.checks.going_further
        self._prepared: TrialSearch | None = None
        self.by_chance: dict[str, bool] = {}
        self._verdicts: dict[str, bool | None] = {}
        """By the finding's id, where the check is judged. None: no verdict could be had."""
        self._overruled: set[Trial] = set()

    def space(self, example: Example) -> Space:
        space = self._spaces.get(self.check.name, example.text, self._brief.visible_chars(example))
        return self._retest.with_saved_edits(example, space) if self._retest else space

    def set_effort(self, share: int) -> None:
        """Given an example's share of the budget in this check."""
        owed = self.search.min_effort(share, self.terms.max_effort)
        self.terms.min_effort = self._retest.min_effort if self._retest else owed

    def jobs(self, rows: Iterable[Example], known: Known) -> dict[Example, Job]:
        """One for each row that the target got right, unless the opening found its flip."""
        search = self._prepared = self.search.prepare(known)
        if self._retest:
            search = self._retest.around(search)
        flipped = {example for example, trial in self._trials.items() if trial.best is not None}
        return {
            row: self._job(row, known.right[row], search)
            for row in rows
            if row in known.right and row not in flipped
        }

    def _job(self, example: Example, first: Answer, search: TrialSearch) -> Job:
        """Start the example's trial, or go on with the one that the opening began."""
        begun = self._trials.get(example)
        claim = Claim(due=self.terms.min_effort)
        if begun:
            claim.due, begun.ended_itself = max(0, claim.due - begun.used), False

        async def run() -> None:
            trial = begun or Trial(example, first, self.space(example), self.terms)
            self._trials[example] = trial
            await self._run(trial, search, claim)

        return Job(run(), claim)

    async def search_further(
        self, row: Example, first: Answer, claim: Claim, *, assumed: bool
    ) -> None:
        """Search a row beyond the sample, with all that the sample has taught."""
        assert self._prepared is not None
        trial = self._further[row] = Trial(row, first, self.space(row), self.terms)
        trial.assumed, trial.owed = assumed, 0
        await self._run(trial, self._prepared, claim)

    async def _run(self, trial: Trial, search: TrialSearch, claim: Claim) -> None:
        if trial.space.slots:
            await trial.run(search, claim)
        if trial.best is not None and trial.rounds and not trial.unstable:
            self.findings.add(trial, trial.best)

    def finding_job(self, trial: Trial, edit: Edit) -> Job:
        """Confirm and report a flip that was met outside the search."""

        async def run() -> None:
            if await trial.adopt(edit, claim):
                self.findings.add(trial, (edit,))

        claim = Claim()
        return Job(run(), claim)

    def sample_trials(self) -> list[Trial]:
        return list(self._trials.values())

    def further_trials(self) -> list[Trial]:
        return list(self._further.values())

    def tested_trials(self) -> list[Trial]:
        return [trial for trial in self._trials.values() if not _why_untested(trial)]

    def trial_of(self, row: Example) -> Trial:
        """One that tells which edits a row outside the sample allows. It is never run."""
        return Trial(row, Answer(""), self.space(row), self.terms)

    def confirming_jobs(self) -> list[Job]:
        """For the flips that were confirmed before the target showed how noisy it is."""
        wanted, claim = self.terms.steadiness.rounds, Claim()
        lacking = (
            trial for trial in (self._trials | self._further).values() if 0 < trial.rounds < wanted
        )
        return [Job(trial.confirm(claim), claim) for trial in lacking if not trial.unstable]

    def awaiting_verdict(self) -> dict[Example, str]:
        """The edited text of each flip that would be reported, and has no verdict yet."""
        return {
            example: apply(example.text, trial.best)
            for example, trial in self._trials.items()
            if trial.best and trial.rounds and not trial.unstable
            if trial.finding not in self._verdicts
        }

    def take_verdict(self, example: Example, valid: bool | None) -> None:
        """A flip that is not valid is undone. One with no verdict leaves its example in doubt."""
        trial = self._trials[example]
        name = str(trial.finding)
        self._verdicts[name] = valid
        if not valid:
            self.terms.dismissed |= {name}
            self._overruled.add(trial)
            trial.best, trial.trail, trial.rounds, trial.found_at = None, [], 0, 0
            trial.minimal, trial.ended_itself = False, True
            trial.unsettled |= valid is None

    def may_report(self, finding: Finding) -> bool:
        return bool(self._verdicts.get(finding.id, not self.check.judged))

    def confirmed(self) -> list[Finding]:
        standing = {t.finding for t in (self._trials | self._further).values() if t.confirmed}
        return [f for f in self.findings.measured() if f.id in standing and self.may_report(f)]

    def record(
        self,
        findings: list[Finding],
        testable: Mapping[Example, float],
        untested: Mapping[str, int],
    ) -> CheckResult:
        """The result so far. `testable` has each example's weight; `untested` counts the rest."""
        found = {finding.example: finding for finding in findings}
        reasons = Counter(untested)
        tested: list[tuple[Trial, Finding | None]] = []
        for example in testable:
            trial, finding = self._trials.get(example), found.get(example.id)
            if not self.check.suits(language := self._brief.checks.languages.of(example.text)):
                reasons[f"in a language that it lacks ({language.code})"] += 1
            elif reason := None if finding else _why_untested(trial):
                own = reason == NOTHING_TO_EDIT and self.check.why_no_edits(example.text)
                reasons[own or reason] += 1
            elif trial is not None:
                tested.append((trial, finding))
        by_class, by_kind, by_language = defaultdict(list), defaultdict(list), defaultdict(list)
        for trial, finding in tested:
            by_class[trial.first.label].append(finding is not None)
            code = self._brief.checks.languages.of(trial.example.text).code
            by_language[code].append(finding is not None)
            kinds = {change.kind for change in finding.changes} if finding else set()
            for kind in trial.kinds:
                by_kind[kind].append(kind in kinds)
        further = [trial for row, trial in self._further.items() if row.id in found]
        spent = sorted(t.found_at for t in [*(t for t, hit in tested if hit), *further])
        curve = list(zip(spent, count(1)))[:: 1 + len(spent) // _CURVE_POINTS]
        verdicts = Counter(self._verdicts.values())
        waiting = self.awaiting_verdict() if self.check.judged else {}
        searched = [trial for trial, _ in tested]
        searched += [trial for trial in self._further.values() if not _why_untested(trial)]
        lost = (t for t in searched if t.best is not None and t.example.id not in found)
        return CheckResult(
            **weighted_rate((bool(hit), testable[t.example]) for t, hit in tested).model_dump(),
            description=self.check.description,
            untested=reasons,
            unstable=sum(trial.example not in waiting for trial in lost),
            dismissed=sum(trial.dismissed and trial not in self._overruled for trial in searched),
            rejected=verdicts[False],
            unjudged=verdicts[None] + len(waiting),
            min_effort=self.terms.min_effort,
            max_effort=self.terms.max_effort,
            queries=self.terms.spent,
            further_rows=sum(trial.used > 0 for trial in self._further.values()),
            further_flipped=len(further),
            by_class=_rates(by_class),
            by_chance=self.by_chance,
            by_language=_rates(by_language),
            by_kind=_rates(by_kind),
            curve=[(0, 0), *curve, (self.terms.spent, len(found))],
            metrics=Metrics(
                changed=_mean([finding.changed for finding in findings]),
                similarity=_mean([finding.similarity for finding in findings]),
                perplexity_change=_mean([finding.perplexity_change for finding in findings]),
                queries=_mean([trial.used for trial, _ in tested]),
                achieving_rate=_mean([bool(hit) and trial.ended_itself for trial, hit in tested]),
            ),
            outcomes=[_outcome(trial, finding is not None) for trial, finding in tested],
        )


def _outcome(trial: Trial, flipped: bool) -> Outcome:
    return Outcome(
        example=trial.example.id,
        label=trial.first.label,
        flipped=flipped,
        queries=trial.used,
        asked=[fingerprint(trial.space.text, edits) for edits in trial.asked],
        doubtful=not flipped and (trial.unsettled or trial.best is not None),
        missed=flipped and trial.missed,
    )


def _why_untested(trial: Trial | None) -> str | None:
    """Why an example without a finding must not count as a survivor."""
    if trial is None:
        return UNFINISHED
    if not trial.space.slots or (trial.ended_itself and not (trial.used or trial.dismissed)):
        return NOTHING_TO_EDIT
    if trial.refused and 2 * trial.refused >= trial.used:
        return REFUSED
    if trial.best is not None:
        return None if trial.unstable or trial.rounds or trial.unsettled else UNFINISHED
    return UNFINISHED if trial.due and not trial.ended_itself else None


def _rates(groups: Mapping[str, list[bool]]) -> dict[str, Rate]:
    return {name: rate_of(sum(groups[name]), len(groups[name])) for name in sorted(groups)}


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
