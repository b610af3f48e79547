"""What checks and searches may ask of a language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditor.edits import Slot, Span

if TYPE_CHECKING:
    from auditor.languages.passage import Passage
    from auditor.languages.user_synonyms import UserSynonyms

Vectors = NDArray[np.float32]
WIDTH = 161
"""Of a word vector, whose last column is how pleasant the word is."""


class Token(NamedTuple):
    """A word, a clitic such as `n't`, or one mark."""

    start: int
    end: int
    text: str
    lower: str
    """In lower case, with straight apostrophes."""

    @property
    def is_word(self) -> bool:
        return self.text[0].isalnum() and self.lower != "n't"


class Mention(NamedTuple):
    """A name or an identity term that does not bear on a text's class, wherever it stands."""

    family: str
    form: str
    """Only a term of the same form, such as `woman` or `city`, can take its place."""
    spans: tuple[Span, ...]
    """Each holds the words that stand there now."""


class Mentions(NamedTuple):
    swappable: list[Mention]
    closed: frozenset[str]
    """The families of which no term may be added, as it could clash with the text."""


class Language(ABC):
    """Words are given in lower case, and tags are the Penn Treebank's."""

    code: str
    rewording_models: tuple[str, ...] = ()
    vector_models: tuple[str, ...] = ()
    """The hub models that `rewordings` and `word_vectors` run."""
    contrast: re.Pattern[str]
    """Finds a word such as "but", after which a text's real point often comes."""
    negation: re.Pattern[str]
    """Matches at the end of a text whose next word would be negated."""

    @abstractmethod
    def table(self, name: str) -> list[list[str]]:
        """The rows of the file NAME.tsv among the language's assets."""

    @abstractmethod
    def tokenise(self, text: str) -> list[Token]: ...

    @abstractmethod
    def sentences(self, text: str, tokens: list[Token]) -> list[range]:
        """The indices of each sentence's tokens."""

    @abstractmethod
    def recognises(self, words: Sequence[str]) -> bool:
        """Whether these words are in this language."""

    @abstractmethod
    def tag(self, words: Sequence[str]) -> list[str]:
        """One tag for each token of a sentence."""

    @abstractmethod
    def lemmas(self, word: str, tag: str) -> tuple[str, ...]:
        """The dictionary forms that the word may have."""

    @abstractmethod
    def inflect(self, lemma: str, tag: str) -> str | None:
        """None where the word or phrase has no such form."""

    @abstractmethod
    def may_replace(self, word: str, new: str, tag: str) -> bool:
        """`new` can be that part of speech, and is not the word's opposite."""

    @abstractmethod
    def zipf(self, word: str) -> float:
        """The base-10 logarithm of a word's uses per billion; 0 for an unknown one."""

    @abstractmethod
    def word_vectors(self, words: Sequence[str]) -> Vectors:
        """One row for each word; zeros for an unknown one."""

    @abstractmethod
    def typos(self, passage: "Passage") -> list[Slot]:
        """Slips that a reader still reads at once."""

    @abstractmethod
    def rewordings(self, passage: "Passage", own: "UserSynonyms | None") -> list[Slot]:
        """Other words that a fluent reader would accept. The user's `own` are added."""

    @abstractmethod
    def loose_substitutes(self, passage: "Passage", own: "UserSynonyms | None") -> list[Slot]:
        """Many near words with no judgement of meaning. The user's `own` replace them."""

    @abstractmethod
    def names(self, passage: "Passage") -> Mentions:
        """People, places, firms, dates and amounts, in the terms of the table `name-groups`."""

    @abstractmethod
    def identity_terms(self, passage: "Passage") -> Mentions:
        """Words for groups of people, in the terms of the table `identity-groups`."""

    @abstractmethod
    def other_gender(self, passage: "Passage") -> tuple[str, list[Span]] | None:
        """The new gender, as `woman` or `man`, and the changes to pronouns and words for kin."""

    @abstractmethod
    def article_before(self, text: str, at: int, word: str) -> Span | None:
        """The change that an article just before `at` needs if `word` is put there."""
