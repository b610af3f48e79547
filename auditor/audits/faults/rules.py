"""Finds the causes that explain a check's flips, with a small decision tree."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import NamedTuple

from auditor.checks.base import Cause

_SURE_GAIN = 3.0
"""In log-likelihood. With less, two rates are taken as alike."""
_CLEARLY_MORE = 1.5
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

    def without(self, part: "Tally") -> "Tally":
        return Tally(self.flips - part.flips, self.tries - part.tries)

    def gain_over(self, other: "Tally") -> float:
        """How much likelier the flips are if the two have rates of their own."""
        both = Tally(self.flips + other.flips, self.tries + other.tries)
        return self._likelihood() + other._likelihood() - both._likelihood()

    def _likelihood(self) -> float:
        return sum(n * log(n / self.tries) for n in (self.flips, self.tries - self.flips) if n)


@dataclass(frozen=True)
class Rule:
    """The edits that have any of `causes`, all of `within` and none of `without`."""

    causes: tuple[Cause, ...]
    within: tuple[Cause, ...] = ()
    without: frozenset[Cause] = frozenset()
    family: Cause | None = None
    """What several `causes` have in common."""
    seen: Tally = Tally(0, 0)  # noqa: RUF009 (a tuple)
    """The evidence on which it was chosen, which therefore flatters it."""

    def covers(self, causes: Collection[Cause]) -> bool:
        return (
            any(cause in causes for cause in self.causes)
            and all(cause in causes for cause in self.within)
            and self.without.isdisjoint(causes)
        )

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
            kinds = [_within_sentence(cause.title) for cause in self.causes[:_NAMED_KINDS]]
            more = len(self.causes) - len(kinds)
            title = f"{self.family.title}: {'; '.join(kinds)}" + f"; {more} more" * bool(more)
        title += "".join(f", with {_within_sentence(cause.title)}" for cause in self.within)
        return title + " (other kinds)" * bool(self.without)


def _within_sentence(title: str) -> str:
    """Only an article or the like is sure to be no name."""
    opens_plainly = title.split()[0] in ("A", "An", "Any", "The", "One", "Text", "Each", "No")
    return title[0].lower() + title[1:] if opens_plainly else title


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
    rules: list[Rule] = []
    rest = list(attempts)
    for root in roots:
        rules += _split([each for each in rest if root in each.causes], (root,), keep=True)
        rest = [each for each in rest if root not in each.causes]
    shared = [cause for cause, tally in tallies(rest).items() if tally.tries == len(rest)]
    rules += _split(rest, tuple(shared[-1:]), keep=False)
    return _merged([_shortened(rule, attempts) for rule in rules], attempts)


def _split(attempts: list[Attempt], path: tuple[Cause, ...], *, keep: bool) -> Iterator[Rule]:
    """Take out each cause that flips clearly more than the others, and look inside it in turn."""
    taken: set[Cause] = set()
    while best := _best_cause(attempts, surely=bool(path)):
        inside = [attempt for attempt in attempts if best in attempt.causes]
        for rule in _split(inside, (*path, best), keep=False):
            yield replace(rule, without=rule.without | taken)
        attempts = [attempt for attempt in attempts if best not in attempt.causes]
        if not best.word:  # One word is too small a part to change what the rest is.
            taken.add(best)
    seen = Tally.of(attempts)
    if path and (seen.flips or keep):
        yield Rule(path[-1:], path[:-1], frozenset(taken), seen=seen)


def _best_cause(attempts: Sequence[Attempt], *, surely: bool) -> Cause | None:
    """A narrow cause needs more evidence than a broad one, as there are more of them to try."""
    whole, best, most = Tally.of(attempts), None, _SURE_GAIN if surely else float("-inf")
    for cause, part in tallies(attempts).items():
        rest = whole.without(part)
        if part.flips and (not surely or (rest.tries and part.rate > _CLEARLY_MORE * rest.rate)):
            gain = part.gain_over(rest) * (1 if part.rate >= rest.rate else -1)
            # Of causes with the same attempts, the narrowest comes last, and says the most.
            if (score := gain - log(whole.tries / part.tries)) >= most:
                best, most = cause, score
    return best


def _shortened(rule: Rule, attempts: Sequence[Attempt]) -> Rule:
    """Without the conditions that its cause implies."""
    own = [attempt.causes for attempt in attempts if rule.causes[0] in attempt.causes]
    within: list[Cause] = []
    for cause in reversed(rule.within):
        if not all(cause in causes for causes in own):
            within.append(cause)
            own = [causes for causes in own if cause in causes]
    met = {cause for causes in own for cause in causes}
    return replace(rule, within=tuple(within), without=rule.without & met)


def _merged(rules: Sequence[Rule], attempts: Sequence[Attempt]) -> list[Rule]:
    """Kinds of one family that flip alike are one fault."""
    merged: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: -rule.seen.rate):
        family = _family(rule, attempts)
        for at, other in enumerate(merged if family else ()):
            if _family(other, attempts) == family and other.seen.gain_over(rule.seen) < _SURE_GAIN:
                seen = Tally(other.seen.flips + rule.seen.flips, other.seen.tries + rule.seen.tries)
                merged[at] = Rule(other.causes + rule.causes, family=family, seen=seen)
                break
        else:
            merged.append(rule)
    return merged


def _family(rule: Rule, attempts: Sequence[Attempt]) -> Cause | None:
    if rule.within or rule.without or rule.word or rule.seen.flips < 2:
        return None
    own = [attempt.causes for attempt in attempts if rule.covers(attempt.causes)]
    shared = (cause for cause in own[0] if all(cause in causes for causes in own))
    return next((cause for cause in shared if cause.family and cause not in rule.causes), None)
