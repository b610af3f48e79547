"""Only the swaps that a fluent reader would accept."""

from collections import Counter
from itertools import groupby

from auditor.edits import Slot
from auditor.inference import fluency
from auditor.languages.english import acceptance
from auditor.languages.english.asides import asides
from auditor.languages.english.fillers import fillers
from auditor.languages.english.order import reorderings
from auditor.languages.english.swaps import Swap, swaps
from auditor.languages.english.untouchable import fixed_phrases, open_tokens
from auditor.languages.passage import Passage
from auditor.languages.user_synonyms import UserSynonyms

MIN_CONFIDENCE = 0.8
TRUSTED_CONFIDENCE = 0.92
"""Fixed, not measured. It lets a text take four trusted swaps."""
ENOUGH_TRUSTED = 4
"""A word with this many trusted substitutes has no others judged."""
MAX_JUDGED = 140
"""The language model costs milliseconds a swap, so a long text has only its best ones judged."""
_LESS_TELLING = {"n": 0.05, "x": 0.1, "aside": 0.1}
"""In a long text, these move a classifier less often than other words do."""


def rewordings(passage: Passage, own: UserSynonyms | None) -> list[Slot]:
    offered = _shortlist(passage, offers(passage, own))
    # An aside is always improbable, however apt, so its likelihood would tell nothing.
    scored = [swap.edit for swap in offered if swap.pos != "aside" and not swap.trusted]
    gains = dict(zip(scored, fluency.edit_gains(passage.text, scored), strict=True))
    slots = []
    for span, group in groupby(offered, lambda swap: swap.span):
        options = [
            swap.edit._replace(confidence=round(sure, 3))
            for swap in group
            if (sure := _confidence(passage, swap, gains.get(swap.edit))) >= MIN_CONFIDENCE
        ]
        if options:
            options.sort(key=lambda edit: -edit.confidence)
            start, end = passage.tokens[span.start].start, passage.tokens[span[-1]].end
            slots.append(Slot(start, end, tuple(options)))
    return slots


def _confidence(passage: Passage, swap: Swap, gain: float | None) -> float:
    if swap.trusted:
        return TRUSTED_CONFIDENCE
    return acceptance.confidence(acceptance.signals(passage, swap, gain))


def offers(passage: Passage, own: UserSynonyms | None) -> list[Swap]:
    """All that grammar allows, in the text's order. Spans are equal or apart."""
    is_open, phrases = open_tokens(passage), fixed_phrases(passage)
    found = swaps(passage, phrases, own)
    in_phrase = {at for swap in found if len(swap.span) > 1 for at in swap.span}
    others = (
        *fillers(passage, is_open),
        *asides(passage, is_open),
        *reorderings(passage, is_open, phrases),
    )
    # One that starts a longer head joins that head's slot.
    heads = {swap.span.start: swap.span for swap in found}
    found += [
        swap._replace(span=heads.get(swap.span.start, swap.span))
        for swap in others
        if swap.span.start in heads or swap.span.start not in in_phrase
    ]
    return sorted(found, key=lambda swap: swap.span.start)


def _shortlist(passage: Passage, offered: list[Swap]) -> list[Swap]:
    """The swaps most likely to pass, spread over many words, in the text's order."""
    trusted = Counter(swap.span for swap in offered if swap.trusted)
    offered = [
        swap
        for swap in offered
        if swap.trusted or swap.edit.kind != "synonym" or trusted[swap.span] < ENOUGH_TRUSTED
    ]
    prior = {swap: _confidence(passage, swap, None) for swap in offered}
    taken: Counter[range] = Counter()
    worth = {}
    for swap in sorted(offered, key=lambda swap: -prior[swap]):
        worth[swap] = prior[swap] - _LESS_TELLING.get(swap.pos, 0) - 0.05 * taken[swap.span]
        taken[swap.span] += 1
    best = set(sorted(worth, key=lambda swap: -worth[swap])[:MAX_JUDGED])
    return [swap for swap in offered if swap in best]
