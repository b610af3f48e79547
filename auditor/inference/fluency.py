"""How natural a text or an edit reads, by GPT-2."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from auditor.edits import Edit
from auditor.inference.loading import Lazy
from auditor.inference.similarity import passages

if TYPE_CHECKING:
    from auditor.inference.gpt2 import Gpt2

FOLLOWING_TOKENS = 3
LEAD_CHARS = 60
TAIL_CHARS = 60


def _load() -> "Gpt2":
    from auditor.inference.gpt2 import Gpt2

    return Gpt2()


language_model = Lazy(_load)


def perplexities(texts: Sequence[str]) -> list[float]:
    """Perplexity of each whole text, of any length; 1 for an empty one."""
    if not texts:
        return []
    model = language_model()
    rows = model.loaded.token_ids(texts)
    totals = model.log_likelihoods(rows)
    return [math.exp(-total / max(1, len(row))) for total, row in zip(totals, rows, strict=True)]


def edit_gains(text: str, edits: Sequence[Edit]) -> list[float]:
    """The change in log-likelihood, in nats, that each edit makes on its own.

    It is taken over the changed tokens and the three after them, given the edit's passage and a
    few words before it. Time grows with the number of edits and of passages that hold one.
    """
    spans = passages(text)
    starts = [start for start, _ in spans]
    by_passage = defaultdict(list)
    for edit in dict.fromkeys(edits):
        by_passage[bisect_right(starts, edit.start) - 1].append(edit)
    groups = []
    for index, inside in by_passage.items():
        start = _word_start(text, starts[index] - LEAD_CHARS, starts[index])
        end = max(edit.end for edit in inside) + TAIL_CHARS
        edited = [text[start : edit.start] + edit.new + text[edit.end : end] for edit in inside]
        groups.append(_compared(text[start:end], edited))
    changes = language_model().gains(groups) if groups else []
    gains = dict(zip(chain.from_iterable(by_passage.values()), changes, strict=True))
    return [gains[edit] for edit in edits]


def _word_start(text: str, earliest: int, latest: int) -> int:
    """The first place in the range where a token starts: GPT-2's tokens begin with their space."""
    if earliest <= 0:
        return 0
    space = re.search(r"\s", text[earliest:latest])
    return earliest + (space.start() if space else 0)


def _compared(original: str, edited: list[str]) -> list[tuple[list[int], list[int]]]:
    """For each edited text, the original's tokens and its own, up to just past the change."""
    old, *rows = language_model().loaded.token_ids([original, *edited])
    pairs = []
    for new in rows:
        head = _shared(old, new)
        unread = max(0, _shared(old[head:][::-1], new[head:][::-1]) - FOLLOWING_TOKENS)
        pairs.append((old[: len(old) - unread], new[: len(new) - unread]))
    return pairs


def _shared(first: list[int], second: list[int]) -> int:
    """The length of the common prefix."""
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
