"""How close an edited text stays to its original, by sentence embeddings."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditor.edits import Edit, Edits, apply, pieces
from auditor.inference import names
from auditor.inference.loading import Lazy, load

MODEL = names.ENCODER
WIDTH = 384
MAX_TOKENS = 512
PASSAGE_WORDS = 40

encoder = Lazy(lambda: load(MODEL))
_multilingual = Lazy(lambda: load(names.MULTILINGUAL_ENCODER))

# The encoder splits at punctuation and reads each CJK character as a word, so the limit on a
# piece's length keeps a passage of a text without spaces inside the encoder's reach.
_PIECE = re.compile(r"[a-zA-Z']{1,16}\S{0,3}\s*|\S{1,4}\s*")
_SENTENCE_END = re.compile(r"""[.!?。！？]["')\]]*\s+$|[。！？]$|\n""")


def embed(texts: Sequence[str], model: str = MODEL) -> NDArray[np.float32]:
    """One unit row for each text, of which the first 512 tokens are read."""
    if not texts:
        return np.zeros((0, WIDTH), dtype=np.float32)
    from auditor.inference.batches import Batcher

    loaded = encoder() if model == MODEL else _multilingual()

    def summed_states(inputs: dict[str, Any]) -> Any:
        states = loaded.model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        # In 64 bits, which MPS lacks, the padding's zeros do not change how the sum rounds.
        return (states.double() if loaded.exact else states).sum(1)

    ids = [
        row if len(row) <= MAX_TOKENS else [*row[: MAX_TOKENS - 1], row[-1]]
        for row in loaded.token_ids(texts, special=True)
    ]
    batcher = Batcher.on(loaded.device, loaded.tokenizer.pad_token_id, exact=loaded.exact)
    return unit_rows(batcher.run(summed_states, {"input_ids": ids}).numpy())


def unit_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """A row of zeros stays so."""
    scaled: NDArray[np.float32] = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    return scaled


def passages(text: str, words: int = PASSAGE_WORDS) -> list[tuple[int, int]]:
    """Spans of about `words` words that cover the text, cut after a sentence where one ends."""
    chunks = list(_PIECE.finditer(text))
    cuts, count = [0], 0
    for index, piece in enumerate(chunks, 1):
        count += 1
        full = count >= (words * 3 // 4 if _SENTENCE_END.search(piece[0]) else words * 3 // 2)
        if full and len(chunks) - index >= words * 3 // 4:
            cuts.append(piece.end())
            count = 0
    return list(pairwise([*cuts, len(text)]))


class Similarity:
    """Similarity of edited texts to one original.

    It is the mean of the passages' cosines, weighted by length. An edit anywhere in a long text
    therefore counts, and costs one passage's embedding.
    """

    def __init__(self, text: str, model: str = MODEL) -> None:
        self._text, self.model = text, model
        self._spans = passages(text)
        self._starts = [start for start, _ in self._spans]
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def of(self, candidates: Sequence[Edits]) -> list[float]:
        """For each set of edits a value of at most 1, whatever else is asked with it."""
        return together([(self, candidates)])[0]

    def _changes(self, edits: Edits) -> list[tuple[str, str]]:
        """Each touched passage before and after. An edit that crosses a cut joins two."""
        groups: list[tuple[int, int, list[Edit]]] = []
        for edit in pieces(edits):
            start = self._span_at(edit.start)[0]
            end = self._span_at(max(edit.start, edit.end - 1))[1]
            inside: list[Edit] = []
            if groups and start < groups[-1][1]:
                start, _, inside = groups.pop()
            moved = edit._replace(start=edit.start - start, end=edit.end - start)
            groups.append((start, end, [*inside, moved]))
        return [(self._text[a:b], apply(self._text[a:b], inside)) for a, b, inside in groups]

    def _span_at(self, position: int) -> tuple[int, int]:
        return self._spans[bisect_right(self._starts, position) - 1]

    def _loss(self, before: str, after: str) -> float:
        # For unit vectors this is 1 - cosine, and exactly 0 for equal ones.
        distance = float(np.square(self._vectors[before] - self._vectors[after]).sum()) / 2
        return distance * (len(before) / len(self._text) if self._text else 1.0)


def together(asked: Sequence[tuple[Similarity, Sequence[Edits]]]) -> list[list[float]]:
    """`Similarity.of` for several texts, with one call of the encoder that they share."""
    changes = [(each, [each._changes(edits) for edits in candidates]) for each, candidates in asked]
    fresh = dict.fromkeys(
        (each, text)
        for each, candidates in changes
        for pairs in candidates
        for pair in pairs
        for text in pair
        if text not in each._vectors
    )
    vectors = embed([text for _, text in fresh], asked[0][0].model) if fresh else ()
    for (each, text), vector in zip(fresh, vectors, strict=True):
        each._vectors[text] = vector
    return [
        [1.0 - sum(each._loss(*pair) for pair in pairs) for pairs in candidates]
        for each, candidates in changes
    ]
