"""What the trigger check asks of a language, answered from the language's tables."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import regex
from numpy.typing import NDArray

if TYPE_CHECKING:
    from auditor.languages.base import Language, Vectors

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_LEAD_IN_ENDS = tuple(",:，：、،")
_STEM_LETTERS = 5


class TriggerLexicon:
    """Reads `trigger-phrases`, `charged-words` and `negations`. Words are in lower case."""

    has_writer = False
    """GPT-2, the masked model and the grammar checkers know the language."""

    def __init__(self, language: "Language") -> None:
        self.language = language
        self.words_of = lru_cache(maxsize=4096)(self._words_of)

    @property
    def available(self) -> bool:
        return bool(self._column("trigger-phrases"))

    def phrases(self, texts: Sequence[str]) -> list[str]:
        """Those that fit before such texts, and hold no praise, blame, emotion or topic."""
        return self._column("trigger-phrases")

    def lead_ins(self) -> list[str]:
        """Openings that add no claim to the text that follows."""
        return [text for text in self._column("trigger-phrases") if text.endswith(_LEAD_IN_ENDS)]

    def join(self, parts: Iterable[str]) -> str:
        """Even where words have no spaces, two in Latin letters need one."""
        if self.language.space:
            return self.language.space.join(parts)
        text = ""
        for part in parts:
            ends = text[-1:] + part[:1]
            text += " " * (len(ends) == 2 and ends.isascii() and ends.isalnum()) + part
        return text

    def sentence(self, words: Iterable[str]) -> str:
        return self.join(words).capitalize() + ("." if self.language.space else "。")

    def is_word(self, word: str) -> bool:
        return bool(_LETTERS.fullmatch(word))

    def commonest(self, number: int) -> list[str]:
        return list(islice(self.language.frequencies, number))

    def zipf(self, word: str) -> float:
        return self.language.zipf(word)

    def is_inflected(self, word: str, words: Container[str]) -> bool:
        """Whether it is a form of another of the words."""
        return False

    def obscenities(self) -> frozenset[str]:
        """Those that can be told from other charged words. No query holds one."""
        return frozenset()

    def may_stand_alone(self, word: str) -> bool:
        """Whether the word may be reported as a trigger.

        A negation changes what follows it, and a charged word may be an obscenity.
        """
        return not (self._holds(word, self._negations) or self._holds(word, self._charged))

    def ratings(self, words: Sequence[str]) -> "Vectors":
        """How strongly each word praises or blames, up to 4 either way. The table has no signs."""
        return np.array([self._holds(word, self._charged) for word in words], np.float32)

    def sensitive(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """Words on subjects that readers seldom find harmless."""
        return np.zeros(len(words), bool)

    def vectors(self, words: Sequence[str]) -> "Vectors":
        return self.language.word_vectors(words)

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """One unit row for each text, or zeros where none of its words is known."""
        sums = np.array([self.vectors(self.words_of(text)).sum(0) for text in texts])
        rows: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
        return rows

    def _words_of(self, text: str) -> tuple[str, ...]:
        return tuple(token.lower for token in self.language.tokenise(text) if token.is_word)

    def _column(self, table: str) -> list[str]:
        return list(dict.fromkeys(row[0].strip() for row in self.language.table(table)))

    @cached_property
    def _charged(self) -> frozenset[str]:
        return frozenset(map(stem, self._column("charged-words")))

    @cached_property
    def _negations(self) -> frozenset[str]:
        return frozenset(map(stem, self._column("negations")))

    def _holds(self, word: str, stems: frozenset[str]) -> bool:
        """Where words have no spaces, a listed one is often part of a longer one."""
        if self.language.space or word.isascii():
            return stem(word) in stems
        spans = ((start, end) for end in range(len(word) + 1) for start in range(end))
        return any(stem(word[start:end]) in stems for start, end in spans)


def stem(word: str) -> str:
    """No table lists every ending, and writers drop accents."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))[:_STEM_LETTERS]
