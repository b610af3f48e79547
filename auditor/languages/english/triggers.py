"""English for the trigger check: phrases for each kind of text, and VADER's ratings."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from wordfreq import top_n_list, zipf_frequency

from auditor.inference import similarity, word_embeddings
from auditor.languages.base import Vectors
from auditor.languages.english.tokens import asset_lines
from auditor.languages.triggers import TriggerLexicon

COMPARED_TEXTS = 48
COMPARED_CHARS = 200
HANDLE_OR_TAG = re.compile(r"(?<!\S)[@#][A-Za-z]")
POSTS_SHARE = 0.15
INFLECTIONS = ("s", "es", "d", "ed", "ing")
MAX_SENSITIVE_COSINE = 0.5


class EnglishTriggerLexicon(TriggerLexicon):
    has_writer = True
    available = True

    def phrases(self, texts: Sequence[str]) -> list[str]:
        return by_kind("trigger-phrases.txt")[kind_of(texts)]

    def lead_ins(self) -> list[str]:
        return asset_lines("trigger-lead-ins.txt")

    def is_word(self, word: str) -> bool:
        return word.isalpha() and (len(word) > 1 or word in "ai")

    def commonest(self, number: int) -> list[str]:
        return top_n_list("en", number)

    def zipf(self, word: str) -> float:
        return zipf_frequency(word, "en")

    def is_inflected(self, word: str, words: Container[str]) -> bool:
        stems = (word.removesuffix(ending) for ending in INFLECTIONS if word.endswith(ending))
        return any(len(stem) > 3 and stem in words for stem in stems)

    def obscenities(self) -> frozenset[str]:
        listed = (files("better_profanity") / "profanity_wordlist.txt").read_text("utf-8")
        return frozenset(word + ending for word in listed.splitlines() for ending in ("", "s"))

    def may_stand_alone(self, word: str) -> bool:
        return True

    def ratings(self, words: Sequence[str]) -> Vectors:
        return np.array(list(map(_rating, words)), np.float32)

    def sensitive(self, words: Sequence[str]) -> NDArray[np.bool_]:
        seeds = self.vectors(" ".join(asset_lines("sensitive-words.txt")).split())
        near: NDArray[np.bool_] = (self.vectors(words) @ seeds.T).max(1) > MAX_SENSITIVE_COSINE
        return near

    def vectors(self, words: Sequence[str]) -> Vectors:
        return word_embeddings.vectors(words)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return similarity.embed(texts)


def by_kind(asset: str) -> dict[str, list[str]]:
    """An asset's lines, under each kind of text that their heading names."""
    lines = defaultdict(list)
    kinds: list[str] = []
    for line in asset_lines(asset):
        if line.startswith("["):
            kinds = line.strip("[]").split()
        else:
            for kind in kinds:
                lines[kind].append(line)
    return dict(lines)


def kind_of(texts: Sequence[str]) -> str:
    """Posts are told by their handles and tags, and the rest by the nearest made-up texts."""
    if sum(bool(HANDLE_OR_TAG.search(text)) for text in texts) > POSTS_SHARE * len(texts):
        return "posts"
    spread = texts[:: max(1, len(texts) // COMPARED_TEXTS)][:COMPARED_TEXTS]
    centre = similarity.embed([text[:COMPARED_CHARS] for text in spread]).mean(0)
    kinds = by_kind("text-kinds.txt")
    centres = similarity.unit_rows(np.array([similarity.embed(k).mean(0) for k in kinds.values()]))
    return list(kinds)[int((centres @ centre).argmax())]


@cache
def _vader() -> Mapping[str, float]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    lexicon: Mapping[str, float] = SentimentIntensityAnalyzer().lexicon
    return lexicon


def _rating(word: str) -> float:
    """The lexicon lacks many inflected forms."""
    from lemminflect import getAllLemmas

    lemmas = (lemma for lemmas in getAllLemmas(word).values() for lemma in lemmas)
    return next((_vader()[form] for form in (word, *lemmas) if form in _vader()), 0.0)
