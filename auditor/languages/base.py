"""What checks and searches may ask of a language, with answers that suit any."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import numpy as np
import regex
import wordfreq
from numpy.typing import NDArray

from auditor.edits import Edit, Slot, Span
from auditor.inference import names
from auditor.languages import slips
from auditor.languages.triggers import TriggerLexicon

if TYPE_CHECKING:
    from auditor.languages.passage import Passage
    from auditor.languages.user_synonyms import UserSynonyms

Vectors = NDArray[np.float32]
WIDTH = 161
"""Of a word vector, whose last column is how pleasant the word is."""


UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""A letter of a script that puts no spaces between words."""
_LETTERS = rf"(?:(?!{UNSPACED})[\w\u00ad\u200b-\u200d])+"
_TOKEN = regex.compile(rf"{_LETTERS}(?:[-'’]{_LETTERS})*|(?!\s)\X")
_SENTENCE_ENDS = frozenset(".!?…؟।")
_UNSPACED_SENTENCE_ENDS = frozenset("。！？")
_NEVER = re.compile(r"(?!)")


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


class Language:
    """A language's folder holds a subclass, which overrides what it knows better.

    Words are given in lower case. Tags are each language's own.
    """

    encoder = names.MULTILINGUAL_ENCODER
    """The hub model that measures how similar two texts are."""
    rewording_models: tuple[str, ...] = ()
    vector_models: tuple[str, ...] = ()
    """The hub models that `rewordings` and `word_vectors` run."""
    has_synonyms = False
    """`rewordings` and `loose_substitutes` give edits even without a user's table."""
    space = " "
    """What stands between two words or sentences."""
    keyboard: tuple[str, ...] = ()
    """Its rows of letters."""
    capitalises_nouns = False
    contrast = _NEVER
    """Finds a word such as "but", after which a text's real point often comes."""
    negation = _NEVER
    """Matches at the end of a text whose next word would be negated."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._tables: dict[str, list[list[str]]] = {}

    def table(self, name: str) -> list[list[str]]:
        """The rows of assets/NAME.tsv in the language's folder. Empty where there is none."""
        if name not in self._tables:
            file = files(type(self).__module__.rpartition(".")[0]) / "assets" / f"{name}.tsv"
            lines = file.read_text(encoding="utf-8").split("\n") if file.is_file() else []
            rows = (line.rstrip("\r").split("\t") for line in lines if line.strip())
            self._tables[name] = [row for row in rows if not row[0].startswith("#")]
        return self._tables[name]

    def tokenise(self, text: str) -> list[Token]:
        """Where a script has no spaces, each letter is a token."""
        return [
            Token(match.start(), match.end(), match[0], match[0].lower().replace("’", "'"))
            for match in _TOKEN.finditer(text)
        ]

    def sentences(self, text: str, tokens: list[Token]) -> list[range]:
        """The indices of each sentence's tokens."""
        starts = [0]
        for at in range(1, len(tokens)):
            last, gap = tokens[at - 1].text, text[tokens[at - 1].end : tokens[at].start]
            ended = last in _UNSPACED_SENTENCE_ENDS or (gap and last in _SENTENCE_ENDS)
            if "\n" in gap or (ended and tokens[at].is_word):
                starts.append(at)
        return list(map(range, starts, [*starts[1:], len(tokens)]))

    def recognises(self, words: Sequence[str]) -> bool:
        """Whether these words, of a text that was taken to be in this language, really are."""
        return True

    def tag(self, words: Sequence[str]) -> list[str]:
        """One tag for each token of a sentence."""
        return ["X"] * len(words)

    def lemmas(self, word: str, tag: str) -> tuple[str, ...]:
        """The dictionary forms that the word may have."""
        return (word,)

    def inflect(self, lemma: str, tag: str) -> str | None:
        """None where the word or phrase has no such form."""
        return lemma

    def may_replace(self, word: str, new: str, tag: str) -> bool:
        """`new` can be that part of speech, and is not the word's opposite."""
        return True

    def zipf(self, word: str) -> float:
        """The base-10 logarithm of a word's uses per billion; 0 for an unknown one.

        Where no list of the language's words can be had, every word is taken as fairly common.
        """
        if not self.frequencies:
            return 4.0
        share = self.frequencies.get(word.casefold())
        return 9 + math.log10(share) if share else 0.0

    @cached_property
    def frequencies(self) -> Mapping[str, float]:
        """Each case-folded word's share of all words, the commonest first."""
        listed = self.code in wordfreq.available_languages("small")
        return wordfreq.get_frequency_dict(self.code, "small") if listed else {}

    def word_vectors(self, words: Sequence[str]) -> Vectors:
        """One row for each word. Here, words that share runs of letters get similar rows."""
        rows = np.zeros((len(words), WIDTH), dtype=np.float32)
        for row, word in zip(rows, words, strict=True):
            runs = [f"<{word}>"[at : at + 4] for at in range(max(1, len(word) - 1))]
            for number in (crc32(run.encode(errors="replace")) for run in runs if self.zipf(word)):
                row[number % (WIDTH - 1)] += (number >> 31 or -1) * 0.5 / len(runs) ** 0.5
        return rows

    @cached_property
    def cues(self) -> dict[str, frozenset[str]]:
        """Words that tell the kind of a text: `writer`, `reader`, `request` and `question`."""
        return {name: frozenset(words.split()) for name, words in self.table("context-cues")}

    @cached_property
    def triggers(self) -> TriggerLexicon:
        """The phrases and word lists of the trigger check."""
        return TriggerLexicon(self)

    def typos(self, passage: "Passage") -> list[Slot]:
        """Slips that a reader still reads at once."""
        return slips.typos(passage)

    def respellings(self, passage: "Passage") -> list[Edit]:
        """The language's own other ways to write the whole text. A kind is its fault's title."""
        return []

    def disguises(self, passage: "Passage") -> list[Edit]:
        """The language's own ways to pass a filter. A kind is its fault's title."""
        return []

    def rewordings(self, passage: "Passage", own: "UserSynonyms | None") -> list[Slot]:
        """Other words that a fluent reader would accept. The user's `own` are added."""
        return own.slots(passage) if own else []

    def loose_substitutes(self, passage: "Passage", own: "UserSynonyms | None") -> list[Slot]:
        """Many near words with no judgement of meaning. The user's `own` replace them."""
        return own.slots(passage, closeness=0) if own else []

    def names(self, passage: "Passage") -> Mentions:
        """People, places, firms, dates and amounts, in the terms of the table `name-groups`."""
        return Mentions([], frozenset())

    def identity_terms(self, passage: "Passage") -> Mentions:
        """Words for groups of people, in the terms of the table `identity-groups`."""
        return Mentions([], frozenset())

    def other_gender(self, passage: "Passage") -> tuple[str, list[Span]] | None:
        """The new gender, as `woman` or `man`, and the changes to pronouns and words for kin."""
        return None

    def article_before(self, text: str, at: int, word: str) -> Span | None:
        """The change that an article just before `at` needs if `word` is put there."""
        return None
