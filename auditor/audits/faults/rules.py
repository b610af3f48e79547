"""Finds the few causes that best explain a check's flips.

A model is a set of causes. An edit flips texts at the rate of the worst cause in the set that it
has, or else at one rate for all the rest. A cause must gain more likelihood than it costs to
name, and a narrow one costs more, as there are more of those to try.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import inf, log
from typing import NamedTuple

from auditor.checks.base import Cause

_SURE_GAIN = 3.0
"""In log-likelihood. With less, two rates are taken as alike."""
_CLEARLY_MORE = 2
"""Part of a cause is a fault of its own only if it flips so many times as often as the rest."""
_NAMED_KINDS = 4


class Attempt(NamedTuple):
    """One edit on one text."""

    causes: tuple[Cause, ...]
    flipped: bool


class Tally(NamedTuple):
    flips: int
    tries: int

    @classmethod
    def of(cls, attempts: Collection[Attempt]) -> "Tally":
        return cls(sum(attempt.flipped for attempt in attempts), len(attempts))

    @property
    def rate(self) -> float:
        return self.flips / max(1, self.tries)

    def gain_over(self, other: "Tally") -> float:
        """How much likelier the flips are if the two have rates of their own."""
        both = Tally(self.flips + other.flips, self.tries + other.tries)
        return self.likelihood() + other.likelihood() - both.likelihood()

    def likelihood(self) -> float:
        return sum(n * log(n / self.tries) for n in (self.flips, self.tries - self.flips) if n)


@dataclass(frozen=True)
class Rule:
    """The edits that have any of `causes` and none of `without`."""

    causes: tuple[Cause, ...]
    without: frozenset[Cause] = frozenset()
    family: Cause | None = None
    """What several `causes` have in common."""
    seen: Tally = Tally(0, 0)  # noqa: RUF009 (a tuple)
    """The evidence on which it was chosen, which therefore flatters it."""

    def covers(self, causes: Collection[Cause]) -> bool:
        return any(cause in causes for cause in self.causes) and self.without.isdisjoint(causes)

    @property
    def word(self) -> bool:
        return self.causes[0].word

    @property
    def advice(self) -> str:
        return (self.family or self.causes[0]).advice

    @property
    def title(self) -> str:
        title = self.causes[0].title
        if self.family:
            kinds = [cause.title for cause in self.causes[:_NAMED_KINDS]]
            more = len(self.causes) - len(kinds)
            title = f"{self.family.title}: {'; '.join(kinds)}" + f"; {more} more" * bool(more)
        return title + ", apart from the faults above" * bool(self.without)


def tallies(attempts: Iterable[Attempt]) -> dict[Cause, Tally]:
    tries, flips = Counter[Cause](), Counter[Cause]()
    for causes, flipped in attempts:
        tries.update(causes)
        flips.update(causes if flipped else ())
    return {cause: Tally(flips[cause], tries[cause]) for cause in tries}


def explain(attempts: Sequence[Attempt], roots: Sequence[Cause] = ()) -> list[Rule]:
    """Rules that cover all flips, each as narrow as the evidence shows.

    Each of `roots` gets a rule for what no narrower one explains, even with no flip.
    """
    evidence = _Evidence(attempts)
    fixed = frozenset((*roots, *evidence.shared()[-1:]))
    chosen = evidence.best(fixed)
    rules, left = [], evidence.everything
    ranked = evidence.ranked(chosen)
    for at, (cause, seen) in enumerate(ranked):
        # One word is too small a part to change what the rest is.
        worse = (c for c, _ in ranked[:at] if not c.word and evidence.overlap(c, cause))
        if seen.flips or cause in roots:
            rules.append(Rule((cause,), frozenset(worse), seen=seen))
        left &= ~evidence.mask(cause)
    # A flip that nothing explains yet is a lead to follow.
    while lead := evidence.lead(left):
        rules.append(Rule((lead,), seen=evidence.tally(evidence.mask(lead) & left)))
        left &= ~evidence.mask(lead)
    return _merged(rules, attempts)


class _Evidence:
    """A set of attempts is an integer with one bit for each."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self.everything = (1 << len(attempts)) - 1
        self._flipped = sum(attempt.flipped << at for at, attempt in enumerate(attempts))
        self._masks: dict[Cause, int] = {}
        for at, attempt in enumerate(attempts):
            for cause in attempt.causes:
                self._masks[cause] = self._masks.get(cause, 0) | 1 << at
        # Of causes with the same attempts, the narrowest comes last and says the most.
        by_mask = {mask: cause for cause, mask in self._masks.items() if mask & self._flipped}
        self._suspects = list(by_mask.values())

    def mask(self, cause: Cause) -> int:
        return self._masks.get(cause, 0)

    def tally(self, mask: int) -> Tally:
        return Tally((mask & self._flipped).bit_count(), mask.bit_count())

    def overlap(self, one: Cause, other: Cause) -> bool:
        return bool(self.mask(one) & self.mask(other))

    def shared(self) -> list[Cause]:
        return [cause for cause, mask in self._masks.items() if mask == self.everything]

    def ranked(self, causes: Collection[Cause]) -> list[tuple[Cause, Tally]]:
        """Worst first, each with the attempts that no worse one has."""
        ranked, left, waiting = [], self.everything, sorted(causes)
        while waiting:
            tallied = [(cause, self.tally(self.mask(cause) & left)) for cause in waiting]
            ranked.append(worst := max(tallied, key=lambda pair: pair[1].rate))
            waiting.remove(worst[0])
            left &= ~self.mask(worst[0])
        return ranked

    def best(self, fixed: frozenset[Cause]) -> frozenset[Cause]:
        """Add, drop or exchange one cause at a time, while that improves the model."""
        chosen, score = fixed, self._score(fixed, fixed)
        while True:
            smaller = [chosen, *(chosen - {cause} for cause in sorted(chosen - fixed))]
            others = [
                *smaller,
                *(base | {cause} for base in smaller for cause in self._suspects),
                *(self._with_parts_joined(chosen, fixed, cause) for cause in self._suspects),
            ]
            better = max(others, key=lambda causes: self._score(causes, fixed))
            if self._score(better, fixed) <= score + 1e-9:
                return chosen
            chosen, score = better, self._score(better, fixed)

    def lead(self, left: int) -> Cause | None:
        """The cause that best accounts for some of the flips in `left`, however weakly."""
        whole = self.tally(left)

        def worth(cause: Cause) -> float:
            part = self.tally(self.mask(cause) & left)
            gain = part.gain_over(Tally(whole.flips - part.flips, whole.tries - part.tries))
            return gain * (part.rate >= whole.rate) - 0.9 * log(whole.tries / part.tries)

        suspects = [
            cause
            for cause in self._suspects
            if self.mask(cause) & left & self._flipped and not self.mask(cause) & ~left
        ]
        return max(suspects, key=worth, default=None)

    def _with_parts_joined(
        self, chosen: frozenset[Cause], fixed: frozenset[Cause], cause: Cause
    ) -> frozenset[Cause]:
        return fixed | {cause} | {part for part in chosen if not self._mostly_in(part, cause)}

    def _mostly_in(self, part: Cause, whole: Cause) -> bool:
        return 2 * (self.mask(part) & self.mask(whole)).bit_count() > self.mask(part).bit_count()

    def _score(self, causes: frozenset[Cause], fixed: frozenset[Cause]) -> float:
        ranked, left, score = self.ranked(causes), self.everything, 0.0
        for cause, seen in ranked:
            left &= ~self.mask(cause)
            score += seen.likelihood()
        rest = self.tally(left)
        for at, (cause, seen) in enumerate(ranked):
            if cause not in fixed:
                around = [tally for c, tally in ranked[at + 1 :] if self._mostly_in(cause, c)]
                if seen.rate <= _CLEARLY_MORE * max(tally.rate for tally in (rest, *around)):
                    return -inf
                score -= _SURE_GAIN + log(
                    self.everything.bit_count() / self.mask(cause).bit_count()
                )
        return score + rest.likelihood()


def _merged(rules: Sequence[Rule], attempts: Sequence[Attempt]) -> list[Rule]:
    """Kinds of one family that flip alike are one fault."""
    merged: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: -rule.seen.rate):
        family = _family(rule, attempts)
        for at, other in enumerate(merged if family else ()):
            if _family(other, attempts) == family and _alike(other.seen, rule.seen):
                seen = Tally(other.seen.flips + rule.seen.flips, other.seen.tries + rule.seen.tries)
                merged[at] = Rule(other.causes + rule.causes, family=family, seen=seen)
                break
        else:
            merged.append(rule)
    return merged


def _alike(higher: Tally, lower: Tally) -> bool:
    return higher.rate < _CLEARLY_MORE * lower.rate or higher.gain_over(lower) < _SURE_GAIN


def _family(rule: Rule, attempts: Sequence[Attempt]) -> Cause | None:
    if rule.without or rule.word or rule.seen.flips < 2:
        return None
    own = [attempt.causes for attempt in attempts if rule.covers(attempt.causes)]
    shared = (cause for cause in own[0] if all(cause in causes for causes in own))
    return next((cause for cause in shared if cause.family and cause not in rule.causes), None)
