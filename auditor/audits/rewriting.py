"""Edits a training text as a report's aims ask, by the rules of the audit that found them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import inf
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from auditor.audits.aims import TRIGGERS, TYPOS, Aim, dismissed_changes
from auditor.audits.baseline import in_working_folder
from auditor.audits.settings import Settings
from auditor.audits.spaces import allowed
from auditor.audits.variation import trigger_edit, varied
from auditor.checks import PYTHON, load_check
from auditor.checks.base import EditCheck, Options
from auditor.data.example import Example
from auditor.edits import Edit, Space, apply, pieces
from auditor.errors import InputError
from auditor.inference.required import require_models
from auditor.languages.detection import Languages
from auditor.languages.passage import Passage, protected_pattern
from auditor.reports.record import Report
from auditor.validation import validated

KEPT_TEXTS = 512
"""The edits of so many texts are remembered."""
_FRESH_SHARES = {TYPOS: 0.1, "context": 0.5}
"""Each fresh misspelling is a new word to a model that counts words, and too many dilute it."""
_WORDS_FOR_A_TYPO = 20
"""Denser misspellings cost accuracy, as the right spellings become rare."""
_MOST_BEFORE, _MOST_AFTER = 20, 60
"""Words and marks added at each end. More could push the message out of what a model reads."""
_WORD_OR_MARK = re.compile(r"\w{1,12}|\S")
_HOPELESS = 50


class Rewriter:
    def __init__(
        self,
        report: Report,
        texts: Sequence[str],
        tables: Mapping[str, Mapping[str, Any]],
        synonyms: Path | None,
    ) -> None:
        """`texts` tell the languages, and `tables` are those under [checks] in audit.toml."""
        names = [name for name in ("protect", "synonyms", "language") if report.settings.get(name)]
        given = {name: report.settings[name] for name in names}
        settings = validated(Settings, given, lambda name: f"The report's {name}")
        if not synonyms and settings.synonyms and Path(settings.synonyms.name).is_file():
            synonyms = Path(settings.synonyms.name)
        self._lacks_synonyms = bool(settings.synonyms and not synonyms)
        # The papers' rules change meanings, so rows are always made by the strict ones.
        self._options = Options(protect=settings.protect, synonyms=synonyms, perplexity=False)
        self._tables, self._dismissed = tables, dismissed_changes(report)
        self._checks: dict[str, EditCheck] = {}
        self._misses = defaultdict[Aim, dict[tuple[str, str], float]](lambda: defaultdict(float))
        self._languages = Languages(texts, settings.language)
        self._protected = {
            each: protected_pattern(settings.protect, each) for each in self._languages.all
        }
        self._typos = defaultdict[str | None, _Rota](_Rota)
        self._passage = lru_cache(KEPT_TEXTS)(self._make_passage)
        self._edits = lru_cache(8 * KEPT_TEXTS)(self._allowed_edits)

    def prepare(self, name: str, *, pairs: bool) -> str | None:
        """Load a check. Returns the reason why it cannot be used, if there is one."""
        if name == TRIGGERS:
            return None
        if name.startswith(PYTHON) and not in_working_folder(name):
            return "Its code is not in the working folder."
        if name == "synonyms" and self._lacks_synonyms:
            return "The audit had a table of substitutes. Pass it with --synonyms FILE."
        try:
            check = load_check(name, self._options, self._tables)
        except InputError as error:
            given = name == "synonyms" and self._options.synonyms
            if given or name.startswith(PYTHON) or name in self._tables:
                raise
            return f"It cannot be loaded: {error}"
        if not isinstance(check, EditCheck):
            return "It offers no edits."
        if pairs and not check.suits_pairs:
            return "It could change the label of a pair."
        known = list(filter(check.suits, self._languages.all))
        if not known:
            return "It is not available in the data's language."
        require_models([model for each in known for model in check.models(each)])
        self._checks[name] = check
        return None

    def is_slow(self, aim: Aim) -> bool:
        return aim.check in self._checks and self._checks[aim.check].runs_a_model

    def short_share(self, aim: Aim, rows: Sequence[Example]) -> float:
        """The share of the aim's edits to these rows that add little enough to be written."""
        if aim.phrase or self.is_slow(aim):
            return 1
        short = [
            _is_short(edit, row.text)
            for row in rows
            for edit in self._edits(aim.check, row.text)
            if self._serves(aim, edit, row.text)
        ]
        return fmean(short or [True])

    def rewrite(self, row: Example, aims: Sequence[Aim], seed: str) -> str | None:
        """The text with an edit for the first aim, and one for each other that fits beside it.

        None where the first does not apply. One seed picks the same additions for any text.
        """
        passage: Passage = self._passage(row.text)
        if aims[0].check == TYPOS:
            aims = [*aims, *[aims[0]] * (passage.words // _WORDS_FOR_A_TYPO)]
        room = Space(row.text, passage.words, (), len(aims))
        edits: tuple[Edit, ...] = ()
        for at, aim in enumerate(aims):
            offers = self._offers(aim, row, Random(f"{seed}/{at}"))
            fitting = (e for e in offers if room.confidence((*edits, e)) and self._fit(e, passage))
            if edit := next(fitting, None):
                edits += (edit,)
                if aim.check == TYPOS:
                    self._typos[row.label].take(edit)
            elif not edits:
                return None
        return apply(row.text, edits)

    def _offers(self, aim: Aim, row: Example, random: Random) -> Iterator[Edit]:
        passage = self._passage(row.text)
        if aim.phrase:
            yield trigger_edit(aim.phrase, passage, row.context is not None, random)
            return
        fresh = random.random() < _FRESH_SHARES.get(aim.check, 0)
        misses, edits = self._misses[aim], self._edits(aim.check, row.text)
        likely = [edit for edit in edits if misses[edit.kind, edit.term] < _HOPELESS]
        likely.sort(key=lambda _: random.random())
        for edit in self._typos[row.label].neediest(likely) if aim.check == TYPOS else likely:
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
        """It adds little, it spares protected terms, and no review dismissed it."""
        changes = ((passage.text[e.start : e.end].lower(), e.new.lower()) for e in pieces([edit]))
        spares = not passage.protected_terms or passage.spares(edit)
        return spares and _is_short(edit, passage.text) and self._dismissed.isdisjoint(changes)

    def _make_passage(self, text: str) -> Passage:
        language = self._languages.of(text)
        return Passage(text, language, self._protected[language])

    def _allowed_edits(self, check: str, text: str) -> Sequence[Edit]:
        return allowed(self._checks[check], self._passage(text)).edits


class _Rota:
    """Shares one class's rows among misspellings, in proportion to how often each is on offer.

    So the words that the class leans on get all their misspellings, and rare words get few.
    """

    def __init__(self) -> None:
        self._offered, self._taken = Counter[str](), defaultdict[str, int](int)

    def neediest(self, edits: Sequence[Edit]) -> list[Edit]:
        """By the rule of Sainte-Laguë."""
        offered, taken = self._offered, self._taken
        offered.update([edit.new for edit in edits])
        return sorted(edits, key=lambda edit: (taken[edit.new] + 0.5) / offered[edit.new])

    def take(self, edit: Edit) -> None:
        self._taken[edit.new] += 1


def _is_short(edit: Edit, text: str) -> bool:
    """The message stays within reach of a model that cuts texts off."""
    for start, end, new in edit.parts or [edit[:3]]:
        most = _MOST_BEFORE if end == 0 else _MOST_AFTER if start == len(text) else inf
        if len(new) > most and len(_WORD_OR_MARK.findall(new)) > most:
            return False
    return True
