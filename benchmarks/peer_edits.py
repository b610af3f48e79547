"""What other tools do with a budget of queries. Each counts flips of texts that were right."""

import re
import string
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from auditor.data.example import Example
from benchmarks.defects.pipeline import top_label

Scores = dict[str, float]
Scorer = Callable[[list[str]], list[Scores]]

_MAX_DISTANCE = 30
"""DeepWordBug's limit on changed characters."""


class Haul(NamedTuple):
    flipped: int
    queries: int

    @property
    def per_thousand(self) -> float:
        return 1000 * self.flipped / max(1, self.queries)


def one_edit_each(
    score: Scorer, rows: Sequence[Example], edited: Sequence[str], budget: int
) -> Haul:
    """No query goes to a text that the edit leaves alone, or to the edit of a misclassified one."""
    pairs = [(row, text) for row, text in zip(rows, edited, strict=True) if text != row.text]
    flipped = queries = 0
    while pairs and (size := (budget - queries) // 2):
        batch, pairs = pairs[:size], pairs[size:]
        firsts = score([row.text for row, _ in batch])
        right = [
            pair
            for pair, first in zip(batch, firsts, strict=True)
            if top_label(first) == pair[0].label
        ]
        answers = score([text for _, text in right]) if right else []
        flipped += sum(
            top_label(a) != row.label for (row, _), a in zip(right, answers, strict=True)
        )
        queries += len(batch) + len(right)
    return Haul(flipped, queries)


def random_slip(text: str, random: Random) -> str:
    """One letter of one word of four letters or more is swapped, changed, dropped or added."""
    if not (words := list(re.finditer(r"[^\W\d_]{4,}", text))):
        return text
    word = random.choice(words)
    return text[: word.start()] + random.choice(_bugs(word[0], random)) + text[word.end() :]


def deep_word_bug(score: Scorer, rows: Sequence[Example], budget: int, random: Random) -> Haul:
    """After Gao et al. (2018). It reads scores, and ranks words by hiding one at a time."""
    flipped = queries = 0

    def counted(texts: list[str]) -> list[Scores]:
        nonlocal queries
        queries += len(texts)
        return score(texts)

    for row in rows:
        if queries >= budget:
            break
        flipped += top_label(counted([row.text])[0]) == row.label and _bugged(counted, row, random)
    return Haul(flipped, queries)


def _bugged(score: Scorer, row: Example, random: Random) -> bool:
    words, label = row.text.split(), str(row.label)

    def with_word(at: int, word: str) -> str:
        return " ".join([*words[:at], word, *words[at + 1 :]])

    places = [at for at, word in enumerate(words) if len(word) > 2]
    hidden = score([with_word(at, "[UNK]") for at in places]) if places else []
    ranked = sorted(zip((scores[label] for scores in hidden), places, strict=True))
    for _, at in ranked[:_MAX_DISTANCE]:
        bugs = _bugs(words[at], random)
        answers = score([with_word(at, bug) for bug in bugs])
        if any(top_label(scores) != label for scores in answers):
            return True
        words[at] = min(zip((scores[label] for scores in answers), bugs, strict=True))[1]
    return False


def _bugs(word: str, random: Random) -> list[str]:
    at, letter = random.randrange(len(word) - 1), random.choice(string.ascii_lowercase)
    head, key, tail = word[:at], word[at], word[at + 1 :]
    return [
        head + tail[0] + key + tail[1:],
        head + letter + tail,
        head + tail,
        head + letter + key + tail,
    ]
