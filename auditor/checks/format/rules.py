"""Rules find the places at which a kind of edit applies, and say what to write there."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from auditor.edits import Span
from auditor.languages.base import Language
from auditor.languages.passage import Passage, cased_like

Rule = Callable[[Passage], list[Span]]
"""Its spans are in the text's order, do not overlap, and each changes something."""
Rewrite = str | Callable[[re.Match[str]], str]

LETTER = r"[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]"
"""Of a script that puts spaces between words."""
HAN = r"[\u3040-\u30ff\u4e00-\u9fff]"
"""A character of Chinese or Japanese, which have no spaces and marks of their own."""
WORD = rf"(?<!\w){LETTER}+(?:['’]{LETTER}+)*(?!\w)"
GAP = r"(?<=\S) (?=\S)"
SENTENCE_GAP = r"(?:(?<=\w{3}[.!?])|(?<=\w [.!?])|(?<=[.!?]{2})) +(?=\w)|(?<=[。！？])(?=\w)"
LINE_END = r"\r?\n"
_STRESSED_WORDS = 3
_HAN_WORD = re.compile(f"{HAN}{{2,}}")


def _editable(passage: Passage, start: int, end: int) -> bool:
    if start < end:
        return passage.editable(start, end)
    return start == 0 or passage.editable(start - 1, start) or passage.editable(end, end + 1)


def every(pattern: str, new: Rewrite, *, anywhere: bool = False) -> Rule:
    """Rewrites each match. Only with `anywhere` does it reach into markup, tags and amounts."""
    find = re.compile(pattern).finditer

    def rule(passage: Passage) -> list[Span]:
        return [
            (*found.span(), written)
            for found in find(passage.text)
            if (written := new if isinstance(new, str) else new(found)) != found[0]
            and (anywhere or _editable(passage, *found.span()))
        ]

    return rule


def each_word(change: Callable[[str], str]) -> Rule:
    return every(WORD, lambda found: change(found[0]))


def each_of(swaps: Mapping[str, str], *, anywhere: bool = False) -> Rule:
    """Replaces each key with its value."""
    pattern = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return every(pattern, lambda found: swaps[found[0]], anywhere=anywhere)


def longest_words(change: Callable[[str], str]) -> Rule:
    """Changes the few words that a writer might stress."""
    everywhere = every(rf"(?<!\S){LETTER}{{4,}}(?![\w'’-])", lambda found: change(found[0]))

    def rule(passage: Passage) -> list[Span]:
        unspaced = [
            (token.start, token.end, change(token.text))
            for token, free in zip(passage.tokens, passage.free, strict=True)
            if free and _HAN_WORD.fullmatch(token.text) and change(token.text) != token.text
        ]
        spans = sorted(everywhere(passage) + unspaced, key=lambda span: span[0] - span[1])
        return sorted(spans[:_STRESSED_WORDS])

    return rule


def around(before: str = "", after: str = "") -> Rule:
    def rule(passage: Passage) -> list[Span]:
        end = len(passage.text)
        return [span for span in [(0, 0, before), (end, end, after)] if span[2]]

    return rule


def wrapped(width: int, line_end: str, at: str = rf"{GAP}|(?<={HAN})(?={HAN})") -> Rule:
    """Breaks lines at a space or between Chinese characters, once they have reached this width."""
    gaps = every(at, line_end)

    def rule(passage: Passage) -> list[Span]:
        spans: list[Span] = []
        for span in gaps(passage):
            if span[0] - (spans[-1][1] if spans else 0) >= width:
                spans.append(span)
        return spans

    return rule


def together(*rules: Rule) -> Rule:
    """All their changes. Of two that overlap, the one that starts first stays."""

    def rule(passage: Passage) -> list[Span]:
        spans: list[Span] = []
        for span in sorted(span for each in rules for span in each(passage)):
            if not spans or (span[0] >= spans[-1][1] and span[1] != spans[-1][0]):
                spans.append(span)
        return spans

    return rule


def in_english(rule: Rule) -> Rule:
    """For a rule that holds English words or habits. Others are a language's `respellings`."""
    return lambda p: rule(p) if p.in_language and p.language.code == "en" else []


@cache
def pairs(language: Language, table: str, back: bool = False) -> dict[str, str]:
    """A table of two columns, from the first to the second or `back`."""
    return {new if back else old: old if back else new for old, new in language.table(table)}


def listed_words(passage: Passage, swaps: Mapping[str, str]) -> Iterator[tuple[int, Span]]:
    """The index and the swap of each listed word. A capital in mid-sentence marks a name."""
    for at, token in enumerate(passage.tokens):
        if token.lower in swaps and passage.free[at]:
            opens = at == 0 or passage.lower(at - 1) in ".!?"
            if (opens or not token.text.istitle()) and not passage.lower(at + 1).startswith("'"):
                yield at, (token.start, token.end, cased_like(token.text, swaps[token.lower]))


def from_table(table: str, *, back: bool = False) -> Rule:
    return lambda passage: [
        span for _, span in listed_words(passage, pairs(passage.language, table, back))
    ]
