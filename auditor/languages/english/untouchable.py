"""What a reader needs unchanged: names, titles, numbers, negation and idioms."""

import re
from bisect import bisect_left
from functools import cache

from auditor.languages.english import lexicon
from auditor.languages.english.forms import lemmas
from auditor.languages.english.headlines import in_headline
from auditor.languages.english.tokens import asset_lines
from auditor.languages.passage import Passage

NEGATIONS = frozenset(
    """
    no not n't never none nobody nothing nowhere neither nor cannot without hardly barely scarcely
    dont doesnt didnt isnt wasnt arent werent cant wont couldnt wouldnt shouldnt havent hasnt aint
    """.split()  # noqa: SIM905
)
REWORDABLE = NEGATIONS | {"one", "first"}
"""Closed, except to a phrase that was written to keep their force: `one of the`, `among the`."""
_NUMBER = re.compile(
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|twice|dozen"
    r"|(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty|ties|tieth)|hundred|thousand"
    r"|(?:m|b|tr)illion|first|second|third|fifth|eighth|ninth|twelfth)(?:th)?s?(?:-.*)?|.*\d.*"
)
_SHORT_QUOTE = re.compile(
    r"""``[^`]{1,70}?'' | "[^"]*" | “[^“”]{1,70}” | «[^«»]{1,70}» | \*[^*]{1,70}\*
    | (?<![\w`])(?:[`‘]|'(?!(?:s|re|ve|ll|d|m|em)\b))[^\n]{1,70}?['’](?!\w)""",
    re.VERBOSE,
)
MAX_TITLE_WORDS = 8
MAX_PHRASE_WORDS = 5
_INSIDE_TITLES = {"of", "the", "a", "and", "in", "on", "for", "to", "&", ":"}
_POSSESSIVES = {"my", "your", "his", "her", "its", "our", "their"}


def open_tokens(
    passage: Passage, also: frozenset[str] = frozenset(), *, headlines: bool = False
) -> list[bool]:
    """Whether each token may be edited for a reader.

    `also` opens some negations or numbers. `headlines` closes only known names in a headline.
    """
    tokens = passage.tokens
    result = [
        free
        and (
            token.lower in also or not (token.lower in NEGATIONS or _NUMBER.fullmatch(token.lower))
        )
        for token, free in zip(tokens, passage.free, strict=True)
    ]
    for span in passage.sentences:
        headline = headlines and in_headline(passage, span.start)
        for at in _names(passage, span):
            result[at] &= headline and passage.lower(at) not in lexicon.entries("names")
    starts = [token.start for token in tokens]
    for quote in _SHORT_QUOTE.finditer(passage.text):
        inside = range(bisect_left(starts, quote.start()), bisect_left(starts, quote.end()))
        count = sum(tokens[at].is_word for at in inside)
        if count <= MAX_TITLE_WORDS and count < passage.words:
            result[inside.start : inside.stop] = [False] * len(inside)
    return result


def negated(passage: Passage, at: int) -> bool:
    """Whether a negation stands just before this token."""
    return any(passage.lower(at - step) in NEGATIONS for step in (1, 2, 3))


def is_dictionary_word(word: str) -> bool:
    return all(part in lexicon.entries("words") for part in word.split("-"))


def _names(passage: Passage, span: range) -> list[int]:
    """The tokens of a sentence that are, or could be, part of a name."""
    words = [at for at in span if passage.tokens[at].is_word and passage.prose[at]]
    written = {at: passage.tokens[at].text for at in words}
    shouted = all(word.isupper() for word in written.values())
    capital = {
        at for at, word in written.items() if not shouted and word != "I" and word != word.lower()
    }
    listed = {at for at in words if passage.lower(at) in lexicon.entries("names")}
    if capital:
        # A writer who uses capitals means the plain word by "bush" or "golden".
        listed = {at for at in listed if at in capital or not is_dictionary_word(passage.lower(at))}
    found = capital | listed
    for at in sorted(capital - listed):
        after = at + 1
        while after not in capital and passage.lower(after) in _INSIDE_TITLES:
            after += 1
        opens_sentence = at == words[0] and written[at][1:] == written[at][1:].lower()
        stressed = written[at].isupper() and len(written[at]) > 3 and at - 1 not in capital
        if after in capital:
            found.update(range(at, after))
        elif (opens_sentence or stressed) and is_dictionary_word(passage.lower(at)):
            found.remove(at)
    if not capital:
        # With no capitals to go by, the word after a name may well be a surname.
        found |= {at + 1 for at in listed if at + 1 in written and passage.tags[at + 1][0] in "NJ"}
    return sorted(found)


@cache
def _phrases() -> frozenset[str]:
    return lexicon.entries("phrases") | frozenset(asset_lines("idioms.txt"))


def fixed_phrases(passage: Passage) -> list[list[range]]:
    """For each token, the idioms and set phrases that it stands in."""
    words = ["one's" if token.lower in _POSSESSIVES else token.lower for token in passage.tokens]
    forms = [(word, *lemmas(word, tag)) for word, tag in zip(words, passage.tags, strict=True)]
    found: list[list[range]] = [[] for _ in words]
    for start in range(len(words)):
        for last in range(start + 1, min(start + MAX_PHRASE_WORDS, len(words))):
            middle = words[start + 1 : last]
            spellings = (
                " ".join((one, *middle, two)) for one in forms[start] for two in forms[last]
            )
            if not _phrases().isdisjoint(spellings):
                for at in range(start, last + 1):
                    found[at].append(range(start, last + 1))
    return found
