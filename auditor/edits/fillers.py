"""Words that add nothing to a statement, and so may be put in or left out."""

from collections.abc import Iterator

from auditor.edits import table
from auditor.edits.forms import article, cased_like
from auditor.edits.passage import Passage
from auditor.edits.space import Edit
from auditor.edits.swaps import Swap, adjectival
from auditor.edits.untouchable import negated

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
_OPENERS = ("honestly", "frankly")
_COPULAS = {"is", "are", "was", "were", "'s", "'re"}
_REPORTING = {"think", "thought", "believe", "say", "says", "said", "hope", "knew", "suspect"}
_SUBJECTS = {"i", "he", "she", "we", "they", "it", "you", "there"}


def fillers(passage: Passage, is_open: list[bool]) -> Iterator[Swap]:
    for span in passage.sentences:
        words = {passage.lower(at) for at in span}
        if words.isdisjoint({"?", *_REMOVABLE, *_OPENERS}) and _states_opinion(
            passage, span, is_open
        ):
            yield from _openings(passage, span.start)
        for at in span[1:-1]:
            if not all(is_open[at : at + 2]) or passage.gap(at + 1) != " ":
                continue
            token, following = passage.tokens[at], passage.tokens[at + 1]
            if _removable(passage, at):
                edit = Edit(token.start, following.start, "", "filler", 1.0)
                yield Swap(range(at, at + 1), token.lower, "", "filler", 0, False, edit)
            elif _describes(passage, at) and words.isdisjoint({"?", *_REMOVABLE}):
                for rank, word in enumerate(_INSERTED):
                    new = f"{token.text} {cased_like(following.text, word)}"
                    edit = Edit(token.start, token.end, new, "filler", 1.0)
                    yield Swap(range(at, at + 1), "", word, "filler", rank, False, edit)


def _states_opinion(passage: Passage, span: range, is_open: list[bool]) -> bool:
    """A sentence such as `It is ...` or `The plot was ...`, without names or figures."""
    verbs = [at for at in span[1:5] if passage.lower(at) in _COPULAS and passage.tags[at][0] == "V"]
    return (
        bool(verbs)
        and passage.lower(span.start) in ("it", "this", "the")
        and all(is_open[span.start : verbs[0] + 1])
        and any(_gradable(passage, at) for at in span[verbs[0] - span.start + 1 :][:4])
    )


def _openings(passage: Passage, at: int) -> Iterator[Swap]:
    token = passage.tokens[at]
    comma = " ," if passage.pretokenised else ","
    shouted = passage.tokens[at + 1].text.isupper()
    for rank, word in enumerate(_OPENERS):
        new = f"{word}{comma} {token.lower}"
        edit = Edit(
            token.start,
            token.end,
            new.upper() if shouted else cased_like(token.text[0], new),
            "filler",
            1.0,
        )
        yield Swap(range(at, at + 1), "", word, "opener", rank, False, edit)


def _gradable(passage: Passage, at: int) -> bool:
    lines = table.entries().get(passage.lower(at), ())
    return (passage.tags[at] == "JJ" or adjectival(passage, at)) and any(
        entry.pos == "a" and len(entry.substitutes) > 1 and not entry.names_context()
        for entry in lines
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
    if passage.lower(at) not in _COPULAS or passage.tags[at][0] != "V" or negated(passage, at):
        return False
    if passage.lower(at + 1) in ("a", "an"):
        return bool(passage.lower(at + 2)) and _gradable(passage, at + 2)
    return _gradable(passage, at + 1) and not "".join(passage.tags[at + 2 : at + 3]).startswith(
        "NN"
    )
