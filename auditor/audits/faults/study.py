"""What is known of one check's causes, and the edits with which to learn more."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice
from random import Random
from typing import NamedTuple

import numpy as np

from auditor.audits.check_run import CheckRun
from auditor.audits.faults.rules import Attempt, Rule, Tally, explain, tallies
from auditor.checks.base import Cause
from auditor.data.example import Example
from auditor.edits import Edit, Edits
from auditor.engine.trial import Trial

_PRIOR_ODDS = 0.05
"""That a cause flips clearly more than its fellows."""
_EXCESS_RATES = np.array([0.05, 0.1, 0.2, 0.4, 0.7])
_FEW_TRIES = 12
_TEXTS_FOR_KINDS = 40
_WORDS, _WORD_FINDINGS, _WORD_SHARE = 3, 3, 0.07
"""A word may explain a fault if it is in so many findings, and in this share of the check's."""


class Probe(NamedTuple):
    """One edit to ask about, chosen by chance. The example has the target's own label."""

    study: "Study"
    example: Example
    edit: Edit


class Study:
    def __init__(self, run: CheckRun, seed: int) -> None:
        self.run = run
        self.random = Random(f"{seed}/faults/{run.check.name}")
        self.trials = {trial.example.id: trial for trial in run.tested_trials()}
        self.attempts: list[Attempt] = []
        """Only those that no search chose for their promise."""
        self.flips: list[Probe] = []
        self._tried: dict[str, set[Edit]] = {}
        self._known_edits: dict[str, list[tuple[Edit, frozenset[Cause]]]] = {}
        for trial in self.trials.values() if run.search.impartial else ():
            self._learn_from(trial)

    def learn(self, example: Example, edit: Edit, flipped: bool) -> None:
        if edit not in self._tried.setdefault(example.id, set()):
            self._tried[example.id].add(edit)
            self.attempts.append(Attempt(self.causes(example, edit), flipped))
            self.flips += [Probe(self, example, edit)] * flipped

    def causes(self, example: Example, edit: Edit) -> tuple[Cause, ...]:
        return tuple(dict.fromkeys(self.run.check.causes(example.text, edit)))

    def findings(self, rule: Rule, *, further: bool = False) -> list[Trial]:
        """The trials whose flip needs no edit outside the rule, the clearest first."""
        found = [
            trial
            for trial, edits in self._found(self.run.further_trials() if further else None)
            if all(rule.covers(self.causes(trial.example, edit)) for edit in edits)
        ]
        return sorted(found, key=lambda trial: (len(trial.best or ()), len(trial.example.text)))

    def rules(self) -> list[Rule]:
        roots = [] if self.run.search.impartial else [causes[0] for causes in self._suggested()]
        words = self._telling_words()
        attempts = [
            Attempt(tuple(cause for cause in causes if not cause.word or cause in words), flipped)
            for causes, flipped in self.attempts
        ]
        return explain(attempts, list(dict.fromkeys(roots)))

    def doubts(self) -> Iterator[tuple[float, Rule]]:
        """Causes that may yet prove worse than their fellows, each with its worth from 0 to 1."""
        seen, rules = tallies(self.attempts), self.rules()
        if not self.run.search.impartial:
            for cause in (*self._broad_causes, *self._telling_words()):
                if seen.get(cause, Tally(0, 0)).tries < _FEW_TRIES:
                    yield 0.5, Rule((cause,))
        usual = [next((r.seen.rate for r in rules if r.covers(a.causes)), 0) for a in self.attempts]
        expected: Counter[Cause] = Counter()
        for attempt, rate in zip(self.attempts, usual, strict=True):
            expected.update(dict.fromkeys(attempt.causes, rate))
        for cause, tally in seen.items():
            if not cause.word and (tally.flips or tally.tries < _FEW_TRIES):
                chance = _chance_of_excess(tally, expected[cause] / tally.tries)
                yield chance * (1 - chance) * (1 if tally.flips else 0.3), Rule((cause,))
        for rule in rules:
            if rule.seen.flips == 1:  # One flip names no cause.
                yield 0.1, rule

    def probe(self, rule: Rule, example: Example, *, untried: bool = False) -> Probe | None:
        """A kind that the rule covers, by chance, and then one of its edits, by chance."""
        tried = self._tried.get(example.id, set()) if untried else set()
        kinds: dict[str, list[Edit]] = {}
        for edit, causes in self._edits(example):
            if rule.covers(causes) and edit not in tried:
                kinds.setdefault(edit.kind, []).append(edit)
        if not kinds:
            return None
        return Probe(self, example, self.random.choice(self.random.choice(list(kinds.values()))))

    def applies(self, rule: Rule, example: Example) -> bool:
        return any(rule.covers(causes) for _, causes in self._edits(example))

    def has_tried(self, rule: Rule, example: Example) -> bool:
        return any(rule.covers(self.causes(example, e)) for e in self._tried.get(example.id, ()))

    def likely_rows(self, rule: Rule, rows: Sequence[Example]) -> Iterable[Example]:
        """Making a row's edits takes time, so a word's rule skips the rows that lack the word."""
        if not rule.word:
            return rows
        words = {
            max(trial.example.text[edit.start : edit.end].lower().split(), key=len, default="")
            for trial, edits in self._found()
            for edit in edits
            if rule.covers(self.causes(trial.example, edit))
        }
        return (row for row in rows if any(word in row.text.lower() for word in words))

    def _edits(self, example: Example) -> list[tuple[Edit, frozenset[Cause]]]:
        if (name := example.id) not in self._known_edits:
            trial = self.trials.get(name) or self.run.trial_of(example)
            edits = (edit for edit in trial.space.edits if trial.allows((edit,)))
            self._known_edits[name] = [(e, _as_set(self.causes(example, e))) for e in edits]
        return self._known_edits[name]

    @cached_property
    def _broad_causes(self) -> list[Cause]:
        """A search may have passed a kind by, so these are not only those of its findings."""
        trials = islice(self.trials.values(), _TEXTS_FOR_KINDS)
        offered = (sorted(causes) for trial in trials for _, causes in self._edits(trial.example))
        return [c for c in dict.fromkeys(chain(*self._suggested(), *offered)) if not c.word]

    def _telling_words(self) -> list[Cause]:
        found = Counter(cause for causes in self._suggested() for cause in causes if cause.word)
        least = max(_WORD_FINDINGS, _WORD_SHARE * len(list(self._found())))
        return [cause for cause, findings in found.most_common(_WORDS) if findings >= least]

    def _found(self, trials: Iterable[Trial] | None = None) -> Iterator[tuple[Trial, Edits]]:
        trials = self.trials.values() if trials is None else trials
        return ((t, t.best) for t in trials if t.best and t.rounds and t.confirmed)

    def _suggested(self) -> Iterator[tuple[Cause, ...]]:
        return (
            self.causes(trial.example, edit) for trial, edits in self._found() for edit in edits
        )

    def _learn_from(self, trial: Trial) -> None:
        """A query that keeps the label clears all its edits. Only a lone edit is a culprit."""
        example = trial.example._replace(label=trial.first.label)
        if trial.best and len(trial.best) == 1 and trial.confirmed:
            self.learn(example, trial.best[0], True)
        for edits in trial.asked:
            reply = trial.reply_to(edits)
            if reply and reply.answer and reply.answer.label == trial.first.label:
                for edit in edits:
                    self.learn(example, edit, False)


@lru_cache(maxsize=20_000)
def _as_set(causes: tuple[Cause, ...]) -> frozenset[Cause]:
    """Most edits share their causes with edits of other texts, and so share one set."""
    return frozenset(causes)


def _chance_of_excess(tally: Tally, usual: float) -> float:
    """That a cause's true rate lies clearly above the usual one."""
    usual = min(max(usual, 0.002), 0.9)
    rates = np.append(usual + (1 - usual) * _EXCESS_RATES, usual)
    logs = tally.flips * np.log(rates) + (tally.tries - tally.flips) * np.log1p(-rates)
    odds = _PRIOR_ODDS * float(np.exp(np.minimum(logs[:-1] - logs[-1], 50)).mean())
    return odds / (1 + odds)
