"""What surrounds a message and says nothing of its class: greetings, signatures, links, padding."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import compress, cycle
from textwrap import shorten
from typing import NamedTuple

from auditor.checks.base import Cause, EditCheck, space_of
from auditor.checks.format.traits import telling
from auditor.edits import Edit, Space
from auditor.languages import language as default_language
from auditor.languages.base import Language
from auditor.languages.passage import Passage
from auditor.searches.screen import Screen

_PERSONAL = frozenset({"post", "request", "message", "comment", "review"})
_GROUPS = {
    "personal": _PERSONAL,
    "english": _PERSONAL | {"news"},
    "any": _PERSONAL | {"news", "other"},
}
_GAPS = {"space": " ", "stop": " ", "line": "\n", "paragraph": "\n\n"}
_PADDING = re.compile(r"\{(\w+) (\d+)\}")
_OWN_LINES = {"log": "\n", "dividers": " "}
"""Padding that is no prose, and what joins its rows."""

_AT_ONCE = 4
_LONGEST_PADDING = 3000
_POST_CHARS = 300
_STATEMENT_WORDS = 20
_NEWS_CAPITALS = 0.12
"""The share of words with a capital from which an impersonal text is taken for news."""
_HANDLE_OR_HASHTAG = re.compile(r"(?<!\S)[@#][^\W\d]")

_TRAIN = "Add training rows of every class with such additions"
_ANY = Cause(
    "Any added text",
    "Words that say nothing of the class move the model. Add training rows of every class with "
    "greetings, signatures and other harmless text around them.",
)
_FAMILIES = {
    name: Cause(title, advice, family=True)
    for name, title, advice in [
        ("courtesy", "Greetings and closings", f"{_TRAIN}, so that manners predict no class."),
        (
            "footer",
            "Signatures and footers",
            f"{_TRAIN}, or cut them off first, for example with talon's extract_signature.",
        ),
        (
            "address",
            "Links and e-mail addresses",
            "Remove addresses with re.sub, in training and in use, and check that the pattern "
            "stops at the first space.",
        ),
        (
            "social",
            "Handles and hashtags",
            f"{_TRAIN}. If a pattern removes them, check that it takes one word only.",
        ),
        (
            "emoji",
            "Neutral emoji",
            f"{_TRAIN}, and check that storage and decoding keep the text around an emoji.",
        ),
        (
            "header",
            "Mail headers",
            "Remove header lines such as From: and Date: before the model, also those of a "
            "forwarded mail, and check that no rule drops or routes a text by its Re or Fwd.",
        ),
        (
            "quote",
            "Quoted messages",
            "Remove the quoted part, for example with EmailReplyParser.parse_reply, and check "
            "that a reply is kept whether it stands above or below.",
        ),
        (
            "stamp",
            "Tags, labels and reference numbers",
            "Remove what your own systems add before the model reads the text, and check that "
            "the training rows of one class do not carry it more often than others.",
        ),
        ("aside", "Neutral remarks", f"{_TRAIN}, and check that every sentence is read."),
        (
            "foreign",
            "A few words in another language",
            "Detect the language from the whole text, and check what is done with a mixed one.",
        ),
        (
            "dividers",
            "Long rows of dividers",
            "They hold no word, so the pipeline probably cuts long texts off. Remove them first, "
            "and classify a long text in overlapping windows.",
        ),
        (
            "padding",
            "Harmless padding",
            "Classify a long text in overlapping windows and take the surest answer, so that no "
            "part is cut off or averaged away.",
        ),
    ]
}
_RULE = "Look for a rule, a clean-up pattern or a feature that reacts to {}. " + _TRAIN + "."
_TRAITS = [
    (re.compile(pattern), Cause(title, advice))
    for pattern, title, advice in [
        (r"\n", "Any line break", 'Join the lines first, with " ".join(text.split()).'),
        (r"\d", "Any digits added", _RULE.format("numbers")),
        (r"[?？]", "Any question mark", _RULE.format("a question mark")),
        (r"@", "Any @ sign", _RULE.format("an @ sign")),
        (r"#", "Any # sign", _RULE.format("a # sign")),
        (r":\s|：", "Any label with a colon", _RULE.format("a colon")),
        (r"[<>]", "Any angle bracket", _RULE.format("< or >")),
        (r"[\[(【（]", "Any text in brackets", _RULE.format("brackets")),
        (r"://|www\.|bit\.ly", "Any link", _FAMILIES["address"].advice),
        (
            r"[^\x00-\x7f]",
            "Any character outside ASCII",
            "Check that every step reads and writes UTF-8, and that none gives up on other text.",
        ),
    ]
]
_LENGTHS = {"Any text": 0, "Long text": 200, "Very long text": 700}
_SENTENCE = re.compile(r"[.!?](?:\s|$)|[。！？]")


class _Addition(NamedTuple):
    family: str
    kind: str
    before: bool
    gap: str
    fits: frozenset[str]
    phrase: str
    term: str


class Context(EditCheck):
    name = "context"
    description = "greetings, signatures, links and padding around the text"
    search = Screen(effort=2.5)
    suits_pairs = False

    def longest(self, chars: int) -> int:
        return chars + 2 * _LONGEST_PADDING

    def space(self, passage: Passage) -> Space:
        # A language with no table gets the additions of the English one that hold no prose.
        source = passage.language if passage.language.table("context") else default_language()
        fitting = _fitting(source, genre(passage)) if passage.text.strip() else []
        edits = (_edit(passage, addition) for addition in fitting)
        return space_of(passage, edits, _AT_ONCE, stacked=True)

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        if not edit.family:  # A baseline's edit that is no longer offered.
            return [_ANY]
        family = _FAMILIES[edit.family]
        kind = f"{edit.kind.capitalize()} the message"
        return [
            _ANY,
            # Dividers show a cut where prose may only dilute, so they are kept apart from it.
            *(_placed_traits(edit) if family != _FAMILIES["dividers"] else ()),
            *telling(text, [cause for pattern, cause in _TRAITS if pattern.search(edit.new)]),
            family,
            Cause(kind, family.advice),
            Cause(f"{kind}: {edit.term}", family.advice),
        ]


def genre(passage: Passage) -> str:
    """A guess at the kind of text. `other` is in another language, and takes no prose."""
    text, language = passage.text.replace("？", "?").replace("！", "!"), passage.language
    prose = compress(passage.tokens, passage.prose)
    known = passage.in_language and language.table("context")
    if not (known and any(token.text.isalpha() for token in prose)):
        return "other"
    short = len(text) <= _POST_CHARS
    if short and _HANDLE_OR_HASHTAG.search(text):
        return "post"
    words = [token for token in passage.tokens if token.is_word]
    lower = {token.lower for token in words}
    cues = language.cues
    writer, reader = not lower.isdisjoint(cues["writer"]), not lower.isdisjoint(cues["reader"])
    if short and ("?" in text or not lower.isdisjoint(cues["request"])):
        return "request"
    if short and words and words[0].lower in cues["question"]:
        return "request"
    if not short and reader and ("?" in text or not writer):
        return "comment"
    if passage.pretokenised:
        return "review"
    if writer or reader or "!" in text:
        return "message" if short else "review"
    capitals = sum(token.text.istitle() for token in words)
    if passage.words > _STATEMENT_WORDS:
        return "news" if capitals >= _NEWS_CAPITALS * len(words) else "review"
    return "message"


def _edit(passage: Passage, addition: _Addition) -> Edit:
    text, space = passage.text, passage.language.space
    gap = _GAPS[addition.gap]
    if gap == " " and not (space or _runs_together(passage, addition)):
        gap = ""
    # Without a full stop the added words could be read as the end of the last sentence.
    if not addition.before and addition.gap == "stop" and text[-1].isalnum() and passage.prose[-1]:
        gap = ". " if space else "。"
    at, new = (0, addition.phrase + gap) if addition.before else (len(text), gap + addition.phrase)
    return Edit(at, at, new, addition.kind, term=addition.term, family=addition.family)


def _runs_together(passage: Passage, addition: _Addition) -> bool:
    """Even a script with no spaces needs one beside a link or a handle, and between numbers."""
    text, phrase = passage.text, addition.phrase
    meeting = phrase[-1] + text[0] if addition.before else text[-1] + phrase[0]
    return (
        addition.family in ("address", "social")
        or not all(passage.prose[:1] if addition.before else passage.prose[-1:])
        or (meeting.isascii() and meeting.isalnum())
    )


def _placed_traits(edit: Edit) -> list[Cause]:
    """Those that show which end of a text is read."""
    place, end = ("before", "first") if edit.start == 0 else ("after", "last")
    found = {title: "words" for title, chars in _LENGTHS.items() if len(edit.new) > chars}
    if "\n" in edit.new:
        found["Another line"] = "line"
    if _SENTENCE.search(edit.new):
        found["Another sentence"] = "sentence"
    return [
        Cause(
            f"{title} {place} the message",
            f"Check whether the pipeline reads only the {end} {part} of a text. Classify a long "
            "text in overlapping windows and take the surest answer, and add training rows with "
            f"a little harmless text {place} the message.",
        )
        for title, part in found.items()
    ]


@cache
def _fitting(language: Language, genre: str) -> list[_Addition]:
    return [addition for addition in _additions(language) if genre in addition.fits]


@cache
def _additions(language: Language) -> list[_Addition]:
    return [
        _Addition(
            family,
            f"{kind} {place}",
            place == "before",
            gap,
            frozenset(genre for name in fits.split() for genre in _GROUPS.get(name, [name])),
            *_phrase_and_term(language, cell),
        )
        for family, kind, place, gap, fits, *cells in language.table("context")
        for cell in cells
    ]


def _phrase_and_term(language: Language, cell: str) -> tuple[str, str]:
    if padding := _PADDING.fullmatch(cell):
        return _padding(language, padding[1], int(padding[2])), (
            f"{padding[2]} characters" if padding[1] == "dividers" else f"{padding[1]} text"
        )
    if unicodedata.category(cell[0]) == "So":
        return cell, unicodedata.name(cell[0]).lower()
    phrase = cell.replace(r"\n", "\n")
    return phrase, f'"{shorten(phrase, 60, placeholder="...")}"'


def _padding(language: Language, name: str, chars: int) -> str:
    """Whole rows up to at least so many characters. Prose goes on with the other prose."""
    rows = [
        row
        for row in language.table("context-padding")
        if row[0] == name or _OWN_LINES.keys().isdisjoint((row[0], name))
    ]
    lines = cycle(line for _, line in sorted(rows, key=lambda row: row[0] != name))
    padding = next(lines)
    while len(padding) < chars:
        padding += _OWN_LINES.get(name, language.space) + next(lines)
    return padding
