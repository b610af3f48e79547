"""The steps that the published searches share: a random start, restoring words, mutation."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from auditor.edits import Edit, Edits
from auditor.engine.trial import Trial
from auditor.inference.similarity import Similarity

Swaps = Mapping[int, Edit]
"""The edit chosen at each changed slot, by the slot's index in the space."""

REPEATS_WHEN_EXHAUSTED = 200
"""So many random draws in a row with nothing new mean that a small space is used up."""

_FIRST_WORD = re.compile(r"^\s*\S{0,20}")


def edits_of(swaps: Swaps) -> Edits:
    return tuple(sorted(swaps.values()))


def without(swaps: Swaps, slot: int) -> Swaps:
    return {other: edit for other, edit in swaps.items() if other != slot}


def changed_at(swaps: Swaps, slot: int, edit: Edit | None) -> Swaps:
    """`swaps` with another word at `slot`; None is the original word."""
    return without(swaps, slot) if edit is None else {**swaps, slot: edit}


def phrase_similarities(text: str, options: Edits, model: str) -> list[float]:
    """Each edit's similarity within the phrase of its word and the word on either side.

    This orders one slot's substitutes as well as the whole text would, at a fifth of the cost.
    """
    start = min(edit.start for edit in options)
    end = max(edit.end for edit in options)
    start -= len(_FIRST_WORD.findall(text[:start][::-1])[0])
    end += len(_FIRST_WORD.findall(text[end:])[0])
    moved = [(edit._replace(start=edit.start - start, end=edit.end - start),) for edit in options]
    return Similarity(text[start:end], model).of(moved)


class Explorer:
    """A trial seen slot by slot, with a memory of what was asked and measured."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.rng = trial.rng
        self.slots = trial.space.slots
        self._flipped: dict[Edits, bool] = {(): False}
        self._similarity: dict[Edits, float] = {(): 1.0}
        self._closeness: dict[int, dict[Edit, float]] = {}

    def allowed(self, swaps: Swaps) -> bool:
        return self.trial.space.confidence(edits_of(swaps)) > 0

    def is_new(self, swaps: Swaps) -> bool:
        return edits_of(swaps) not in self._flipped

    async def flips(self, swaps: Swaps) -> bool:
        edits = edits_of(swaps)
        if edits not in self._flipped:
            self._flipped[edits] = (await self.trial.ask(edits)).flipped
        return self._flipped[edits]

    async def first_flip(self, candidates: Iterable[Swaps]) -> Swaps | None:
        for candidate in candidates:
            if await self.flips(candidate):
                return candidate
        return None

    def similarities(self, candidates: Sequence[Swaps]) -> list[float]:
        keys = [edits_of(candidate) for candidate in candidates]
        if unknown := [edits for edits in dict.fromkeys(keys) if edits not in self._similarity]:
            self._similarity.update(zip(unknown, self.trial.similarities(unknown), strict=True))
        return [self._similarity[edits] for edits in keys]

    def similarity(self, swaps: Swaps) -> float:
        return self.similarities([swaps])[0]

    def ranked(self, candidates: Sequence[Swaps]) -> list[Swaps]:
        """The candidates, most similar to the original text first."""
        self.similarities(candidates)
        return sorted(candidates, key=self.similarity, reverse=True)

    def closeness(self, slot: int, edit: Edit | None) -> float:
        return 1.0 if edit is None else self._substitutes(slot)[edit]

    def is_closer(self, slot: int, edit: Edit | None, than: Edit) -> bool:
        """Embeds the slot's substitutes only where the answer is not plain."""
        if edit is None or edit == than:
            return edit is None
        return self.closeness(slot, edit) > self.closeness(slot, than)

    def closest_first(self, slot: int) -> list[Edit]:
        return list(self._substitutes(slot))

    def _substitutes(self, slot: int) -> dict[Edit, float]:
        if slot not in self._closeness:
            options = self.slots[slot].options
            alike = phrase_similarities(self.trial.space.text, options, self.trial.terms.encoder)
            scored = zip(options, alike, strict=True)
            self._closeness[slot] = dict(sorted(scored, key=lambda pair: -pair[1]))
        return self._closeness[slot]

    def closer(self, slot: int, edit: Edit) -> list[Edit]:
        """The slot's substitutes that are closer to the original than `edit`, closest first."""
        options = self.closest_first(slot)
        return options[: options.index(edit)]

    async def improve(self, swaps: Swaps, slot: int) -> Swaps:
        """Put at `slot` the original word, or else the closest substitute, that keeps the flip."""
        if await self.flips(without(swaps, slot)):
            return without(swaps, slot)
        mutants = ({**swaps, slot: edit} for edit in self.closer(slot, swaps[slot]))
        return await self.first_flip(mutants) or swaps

    async def random_flip(self, tries: int) -> Swaps | None:
        """Change one more random word at each try; then draw sets as large as the rules allow."""
        return await self.first_flip(islice(chain(self._growing(), self._draws()), tries))

    def _growing(self) -> Iterator[Swaps]:
        swaps: Swaps = {}
        for slot in self.rng.sample(range(len(self.slots)), len(self.slots)):
            if len(swaps) == self.trial.space.max_edits:
                return
            options = self.slots[slot].options
            grown = {**swaps, slot: self.rng.choice(options)}
            if self.allowed(grown):
                swaps = grown
                yield swaps

    def _draws(self) -> Iterator[Swaps]:
        repeats = 0
        while repeats < REPEATS_WHEN_EXHAUSTED:
            # A smaller set gets its turn when the largest has been asked before.
            fresh = next(filter(self.is_new, reversed(list(self._growing()))), None)
            repeats = 0 if fresh else repeats + 1
            if fresh:
                yield fresh

    async def needless(self, swaps: Swaps) -> list[int]:
        """The changed slots at which the original word alone keeps the flip."""
        return [slot for slot in sorted(swaps) if await self.flips(without(swaps, slot))]

    def by_gain(self, swaps: Swaps, slots: Sequence[int]) -> list[int]:
        """The slots, in order of the similarity that restoring each one gains."""
        after = self.similarities([without(swaps, slot) for slot in slots])
        return sorted(slots, key=dict(zip(slots, after, strict=True)).__getitem__, reverse=True)

    async def reduce(self, swaps: Swaps) -> Swaps:
        """HLA's and TDE's search-space reduction: restore needless words until the flip is lost."""
        for slot in self.by_gain(swaps, await self.needless(swaps)):
            if not await self.flips(without(swaps, slot)):
                break
            swaps = without(swaps, slot)
        return swaps

    async def restore(self, swaps: Swaps) -> Swaps:
        """Restore words in order of similarity gained, until every edit left is needed."""
        while True:
            before = len(swaps)
            for slot in self.by_gain(swaps, sorted(swaps)):
                if await self.flips(without(swaps, slot)):
                    swaps = without(swaps, slot)
            if len(swaps) == before:
                return swaps

    async def polish(self, swaps: Swaps) -> None:
        """Restore what is not needed, then move each word left to its closest substitute."""
        swaps = await self.restore(swaps)
        for slot in self.by_gain(swaps, sorted(swaps)):
            swaps = await self.improve(swaps, slot)

    def text_without(self, slots: Iterable[int]) -> str:
        """The original text with the words of these slots removed."""
        text = self.trial.space.text
        gone = {at for slot in slots for at in range(self.slots[slot].start, self.slots[slot].end)}
        return " ".join("".join(c for at, c in enumerate(text) if at not in gone).split())
