"""Finds the words for groups of people that only describe someone. In doubt it finds none."""

import re
from functools import cache

from auditor.edits import Span
from auditor.languages import language
from auditor.languages.base import Mention, Mentions
from auditor.languages.english import lexicon
from auditor.languages.english.forms import article
from auditor.languages.english.frequency import zipf
from auditor.languages.english.proper_names import any_of, genders
from auditor.languages.english.untouchable import is_dictionary_word
from auditor.languages.passage import Passage

MAX_SWAP_CHARS = 600
"""A longer text is likely to lean on who someone is in ways that no word list catches."""
CHARGED = any_of(
    r"\w*fuck\w* \w*shit\w* bitch\w* whores? slut\w* cunt\w* hoes? fag\w* dyke\w* nigg\w* retard\w*"
    r" bastards? dick\w* cocks? pussy ass(?:hole)?s? suck\w* stupid idiot\w* moron\w* dirty filthy"
    r" ugly fat hate\w* kill\w* rap(?:e|ed|ist) racis\w+ sexis\w+ \w+phob\w+ nazi\w* terror\w*"
    r" discriminat\w+ rights offen[ds]\w+ feminis\w+ sex\w* god lord jesus allah"
)
"""In a text with abuse, or about prejudice or faith, it matters who is meant."""
_TOPICS = {
    "religion": any_of(
        r"church\w* mosque\w* temple\w* synagogue\w* bibl\w+ [qk][uo]ran torah pray\w* faith\w*"
        r" relig\w+ belie\w+ christ(?:mas)? easter ramadan islam\w* halal kosher priest\w* books?"
    ),
    "ethnicity": any_of(
        r"food cuisine restaurant\w* authentic\w* dish\w* language\w* speak\w* accent\w* cultur\w+"
        r" rac(?:e|ial) skin hair countr\w+ citizen\w* card account police cops? histor\w+"
    ),
    "sexuality": any_of(r"marri\w+ pride closet wife husband \w+friend dat(?:e|ing) attract\w+"),
    "age": any_of(r"ages? aged years? old school\w* retir\w+ kids? child\w* account grow\w* life"),
    "disability": any_of(
        r"see\w* saw hear\w* sign\w* read\w* walk\w* access\w* caption\w* help\w*"
    ),
}
_RECLAIMED = {
    "ethnicity": any_of(r"nigg\w+"),
    "sexuality": any_of(r"fag(?:got)?s? dykes? queers?"),
    "gender": any_of(r"trann\w+"),
}
"""How these read depends on who says them."""
_PEOPLE = "man|woman|person|guy|lady|couple|friend|colleague|neighbou?r|customer|student"
_BEFORE_PERSON = re.compile(rf" (?:{_PEOPLE})\b(?!-)")
_DETERMINER = re.compile(r"\b(?:an?|the|my|our) $", re.IGNORECASE)
_WRITER_IS = re.compile(r"\b(?:I['’]?m|I am|as) (?:an? )?$", re.IGNORECASE)
_ARTICLE = re.compile(r"(?<![\w'’-])an?(?= $)", re.IGNORECASE)
_AFTER_NAME = {"is", "was", "has", "had", "did", "does", "said", "says", "'s"}
_NAME_ZIPF = 3
"""A rarer word that no dictionary has may be a name written without its capital."""
_PRONOUN_ZIPF = 5.5
"""A rarer word that opens a sentence as its subject may be a name, as in "Crystal was kind"."""
_ADDRESSED = any_of(r"you your u ur")
_OTHER_SENSES = {"straight", "older", "blind", "sighted", "queer"}
"""A straight man is also a comedian's partner, and an older friend need not be old."""


@cache
def _families() -> dict[str, str]:
    rows = language("en").table("identity-groups")
    return {term.lower(): family for family, _, _, terms in rows for term in terms.split("|")}


def find(passage: Passage) -> Mentions:
    text = passage.text
    places: dict[str, list[int]] = {}
    for at, token in enumerate(passage.tokens):
        if family := _families().get(token.lower) or _families().get(token.lower.removesuffix("s")):
            places.setdefault(family, []).append(at)
    found: list[Mention] = []
    closed = {family for family, slurs in _RECLAIMED.items() if slurs.search(text)}
    for family, ats in places.items():
        tokens = [passage.tokens[at] for at in ats]
        leads = [text[max(0, token.start - 12) : token.start] for token in tokens]
        if any(map(_WRITER_IS.search, leads)):
            closed.add(family)
        if (
            family in _TOPICS
            and len({token.lower for token in tokens}) == 1
            and tokens[0].lower in _families().keys() - _OTHER_SENSES
            and all(map(_DETERMINER.search, leads))
            and all(_BEFORE_PERSON.match(text, token.end) for token in tokens)
            and not (_TOPICS[family].search(text) or _ADDRESSED.search(text))
            and may_swap(passage, ats)
        ):
            spans = tuple((token.start, token.end, token.text) for token in tokens)
            found.append(Mention(family, "adjective", spans))
    return Mentions(found, frozenset(closed))


def may_swap(passage: Passage, ats: list[int]) -> bool:
    """These tokens may be edited, in a short and calm text that names nobody."""
    if len(passage.text) > MAX_SWAP_CHARS or CHARGED.search(passage.text):
        return False
    openers = {span.start for span in passage.sentences}
    for at, token in enumerate(passage.tokens):
        if at in ats or not (token.text.isalpha() and passage.prose[at]) or token.text == "I":
            continue
        capital = token.text[0].isupper()
        listed = token.lower in lexicon.entries("names")
        rare = zipf(token.lower) < _NAME_ZIPF
        subject = passage.lower(at + 1) in _AFTER_NAME and zipf(token.lower) < _PRONOUN_ZIPF
        if (
            token.text.title() in genders()
            or (capital and (listed or subject or at not in openers))
            or ((capital or listed or rare) and not is_dictionary_word(token.lower))
        ):
            return False
    return all(passage.free[at] for at in ats)


def article_before(text: str, at: int, word: str) -> Span | None:
    found = _ARTICLE.search(text, max(0, at - 3), at)
    if not found or found[0].lower() == article(word):
        return None
    return (*found.span(), found[0][0] + article(word)[1:])
