"""The checks of edits on one target: which jobs they get, and on what terms."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial

from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.edits.space import Space
from auditor.engine.brief import Brief
from auditor.engine.check import CheckRun
from auditor.engine.findings import Findings
from auditor.engine.first_labels import query_of
from auditor.engine.plan import max_effort, min_effort
from auditor.engine.retest import Retest
from auditor.engine.scheduler import Job
from auditor.engine.spaces import Spaces
from auditor.engine.steadiness import Steadiness
from auditor.engine.trial import Terms
from auditor.searches import searches_for


class EditChecks:
    """`right` is the sampled examples that the target got right, and `known` all labelled texts."""

    def __init__(
        self, brief: Brief, spaces: Spaces, aside: Executor, dismissed: frozenset[str]
    ) -> None:
        self._brief, self._spaces, self._aside, self._dismissed = brief, spaces, aside, dismissed
        self._settings = brief.settings
        self.steadiness = Steadiness()
        self.begun: dict[str, CheckRun] = {}

    def supply(self, rows: Sequence[Example]) -> list[int]:
        """The number of edits in each check of these rows."""
        if self._spaces.cluster:  # Local threads would each load the word lists.
            self._prefetch(rows)
        spaces = [self._space(check, row) for row in rows for check in self._settings.edit_checks]
        return [sum(len(slot.options) for slot in space.slots) for space in spaces]

    def opening_jobs(
        self, rows: Sequence[Example], right: Mapping[Example, Answer], known: Sequence[Example]
    ) -> list[Job]:
        """None for the other searches or the papers' rules, which take long over a finding."""
        if self._settings.search != "guided" or self._brief.baseline:
            return []
        names = [name for name, rules in self._spaces.rules.items() if rules.for_readers]
        return self._jobs(names, rows, right, known)

    def jobs(
        self, queries: int, right: Mapping[Example, Answer], known: Sequence[Example]
    ) -> list[Job]:
        """One for each example and check, unless the opening found its flip."""
        settings, baseline = self._settings, self._brief.baseline
        even = queries // max(1, len(right) * len(settings.edit_checks))
        for name in settings.edit_checks:
            earlier = baseline.checks.get(name) if baseline else None
            owed = max(1, earlier.min_effort) if earlier else min_effort(settings, even)
            self._check(name).terms.min_effort = owed
        self._prefetch(right)
        return self._jobs(settings.edit_checks, right, right, known)

    def _jobs(
        self,
        names: Sequence[str],
        rows: Iterable[Example],
        right: Mapping[Example, Answer],
        known: Sequence[Example],
    ) -> list[Job]:
        if not (names and right):
            return []
        searches = searches_for(names, self._settings.search, right, known)
        if baseline := self._brief.baseline:
            for name in searches.keys() & baseline.checks.keys():
                searches[name] = Retest(baseline, name, searches[name], self._dismissed)
        return [
            self._check(name).job(row, right[row], search)
            for row in rows
            for name, search in searches.items()
            if row in right and not self._check(name).flipped(row)
        ]

    def _check(self, name: str) -> CheckRun:
        if name not in self.begun:
            settings, target = self._settings, self._brief.target
            terms = Terms(
                check=name,
                seed=settings.seed,
                min_effort=1,
                max_effort=max_effort(settings),
                for_readers=self._spaces.rules[name].for_readers,
                deterministic=target.deterministic,
                steadiness=self.steadiness,
                approximate=target.facts.approximate,
                dismissed=self._dismissed,
            )
            findings = Findings(self._aside, perplexity=settings.perplexity and name == "synonyms")
            self.begun[name] = CheckRun(terms, partial(self._space, name), findings)
        return self.begun[name]

    def _space(self, check: str, example: Example) -> Space:
        return self._spaces.get(check, example.text, self._visible_chars(example))

    def _prefetch(self, examples: Iterable[Example]) -> None:
        for example in examples:
            self._spaces.prefetch(example.text, self._visible_chars(example))

    def _visible_chars(self, example: Example) -> int:
        return self._brief.target.connector.visible_chars(query_of(example))
