"""The checks that an audit runs, each with its search."""

from collections.abc import Mapping
from typing import Any

from auditor.audits.settings import Settings
from auditor.checks import load_check
from auditor.checks.base import EditCheck, Options, SampleCheck
from auditor.edits import Goal
from auditor.languages.detection import Languages
from auditor.searches import load_search


class CheckSet:
    def __init__(
        self,
        settings: Settings,
        tables: Mapping[str, Mapping[str, Any]],
        languages: Languages | None = None,
    ) -> None:
        """`tables` are those under [checks] in audit.toml. Raises InputError."""
        self.languages = languages or Languages()
        self.options = Options(
            rules=settings.rules,
            synonyms=settings.synonyms,
            rewordings=settings.rewordings_file,
            protect=settings.protect,
            perplexity=settings.perplexity,
            grammar_url=settings.grammar_url,
        )
        chosen = load_search(settings.search)
        checks = [load_check(spec, self.options, tables) for spec in settings.checks]
        self.of_edits = {check.name: check for check in checks if isinstance(check, EditCheck)}
        self.of_samples = [check for check in checks if isinstance(check, SampleCheck)]
        self.searches = {name: check.search or chosen for name, check in self.of_edits.items()}
        self.max_efforts = {
            name: settings.per_example or search.max_effort
            for name, search in self.searches.items()
        }
        self.with_faults = [
            name for name, check in self.of_edits.items() if check.goal is Goal.FEWEST_EDITS
        ]
        """Those whose causes are measured. The papers' rules change meanings, so show no fault."""
        self.going_further = [
            name
            for name in self.with_faults
            if self.of_edits[name].any_row and self.searches[name].goes_further
            if not (settings.examples or settings.per_example or settings.baseline)
        ]
        """Those that may search rows beyond the sample."""
        self.unfit_for_pairs = [check.name for check in checks if not check.suits_pairs]
        self._limit = settings.per_example
        self.lacking = {
            check.name: codes
            for check in checks
            if (codes := [each.code for each in self.languages.all if not check.suits(each)])
        }
        """For a check, those of the data's languages that it does not know."""
        models = [m for c in checks for x in self.languages.all if c.suits(x) for m in c.models(x)]
        main = self.languages.main
        self.models = sorted(
            {*models, *(m for s in self.searches.values() for m in s.models(main))}
        )

    def longest(self, chars: int) -> int:
        """The most characters that any check makes of a text of so many."""
        return max(check.longest(chars) for check in (*self.of_edits.values(), *self.of_samples))

    def mean_efforts(self, mean_words: float) -> dict[str, float]:
        """The queries that each check of edits would like for an example."""
        return {
            name: search.mean_effort(self.of_edits[name].goal, mean_words, self._limit)
            for name, search in self.searches.items()
        }
