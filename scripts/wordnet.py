"""Read WordNet 3.0's plain-text database, as Debian's `wordnet-base` installs it."""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path("/usr/share/wordnet")
ASSETS = Path(__file__).parent.parent / "auditor" / "languages" / "english" / "assets"
FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}

Key = tuple[str, str]
"""A part of speech, and either a lemma or a synset's offset."""


class Synset(NamedTuple):
    lemmas: list[str]
    """Cased as in WordNet, with spaces between words."""
    pointers: list[tuple[str, Key]]
    gloss: str


def synsets() -> dict[Key, Synset]:
    found = {}
    for pos, name in FILES.items():
        for line in (FOLDER / f"data.{name}").read_text().splitlines():
            if line.startswith(" "):
                continue
            head, _, gloss = line.partition(" | ")
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            lemmas = [re.sub(r"\(\w+\)$", "", word).replace("_", " ") for word in fields[4:end:2]]
            pointers = [
                (fields[at], (fields[at + 2].replace("s", "a"), fields[at + 1]))
                for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            ]
            found[pos, fields[0]] = Synset(lemmas, pointers, gloss.strip())
    return found


def senses() -> dict[Key, list[Key]]:
    """Each lemma's synsets, commonest first."""
    found = {}
    for pos, name in FILES.items():
        for line in (FOLDER / f"index.{name}").read_text().splitlines():
            if not line.startswith(" "):
                fields = line.split()
                found[pos, fields[0]] = [(pos, offset) for offset in fields[-int(fields[2]) :]]
    return found


def notice() -> str:
    lines = (FOLDER / "data.adv").read_text().splitlines()
    return "".join(
        re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in lines if line[0] == " "
    )
