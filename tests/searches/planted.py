"""A stand-in trial whose target and similarity are sums of planted weights."""

import re
from contextlib import suppress
from dataclasses import dataclass
from math import exp
from random import Random

from auditor.connectors.base import Answer
from auditor.edits.space import Edit, Slot, Space, apply
from auditor.engine.trial import Reply

WORDS = "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima".split()  # noqa: SIM905


class LimitReached(Exception):
    pass


@dataclass(frozen=True)
class NoNeighbours(Space):
    """Like the strict rules, forbids some combinations of allowed edits."""

    def confidence(self, edits):
        starts = [slot.start for slot in self.slots]
        changed = {starts.index(edit.start) for edit in edits}
        return 0.0 if any(slot + 1 in changed for slot in changed) else super().confidence(edits)


def make_space(words=10, options=8, max_edits=3, kind=Space):
    """Substitute n of `bravo` is `bravo<n>`; a higher n is less similar."""
    text = " ".join(WORDS[:words])
    slots = tuple(
        Slot(
            *word.span(),
            tuple(Edit(*word.span(), f"{word[0]}{n}", "synonym", 1.0) for n in range(options)),
        )
        for word in re.finditer(r"\w+", text)
        if options
    )
    return kind(text, words, slots, max_edits)


class PlantedTrial:
    """The label flips when the weights of a text's words add up to 1."""

    def __init__(self, space, weights, *, limit=2000, seed=0, scores=True, refuses=False):
        self.space, self.weights, self.limit = space, weights, limit
        self.scores, self.refuses = scores, refuses
        self.rng = Random(seed)
        self.first = self._answer(space.text)
        self.sent = {}
        self.calls = 0
        self.best = None
        self.first_flip_at = None

    @property
    def used(self):
        return len(self.sent)

    @property
    def best_words(self):
        return self.best and [edit.new for edit in self.best]

    def _answer(self, text):
        push = sum(self.weights.get(word, 0) for word in text.split())
        no = 1 / (1 + exp(4 * (1 - push)))
        return Answer(
            "no" if push >= 1 else "yes", {"yes": 1 - no, "no": no} if self.scores else None
        )

    async def probe(self, text):
        self.calls += 1
        assert self.calls < 200_000, "the search does not end"
        assert text.strip()
        if text not in self.sent:
            if self.used == self.limit:
                raise LimitReached
            self.sent[text] = None if self.refuses else self._answer(text)
        answer = self.sent[text]
        return Reply(answer is not None and answer.label != self.first.label, answer)

    async def ask(self, edits):
        edits = tuple(sorted(edits))
        assert all(any(edit in slot.options for slot in self.space.slots) for edit in edits)
        if not self.space.confidence(edits):
            return Reply(False, None)
        reply = await self.probe(apply(self.space.text, edits))
        if reply.flipped:
            self.first_flip_at = self.first_flip_at or self.used
            self.best = max(self.best or edits, edits, key=self._similarity)
        return reply

    def _similarity(self, edits):
        return 1 - sum(0.05 + 0.005 * int(edit.new[-1]) for edit in edits)

    def similarities(self, candidates):
        return [self._similarity(edits) for edits in candidates]

    async def run(self, search, **settings):
        with suppress(LimitReached):
            await search(self, **settings)
        return self
