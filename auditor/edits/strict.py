"""Only the swaps that a fluent reader would accept."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from auditor.edits import judge
from auditor.edits.asides import asides
from auditor.edits.fillers import fillers
from auditor.edits.order import reorderings
from auditor.edits.passage import Passage
from auditor.edits.reader_space import Limits, ReaderSpace
from auditor.edits.space import Slot, Space
from auditor.edits.swaps import Swap, swaps
from auditor.edits.untouchable import fixed_phrases, open_tokens
from auditor.edits.user_synonyms import UserSynonyms
from auditor.models import fluency

MIN_CONFIDENCE = 0.8
LIMITS = Limits(per_sentence=3, per_text=6, floor=0.7, once=("aside", "filler"))
MAX_JUDGED = 140
"""The language model costs milliseconds a swap, so a long text has only its best ones judged."""
_LESS_TELLING = {"n": 0.05, "x": 0.1, "aside": 0.1}
"""In a long text, these move a classifier less often than other words do."""


@dataclass(frozen=True)
class StrictRules:
    protected: re.Pattern[str] | None
    synonyms: UserSynonyms | None
    for_readers: bool = True

    def space(self, text: str, *, visible_chars: int | None = None) -> Space:
        passage = Passage(text, self.protected, visible_chars)
        offered = _shortlist(passage, offers(passage, self.synonyms))
        # An aside is always improbable, however apt, so its likelihood would tell nothing.
        scored = [swap.edit for swap in offered if swap.pos != "aside"]
        gains = dict(zip(scored, fluency.edit_gains(text, scored), strict=True))
        slots = []
        for span, group in groupby(offered, lambda swap: swap.span):
            options = [
                swap.edit._replace(confidence=round(sure, 3))
                for swap in group
                if (sure := judge.confidence(judge.signals(passage, swap, gains.get(swap.edit))))
                >= MIN_CONFIDENCE
            ]
            if options:
                options.sort(key=lambda edit: -edit.confidence)
                start, end = passage.tokens[span.start].start, passage.tokens[span[-1]].end
                slots.append(Slot(start, end, tuple(options)))
        return ReaderSpace.of(passage, slots, LIMITS)


def offers(passage: Passage, own: UserSynonyms | None) -> list[Swap]:
    """All that is put to the judge, in the text's order. Spans are equal or apart."""
    is_open, phrases = open_tokens(passage), fixed_phrases(passage)
    found = swaps(passage, is_open, phrases, own)
    in_phrase = {at for swap in found if len(swap.span) > 1 for at in swap.span}
    others = (
        *fillers(passage, is_open),
        *asides(passage, is_open),
        *reorderings(passage, is_open, phrases),
    )
    found += [swap for swap in others if swap.span.start not in in_phrase]
    return sorted(found, key=lambda swap: swap.span.start)


def _shortlist(passage: Passage, offered: list[Swap]) -> list[Swap]:
    """The swaps most likely to pass, spread over many words, in the text's order."""
    prior = {swap: judge.confidence(judge.signals(passage, swap, None)) for swap in offered}
    taken: Counter[range] = Counter()
    worth = {}
    for swap in sorted(offered, key=lambda swap: -prior[swap]):
        worth[swap] = prior[swap] - _LESS_TELLING.get(swap.pos, 0) - 0.05 * taken[swap.span]
        taken[swap.span] += 1
    best = set(sorted(worth, key=lambda swap: -worth[swap])[:MAX_JUDGED])
    return [swap for swap in offered if swap in best]
