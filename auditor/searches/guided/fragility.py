"""Which rows are likeliest to flip, told from their words alone and without a query."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from auditor.data.example import Example
from auditor.searches.guided.belief import Array
from auditor.surrogate import Surrogate, words_of

_DOUBT = 0.6
"""How far a target's lead departs from the surrogate's, in deviations of the latter."""
_SHORTEST_EDITED = 4


def fragility(surrogate: Surrogate, rows: Sequence[Example]) -> Array:
    """For each row, the chance that its class leads, but by less than two of its words give it.

    A row with no label is taken to have the surrogate's.
    """
    numbers = {label: number for number, label in enumerate(surrogate.labels)}
    leads, pulls = np.zeros((2, len(rows)))
    for at, logits in enumerate(surrogate.logits([row.text for row in rows])):
        ranked, words = np.argsort(-logits)[:2].tolist(), words_of(rows[at].text)
        own = numbers.get(str(rows[at].label), ranked[0])
        rival = ranked[-1] if own == ranked[0] else ranked[0]
        edited = [word for word in words if len(word) >= _SHORTEST_EDITED or not word.isascii()]
        of_words = surrogate.effects(edited, classes=[own, rival]) @ (1, -1)
        leads[at] = logits[own] - logits[rival]
        pulls[at] = np.sort(of_words.clip(0))[-2:].sum() / max(1, len(words)) ** 0.5
    doubt = _DOUBT * leads.std() or 1.0
    chances: Array = ndtr(leads / doubt) - ndtr((leads - pulls) / doubt)
    return chances
