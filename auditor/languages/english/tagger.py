"""Penn Treebank tags from a small perceptron. It ignores case and takes names for nouns."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from lemminflect import getAllLemmas
from numpy.typing import NDArray

from auditor.languages.english.tokens import ASSETS


def part_of_speech(tag: str) -> str:
    """WordNet's letter for a tag, or `x` for a function word or mark."""
    return {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}.get(tag[:2], "x")


@lru_cache(maxsize=100_000)
def _readings(word: str) -> str:
    """What a dictionary says that the word can be."""
    found = getAllLemmas(word.rpartition("-")[2]) if word[0].isalpha() else {}
    readings = [pos + "=" * (word in lemmas) for pos, lemmas in sorted(found.items())]
    return "".join(readings) + "-" * ("-" in word) + "0" * word[0].isdigit()


def features(words: Sequence[str], at: int, tags: Sequence[str]) -> list[str]:
    """The evidence for one lower-cased word's tag, given the tags before it."""
    far_left, left, word, right, far_right = (
        words[index] if 0 <= index < len(words) else "." for index in range(at - 2, at + 3)
    )
    before, last = ["^", "^", *tags[max(at - 2, 0) : at]][-2:]
    own, following = _readings(word), _readings(right) or right
    values = [
        *(word, word[-1:], word[-2:], word[-3:], word[-4:], own, f"{own} {word[-2:]}"),
        *(last, f"{before} {last}", f"{last} {word}", f"{last} {own}", left, far_left),
        *(right, right[-2:], f"{own} {following}", f"{word} {following}", f"{last} {following}"),
        *(f"{following} {_readings(far_right) or far_right}", f"{left} {own}"),
    ]
    return [f"{number} {value}" for number, value in enumerate(values)]


@cache
def _model() -> tuple[dict[str, int], NDArray[np.int8], list[str]]:
    with (ASSETS / "tagger.npz").open("rb") as file, np.load(file) as saved:
        names = saved["features"].tobytes().decode().split("\n")
        return (
            {name: row for row, name in enumerate(names)},
            saved["weights"],
            saved["tags"].tolist(),
        )


def tag(words: Sequence[str]) -> list[str]:
    """One tag for each lower-cased token of a sentence."""
    row_of, weights, names = _model()
    tags: list[str] = []
    for at in range(len(words)):
        rows = [row_of[name] for name in features(words, at, tags) if name in row_of]
        tags.append(names[weights.take(rows, axis=0).sum(axis=0).argmax()])
    return tags
