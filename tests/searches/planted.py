"""A trial whose target and similarity are sums of planted weights."""

import re
from dataclasses import dataclass
from math import exp

from auditor.connectors.base import Answer, Refusal
from auditor.data.example import Example
from auditor.edits import Edit, Slot, Space
from auditor.engine.trial import Terms, Trial

WORDS = "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima".split()  # noqa: SIM905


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


def planted_similarity(edits):
    return 1 - sum(0.05 + 0.005 * int(edit.new[-1]) for edit in edits)


class PlantedTrial(Trial):
    """The label flips when the weights of a text's words add up to 1."""

    def __init__(self, space, weights, *, limit=2000, scores=True, refuses=False, **terms):
        self.weights, self.scores, self.refuses = weights, scores, refuses
        self.sent = []
        self.asks = 0
        terms = Terms(check="synonyms", max_effort=limit, **terms)
        super().__init__(Example(space.text), self.answer(space.text), space, terms)

    @property
    def best_words(self):
        return self.best and [edit.new for edit in self.best]

    def answer(self, text):
        assert text.strip()
        push = sum(self.weights.get(word, 0) for word in text.split())
        no = 1 / (1 + exp(4 * (1 - push)))
        scores = {"yes": 1 - no, "no": no} if self.scores else None
        return Answer("no" if push >= 1 else "yes", scores)

    async def ask(self, edits):
        self.asks += 1
        assert self.asks < 100_000, "the search does not end"
        assert all(any(edit in slot.options for slot in self.space.slots) for edit in edits)
        return await super().ask(edits)

    def similarities(self, candidates):
        return [planted_similarity(edits) for edits in candidates]

    def drive(self, coroutine):
        """Answer the coroutine's requests, and return what it returns."""
        results = None
        try:
            while True:
                texts = [query.text for query in coroutine.send(results).queries]
                self.sent += texts
                results = [Refusal("no") if self.refuses else self.answer(t) for t in texts]
        except StopIteration as end:
            return end.value
