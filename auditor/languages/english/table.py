"""The model-written table of substitutes that keep a word's sense, and its guards."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from auditor.languages.english.tokens import ASSETS, asset_lines, tokenise
from auditor.languages.passage import Passage


class Entry(NamedTuple):
    """One line of the table."""

    pos: str
    head: tuple[str, ...]
    substitutes: tuple[str, ...]
    guards: dict[str, frozenset[str]]
    """By name: `+next`, `-next`, `+prev`, `-prev`, and `attr`, which lists no words."""

    def allows(self, passage: Passage, span: range) -> bool:
        """Whether every guard holds for the head at these tokens."""
        before, after = span.start - 1, span.stop
        # A guard may name a contraction whole or by its parts. A text's ends count as full stops.
        beside = {
            "prev": {
                passage.lower(before) or ".",
                passage.lower(before - 1) + passage.lower(before),
            },
            "next": {passage.lower(after) or ".", passage.lower(after) + passage.lower(after + 1)},
        }
        for name, words in self.guards.items():
            if name == "attr":
                if not any(tag.startswith("NN") for tag in passage.tags[after : after + 1]):
                    return False
            elif words.isdisjoint(beside[name[1:]]) == (name[0] == "+"):
                return False
        return True

    def names_context(self) -> bool:
        """Whether the line was written for particular neighbouring words."""
        return "+next" in self.guards or "+prev" in self.guards


def parse(line: str) -> Entry:
    pos, head, substitutes, *guards = line.split("\t")
    named = (guard.partition(":") for guard in " ".join(guards).split())
    return Entry(
        pos,
        tuple(token.lower for token in tokenise(head)),
        tuple(substitutes.split(", ")),
        {name: frozenset(words.split("|")) for name, _, words in named},
    )


@cache
def entries() -> dict[str, list[Entry]]:
    """The lines by their head's first word."""
    by_word = defaultdict(list)
    for name in sorted(file.name for file in ASSETS.iterdir()):
        if name.startswith("substitutes-"):
            for entry in map(parse, asset_lines(name)):
                by_word[entry.head[0]].append(entry)
    return dict(by_word)
