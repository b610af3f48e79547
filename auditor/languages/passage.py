"""A text as all checks read it: its tokens, their tags, and which of them may be edited."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from auditor.edits import Edit, apply
from auditor.languages.base import Language

_UNSPACED = r"\u0e00-\u0eff\u2e80-\u9fff\uff00-\uffef"
"""Thai, Lao, Chinese and Japanese, where a letter may stand right beside a link or a term."""
_NOT_PROSE = re.compile(
    r"""
      ```.*?(?:```|\Z) | (?<!`)`[^`\n']{1,200}`(?!`)                     # code
    | <(code|pre|script|style)\b.*?(?:</\1>|\Z)
    | <[/!?]?[a-z-][^<>]{0,2000}> | &\#?\w{1,10}; | -[lr][rsc]b-         # markup
    | \[/?(?:b|i|u|url|img|quote|code|sep|cls|mask|unk)\b[^\[\]]{0,500}\] | \]\([^()\s]+\)
    | \{[^{}]{0,500}\} | %LETTER+%? | \\LETTER+                          # placeholders
    | \#[^\s\#]{1,30}\#(?!LETTER)                                        # tags closed by a #
    | [@\#$]\w[\w.-]* | (?<!\S)--?[a-z][\w-]* | (?<!\S):\w+:             # mentions, tags, flags
    | (?<!RUN)(?=RUN*?(?:://|\w[_@=\\]\w|\w\(\)|\w\.[a-z]|/[^\s/]+/))RUN+  # addresses, identifiers
    | (?<!\S)[~.]?/\w\S*
    """.replace("RUN", rf"[^\s{_UNSPACED}]").replace("LETTER", rf"[^\W{_UNSPACED}]"),
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
LOOKAHEAD_CHARS = 100
"""How far past the visible part the text is still read, as context."""


def cased_like(old: str, new: str) -> str:
    if len(old) > 1 and old.isupper():
        return new.upper()
    return new[:1].upper() + new[1:] if old[:1].isupper() else new


def protected_pattern(terms: Iterable[str], language: Language) -> re.Pattern[str] | None:
    """Finds the terms as whole words, plurals too, in any letter case and spacing."""
    spelt = sorted(
        r"\s*".join(re.escape(token.text) for token in language.tokenise(term.replace("’", "'")))
        for term in terms
        if term.strip()
    )
    choices = "|".join(sorted(spelt, key=len, reverse=True)).replace("'", "['’]")
    # A lookahead, so that terms which overlap in the text are all found.
    letter = rf"[^\W{_UNSPACED}]"
    start, end = rf"(?:(?<!{letter})|(?!{letter}))", rf"(?:(?!{letter})|(?<!{letter}))"
    return re.compile(rf"{start}(?=((?:{choices})(?:e?s)?){end})", re.IGNORECASE) if spelt else None


class Passage:
    def __init__(
        self,
        text: str,
        language: Language,
        protected: re.Pattern[str] | None = None,
        visible_chars: int | None = None,
    ) -> None:
        """The target reads only the first `visible_chars`, so words past those are not edited."""
        visible = len(text) if visible_chars is None else visible_chars
        tokens = language.tokenise(text)
        self.language, self._protected = language, protected
        self.text = text
        self.words = max(1, sum(token.is_word for token in tokens))
        self.tokens = [token for token in tokens if token.start < visible + LOOKAHEAD_CHARS]
        self.sentences = language.sentences(text, self.tokens)

        closed = bytearray(len(text))
        for match in _NOT_PROSE.finditer(text):
            closed[match.start() : match.end()] = b"\1" * len(match[0])
        self.prose = [not any(closed[token.start : token.end]) for token in self.tokens]
        for match in protected.finditer(text) if protected else ():
            closed[match.start(1) : match.end(1)] = b"\1" * len(match[1])
        self.free = [
            token.end <= visible and not any(closed[token.start : token.end])
            for token in self.tokens
        ]
        """Whether each token may be edited."""
        self._closed = closed
        self.in_language = self._recognised(range(len(self.tokens)))
        for span in self.sentences:
            if not (self.in_language and self._recognised(span)):
                self.free[span.start : span.stop] = [False] * len(span)

    def _recognised(self, span: range) -> bool:
        words = [self.lower(at) for at in span if self.prose[at] and self.lower(at).isalpha()]
        return self.language.recognises(words)

    def editable(self, start: int, end: int) -> bool:
        """The span holds no protected term, link, code or markup. Its language may be any."""
        return not any(self._closed[start:end])

    @cached_property
    def protected_terms(self) -> Counter[str]:
        return self._protected_in(self.text)

    def spares(self, edit: Edit) -> bool:
        """Every protected term still stands as it was written."""
        return self.protected_terms <= self._protected_in(apply(self.text, [edit]))

    def _protected_in(self, text: str) -> Counter[str]:
        return Counter(self._protected.findall(text) if self._protected else ())

    def lower(self, at: int) -> str:
        """A token in lower case; empty outside the text."""
        return self.tokens[at].lower if 0 <= at < len(self.tokens) else ""

    def gap(self, at: int) -> str:
        """What stands between a token and the one before it."""
        return (
            self.text[self.tokens[at - 1].end : self.tokens[at].start]
            if 0 < at < len(self.tokens)
            else ""
        )

    @cached_property
    def pretokenised(self) -> bool:
        """Whether marks stand apart from their words, as in `dull , too .`"""
        return " ," in self.text or self.text.endswith(" .")

    @cached_property
    def tags(self) -> list[str]:
        return [
            tag
            for span in self.sentences
            for tag in self.language.tag([self.lower(at) for at in span])
        ]
