"""Slips of pinyin input and of handwriting input."""

from collections.abc import Iterator
from functools import lru_cache

from auditor.edits import Edit, Slot
from auditor.languages import slips
from auditor.languages.base import Language
from auditor.languages.chinese import characters, words
from auditor.languages.chinese.scripts import simplified, traditional, written_like
from auditor.languages.passage import Passage

CONFUSED = "Two particles confused, such as 的 and 得"
HOMOPHONE = "A homophone from pinyin input"
NEAR_HOMOPHONE = "A near-homophone from pinyin input (z or zh, n or ng)"
PINYIN = "A word left in pinyin"
OTHER_SCRIPT = "One word in traditional or simplified characters"
_CONFIDENCE = slips.CONFIDENCE | {
    CONFUSED: 0.99,
    OTHER_SCRIPT: 0.99,
    HOMOPHONE: 0.96,
    PINYIN: 0.95,
    NEAR_HOMOPHONE: 0.94,
    "lookalike": 0.94,
}
_OF_EACH_KIND = 2
_IDIOM_CHARS = 4


def slots(passage: Passage) -> list[Slot]:
    # The other slips that suit any language would only reach the Latin letters of names.
    found = [slot for slot in slips.typos(passage) if slot.options[0].kind == "punctuation"]
    text, language, plain = passage.text, passage.language, simplified(passage.text)
    for token, word in words.common(passage):
        start, end = token.start, token.end
        before, after = plain[:start][-1:], plain[end : end + 1]
        kinds = {
            written_like(text, new): kind
            for new, kind in _slips(language, word)
            if not _joins(language, before, word, new, after)
        }
        kinds[traditional(word) if token.text == word else word] = OTHER_SCRIPT
        edits = [
            Edit(start, end, new, kind, _CONFIDENCE[kind])
            for new, kind in kinds.items()
            if new != token.text
        ]
        edits.sort(key=lambda edit: -edit.confidence)
        found += [Slot(start, end, tuple(edits))] * bool(edits)
    return sorted(found)


def _joins(language: Language, before: str, word: str, new: str, after: str) -> bool:
    """The slip would make a word with the character beside it, or run into Latin letters."""
    if new.isascii():
        return any(side.isascii() and side.isalnum() for side in (before, after))
    pairs = {before + new[0], new[-1] + after} - {before + word[0], word[-1] + after}
    return any(len(pair) > 1 and pair in language.frequencies for pair in pairs)


@lru_cache(maxsize=50_000)
def _slips(language: Language, word: str) -> list[tuple[str, str]]:
    return [(new, kind) for kind, news in _by_kind(language, word) for new in news[:_OF_EACH_KIND]]


def _by_kind(language: Language, word: str) -> Iterator[tuple[str, list[str]]]:
    if len(word) == 1:
        # Alone, any other character is another word. Only the well-known confusions are safe.
        yield CONFUSED, list(characters.swaps(language, "confusions").get(word, ""))
        yield "double", [2 * word] * (word in "的了是也很在就都")
    else:
        yield HOMOPHONE, characters.homophones(language, word)
        yield NEAR_HOMOPHONE, characters.homophones(language, word, exact=False)
        yield "lookalike", characters.look_alikes(language, word)
    if len(word) == _IDIOM_CHARS and words.FIXED.isdisjoint(word):
        yield "swap", [word[0] + word[2] + word[1] + word[3]]
    if in_pinyin(language, word):
        yield PINYIN, [characters.pinyin(word)]


def in_pinyin(language: Language, word: str) -> bool:
    """Whether a reader knows the word by its pinyin. One syllable could be too many words."""
    known = 1 < len(word) < _IDIOM_CHARS or (
        len(word) == 1 and word in words.listed(language, "charged-words")
    )
    return known and words.FIXED.isdisjoint(word)
