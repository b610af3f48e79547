"""Words that add nothing to a statement, and so may be put in or left out."""

from collections.abc import Iterator

from auditor.edits import Edit
from auditor.languages.english.forms import article
from auditor.languages.english.swaps import Swap, adjectival
from auditor.languages.english.table import word_class
from auditor.languages.english.untouchable import negated
from auditor.languages.passage import Passage

_REMOVABLE = {
    "really",
    "actually",
    "truly",
    "simply",
    "basically",
    "honestly",
    "definitely",
    "certainly",
    "quite",
}
_INSERTED = ("really", "truly", "actually")
COPULAS = {"is", "are", "was", "were", "'s", "'re"}
_REPORTING = {"think", "thought", "believe", "say", "says", "said", "hope", "knew", "suspect"}
_SUBJECTS = {"i", "he", "she", "we", "they", "it", "you", "there"}


def fillers(passage: Passage, is_open: list[bool]) -> Iterator[Swap]:
    for span in passage.sentences:
        words = {passage.lower(at) for at in span}
        for at in span[1:-1]:
            if not all(is_open[at : at + 2]) or passage.gap(at + 1) != " ":
                continue
            token, following = passage.tokens[at], passage.tokens[at + 1]
            if _removable(passage, at):
                edit = Edit(token.start, following.start, "", "filler", 1.0)
                yield Swap(range(at, at + 1), token.lower, "", "filler", 0, False, edit)
            elif _describes(passage, at) and words.isdisjoint({"?", *_REMOVABLE}):
                for rank, word in enumerate(_INSERTED):
                    new = f"{token.text} {word.upper() if token.text.isupper() else word}"
                    edit = Edit(token.start, token.end, new, "filler", 1.0)
                    yield Swap(range(at, at + 1), "", word, "filler", rank, False, edit, True)


def judges(passage: Passage, at: int) -> bool:
    """Whether this token is an adjective that states an opinion."""
    return passage.lower(at) in word_class("judgement") and (
        passage.tags[at] == "JJ" or adjectival(passage, at)
    )


def _removable(passage: Passage, at: int) -> bool:
    before, word, after = (passage.lower(at + step) for step in (-1, 0, 1))
    if word == "that":
        return before in _REPORTING and after in _SUBJECTS
    return (
        word in _REMOVABLE
        and passage.tags[at + 1][:2] in ("JJ", "VB")
        and not negated(passage, at)
        and passage.tags[at - 1] not in ("RB", "RBR", "RBS", ".")
        and (before not in ("a", "an") or before == article(after))
    )


def _describes(passage: Passage, at: int) -> bool:
    """Whether this is a form of `be` before a judgement: `is dull`, `is a dull book`."""
    if passage.lower(at) not in COPULAS or passage.tags[at][0] != "V" or negated(passage, at):
        return False
    if passage.lower(at + 1) in ("a", "an"):
        return judges(passage, at + 2)
    return judges(passage, at + 1) and not "".join(passage.tags[at + 2 : at + 3]).startswith("NN")
