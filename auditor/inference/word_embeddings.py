"""Static word vectors: the input embeddings of the sentence encoder, which is loaded anyway."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from auditor.inference import devices
from auditor.inference.loading import Lazy
from auditor.inference.similarity import WIDTH, encoder, unit_rows


def _table_and_centre() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    loaded = encoder()
    with devices.turn(loaded.device):
        table: NDArray[np.float32] = loaded.model.get_input_embeddings().weight.cpu().numpy()
    return table, table.mean(0, dtype=np.float32)


_table = Lazy(_table_and_centre)


def vectors(words: Sequence[str]) -> NDArray[np.float32]:
    """One unit row for each word or short phrase; zeros for one that is only white space."""
    table, centre = _table()
    rows = np.zeros((len(words), WIDTH), dtype=np.float32)
    for row, pieces in zip(rows, encoder().token_ids(words), strict=True):
        if pieces:
            row[:] = table[pieces].sum(0, dtype=np.float32) - len(pieces) * centre
    return unit_rows(rows)
