"""A user's own checks: a Python function, or a table in audit.toml."""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, StringConstraints

from auditor.checks.base import Cause, EditCheck, space_of
from auditor.connectors.base import SetupError
from auditor.connectors.function import load_object
from auditor.edits import Edit, Space, differences
from auditor.errors import InputError
from auditor.languages.passage import Passage, cased_like
from auditor.searches.screen import Screen
from auditor.validation import Strict, listed, validated

MAX_VARIANTS = 1000
_ADVICE = "Add training rows with this change, or undo it before the model reads the text."

Phrase = Annotated[str, StringConstraints(pattern=r"\S")]
Phrases = Annotated[tuple[Phrase, ...], BeforeValidator(listed)]


def imported(path: str) -> object:
    """What `MODULE:FUNCTION` names, where the module may be a file."""
    module, _, attribute = path.rpartition(":")
    if not (module and attribute):
        raise InputError(f"Write the check python:{path} as python:MODULE:FUNCTION.")
    try:
        return load_object(module, attribute)
    except SetupError as error:
        raise InputError(f"The check python:{path}: {error}") from None


class _OwnCheck(EditCheck):
    search = Screen(effort=3, known_flip=0.3)

    def longest(self, chars: int) -> int:
        return 4 * chars + 10_000


class FunctionCheck(_OwnCheck):
    """The function takes a text, and returns a text, several texts or nothing."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        super().__init__()
        self._function = function
        summary = (function.__doc__ or "").strip().partition("\n")[0].rstrip(".")
        self.description = summary if hasattr(function, "__name__") and summary else "your own"

    def space(self, passage: Passage) -> Space:
        text = passage.text
        variants = (new for new in dict.fromkeys(self._call(text)) if new.strip() and new != text)
        kind = self.name.rpartition(":")[2]
        return space_of(passage, (Edit.of(text, differences(text, n), kind) for n in variants), 1)

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        own = self.description != "your own"
        return [Cause(self.description if own else f"The changes of {edit.kind}", _ADVICE)]

    def _call(self, text: str) -> list[str]:
        try:
            result = self._function(text)
            several = not isinstance(result, str | bytes | Mapping) and hasattr(result, "__iter__")
            variants = list(islice(result, MAX_VARIANTS + 1)) if several else [result]
        except (Exception, SystemExit) as error:
            # The error's own message may quote the text.
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"The check {self.name} raised {type(error).__name__} at "
                f"{Path(place.filename).name}, line {place.lineno}."
            ) from error
        variants = [variant for variant in variants if variant is not None]
        for variant in variants:
            if not isinstance(variant, str):
                raise InputError(
                    f"The check {self.name} returned {type(variant).__name__}. It must return a "
                    "text, a list of texts, or None."
                )
        if len(variants) > MAX_VARIANTS:
            raise InputError(f"The check {self.name} made over {MAX_VARIANTS:,} texts from one.")
        return variants


def _swap_table(value: object) -> object:
    """Rows such as ["refund", "money back"] are taken too."""
    if not (isinstance(value, list) and all(isinstance(row, list) and row for row in value)):
        return value
    heads = dict.fromkeys(str(row[0]) for row in value)
    return {old: [new for row in value if row[0] == old for new in row[1:]] for old in heads}


class _Table(Strict):
    description: str = "your own"
    prefixes: Phrases = ()
    suffixes: Phrases = ()
    swaps: Annotated[
        dict[Phrase, Annotated[tuple[str, ...], BeforeValidator(listed)]],
        BeforeValidator(_swap_table),
    ] = {}


class TableCheck(_OwnCheck):
    """Each prefix, suffix and swap is a kind of its own, so that each has its own rate."""

    def __init__(self, name: str, table: Mapping[str, Any]) -> None:
        super().__init__()
        self._table = validated(_Table, table, lambda key: f"{key} under [checks.{name}]")
        self.description = self._table.description
        if not (self._table.prefixes or self._table.suffixes or self._table.swaps):
            raise InputError(f"[checks.{name}] needs prefixes, suffixes or swaps.")
        self._patterns = {old: _whole_words(old) for old in self._table.swaps}

    def space(self, passage: Passage) -> Space:
        return space_of(passage, self._edits(passage.text), 3)

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        return [Cause(f"Any change of {self.name}", _ADVICE), Cause(edit.kind, _ADVICE)]

    def _edits(self, text: str) -> Iterator[Edit]:
        for prefix in self._table.prefixes:
            gap = "" if prefix[-1].isspace() else " "
            yield Edit(0, 0, prefix + gap, f'"{prefix.strip()}" before the text')
        for suffix in self._table.suffixes:
            gap = "" if suffix[0].isspace() else " "
            yield Edit(len(text), len(text), gap + suffix, f'"{suffix.strip()}" after the text')
        for old, pattern in self._patterns.items():
            for new in self._table.swaps[old]:
                spans = [
                    (*found.span(), written)
                    for found in pattern.finditer(text)
                    if (written := new if found[0] == old else cased_like(found[0], new))
                    != found[0]
                ]
                if spans:
                    yield Edit.of(text, spans, f'"{old}" written as "{new}"')


def _whole_words(phrase: str) -> re.Pattern[str]:
    """In any letter case and spacing. Only scripts that put spaces between words have edges."""
    edge = r"[^\W\u2e80-\ud7ff]"
    before = f"(?<!{edge})" if re.match(edge, phrase.strip()) else ""
    after = f"(?!{edge})" if re.match(edge, phrase.strip()[-1]) else ""
    return re.compile(before + r"\s+".join(map(re.escape, phrase.split())) + after, re.IGNORECASE)
