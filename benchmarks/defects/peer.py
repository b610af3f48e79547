"""Spend a budget on Giskard's text transformations, and collect the flips.

Giskard needs an environment of its own: pip install "giskard==2.19.*" importlib_metadata
"""

import json
import random
import subprocess
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from itertools import chain, zip_longest
from pathlib import Path

from benchmarks.defects.pipeline import Classifier, load_rows
from benchmarks.defects.scoring import Flip
from benchmarks.files import WORK

SCRIPT = Path(__file__).with_name("giskard_edits.py")


def giskard_edits(python: Path, texts: list[str], seed: int) -> dict[str, list[str]]:
    """Each transformation's version of each text. The result is kept in the work folder."""
    content = json.dumps(texts)
    key = blake2b(content.encode() + SCRIPT.read_bytes(), digest_size=8).hexdigest()
    kept = WORK / "giskard" / f"{key}-{seed}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        source, unfinished = kept.with_suffix(".texts"), kept.with_suffix(".part")
        source.write_text(content)
        subprocess.run([python, "-I", SCRIPT, str(seed), source, unfinished], check=True)
        unfinished.replace(kept)
    edits: dict[str, list[str]] = json.loads(kept.read_text())
    return edits


def spread(
    texts: Sequence[str], edits: Mapping[str, Sequence[str]], budget: int
) -> list[tuple[str, str]]:
    """Choose (text, edited text) pairs that hold at most `budget` different texts.

    The transformations take turns. One that has no text left to change leaves its turns to the
    others, and no text is paid for twice.
    """
    queues = [
        [(text, edited) for text, edited in zip(texts, versions, strict=True) if edited != text]
        for versions in edits.values()
    ]
    pairs: list[tuple[str, str]] = []
    asked: set[str] = set()
    for pair in filter(None, chain.from_iterable(zip_longest(*queues))):
        if len(asked) + len(set(pair) - asked) > budget:
            break
        asked.update(pair)
        pairs.append(pair)
    return pairs


def giskard_flips(
    model: Classifier, dataset: str, python: Path, *, seed: int, budget: int
) -> tuple[list[Flip], int]:
    """Give the flips, those of misclassified texts too, and the queries spent."""
    rows = load_rows(dataset, "test")
    texts = [row.text for row in random.Random(seed).sample(rows, len(rows))]
    pairs = spread(texts, giskard_edits(python, texts, seed), budget)
    asked = sorted(set(chain.from_iterable(pairs)))
    labels = dict(zip(asked, model(asked), strict=True))
    flips = [Flip(edited, labels[text]) for text, edited in pairs if labels[edited] != labels[text]]
    return flips, len(asked)
