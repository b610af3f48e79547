"""Reading what a writer says. Nothing in a reply is trusted."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from auditor.checks.paraphrases.file import Entry, listed, read_pair, read_texts
from auditor.checks.paraphrases.screening import SPAN, screened
from auditor.languages.passage import Passage

_MOST_SPANS, _MOST_TEXTS = 14, 12
"""Twice what the prompt asks for."""
_MOST_OPENINGS = 20
_MALFORMED = "not in the form asked for"


def rewordings_in(reply: str, passage: Passage) -> dict[str, object] | None:
    """The keys of a line for the file, with only what passes. None if it cannot be read."""
    found = _object_in(reply, {"spans", "whole"})
    if found is None:
        return None
    entry, dropped = Entry(), Counter[str]()
    for pair in listed(found.get("spans"))[:_MOST_SPANS]:
        try:
            part, others = read_pair(pair)
            entry.spans.append((part, others[:_MOST_TEXTS]))
        except ValueError:
            dropped[_MALFORMED] += 1
    for whole in listed(found.get("whole"))[:_MOST_TEXTS]:
        try:
            entry.whole += read_texts(whole, "whole")[:1]
        except ValueError:
            dropped[_MALFORMED] += 1
    edits, flawed = screened(passage, entry)
    spans: dict[str, list[str]] = {}
    for edit in edits:
        if edit.kind == SPAN:
            spans.setdefault(passage.text[edit.start : edit.end], []).append(edit.new)
    line: dict[str, object] = {
        "spans": list(spans.items()),
        "whole": [edit.new for edit in edits if edit.kind != SPAN],
    }
    return line | ({"dropped": dict(dropped + flawed)} if dropped or flawed else {})


def verdict_in(reply: str) -> bool | None:
    """None unless the reply says plainly whether the rewording is valid."""
    valid = (_object_in(reply, {"valid"}) or {}).get("valid")
    return valid if isinstance(valid, bool) else None


def _object_in(reply: str, keys: set[str]) -> dict[str, Any] | None:
    """The first JSON object with one of these keys. Models put fences and remarks around it.

    Of one that is cut short, the complete strings are kept.
    """
    said = reply.rpartition("</think>")[2].encode(errors="replace")
    for opening in list(re.finditer(b"{", said))[:_MOST_OPENINGS]:
        with suppress(ValueError):
            found: dict[str, Any] = from_json(said[opening.start() :], allow_partial=True)
            if not keys.isdisjoint(found):
                return found
    return None
