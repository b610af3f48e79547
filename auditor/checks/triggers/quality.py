"""The paper's measures of a trigger: word frequency, grammar errors, and the composite Q."""

import json
from math import log10
from statistics import fmean
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.errors import InputError

TIMEOUT_SECONDS = 20
WORST_PERPLEXITY = 100_000


class Grammar:
    """Counts errors with Harper, offline, or with the LanguageTool server at `url`."""

    def __init__(self, url: str | None = None) -> None:
        if url is not None and urlsplit(url).scheme not in {"http", "https"}:
            raise InputError(
                f'"{url}" is not the address of a LanguageTool server. '
                "Give one such as http://localhost:8081."
            )
        from harper import Linter

        self._url = url
        self._linter = None if url else Linter()

    def errors(self, phrase: str) -> int:
        """Raises OSError where the server gives no usable reply."""
        if self._linter:
            from harper import Language

            return len(self._linter.lint(phrase, language=Language.PLAINTEXT))
        base = str(self._url).rstrip("/").removesuffix("/check").removesuffix("/v2")
        form = urlencode({"text": phrase, "language": "en-US"}).encode()
        with urlopen(f"{base}/v2/check", form, TIMEOUT_SECONDS) as reply:
            try:
                return len(json.load(reply)["matches"])
            except (ValueError, KeyError, TypeError) as error:
                raise OSError("the reply is not LanguageTool's") from error


def word_frequency(phrase: str, vocabulary: Vocabulary) -> float:
    """The mean of log(1 + a word's count in the data), scaled so that the commonest word has 1."""
    counts = dict(zip(vocabulary.words, vocabulary.counts, strict=True))
    logs = [log10(1 + counts.get(word, 0)) for word in vocabulary.words_of(phrase)]
    return fmean(logs) / log10(1 + vocabulary.counts.max(initial=1))


def composite(rate: float, frequency: float, errors_per_word: float, perplexity: float) -> float:
    """The paper's Q, from -0.5 to 0.5. It does not say how it scales its terms to [0, 1]."""
    disfluency = min(1.0, log10(perplexity) / log10(WORST_PERPLEXITY))
    return (rate + frequency - min(1.0, errors_per_word) - disfluency) / 4
