"""The papers' protocol: many loose substitutes a word, and no judgement of meaning."""

from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from auditor.edits import Edit, Slot
from auditor.languages.english.forms import inflect, lemmas
from auditor.languages.english.tagger import part_of_speech
from auditor.languages.english.tokens import ASSETS
from auditor.languages.passage import Passage, cased_like
from auditor.languages.user_synonyms import Substitutes, UserSynonyms

MAX_OPTIONS = 50
STOP_WORDS = frozenset(
    """
    a about above across after again against ain all almost along already also although am among
    an and another any anybody anyone anything anywhere are aren around as at be because been
    before behind being below beside besides between beyond both but by ca can cannot could couldn
    did didn do does doesn doing don done down during each either else enough even ever every
    everybody everyone everything everywhere except few for from had hadn hardly has hasn have
    haven having he hence her here hers herself him himself his how however i if in into is isn it
    its itself just least less may me might mine more most much must my myself neither never no
    nobody none nor not nothing now nowhere of off on once one only onto or other others otherwise
    our ours ourselves out over own per same scarcely barely shall she should shouldn since so some
    somebody someone something somewhere such than that the their theirs them themselves then there
    therefore these they this those though through throughout thus to too toward towards under
    unless until up upon us very via was wasn we were weren what whatever when whenever where
    whereas wherever whether which while who whoever whom whose why will with within without wo won
    would wouldn yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)


@cache
def _table() -> tuple[list[str], dict[str, int], NDArray[np.uint16], NDArray[np.uint8]]:
    with (ASSETS / "neighbours.npz").open("rb") as file, np.load(file) as saved:
        keys = saved["keys"].astype(str).tolist()
        return (
            keys,
            {key: row for row, key in enumerate(keys)},
            saved["neighbours"],
            saved["percent"],
        )


def neighbours(pos: str, lemma: str) -> Substitutes:
    """The bundled neighbours of a lemma, with their cosines, nearest first."""
    keys, row_of, rows, percent = _table()
    row = row_of.get(f"{pos} {lemma}")
    if row is None:
        return []
    pairs = zip(rows[row].tolist(), percent[row].tolist(), strict=True)
    return [(keys[other][2:], cosine / 100) for other, cosine in pairs if cosine]


@lru_cache(maxsize=20_000)
def _bundled(word: str, tag: str) -> Substitutes:
    # Where WordNet lacks the word as tagged, the tagger has usually erred between these.
    for reading in (tag, "JJ", "NN", "NNS", "VBG", "VBN", "RB", "VB", "VBZ"):
        for lemma in lemmas(word, reading):
            found = neighbours(part_of_speech(reading), lemma)
            formed = [(form, cosine) for new, cosine in found if (form := inflect(new, reading))]
            if formed:
                return formed
    return []


def loose_substitutes(passage: Passage, own: UserSynonyms | None) -> list[Slot]:
    source = partial(own.substitutes, language=passage.language) if own else _bundled
    slots = []
    for token, tag, free in zip(passage.tokens, passage.tags, passage.free, strict=True):
        if not (free and token.lower.isalpha()) or token.lower in STOP_WORDS or tag == "CD":
            continue
        options: dict[str, Edit] = {}
        for new, cosine in source(token.lower, tag):
            if new != token.lower and new not in STOP_WORDS and len(options) < MAX_OPTIONS:
                edit = Edit(token.start, token.end, cased_like(token.text, new), "synonym", cosine)
                options.setdefault(new, edit)
        if options:
            slots.append(Slot(token.start, token.end, tuple(options.values())))
    return slots
