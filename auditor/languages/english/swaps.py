"""Swaps that the table or the user offers and that grammar allows, before any is judged."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from auditor.edits import Edit
from auditor.languages.english import positions, table
from auditor.languages.english.forms import article, inflect, lemmas
from auditor.languages.english.frequency import zipf
from auditor.languages.english.headlines import in_headline, title_case
from auditor.languages.english.tagger import part_of_speech
from auditor.languages.english.untouchable import REWORDABLE, negated, open_tokens
from auditor.languages.passage import Passage, cased_like
from auditor.languages.user_synonyms import UserSynonyms

MIN_USER_CLOSENESS = 0.8
ECHO_TOKENS = 8
"""A substitute may not repeat a word that stands this near."""
FUNCTION_ZIPF = 5.8
"""Words as common as this, such as `that` and `from`, may be repeated."""
_CLITIC = re.compile(r"(?:n't|'(?:s|re|ve|ll|d|m))\b")
_HAVE = {"have", "has", "had", "having", "'ve", "'d"}
_PARTICLES = {"up", "out", "off", "down", "away", "back", "over"}
_DEGREE_PHRASES = {"a bit", "a little", "a lot", "all that", "just as", "more and more", "in fact"}
_OBJECT_TAGS = {"DT", "PRP", "PRP$"}


class Swap(NamedTuple):
    span: range
    """The tokens replaced, without an article that the edit mends."""
    old: str
    new: str
    pos: str
    rank: int
    """Its place in its line of the table, where the closest come first."""
    names_context: bool
    edit: Edit
    trusted: bool = False
    """Safe where it stands, so the language model is not asked."""


def swaps(passage: Passage, phrases: list[list[range]], own: UserSynonyms | None) -> list[Swap]:
    """In the text's order. Where heads overlap, the first and then the longest wins."""
    found: list[Swap] = []
    is_open = open_tokens(passage, REWORDABLE)
    open_to_news = open_tokens(passage, REWORDABLE, headlines=True)
    for at in range(len(passage.tokens)):
        if not open_to_news[at] or (found and at < found[-1].span.stop):
            continue
        offers = [
            swap
            for entry, span, tag in _matches(passage, at, own)
            if _may_change(passage, entry, span, open_to_news if entry.news else is_open)
            and entry.allows(passage, span)
            and all(set(phrase) <= set(span) for inside in span for phrase in phrases[inside])
            for swap in _offers(passage, entry, span, tag)
            if swap.trusted or is_open[at]
        ]
        longest = max((len(swap.span) for swap in offers), default=0)
        found += {swap.new: swap for swap in offers if len(swap.span) == longest}.values()
    return found


def _may_change(passage: Passage, entry: table.Entry, span: range, is_open: list[bool]) -> bool:
    """Only a trusted line, which keeps its force, may reword a negation or `one of the`."""
    if _CLITIC.match(passage.lower(span.start)) or passage.lower(span.stop) == "n't":
        return False
    if passage.lower(span.start) == "&" and not (
        passage.gap(span.start) and passage.gap(span.stop)
    ):
        return False
    if entry.pos != "n" and entry.trusted and _CLITIC.match(passage.lower(span.stop)):
        return False
    feeling = entry.head[-1] in table.word_class("feeling")
    if entry.pos == "a" and not feeling and positions.felt_by_person(passage, span.start):
        return False
    return all(
        is_open[at]
        and (entry.trusted or passage.lower(at) not in REWORDABLE)
        and not positions.unreadable(passage, at)
        for at in span
    )


def _matches(
    passage: Passage, at: int, own: UserSynonyms | None
) -> Iterator[tuple[table.Entry, range, str]]:
    """The lines whose head starts at a token, each with its span and the form to give it."""
    word, tag = passage.lower(at), passage.tags[at]
    for first in dict.fromkeys((word, *lemmas(word, tag))):
        for entry in table.entries().get(first, ()):
            span = range(at, at + len(entry.head))
            if span.stop <= len(passage.tokens) and (form := _form(passage, entry, span)):
                yield entry, span, form
    close = own.substitutes(word, tag, passage.language) if own else []
    if news := tuple(new for new, closeness in close if closeness >= MIN_USER_CLOSENESS):
        yield table.Entry("user", (word,), news, {}), range(at, at + 1), "FW"


def _form(passage: Passage, entry: table.Entry, span: range) -> str | None:
    """The tag that substitutes take, or None where the tokens are not this head."""
    words = [passage.lower(at) for at in span]
    if entry.pos in "nv":
        at = span.start if entry.pos == "v" else span[-1]
        tag = passage.tags[at]
        if entry.pos == "n" and _modifies_noun(passage, entry, span):
            return None
        if part_of_speech(tag) != entry.pos or (
            entry.pos == "v" and not _plain_verb(passage, entry, span)
        ):
            return None
        if entry.head[at - span.start] in lemmas(passage.lower(at), tag):
            words[at - span.start] = entry.head[at - span.start]
            return tag if tuple(words) == entry.head else None
        return None
    tag = passage.tags[span.start]
    fits = entry.pos in ("x", part_of_speech(tag)) or len(span) > 1
    if entry.pos == "a" and adjectival(passage, span.start):
        fits = True
    return "FW" if fits and tuple(words) == entry.head else None


def _modifies_noun(passage: Passage, entry: table.Entry, span: range) -> bool:
    """The first noun of a compound seldom has a substitute: child seat, kid seat."""
    return "+next" not in entry.guards and "".join(
        passage.tags[span.stop : span.stop + 1]
    ).startswith("NN")


def adjectival(passage: Passage, at: int) -> bool:
    """A participle with no object, agent or auxiliary `have`: boring, disappointed."""
    return (
        passage.tags[at] in ("VBG", "VBN")
        and _OBJECT_TAGS.isdisjoint(passage.tags[at + 1 : at + 2])
        and _HAVE.isdisjoint((passage.lower(at - 1), passage.lower(at - 2)))
        and passage.lower(at + 1) not in ("by", "to")
    )


def _plain_verb(passage: Passage, entry: table.Entry, span: range) -> bool:
    """Not a participle that serves as an adjective, nor part of a phrasal verb."""
    at, word = span.start, passage.lower(span.start)
    before = passage.tags[at - 1] if at else "."
    if positions.could_be_noun(passage, at):
        return False
    if adjectival(passage, at) and (
        before in ("DT", "PRP$", "POS", "JJ")
        or any(other.pos == "a" for other in table.entries().get(word, ()))
    ):
        return False
    # Where past and present are spelt alike, only an infinitive's form is certain.
    if inflect(entry.head[0], "VBD") == word == entry.head[0] and before not in ("TO", "MD"):
        return False
    after = span.stop + ("PRP" in passage.tags[span.stop : span.stop + 1])
    return passage.lower(after) not in _PARTICLES - entry.guards.get("+next", frozenset())


def _offers(passage: Passage, entry: table.Entry, span: range, tag: str) -> Iterator[Swap]:
    old = " ".join(passage.lower(at) for at in span)
    around = range(span.start - ECHO_TOKENS, span.stop + ECHO_TOKENS)
    near = {passage.lower(at) for at in around if at not in span}
    beside = {passage.lower(span.start - 1), passage.lower(span.stop)}
    if len(old) > 3 and old in near:
        return  # A repeated word is repeated on purpose.
    if entry.trusted and _other_sense(passage, entry, span):
        return
    trusted = entry.trusted and _plainly_used(passage, entry, span)
    for rank, substitute in enumerate(entry.substitutes):
        new = inflect(substitute, tag)
        if not new or _apart(new) == old or (new != substitute and zipf(new) < 2):
            continue
        words = new.split()
        brought = (word for word in words if word not in entry.head)
        if any(word in (near if _stands_out(word) else beside) for word in brought):
            continue
        reach = _reach(passage, entry, span, words)
        if reach and (edit := replacement(passage, reach, new, entry.kind)):
            yield Swap(span, old, new, entry.pos, rank, entry.names_context(), edit, trusted)


def _apart(words: str) -> str:
    """With contractions split, as tokens have them: `it 's`."""
    return _CLITIC.sub(r" \g<0>", words)


def _stands_out(word: str) -> bool:
    return len(word) > 3 and zipf(word) < FUNCTION_ZIPF


def _other_sense(passage: Passage, entry: table.Entry, span: range) -> bool:
    """Whether any line knows that this head means something else before this noun: `dull knife`."""
    return table.tag_at(passage, span.stop).startswith("NN") and any(
        passage.lower(span.stop) in other.guards.get("-next", ())
        for other in table.entries()[entry.head[0]]
        if (other.pos, other.head) == (entry.pos, entry.head)
    )


def _plainly_used(passage: Passage, entry: table.Entry, span: range) -> bool:
    """No neighbour that the line did not foresee can depend on the very word: `keen on`."""
    if entry.pos == "x" or entry.names_context():
        return True
    if entry.pos == "n":
        return not table.tag_at(passage, span.start - 1).startswith("NN")
    governs = table.tag_at(passage, span.stop) in ("IN", "TO") and entry.pos != "r"
    return not governs and not negated(passage, span.start)


def _reach(passage: Passage, entry: table.Entry, span: range, words: list[str]) -> range | None:
    """The tokens that a substitute replaces, or None where it cannot stand."""
    if entry.trusted and entry.pos == "a" and (len(words) > 1 or entry.kind != "synonym"):
        return positions.predicate(passage, span)
    if entry.kind == "understatement" and positions.under_negation(passage, span.start):
        return None
    foreseen = entry.trusted and entry.names_context() and entry.pos == "r"
    fits = len(words) == 1 or foreseen or _phrase_fits(passage, span, entry.pos, words)
    return span if fits else None


def _phrase_fits(passage: Passage, span: range, pos: str, words: list[str]) -> bool:
    """A phrase cannot stand everywhere that one word can."""
    following = "".join(passage.tags[span.stop : span.stop + 1])
    if pos == "v":
        return not (following == "PRP" and words[-1] in _PARTICLES)
    if pos == "a":
        return words[0] in ("more", "most", "less", "least", "very") or not following.startswith(
            "NN"
        )
    if pos == "r":
        beside = (passage.lower(span.start - 1), passage.lower(span.stop))
        return " ".join(words) in _DEGREE_PHRASES or not all(word[:1].isalnum() for word in beside)
    return True


def _written(passage: Passage, span: range, new: str) -> str:
    """A substitute with the text's own capitals, apostrophes and spacing."""
    old = passage.text[passage.tokens[span.start].start : passage.tokens[span[-1]].end]
    # The capitals of `I` and `OMG` belong to those words, not to a phrase in their place.
    own_capitals = passage.lower(span.start) == "i" or (old.isupper() and " " in new)
    if own_capitals and not passage.text.isupper():
        opens = any(span.start == sentence.start for sentence in passage.sentences)
        old = old[0] if opens else old.lower()
    if passage.pretokenised:
        new = _apart(new)
    if not passage.text.islower() and all(passage.tokens[at].text != "i" for at in span):
        new = re.sub(r"\bi\b", "I", new)
    if in_headline(passage, span.start):
        new = title_case(new)
    return cased_like(old, new.replace("'", "’") if "’" in passage.text else new)


def replacement(passage: Passage, span: range, new: str, kind: str) -> Edit | None:
    """The edit in the original's letter case, reaching back to an article that must change."""
    start, end = passage.tokens[span.start].start, passage.tokens[span[-1]].end
    written = _written(passage, span, new)
    at = span.start - 1
    while passage.lower(at) in ('"', "``", "`", "'", "“", "‘", "(", "*"):
        at -= 1
    if passage.lower(at) in ("a", "an") and passage.lower(at) != article(new):
        old = passage.tokens[at]
        if not passage.free[at]:
            return None
        mended = (
            article(new).upper()
            if old.text.isupper() and written.isupper()
            else cased_like(old.text[0], article(new))
        )
        start, written = old.start, mended + passage.text[old.end : start] + written
    return Edit(start, end, written, kind, 1.0)
