"""The model-written table of substitutes that keep a word's sense, and its guards."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from auditor.languages import language
from auditor.languages.english.tokens import ASSETS, asset_lines, tokenise
from auditor.languages.passage import Passage

NEWS_FILE = "trusted-news.txt"
TRUSTED_KINDS = {
    NEWS_FILE: "synonym",
    "trusted-posts.txt": "phrase",
    "trusted-reviews.txt": "synonym",
    "trusted-words.txt": "synonym",
    "trusted-phrases.txt": "phrase",
    "trusted-understatements.txt": "understatement",
}
"""The files whose lines need no language model, and the kind of edit that each makes."""
_MENTION_OR_TAG = re.compile(r"(?<![\w&])[@#][^\W\d]\w")


class Entry(NamedTuple):
    """One head of a line of the table."""

    pos: str
    head: tuple[str, ...]
    substitutes: tuple[str, ...]
    guards: dict[str, frozenset[str]]
    """By name: `next`, `prev` or `tag` after `+` or `-`, and `attr` and `post`, with no list."""
    kind: str = "synonym"
    trusted: bool = False
    news: bool = False
    """Seldom part of a name, and so safe in a headline in Title Case."""

    def allows(self, passage: Passage, span: range) -> bool:
        """Whether every guard holds for the head at these tokens."""
        before, after = span.start - 1, span.stop
        # A guard may name a contraction whole or by its parts. A text's ends count as full stops.
        beside = {
            "prev": {
                passage.lower(before) or ".",
                passage.lower(before - 1) + passage.lower(before),
                tag_at(passage, before),
            },
            "next": {
                passage.lower(after) or ".",
                passage.lower(after) + passage.lower(after + 1),
                tag_at(passage, after),
            },
            "tag": {passage.tags[span.start]},
        }
        for name, words in self.guards.items():
            if name == "attr":
                if not tag_at(passage, after).startswith("NN"):
                    return False
            elif name == "post":
                if not _MENTION_OR_TAG.search(passage.text):
                    return False
            elif words.isdisjoint(beside[name[1:]]) == (name[0] == "+"):
                return False
        return True

    def names_context(self) -> bool:
        """Whether the line was written for particular neighbouring words."""
        return "+next" in self.guards or "+prev" in self.guards


def tag_at(passage: Passage, at: int) -> str:
    """A word's tag; empty for a mark, and outside the text."""
    return passage.tags[at] if passage.lower(at) and passage.tags[at][0].isalpha() else ""


@cache
def word_class(name: str) -> frozenset[str]:
    """The words and tags that a guard means by `@name`."""
    if name == "judgement":
        return frozenset(" ".join(asset_lines("judgements.txt")).split())
    return frozenset(dict(language("en").table("word-classes"))[name].split())


@cache
def _listed(words: str) -> frozenset[str]:
    parts = (word_class(word[1:]) if word[:1] == "@" else {word} for word in words.split("|"))
    return frozenset().union(*parts)


def parse(line: str, file: str = "") -> list[Entry]:
    """An entry for each head. Among the substitutes, `=` stands for the line's heads."""
    pos, heads, substitutes, *guards = line.split("\t")
    named = (guard.partition(":") for guard in " ".join(guards).split())
    listed = {name: _listed(words) for name, _, words in named}
    news = tuple(substitutes.replace("=", heads).split(", "))
    kind, trusted = TRUSTED_KINDS.get(file, "synonym"), file in TRUSTED_KINDS
    split = (tuple(token.lower for token in tokenise(head)) for head in heads.split(", "))
    return [Entry(pos, head, news, listed, kind, trusted, file == NEWS_FILE) for head in split]


@cache
def entries() -> dict[str, list[Entry]]:
    """The entries by their head's first word, the trusted ones last."""
    judged = sorted(file.name for file in ASSETS.iterdir() if file.name.startswith("substitutes-"))
    by_word = defaultdict(list)
    for name in (*judged, *TRUSTED_KINDS):
        for line in asset_lines(name):
            for entry in parse(line, name):
                by_word[entry.head[0]].append(entry)
    return dict(by_word)
