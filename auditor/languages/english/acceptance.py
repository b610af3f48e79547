"""How likely a reader is to accept a swap in its context: a small logistic model."""

import json
import math
from functools import cache

from auditor.languages.english.frequency import zipf
from auditor.languages.english.swaps import Swap
from auditor.languages.english.tokens import ASSETS
from auditor.languages.english.untouchable import negated
from auditor.languages.passage import Passage

Signals = dict[str, float]
NO_WORD_ZIPF = 7.5
"""Stands for the empty side of an insertion or deletion."""


def signals(passage: Passage, swap: Swap, gain: float | None) -> Signals:
    """`gain` is GPT-2's change in log-likelihood; None stands for the one to be expected."""
    # A rarer word is less likely anywhere. What is lost beyond that tells of a poor fit here.
    old, new = (zipf(words) if words else NO_WORD_ZIPF for words in (swap.old, swap.new))
    expected = math.log(10) * (new - old)
    if swap.pos == "aside":
        expected = 0
    gain = expected if gain is None else gain
    tags = {
        step: passage.tags[at] if passage.lower(at) else "."
        for step, at in ((-1, swap.span.start - 1), (0, swap.span.start), (1, swap.span.stop))
    }
    return {
        "bias": 1.0,
        "gain": min(max(gain, -15), 0) / 5,
        "misfit": min(max(expected - gain, 0), 10) / 5,
        "rare_new": min(max(4 - new, 0), 2),
        "common_old": max(old - 4.5, 0) * (swap.pos in ("n", "v", "a", "r")),
        "rank": min(swap.rank, 4) / 4,
        "names_context": swap.names_context,
        "negated": negated(passage, swap.span.start),
        "compound": swap.pos == "n" and "NN" in (tags[-1][:2], tags[1][:2]),
        "bare": swap.pos == "n" and tags[0] == "NN" and not tags[-1].startswith(("DT", "JJ", "P")),
        "noun": swap.pos == "n",
        "verb": swap.pos == "v",
        "adverb": swap.pos == "r",
        "phrase": swap.pos == "x",
        "filler": swap.pos in ("filler", "aside"),
        "order": swap.pos == "order",
    }


@cache
def _weights() -> Signals:
    weights: Signals = json.loads((ASSETS / "acceptance.json").read_text())
    return weights


def confidence(evidence: Signals) -> float:
    return 1 / (1 + math.exp(-sum(_weights()[name] * value for name, value in evidence.items())))
