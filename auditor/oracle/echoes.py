"""Keeps a text that a target sends back out of the state folder, the reports and messages."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from urllib.parse import quote

from auditor.connectors.base import (
    Answer,
    ConnectorError,
    Query,
    Refusal,
    Result,
    UnreadableReplyError,
)
from auditor.connectors.redaction import scrub, texts_of

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# An underscore joins, so that an intent such as card_not_working is one word.
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_QUOTING = re.compile(r"""[:："“(\[=|]|(?<!\w)'""")


def screened(results: Sequence[Result], queries: Sequence[Query], real: set[str]) -> list[Result]:
    """The results with no echo in a refusal. Raises UnreadableReplyError for one in a label.

    Labels in `real` are never echoes, and those that pass are added to it.
    """
    passed = set()
    for result, query in zip(results, queries, strict=True):
        if isinstance(result, Answer):
            for label in {result.label, *(result.scores or ())} - real:
                if any(_is_echo(str(label), text) for text in texts_of([query])):
                    raise UnreadableReplyError(
                        "a label repeats the text. The target must give a class alone; if this "
                        'is one, list the classes as "labels"'
                    )
                passed.add(label)
    real |= passed
    return [
        without_echo(result, [query]) if isinstance(result, Refusal) else result
        for result, query in zip(results, queries, strict=True)
    ]


def without_echo(refusal: Refusal, queries: Sequence[Query]) -> Refusal:
    return Refusal(_scrubbed(str(refusal.reason), queries, words=2))


@contextmanager
def errors_without_echo(queries: Sequence[Query]) -> Iterator[None]:
    """A user's connector may quote a text in its errors, which reports then give as the cause."""
    try:
        yield
    except ConnectorError as error:
        error.args = (_scrubbed(str(error), queries, words=4),)
        raise


def _is_echo(label: str, text: str) -> bool:
    """A real label of a few words may occur in a text, or be all of a very short one."""
    shared, whole = _shared(label, text)
    if _QUOTING.search(label):
        return whole or shared >= 3
    return shared >= 4 or (whole and shared >= 2 and _size(_tokens(label)) >= 3)


def _scrubbed(message: str, queries: Sequence[Query], *, words: int) -> str:
    """The message, less the texts' words if it holds a whole text or so many words in a row."""
    texts = texts_of(queries)
    for text in texts:
        shared, whole = _shared(message, text)
        if shared >= words or (whole and shared >= words / 2):
            return scrub(message, texts)
    return message


def _shared(said: str, text: str) -> tuple[float, bool]:
    """The most words in a row that both hold, and whether those are the whole text."""
    ours, most, whole = _tokens(said), 0.0, False
    for spelling in {text, json.dumps(text), quote(text, errors="replace")}:
        theirs = _tokens(spelling)
        start, _, length = SequenceMatcher(None, theirs, ours, autojunk=False).find_longest_match()
        most = max(most, _size(theirs[start : start + length]))
        whole |= 0 < length == len(theirs)
    return most, whole


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def _size(tokens: Sequence[str]) -> float:
    """In words. Two characters of Chinese or Japanese count as one."""
    return sum(0.5 if re.match(f"[{_UNSPACED}]", token) else 1 for token in tokens)
