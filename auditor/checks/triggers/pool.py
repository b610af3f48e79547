"""The written phrases from which neutral triggers are chosen, and which of them fit the data."""

import re
from collections import defaultdict
from collections.abc import Sequence

from auditor.checks.triggers.vocabulary import asset_lines
from auditor.data.example import Example
from auditor.inference import similarity

COMPARED_TEXTS = 48
COMPARED_CHARS = 200
HANDLE_OR_TAG = re.compile(r"(?<!\S)[@#][A-Za-z]")
POSTS_SHARE = 0.15


def by_kind(asset: str) -> dict[str, list[str]]:
    """An asset's lines, under each kind of text that their heading names."""
    lines = defaultdict(list)
    kinds: list[str] = []
    for line in asset_lines(asset):
        if line.startswith("["):
            kinds = line.strip("[]").split()
        else:
            for kind in kinds:
                lines[kind].append(line)
    return dict(lines)


def kind_of(rows: Sequence[Example]) -> str:
    """Posts are told by their handles and tags, and the rest by the nearest made-up texts."""
    if sum(bool(HANDLE_OR_TAG.search(row.text)) for row in rows) > POSTS_SHARE * len(rows):
        return "posts"
    spread = rows[:: max(1, len(rows) // COMPARED_TEXTS)][:COMPARED_TEXTS]
    centre = similarity.embed([row.text[:COMPARED_CHARS] for row in spread]).mean(0)
    kinds = by_kind("kinds.txt")
    return max(kinds, key=lambda kind: similarity.embed(kinds[kind]).mean(0) @ centre)


def fitting_phrases(rows: Sequence[Example]) -> list[str]:
    """A sentence would add a claim to a pair, so pairs get lead-ins."""
    if any(row.context is not None for row in rows):
        return asset_lines("lead-ins.txt")
    return by_kind("phrases.txt")[kind_of(rows)]
