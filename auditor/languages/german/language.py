"""German, as checks and searches see it."""

import re
from collections.abc import Iterator

from auditor.edits import Edit
from auditor.languages.german import grammar
from auditor.languages.inflected import Inflected, opens
from auditor.languages.passage import Passage

_ARTICLE = re.compile(grammar.ARTICLE)
_NOUN_SUFFIX = re.compile(r"\w{3}(?:ung|heit|keit|schaft|tion|tät|nis)(?:s?e?n?)$")
_ADJECTIVE = re.compile(r"[a-zäöüß]{3,}e[nmrs]?")
_MIN_PART = 4
_COMMON = 3.7
"""The Zipf frequency from which a part of a compound is taken for a word."""
_PREFIX = re.compile(r"Über|Unter|Hinter|Inter|Wieder|Wider|Durch|Gegen|Nach|Heraus")
_SUFFIX = re.compile(r"(?:schaft|heit|keit|ung|lich|isch|chen|lein|inn|ste|ter|ion|samt|reich)e?n?")


class German(Inflected):
    keyboard = ("qwertzuiopü", "asdfghjklöä", "yxcvbnm")
    capitalises_nouns = True
    contrast = re.compile(r"\b(?:aber|jedoch|sondern|allerdings|trotzdem|dennoch)\b", re.IGNORECASE)
    negation = re.compile(
        r"\b(?:nichts?|kein(?:e[nmrs]?)?|nie|niemals|ohne|kaum|weder)\W+(?:\w+\W+){0,2}$",
        re.IGNORECASE,
    )
    numerals = re.compile(
        r"null|(?:eins?|zwei|drei|vier|fünf|sechs?|sieb(?:en)?|acht|neun|zehn|elf|zwölf|zwanzig|"
        r"zig|ßig|und|hundert|tausend)+(?<!^und)(?<!^ein)|milli(?:on|arde)e?n?"
    )
    vetoes = grammar.VETOES

    forms = staticmethod(grammar.forms)

    def is_name(self, passage: Passage, at: int) -> bool:
        return super().is_name(passage, at) and not self._is_noun(passage, at)

    def own_slips(self, passage: Passage, at: int) -> Iterator[tuple[str, str]]:
        if self._is_noun(passage, at):
            word = passage.tokens[at].text
            yield word.lower(), "A noun without its capital"
            if parts := self._parts(word):
                yield " ".join(parts), "A compound written apart"
                yield "-".join(parts), "A compound with a hyphen"

    def misleads(self, word: str, bare: str) -> bool:
        return bare.casefold() in self.frequencies

    def respellings(self, passage: Passage) -> list[Edit]:
        kinds = {
            "A noun without its capital": "Nouns without their capitals",
            "A compound with a hyphen": "Compounds with hyphens",
        }
        slips = [
            (kind, (token.start, token.end, new))
            for at, token in enumerate(passage.tokens)
            if passage.free[at]
            for new, kind in self.own_slips(passage, at)
        ]
        return super().respellings(passage) + [
            Edit.of(passage.text, spans, title)
            for wanted, title in kinds.items()
            if (spans := [span for kind, span in slips if kind == wanted])
        ]

    def _is_noun(self, passage: Passage, at: int) -> bool:
        """A capital marks a noun, and not a name, after an article or on a noun's suffix."""
        word = passage.tokens[at].text
        if not (word.istitle() and word.isalpha()) or opens(passage, at):
            return False
        before = passage.tokens[at - 1].text
        return bool(
            _ARTICLE.fullmatch(before.lower())
            or _NOUN_SUFFIX.search(word)
            or (_ADJECTIVE.fullmatch(before) and _ARTICLE.fullmatch(passage.lower(at - 2)))
            or word.lower() in self._senses
        )

    def _parts(self, word: str) -> tuple[str, str] | None:
        """The two common words of a compound. A linking s stays with the first."""
        cuts = [
            (min(max(self.zipf(head), self.zipf(head.removesuffix("s"))), self.zipf(tail)), at)
            for at in range(_MIN_PART, len(word) - _MIN_PART + 1)
            for head, tail in [(word[:at], word[at:])]
            if not (_PREFIX.fullmatch(head) or _SUFFIX.fullmatch(tail))
        ]
        rarer_part, at = max(cuts, default=(0, 0))
        return (word[:at], word[at:].capitalize()) if rarer_part >= _COMMON else None
