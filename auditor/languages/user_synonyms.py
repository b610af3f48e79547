"""A user's own substitutes: a table, or word vectors in GloVe's or word2vec's text format."""

import gzip
import json
import re
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from auditor.edits import Edit, Slot
from auditor.errors import InputError
from auditor.languages.base import Language
from auditor.languages.passage import Passage, cased_like

MAX_CHARS = 500_000_000
MIN_COSINE = 0.5
NEAREST = 100
_MAX_TOKENS = 4
_SEPARATOR = re.compile(r"[\t,;:|，、；：]")
_VECTOR_ROW = re.compile(r"\S+(?:[ \t]+[-+]?[\d.]+(?:[eE][-+]?\d+)?){2,}")
_FORMS = 'rows like "film, movie, picture", JSON like {"film": ["movie"]}, or word vectors as text'

Substitutes = list[tuple[str, float]]
"""Words or phrases, ready to stand in the text, each with its closeness; nearest first."""


class UserSynonyms(ABC):
    @abstractmethod
    def substitutes(self, word: str, tag: str, language: Language) -> Substitutes: ...

    def slots(self, passage: Passage, closeness: float = 0.8) -> list[Slot]:
        """Each word, or run of tokens, that has substitutes, with no regard to grammar."""
        slots: list[Slot] = []
        for at, first in enumerate(passage.tokens):
            for last in reversed(range(at, min(at + _MAX_TOKENS, len(passage.tokens)))):
                start, end = first.start, passage.tokens[last].end
                if not all(passage.free[at : last + 1]) or (slots and start < slots[-1].end):
                    continue
                old = passage.text[start:end]
                edits = tuple(
                    Edit(start, end, cased_like(old, new), "synonym", min(near, 0.95))
                    for new, near in self.substitutes(old.lower(), "X", passage.language)
                    if near >= closeness and new != old.lower()
                )
                slots += [Slot(start, end, edits)] * bool(edits)
        return slots


@dataclass(frozen=True)
class _Table(UserSynonyms):
    rows: dict[str, list[str]]

    def substitutes(self, word: str, tag: str, language: Language) -> Substitutes:
        found = self.rows.get(word) or [
            form
            for lemma in language.lemmas(word, tag)
            for new in self.rows.get(lemma, ())
            if (form := language.inflect(new, tag))
        ]
        return [(new, 1.0) for new in found]


@dataclass(frozen=True)
class _Vectors(UserSynonyms):
    words: list[str]
    row_of: dict[str, int]
    unit: NDArray[np.float32]

    def substitutes(self, word: str, tag: str, language: Language) -> Substitutes:
        if word not in self.row_of:
            return []
        cosines = self.unit @ self.unit[self.row_of[word]]
        close = np.flatnonzero(cosines >= MIN_COSINE)
        nearest = close[np.argsort(-cosines[close], kind="stable")[:NEAREST]]
        return [
            (new, min(1.0, round(float(cosines[row]), 4)))
            for row in nearest
            if (new := self.words[row]).isalpha() and language.may_replace(word, new, tag)
        ]


def read_synonyms(path: Path) -> UserSynonyms:
    """Read and check the whole file. Whatever is wrong with it is an InputError."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            content = file.read(MAX_CHARS + 1)
    except UnicodeDecodeError:
        raise InputError(
            f"--synonyms {path} is not UTF-8 text. Save it as UTF-8: {_FORMS}."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read --synonyms {path} ({error}). Check the path.") from None
    if len(content) > MAX_CHARS:
        raise InputError(f"--synonyms {path} is over {MAX_CHARS:,} characters. Keep fewer words.")
    lines = [
        (number, line)
        for number, raw in enumerate(content.split("\n"), 1)
        if (line := raw.strip()) and not line.startswith("#")
    ]
    if any(_VECTOR_ROW.fullmatch(line) for _, line in lines[:2]):
        return _read_vectors(path, lines)
    if ".json" in path.name.lower() or content.lstrip().startswith(("{", "[")):
        return _table(path, _json_rows(path, content))
    separator = _SEPARATOR if any(_SEPARATOR.search(line) for _, line in lines) else re.compile(" ")
    return _table(path, [separator.split(line) for _, line in lines])


def _json_rows(path: Path, content: str) -> list[list[str]]:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--synonyms {path} is not valid JSON ({error}). Give {_FORMS}.") from None
    if not isinstance(data, dict):
        raise InputError(f"--synonyms {path} holds a JSON list. Give {_FORMS}.")
    rows = [[word, *(news if isinstance(news, list) else [news])] for word, news in data.items()]
    for row in rows:
        if not all(isinstance(cell, str) for cell in row):
            raise InputError(f'--synonyms {path}: "{row[0]}" needs a list of words. Give {_FORMS}.')
    return rows


def _table(path: Path, rows: list[list[str]]) -> _Table:
    table: dict[str, list[str]] = {}
    for row in rows:
        cells = [" ".join(cell.replace('"', "").lower().split()) for cell in row]
        words = [cell for cell in cells if any(map(str.isalpha, cell))]
        if len(words) > 1:
            table.setdefault(words[0], []).extend(words[1:])
    if not table:
        raise InputError(f"--synonyms {path} has no word with a substitute. Give {_FORMS}.")
    return _Table(table)


def _read_vectors(path: Path, lines: list[tuple[int, str]]) -> _Vectors:
    if not _VECTOR_ROW.fullmatch(lines[0][1]):
        lines = lines[1:]  # word2vec's header
    width = len(lines[0][1].split()) - 1
    vectors: dict[str, NDArray[np.float32]] = {}
    for number, line in lines:
        word, *numbers = re.split(r"[ \t]+", line)
        try:
            vector = np.asarray_chkfinite(numbers, np.float32).reshape(width)
        except ValueError:
            raise InputError(
                f'--synonyms {path}, line {number}: "{word}" needs {width} finite numbers, '
                "as the first word has. Mend or remove that line."
            ) from None
        vectors.setdefault(word.lower(), vector / (np.linalg.norm(vector) or 1))
    words = list(vectors)
    return _Vectors(
        words, {word: row for row, word in enumerate(words)}, np.stack(list(vectors.values()))
    )
