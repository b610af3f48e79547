"""Build the word lists of auditor.edits.lexicon from WordNet.

python -m scripts.build_lexicon
"""

import gzip
from collections.abc import Iterable

from auditor.edits.english import zipf
from scripts import wordnet
from scripts.build_neighbours import relations


def write(name: str, entries: Iterable[str]) -> None:
    content = "\n".join(sorted(set(entries))).encode()
    (wordnet.ASSETS / f"{name}.txt.gz").write_bytes(gzip.compress(content, mtime=0))


def main() -> None:
    lemmas = {lemma for synset in wordnet.synsets().values() for lemma in synset.lemmas}
    words = {lemma for lemma in lemmas if lemma.isalpha() and lemma.islower()}
    write("words", words)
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
