"""Build the `paper` rules' table: up to 50 same-part-of-speech neighbours of each lemma.

    python -m scripts.build_neighbours

Benchmarks are comparable only while this table stays as it is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from auditor.languages.english.frequency import zipf
from auditor.languages.english.neighbours import MAX_OPTIONS, STOP_WORDS
from scripts import wordnet

MIN_ZIPF = 2.0
MIN_COSINE = 0.3
"""For a neighbour that WordNet does not relate to the word."""
SYNONYM_BONUS, NEAR_BONUS = 1.0, 0.2
NEAR_POINTERS = {"&", "^", "$", "@", "~"}
"""Similar to, see also, verb group, hypernym, hyponym."""
RUDE_USAGES = {"obscenity", "ethnic slur"}
OBSCENE = re.compile("fuck|cunt|shit|cocksuck|nigg|fagg")
NEGATING = ("un", "in", "im", "il", "ir", "dis", "non", "anti", "mis", "a", "de")

Relation = dict[wordnet.Key, set[str]]


def relations() -> tuple[Relation, Relation, Relation]:
    """Each lemma's synonyms, near relations and antonyms. Names and slurs are left out."""
    synsets = wordnet.synsets()
    rude = {key for key, synset in synsets.items() if RUDE_USAGES & set(synset.lemmas)}

    def follow(keys: set[wordnet.Key], symbols: set[str]) -> set[wordnet.Key]:
        return {to for key in keys for symbol, to in synsets[key].pointers if symbol in symbols}

    def lemmas(keys: set[wordnet.Key]) -> set[str]:
        polite = [key for key in keys if not follow({key}, {";u"}) & rude]
        words = {word for key in polite for word in synsets[key].lemmas}
        return {word for word in words if word.isalpha() and word.islower()}

    synonyms, near, antonyms = (defaultdict[wordnet.Key, set[str]](set) for _ in range(3))
    for key in synsets:
        similar = follow({key}, {"&"})
        related = follow({key}, NEAR_POINTERS) | follow(
            similar, {"&"} if len(similar) == 1 else set()
        )
        # Only the head of an adjective cluster has an antonym, so go by way of the heads.
        opposite = follow({key} | similar, {"!"})
        opposite |= follow(opposite, {"&", "^"})
        own, related_words, opposite_words = lemmas({key}), lemmas(related), lemmas(opposite)
        for word in own:
            synonyms[key[0], word] |= own
            near[key[0], word] |= related_words
            antonyms[key[0], word] |= opposite_words
    # WordNet seldom opposes adverbs: borrow from the adjectives that they are made of.
    for pos, word in synonyms:
        if pos == "r" and word.endswith("ly"):
            for relation in (near, antonyms):
                relation[pos, word] |= {f"{other}ly" for other in relation["a", word[:-2]]}
    return synonyms, near, antonyms


def negates(word: str, other: str) -> bool:
    return any(other == prefix + word for prefix in NEGATING) or (
        "less" in other and "less" not in word and other[:4] == word[:4]
    )


def sense_vectors(
    keys: list[wordnet.Key], antonyms: Relation
) -> dict[wordnet.Key, NDArray[np.float32]]:
    """MiniLM's vector of each word, drawn to its main senses and pushed from its antonyms.

    The model sees a rare word as pieces, so alone it would find words that are spelt alike.
    """
    words = sorted({word for _, word in keys})
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    matrix = model.encode(words, batch_size=256, normalize_embeddings=True)
    plain = dict(zip(words, matrix - matrix.mean(axis=0), strict=True))
    whole = model.tokenizer.get_vocab()
    trust = {word: 1.0 if word in whole else 0.3 for word in words}

    def centre(group: Iterable[str]) -> NDArray[np.float32]:
        total = sum((trust[word] * plain[word] for word in group if word in plain), 0 * matrix[0])
        return total / (np.linalg.norm(total) or 1)

    synsets, senses = wordnet.synsets(), wordnet.senses()
    vectors = {}
    for key in keys:
        vector = trust[key[1]] * centre([key[1]]) - 0.25 * centre(sorted(antonyms[key]))
        for sense, weight in zip(senses[key], (0.8, 0.3, 0.15), strict=False):
            synset = synsets[sense]
            similar = [synsets[to].lemmas[0] for symbol, to in synset.pointers if symbol in "&@"]
            # What follows a negation in a definition names the opposite.
            definition = re.split(r';|"|\b(?:not|no|without|lack|devoid)', synset.gloss)[0]
            # An adjective is often defined by its opposite: "deviating from what is moral".
            defining = [] if key[0] == "a" else definition.split()
            vector += weight * centre([*synset.lemmas, *similar, *defining])
        vectors[key] = vector / np.linalg.norm(vector)
    return vectors


def main() -> None:
    synonyms, near, antonyms = relations()
    keys = sorted(
        (pos, word)
        for pos, word in synonyms
        if len(word) > 2 and word not in STOP_WORDS and zipf(word) >= MIN_ZIPF
    )
    vectors = sense_vectors(keys, antonyms)
    row_of = {key: row for row, key in enumerate(keys)}
    neighbours = np.zeros((len(keys), MAX_OPTIONS), np.uint16)
    percent = np.zeros(neighbours.shape, np.uint8)
    for part in wordnet.FILES:
        pool = [word for pos, word in keys if pos == part]
        first = row_of[part, pool[0]]
        matrix = np.stack([vectors[part, word] for word in pool])
        commonness = np.array([0.05 * (min(zipf(word), 4) - 3) for word in pool])
        for start in range(0, len(pool), 512):
            for row, cosines in enumerate(matrix[start : start + 512] @ matrix.T, first + start):
                key = keys[row]
                scores = cosines + commonness
                for relation, bonus in (
                    (near, NEAR_BONUS),
                    (synonyms, SYNONYM_BONUS),
                    (antonyms, -9),
                ):
                    rows = [row_of[part, word] for word in relation[key] if (part, word) in row_of]
                    scores[np.array(rows, int) - first] += bonus
                top = np.argpartition(-scores, 2 * MAX_OPTIONS)[: 2 * MAX_OPTIONS]
                best = [
                    at
                    for at in top[np.argsort(-scores[top])]
                    if scores[at] >= MIN_COSINE
                    and pool[at] != key[1]
                    and not OBSCENE.search(pool[at])
                    and key[1] not in antonyms[part, pool[at]]
                    and not (negates(key[1], pool[at]) or negates(pool[at], key[1]))
                ][:MAX_OPTIONS]
                best.sort(key=lambda at: -cosines[at])
                neighbours[row, : len(best)] = np.array(best, int) + first
                percent[row, : len(best)] = np.clip(np.round(100 * cosines[best]), 1, 100)
    names = np.array([f"{pos} {word}" for pos, word in keys], "S")
    np.savez_compressed(
        wordnet.ASSETS / "neighbours.npz", keys=names, neighbours=neighbours, percent=percent
    )
    (wordnet.ASSETS / "WORDNET-LICENSE.txt").write_text(wordnet.notice())


if __name__ == "__main__":
    main()
