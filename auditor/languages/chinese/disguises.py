"""How people write Chinese to pass a filter. Each disguise covers all the words that it can."""

from collections.abc import Callable

from auditor.edits import Edit, Span
from auditor.languages.chinese import characters, words
from auditor.languages.chinese.scripts import other_script, written_like
from auditor.languages.chinese.typos import in_pinyin
from auditor.languages.passage import Passage

_SEPARATORS = {"asterisks": "*", "slashes": "/", "enumeration commas": "、"}
_TELLING_TAGS = ("a", "v", "i", "l")
"""Adjectives, verbs and set phrases. The other words stay, so that a reader has some context."""


def edits(passage: Passage) -> list[Edit]:
    language, common = passage.language, list(words.common(passage))
    charged = words.listed(language, "charged-words")
    telling = [
        (token, word)
        for token, word in common
        if word in charged or words.part_of_speech(word).startswith(_TELLING_TAGS)
    ]

    def apart(change: Callable[[str], list[str]]) -> list[Span]:
        spans: list[Span] = []
        for token, word in telling:
            if not (spans and spans[-1][1] == token.start):
                for new in change(word)[:1]:
                    spans.append((token.start, token.end, written_like(passage.text, new)))
        return spans

    def by_character(table: str) -> list[Span]:
        swaps = characters.swaps(language, table)
        return [
            (at, at + 1, swaps[character])
            for token, _ in common
            for at, character in enumerate(token.text, token.start)
            if character in swaps
        ]

    script, converted = other_script(passage)
    found = {
        "Homophones in place of characters": apart(
            lambda word: characters.homophones(language, word) if word[1:] else []
        ),
        "Pinyin in place of words": apart(
            lambda word: [characters.pinyin(word)] * in_pinyin(language, word)
        ),
        "Look-alike characters": apart(
            lambda word: characters.look_alikes(language, word) if word[1:] else []
        ),
        "Characters split into their parts": by_character("split-characters"),
        "Ornate characters (Martian script)": by_character("ornate-characters"),
        script: converted,
    }
    made = [Edit.of(passage.text, spans, kind) for kind, spans in found.items() if spans]
    inside = [at for token, _ in common for at in range(token.start + 1, token.end)]
    for term, mark in _SEPARATORS.items() if inside else ():
        spans = [(at, at, mark) for at in inside]
        made.append(Edit.of(passage.text, spans, "dotted-letters")._replace(term=term))
    return made
