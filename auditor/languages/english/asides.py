"""`Honestly, ...` and its like: they mark an opinion as the writer's, and leave it as it was."""

import re
from collections.abc import Iterator
from itertools import pairwise

from auditor.edits import Edit
from auditor.languages.english.fillers import COPULAS, judges
from auditor.languages.english.swaps import Swap
from auditor.languages.english.untouchable import is_dictionary_word
from auditor.languages.passage import Passage, cased_like

CANDID = ("honestly", "frankly", "to be honest", "in truth", "to be frank", "truth be told")
FIRM = ("make no mistake", "no doubt about it", "there is no denying it", "without exaggeration")
OWN_VIEW = ("in my opinion", "in my view")
SUMMING_UP = ("overall", "all in all", "in short", "all told", "when all is said and done")
MAX_NAME_WORDS = 3

_REPORTED = {"said", "says", "reported", "announced", "according"}
_DATELINE = re.compile(r"\([A-Z][\w.]*\) ?[-–—]|^[A-Z][\w.]* [-–—]+ ")
"""A source before a dash, as a news report opens."""
_SPOILERS = frozenset(
    """
    ? : honest opinion think hope hopefully really actually please after short honestly frankly
    frank truth view overall
    """.split()  # noqa: SIM905
)
_OPENING_TAGS = {"DT", "PRP", "PRP$", "EX", "JJ", "NN", "NNS", "IN"}
_FINITE_TAGS = {"VBZ", "VBP", "VBD", "MD"}


def asides(passage: Passage, is_open: list[bool]) -> Iterator[Swap]:
    reported = not _REPORTED.isdisjoint(token.lower for token in passage.tokens)
    if reported or _DATELINE.search(passage.text):
        return
    space = " " * passage.pretokenised
    for span in passage.sentences:
        if len(span) < 4 or not _could_be_opinion(passage, span):
            continue
        first, last = passage.tokens[span.start], passage.tokens[span[-1]]
        whole = passage.text[first.start : last.end]
        verbs = _main_verbs(passage, span)
        states = any(_states(passage, verb) for verb in verbs)
        own_view = any(judges(passage, at) and passage.lower(at - 1) in COPULAS for at in span)
        sums_up = (states or not verbs) and _could_be_verdict(passage, span)
        plain = is_open[span.start] and is_dictionary_word(first.lower)
        if plain and passage.tags[span.start] in _OPENING_TAGS:
            kept = first.text if whole.isupper() or first.text == "I" else first.lower
            for openers in (
                (CANDID + OWN_VIEW * own_view) * states,
                FIRM * (states and own_view),
                SUMMING_UP * sums_up,
            ):
                for rank, aside in enumerate(openers):
                    new = f"{cased_like(whole, aside)}{space}, {kept}"
                    edit = Edit(first.start, first.end, new, "aside", 1.0)
                    yield Swap(span[:1], "", aside, "aside", rank, False, edit)


def _could_be_opinion(passage: Passage, span: range) -> bool:
    """It passes judgement, with few names, no figure, and no aside as yet."""
    words = [passage.lower(at) for at in span]
    names = sum(
        passage.tokens[at].text[0].isupper() and passage.lower(at) != "i" for at in span[1:]
    )
    return (
        names <= MAX_NAME_WORDS
        and all(passage.prose[span.start : span.stop])
        and _SPOILERS.isdisjoint(words)
        and not any(word[0].isdigit() for word in words)
        and (any(judges(passage, at) for at in span) or _describes(passage, span))
    )


def _describes(passage: Passage, span: range) -> bool:
    """It describes something as `it is`, and tells of no event."""
    words, tags = [passage.lower(at) for at in span], passage.tags[span.start : span.stop]
    points = any(one in ("it", "this") and two in ("is", "'s") for one, two in pairwise(words))
    return points and "JJ" in tags and "VBG" not in tags and "VBD" not in tags


def _main_verbs(passage: Passage, span: range) -> list[int]:
    tags = passage.tags
    return [
        at for at in span[1:-1] if tags[at] in _FINITE_TAGS and tags[at - 1] not in ("WDT", "WP")
    ]


def _states(passage: Passage, verb: int) -> bool:
    """Whether a verb says how something is, rather than what happened: `is`, `feels`."""
    if passage.lower(verb) in COPULAS:
        return passage.tags[verb + 1] not in ("VBG", "VBN") or judges(passage, verb + 1)
    return passage.tags[verb] == "VBZ"


def _could_be_verdict(passage: Passage, span: range) -> bool:
    """A text's last sentence, opening as verdicts do: `A dull book`, `It is`, `Dull and`."""
    opens = passage.lower(span.start) in ("a", "an", "it", "this", "the")
    ends_text = span.stop == len(passage.tokens) and passage.lower(span[-1]) in (".", "!")
    return ends_text and (opens or judges(passage, span.start))
