"""How likely a reader is to accept a swap in its context: a small logistic model."""

import json
import math
from functools import cache

from auditor.edits.english import zipf
from auditor.edits.passage import Passage
from auditor.edits.swaps import Swap
from auditor.edits.tokens import ASSETS
from auditor.edits.untouchable import NEGATIONS

Signals = dict[str, float]


def signals(passage: Passage, swap: Swap, gain: float | None) -> Signals:
    """`gain` is GPT-2's change in log-likelihood; None stands for the one to be expected."""
    # A rarer word is less likely anywhere. What is lost beyond that tells of a poor fit here.
    expected = math.log(10) * (zipf(swap.new) - zipf(swap.old))
    gain = expected if gain is None else gain
    before = [passage.lower(swap.span.start - step) for step in (1, 2, 3)]
    nouns_beside = [
        passage.tags[at].startswith("NN")
        for at in (swap.span.start - 1, swap.span.stop)
        if passage.lower(at)
    ]
    return {
        "bias": 1.0,
        "gain": min(max(gain, -15), 0) / 5,
        "misfit": min(max(expected - gain, 0), 10) / 5,
        "rare_new": min(max(4 - zipf(swap.new), 0), 2),
        "common_old": max(zipf(swap.old) - 4.5, 0) * (swap.pos != "x"),
        "rank": min(swap.rank, 4) / 4,
        "names_context": swap.names_context,
        "negated": not NEGATIONS.isdisjoint(before),
        "compound": swap.pos == "n" and any(nouns_beside),
        "noun": swap.pos == "n",
        "verb": swap.pos == "v",
        "adverb": swap.pos == "r",
        "phrase": swap.pos == "x",
    }


@cache
def _weights() -> Signals:
    weights: Signals = json.loads((ASSETS / "judge.json").read_text())
    return weights


def confidence(evidence: Signals) -> float:
    return 1 / (1 + math.exp(-sum(_weights()[name] * value for name, value in evidence.items())))
