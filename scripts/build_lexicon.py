"""Build the word lists of auditor.languages.english.lexicon from WordNet and GPT-2's vocabulary.

python -m scripts.build_lexicon
"""

import gzip
import re
from collections.abc import Iterable

from lemminflect import getAllInflections, getAllLemmas
from transformers import AutoTokenizer
from wordfreq import iter_wordlist

from auditor.languages.english.frequency import zipf
from auditor.languages.english.neighbours import STOP_WORDS
from scripts import wordnet
from scripts.build_neighbours import relations


def write(name: str, entries: Iterable[str]) -> None:
    content = "\n".join(sorted(set(entries))).encode()
    (wordnet.ASSETS / f"{name}.txt.gz").write_bytes(gzip.compress(content, mtime=0))


def names(lemmas: set[str], words: set[str]) -> set[str]:
    """Words that are mostly names. GPT-2 numbers its tokens from common to rare."""
    rank = AutoTokenizer.from_pretrained("openai-community/gpt2").get_vocab()
    capitalised = {
        token[1:].lower()
        for token in rank
        if re.fullmatch("Ġ[A-Z][a-z]{2,}", token)
        and rank[token] < rank.get("Ġ" + token[1:].lower(), len(rank))
    }
    listed = {word.lower() for lemma in lemmas for word in lemma.split() if word.istitle()}
    return {
        word
        for word in capitalised | listed
        if word.isalpha() and (word not in words or word in capitalised & listed)
    } - STOP_WORDS


def main() -> None:
    lemmas = {lemma for synset in wordnet.synsets().values() for lemma in synset.lemmas}
    words = {lemma for lemma in lemmas if lemma.isalpha() and lemma.islower()}
    words |= {
        form for word in words for forms in getAllInflections(word).values() for form in forms
    }
    words |= {word for word in iter_wordlist("en") if word.isalpha() and getAllLemmas(word)}
    write("words", words | STOP_WORDS)
    write("names", names(lemmas, words))
    write(
        "phrases",
        (
            lemma.lower()
            for lemma in lemmas
            if 1 <= lemma.count(" ") <= 4 and min(map(zipf, lemma.lower().split())) >= 2.5
        ),
    )
    write(
        "antonyms",
        (
            " ".join(sorted((word, other)))
            for (_, word), others in relations()[2].items()
            for other in others
            if min(zipf(word), zipf(other)) >= 3
        ),
    )


if __name__ == "__main__":
    main()
