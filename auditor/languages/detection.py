"""Tells the language of a data set, and of each row where there are several."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from heapq import nsmallest
from typing import Any
from zlib import crc32

from auditor.errors import InputError
from auditor.languages import DEFAULT, UNKNOWN, language
from auditor.languages.base import Language

_PROBED_ROWS = 400
_READ_CHARS = 300
_TELLING_BYTES = 20
_FOREIGN_SHARE = 0.035
"""Slang and names make about 2% of English rows look foreign."""
_SURE, _LEAST_SHARE, _MAIN_SHARE = 0.9, 0.02, 0.7
_NO_WORDS = re.compile(r"\S*://\S*|[@#]\w+|<[^<>]*>", re.ASCII)
_WORD = re.compile(r"[^\W\d_]+")


class Languages:
    """Those that a data set holds, the commonest first. English data loads no detector."""

    def __init__(self, texts: Sequence[str] = (), code: str | None = None) -> None:
        """`code` is the user's word for all the texts."""
        probed = nsmallest(_PROBED_ROWS, texts, key=lambda t: crc32(t.encode(errors="replace")))
        votes = Counter([_checked(code)]) if code else _votes(list(map(_prose, probed)))
        codes = [code for code, n in votes.most_common() if n >= _LEAST_SHARE * votes.total()]
        self.all = list(map(language, codes or [UNKNOWN]))
        mostly = votes[self.all[0].code] >= _MAIN_SHARE * votes.total()
        self.main = self.all[0] if mostly else language(UNKNOWN)
        """The one in which to learn from all rows together."""
        self.of = lru_cache(maxsize=20_000)(self._of)

    def _of(self, text: str) -> Language:
        if len(self.all) == 1:
            return self.all[0]
        scores = dict(_detector().rank(_prose(text)))
        return max(self.all, key=lambda each: scores.get(each.code, 0))


def _prose(text: str) -> str:
    return _NO_WORDS.sub(" ", text[:_READ_CHARS]).encode(errors="replace").decode()


def _votes(texts: Sequence[str]) -> Counter[str]:
    words = [_WORD.findall(text.lower()) for text in texts]
    foreign = [
        text
        for text, own in zip(texts, words, strict=True)
        if not language().recognises(own)
        and (len("".join(own).encode()) >= _TELLING_BYTES or not "".join(own).isascii())
    ]
    if len(foreign) <= _FOREIGN_SHARE * len(texts):
        return Counter([DEFAULT])
    guesses = [_detector().classify(text) for text in texts]
    # Short texts are seldom told for sure, and are then in the language that most resemble.
    votes = Counter(code for code, chance in guesses if chance >= _SURE)
    [(likeliest, rows)] = Counter(code for code, _ in guesses).most_common(1)
    if 2 * rows > len(texts):
        votes[likeliest] = rows
    return Counter({code: n for code, n in votes.items() if n > 1 or len(texts) < 10})


def _checked(written: str) -> str:
    code = re.split("[-_]", written.strip().lower())[0]
    if code not in (DEFAULT, UNKNOWN) and code not in _detector().nb_classes:
        raise InputError(
            f"--language cannot be {written!r:.20}. Give a code such as en, zh, es or de, or "
            f"{UNKNOWN} for any language."
        )
    return code


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
