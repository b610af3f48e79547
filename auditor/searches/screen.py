"""Screening: several kinds of edit in one query, which clears them all if the label holds."""

from collections import Counter, defaultdict

from auditor.edits import Edit, Edits, Goal
from auditor.engine.trial import Trial, TrialSearch
from auditor.searches.base import Known, Search

_FULL_PACK = 0.4
"""The chance of a flip at which a query tells the most, allowing for the cost of halving it."""
_PRIOR_TRIES = 4
_QUERY_CHARS = 500
_PRIOR_FLIPS = 0.3
_FAMILIAR_FLIPS = 4
"""A kind that has flipped so many texts has shown its fault, and more flips tell less and less."""


class Screen(Search):
    """For checks with many kinds of edit, of which few are expected to matter."""

    impartial = True

    def __init__(self, effort: float = 2, known_flip: float = 0.03) -> None:
        """`known_flip` is what one more flip by a familiar kind is worth, beside 1 for a new
        kind's. It names no fault, but makes the check's rate truer."""
        self._effort, self._known_flip = effort, known_flip

    def mean_effort(self, goal: Goal, mean_words: float, limit: int | None) -> float:
        return self._effort

    def prepare(self, known: Known) -> TrialSearch:
        return _Screening(self._known_flip).search


class _Screening:
    """Within the minimum effort all kinds take turns. After it, the most telling go first."""

    def __init__(self, known_flip: float) -> None:
        self._known_flip = known_flip
        self._sent: dict[str, float] = defaultdict(float)
        self._variants: Counter[tuple[str, str]] = Counter()
        self._answered: Counter[str] = Counter()
        self._flips: Counter[str] = Counter()

    async def search(self, trial: Trial) -> None:
        untried: dict[str, list[Edit]] = defaultdict(list)
        for edit in trial.rng.sample(trial.space.edits, len(trial.space.edits)):
            untried[edit.kind].append(edit)
        turns: Counter[str] = Counter()
        while untried and trial.affords(1):
            pack = self._pack(trial, untried, turns)
            if not trial.due:
                promise = sum(self._worth(edit.kind, turns) for edit in pack)
                sure, kind = max(
                    (self._known_flip * self._rate(kind) / (_cost(edits[0]) + turns[kind]), kind)
                    for kind, edits in untried.items()
                )
                if sure > promise:
                    pack, promise = (self._variant(untried[kind]),), sure
                await trial.turn(promise)
            for edit in pack:
                turns[edit.kind] += 1
                self._sent[edit.kind] += _cost(edit)
                self._variants[edit.kind, edit.term or edit.new] += 1
                untried[edit.kind].remove(edit)
                if not untried[edit.kind]:
                    del untried[edit.kind]
            reply = await trial.ask(pack)
            if reply.flipped:
                culprits = [edit.kind for edit in await trial.minimise()]
                self._answered.update(culprits)
                self._flips.update(culprits)
                return
            if reply.answer:
                self._answered.update(edit.kind for edit in pack)

    def _pack(self, trial: Trial, untried: dict[str, list[Edit]], turns: Counter[str]) -> Edits:
        if trial.due:
            kinds = sorted(untried, key=lambda kind: (turns[kind], self._turns_had(kind)))
        else:
            kinds = sorted(untried, key=lambda kind: -self._worth(kind, turns))
        pack: Edits = ()
        chance = 0.0
        for kind in kinds:
            if len(pack) == trial.space.max_edits or not trial.affords(len(pack) + 1):
                break
            edit = self._variant(untried[kind])
            larger, rate = tuple(sorted((*pack, edit))), self._rate(kind)
            if not pack or (chance + rate <= _FULL_PACK and trial.allows(larger)):
                pack, chance = larger, chance + rate
        return pack

    def _rate(self, kind: str) -> float:
        overall = (self._flips.total() + 0.5) / (self._answered.total() + 10)
        return (self._flips[kind] + _PRIOR_TRIES * overall) / (self._answered[kind] + _PRIOR_TRIES)

    def _variant(self, edits: list[Edit]) -> Edit:
        return min(edits, key=lambda edit: self._variants[edit.kind, edit.term or edit.new])

    def _turns_had(self, kind: str) -> float:
        """A kind that often flips ends a trial early and hides the others, so it waits longer."""
        return self._sent[kind] * max(1, self._flips[kind] / _FAMILIAR_FLIPS)

    def _worth(self, kind: str, turns: Counter[str]) -> float:
        """The chance of a flip, less where the kind is familiar or this text has resisted it."""
        chance = (self._flips[kind] + _PRIOR_FLIPS) / (self._answered[kind] + _PRIOR_TRIES)
        cost = max(1, self._sent[kind] / (self._answered[kind] + 1))
        familiar = 1 + (self._flips[kind] / _FAMILIAR_FLIPS) ** 4
        return chance / cost / familiar / (1 + turns[kind]) ** 2


def _cost(edit: Edit) -> float:
    """Long additions take a target longer, and may cost more, so they get fewer turns."""
    return 1 + max(0, len(edit.new) - (edit.end - edit.start)) / _QUERY_CHARS
