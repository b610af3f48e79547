"""Edits a training text as a report's aims ask, by the rules of the audit that found them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import inf
from pathlib import Path
from random import Random
from typing import Any

from auditor.audits.aims import TRIGGERS, Aim, dismissed_changes
from auditor.audits.baseline import in_working_folder
from auditor.audits.settings import Settings
from auditor.audits.variation import trigger_edit, varied
from auditor.checks import PYTHON, load_check
from auditor.checks.base import EditCheck, Options
from auditor.data.example import Example
from auditor.edits import Edit, Space, apply, pieces
from auditor.errors import InputError
from auditor.inference.required import require_models
from auditor.languages import language
from auditor.languages.passage import Passage, protected_pattern
from auditor.reports.record import Report
from auditor.validation import validated

_KEPT_TEXTS = 512
_FRESH_SHARES = {"typos": 0.1, "context": 0.5}
"""Each fresh misspelling is a new word to a model that counts words, and too many dilute it."""
_HOPELESS = 50


class Rewriter:
    def __init__(self, report: Report, tables: Mapping[str, Mapping[str, Any]]) -> None:
        """`tables` are those under [checks] in audit.toml."""
        names = [name for name in ("protect", "synonyms") if report.settings.get(name)]
        given = {name: report.settings[name] for name in names}
        settings = validated(Settings, given, lambda name: f"The report's {name}")
        self._synonyms = settings.synonyms and Path(settings.synonyms.name)
        # The papers' rules change meanings, so rows are always made by the strict ones.
        self._options = Options(
            protect=settings.protect,
            synonyms=self._synonyms if self._synonyms and self._synonyms.is_file() else None,
            perplexity=False,
        )
        self._tables, self._dismissed = tables, dismissed_changes(report)
        self._checks: dict[str, EditCheck] = {}
        self._misses = defaultdict[Aim, dict[tuple[str, str], float]](lambda: defaultdict(float))
        self._language = language()
        protected = protected_pattern(settings.protect, self._language)
        self._passage = lru_cache(_KEPT_TEXTS)(lambda t: Passage(t, self._language, protected))
        self._space = lru_cache(4 * _KEPT_TEXTS)(self._make_space)

    def prepare(self, name: str, *, pairs: bool) -> str | None:
        """Load a check. Returns the reason why it cannot be used, if there is one."""
        if name == TRIGGERS:
            return None
        if name.startswith(PYTHON) and not in_working_folder(name):
            return "Its code is not in the working folder."
        try:
            check = load_check(name, self._options, self._tables)
        except InputError as error:
            if name.startswith(PYTHON) or name in self._tables:
                raise
            return f"It cannot be loaded: {error}"
        if not isinstance(check, EditCheck):
            return "It offers no edits."
        if pairs and not check.suits_pairs:
            return "It could change the label of a pair."
        require_models(check.models(self._language))
        self._checks[name] = check
        return None

    def is_slow(self, aim: Aim) -> bool:
        return aim.check in self._checks and self._checks[aim.check].runs_a_model

    def rewrite(self, row: Example, aims: Sequence[Aim], seed: str) -> str | None:
        """The text with an edit for the first aim, and one for each other that fits beside it.

        None where the first does not apply. One seed picks the same additions for any text.
        """
        passage: Passage = self._passage(row.text)
        room = Space(row.text, passage.words, (), len(aims))
        edits: tuple[Edit, ...] = ()
        for at, aim in enumerate(aims):
            offers = self._offers(aim, row, Random(f"{seed}/{at}"))
            fitting = (e for e in offers if room.confidence((*edits, e)) and self._fit(e, passage))
            if edit := next(fitting, None):
                edits += (edit,)
            elif not edits:
                return None
        return apply(row.text, edits)

    def _offers(self, aim: Aim, row: Example, random: Random) -> Iterator[Edit]:
        passage = self._passage(row.text)
        if aim.phrase:
            yield trigger_edit(aim.phrase, passage, row.context is not None, random)
            return
        edits = self._space(aim.check, row.text).edits
        fresh = random.random() < _FRESH_SHARES.get(aim.check, 0)
        misses = self._misses[aim]
        likely = [edit for edit in edits if misses[edit.kind, edit.term] < _HOPELESS]
        for edit in random.sample(likely, len(likely)):
            if self._serves(aim, edit, row.text):
                if fresh and self._fit(edit, passage):
                    yield varied(aim.check, edit, passage, random)
                yield edit

    def _serves(self, aim: Aim, edit: Edit, text: str) -> bool:
        """Causes are slow to tell, so a variant that has never had the aim's is given up."""
        if not aim.cause:
            return aim.kind in (None, edit.kind)
        serves = any(c.title == aim.cause for c in self._checks[aim.check].causes(text, edit))
        self._misses[aim][edit.kind, edit.term] += -inf if serves or aim.words else 1
        return serves

    def _fit(self, edit: Edit, passage: Passage) -> bool:
        """It spares protected terms, and no review dismissed it."""
        changes = ((passage.text[e.start : e.end].lower(), e.new.lower()) for e in pieces([edit]))
        spares = not passage.protected_terms or passage.spares(edit)
        return spares and self._dismissed.isdisjoint(changes)

    def _make_space(self, check: str, text: str) -> Space:
        return self._checks[check].space(self._passage(text))
