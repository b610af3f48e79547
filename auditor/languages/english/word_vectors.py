"""Compact word vectors for predicting what a word does to a classifier.

They join the input embeddings of two general models, the sentence encoder and GPT-2. The last
column is valence, since so many classifiers judge attitude: its sign and weight are learnt.
"""

from collections.abc import Sequence

import numpy as np

from auditor.inference import names, word_embeddings
from auditor.inference.loading import Lazy
from auditor.inference.required import model_file
from auditor.inference.similarity import unit_rows
from auditor.languages.base import WIDTH, Vectors
from auditor.languages.english.frequency import zipf

_COMMON_WORDS = 6000
_WORDS_AT_ONCE = 1000
# Model-written.
_PLEASANT = """
    admirable affecting amazing appealing awesome beautiful beloved best blessed breathtaking
    brilliant captivating celebrate charming cheerful clever comfortable compelling
    congratulations delicious delight delightful durable effective elegant engaging enjoy
    enjoyable entertaining excellent excited exciting exquisite fantastic fascinating favorite
    finest flawless fresh friendly fun funny gem generous glad good gorgeous graceful grateful
    great happy heartfelt helpful honest hope impressive insightful inspiring intelligent joy
    love loved lovely magnificent masterpiece memorable nice outstanding perfect pleasant
    pleased pleasure powerful praise proud recommend refreshing reliable remarkable rewarding
    rich satisfying solid splendid stunning succeeds success superb sweet talented terrific
    thanks thoughtful touching treasure triumph vivid warm win witty wonderful worthwhile
    beautifully wonderfully perfectly
"""
_UNPLEASANT = """
    angry annoying awful awkward bad badly bland boring broken cheap clumsy complaint confusing
    crap cruel defective dirty disappointed disappointing disaster disgusting dreadful dull dumb
    empty fail failed fails failure fake flat flawed forgettable frustrating garbage hate hated
    horrible idiot inept insult junk lacking lacks lame lazy lifeless lousy mediocre mess
    miserable nasty offensive overpriced painful pathetic pointless poor poorly predictable
    pretentious problem ridiculous rude ruined sad shallow shame silly sloppy slow stale stupid
    suck sucks tedious terrible tired tiresome trash ugly unfortunately unhappy unpleasant upset
    useless waste wasted weak worse worst worthless wrong excuse nothing unless supposed
"""

_NO_MEANING = np.zeros(WIDTH, dtype=np.float32)


class _WordVectors:
    def __init__(self) -> None:
        from tokenizers import Tokenizer
        from wordfreq import top_n_list

        self._tokenizer = Tokenizer.from_file(model_file(names.GPT2, "tokenizer.json"))
        self._weights = model_file(names.GPT2, "model.safetensors")
        self._centre = self._table()[1000:9000:4].mean(0)
        common = self._joined(top_n_list("en", _COMMON_WORDS)[200:])
        self._mean = common.mean(0)
        common -= self._mean
        axes = np.linalg.eigh(common.T @ common).eigenvectors[:, 1 - WIDTH :]
        pleasant, unpleasant = _PLEASANT.split(), _UNPLEASANT.split()
        valence = self._joined(pleasant).mean(0) - self._joined(unpleasant).mean(0)
        axes /= np.linalg.norm(common @ axes, axis=1).mean()
        valence /= (common @ valence).std()
        # In 64 bits, so that the words asked along with a word do not change how its row rounds.
        self._projection = np.column_stack([axes, valence]).astype(np.float64)
        self._known: dict[str, Vectors] = {}

    def _table(self) -> Vectors:
        """Mapped anew for each use, so that its 150 MB do not stay in memory."""
        from safetensors import safe_open

        with safe_open(self._weights, "pt") as weights:
            table: Vectors = weights.get_tensor("wte.weight").numpy()
        return table

    def _joined(self, wanted: Sequence[str]) -> Vectors:
        table = self._table()
        pieces = self._tokenizer.encode_batch_fast([f" {word}" for word in wanted])
        rows = np.array([table[word.ids].mean(0) for word in pieces]) - self._centre
        return np.hstack([unit_rows(rows), word_embeddings.vectors(wanted)])

    def of(self, wanted: Sequence[str]) -> Vectors:
        new = [word for word in dict.fromkeys(wanted) if word not in self._known and zipf(word)]
        for at in range(0, len(new), _WORDS_AT_ONCE):
            part = new[at : at + _WORDS_AT_ONCE]
            frequency = np.array([[zipf(word)] for word in part])
            # Function words say little, and the vectors of rare words are unreliable.
            weight = np.clip((frequency - 0.5) / 3, 0.3, 1) / (1 + 10 ** (frequency - 6))
            vectors = (self._joined(part) - self._mean) @ self._projection * weight
            self._known.update(zip(part, vectors.astype(np.float32), strict=True))
        rows = [self._known.get(word, _NO_MEANING) for word in wanted]
        return np.array(rows, dtype=np.float32).reshape(-1, WIDTH)


_word_vectors = Lazy(_WordVectors)


def word_vectors(words: Sequence[str]) -> Vectors:
    """One row for each word; zeros for what is no English word."""
    return _word_vectors().of(words)
