"""Word lists drawn from WordNet by scripts/build_lexicon.py."""

import gzip
from functools import cache

from auditor.languages.english.forms import lemmas
from auditor.languages.english.tokens import ASSETS


@cache
def entries(name: str) -> frozenset[str]:
    """The lines of a list: `antonyms`, `names`, `phrases` or `words`."""
    return frozenset(gzip.decompress((ASSETS / f"{name}.txt.gz").read_bytes()).decode().split("\n"))


def opposed(word: str, other: str, tag: str) -> bool:
    return any(
        " ".join(sorted((one, two))) in entries("antonyms")
        for one in (word, *lemmas(word, tag))
        for two in (other, *lemmas(other, tag))
    )
