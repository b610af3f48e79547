"""Turns the pronouns and words for kin of a text to the other gender, all or none."""

from functools import cache

from auditor.edits import Span
from auditor.languages import language
from auditor.languages.english.identities import may_swap
from auditor.languages.english.proper_names import any_of
from auditor.languages.passage import Passage, cased_like

_TIED_TO_GENDER = any_of(
    r"pregnan\w+ birth breast\w* bras? periods? beard\w* dress(?:es)? skirts? make-?up purse"
    r" mrs? ms miss sir madam ma'am kings? queens? princes?s? actor actress hero(?:ine)?"
    r" brides? grooms? wives husbands moms dads penis\w* balls testic\w+ vagina\w* boob\w* tits"
    r" (?:fe)?males? ladies gentlemen dudes? bro sis hubby daddy mommy mummy mama papa hes shes"
    r" gay lesbian handsome \w{3,}(?<!wo)m[ae]n \w+wom[ae]n \w+-in-law gender\w*"
    r" (?:is|are|was|you|re|s)\sthe\sman"
)
_PRONOUNS = {"he", "she", "him", "her", "his", "hers", "himself", "herself"}
_DETERMINERS = any_of("a an the my our your his her their this that these those young")
_AFTER_OBJECT = any_of(
    "a an the to and or but that this for with in on at about from if when so as again up out off"
    " because what how why i she it is was"
)
_TWO_OBJECTS = any_of(
    r"g[ai]ve\w* giving t[eo]l[ld]\w* sen[dt]\w* show\w* let\w* ma[kd]\w+ help\w* s(?:ee|aw)\w*"
    r" hear\w* watch\w* call\w* ask\w* b(?:uy|ought) g[eo]t\w* wish\w* f(?:i|ou)nd ke(?:ep|pt)"
)
"""After these, "her" before a noun may be "him" or "his"."""


@cache
def _opposites() -> dict[str, tuple[str, str]]:
    """For each word, the other gender and its word."""
    pairs = language("en").table("gendered-words")[::-1]
    return {his: ("woman", hers) for his, hers in pairs} | {
        hers: ("man", his) for his, hers in pairs
    }


def other_gender(passage: Passage) -> tuple[str, list[Span]] | None:
    ats = [at for at, token in enumerate(passage.tokens) if token.lower in _opposites()]
    genders = {_opposites()[passage.lower(at)][0] for at in ats}
    if len(genders) != 1 or not may_swap(passage, ats) or _TIED_TO_GENDER.search(passage.text):
        return None
    spans = []
    for at in ats:
        token, new = passage.tokens[at], _opposite(passage, at)
        if new is None:
            return None
        spans.append((token.start, token.end, cased_like(token.text, new)))
    return genders.pop(), spans


def _opposite(passage: Passage, at: int) -> str | None:
    word, before, after = passage.lower(at), passage.lower(at - 1), passage.lower(at + 1)
    if word not in _PRONOUNS:
        # Without a determiner it may be a cry such as "oh boy", and with a capital a title.
        plain = _DETERMINERS.fullmatch(before) and passage.tokens[at].text.islower()
        return _opposites()[word][1] if plain else None
    if word not in ("his", "her"):
        return _opposites()[word][1]
    if after in ("", ".", ",", "!", "?", ";", ")") or _AFTER_OBJECT.fullmatch(after):
        return "hers" if word == "his" else "him"
    if word == "his":
        return "her"
    owns = after.isalpha() and after != "back" and passage.tags[at + 1][:2] in ("NN", "JJ")
    return "his" if owns and not _TWO_OBJECTS.fullmatch(before) else None
