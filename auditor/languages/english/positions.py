"""Where a word stands in its clause, as far as that decides what may replace it."""

from auditor.languages.english.frequency import zipf
from auditor.languages.english.table import tag_at, word_class
from auditor.languages.english.untouchable import NEGATIONS
from auditor.languages.passage import Passage

STRESSED_ZIPF = 4.8
"""A rarer word in capitals is more often an acronym than a raised voice."""
_INTENSIFIERS = {"very", "really", "quite", "pretty", "truly", "extremely"}
_JOINERS = {",", "and", "but", "yet"}
_ADJECTIVES = {"JJ", "VBN", "VBG"}
_CLAUSE_ENDS = {"", ".", "!", "?", ";", ":", "but"}
_NEAR_NEGATIONS = {"few", "rarely", "seldom", "fails", "fail", "failed", "less", "than"}
_FEEL = {"feel", "feels", "felt", "feeling"}
_PERSONS = {"i", "we", "you", "he", "she", "they", "me", "us", "him", "her", "them", "people"}


def under_negation(passage: Passage, at: int) -> bool:
    """Whether a negation stands anywhere before this token in its clause."""
    while (word := passage.lower(at := at - 1)) not in _CLAUSE_ENDS:
        if word in NEGATIONS or word in _NEAR_NEGATIONS:
            return True
    return False


def predicate(passage: Passage, span: range) -> range | None:
    """An adjective with its intensifier, if it closes an affirmed predicate: `is very dull.`"""
    start = span.start - (passage.lower(span.start - 1) in _INTENSIFIERS)
    after = passage.lower(span.stop) or "."
    if after in (",", "and"):
        # `far from good and dull` would negate both adjectives.
        listed = tag_at(passage, span.stop + 1) in {*_ADJECTIVES, "RB", "NN", "NNS", "CC"}
        closes = not listed or passage.lower(span.stop + 1) in ("but", "yet")
    else:
        closes = after in word_class("close")
    at = start - 1
    if passage.lower(at) in _JOINERS and tag_at(passage, at - 1) != "RB":
        while passage.lower(at) in _JOINERS or tag_at(passage, at) in {*_ADJECTIVES, "RB"}:
            at -= 1
    opens = passage.lower(at) in word_class("linking") and tag_at(passage, at) != "POS"
    if closes and (opens or passage.lower(at) in ("", ".", "!")):
        return None if under_negation(passage, start) else range(start, span.stop)
    return None


def felt_by_person(passage: Passage, at: int) -> bool:
    """`I felt unsafe` tells of a feeling, where `it felt unsafe` tells of a thing."""
    at -= 1
    while tag_at(passage, at) == "RB" or passage.lower(at) in ("a", "bit", "little", "more"):
        at -= 1
    subjects = {passage.lower(at - step) or "i" for step in (1, 2, 3)[: max(at, 1)]}
    things = passage.lower(at - 1) in ("it", "this", "that")
    return passage.lower(at) in _FEEL and not things and not subjects.isdisjoint(_PERSONS)


def could_be_noun(passage: Passage, at: int) -> bool:
    """Whether a word tagged as a verb follows what no verb of its form follows: `a work visit`."""
    before, tag = tag_at(passage, at - 1), passage.tags[at]
    if passage.lower(at - 1) in ("a", "an", "the") or before == "PRP$":
        return True
    asks = any(tag_at(passage, at - step) in ("MD", "VBZ", "VBD", "VBP") for step in (2, 3, 4))
    return tag in ("VB", "VBP") and before in ("NN", "JJ") and not asks


def unreadable(passage: Passage, at: int) -> bool:
    """Whether a token may not be the word it seems: an acronym (`SWIFT`) or cut off (`assess…`)."""
    token = passage.tokens[at]
    if token.lower in word_class("judgement"):
        return False
    if passage.text.startswith(("...", "…"), token.end):
        return True
    if len(token.text) < 2 or not token.text.isupper() or zipf(token.lower) >= STRESSED_ZIPF:
        return False
    sentence = next(span for span in passage.sentences if at in span)
    return any(passage.tokens[other].text.islower() for other in sentence if passage.prose[other])
