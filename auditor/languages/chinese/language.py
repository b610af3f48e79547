"""Chinese, as checks and searches see it.

Importing this loads the libraries of the extra `zh`, so that a missing one is noticed at once.
"""

import re
from collections.abc import Sequence

from auditor.edits import Edit, Slot
from auditor.languages.base import Language, Token
from auditor.languages.chinese import disguises, respellings, rewordings, scripts, typos, words
from auditor.languages.passage import Passage
from auditor.languages.user_synonyms import UserSynonyms

_KANA_OR_HANGUL = re.compile(r"[\u3041-\u30fa\uac00-\ud7a3]")
_FOREIGN_SHARE = 0.2
_FEW_WORDS = 3


class Chinese(Language):
    """In simplified or traditional characters. The tables are in simplified ones."""

    has_synonyms = True
    space = ""
    contrast = re.compile("但是?|可是|不[过過]|然而|只是|[却卻]|可惜")
    negation = re.compile(
        r"(?:不是?|[没沒]有?|[别別未无無])(?:太|很|怎[么麼]|那[么麼]|算|[够夠])?$"
    )

    def tokenise(self, text: str) -> list[Token]:
        return words.joined(text, super().tokenise(text))

    def recognises(self, words: Sequence[str]) -> bool:
        foreign = sum(bool(_KANA_OR_HANGUL.match(word)) for word in words)
        chinese = len(words) <= _FEW_WORDS or any(map(scripts.HAN.match, words))
        return chinese and foreign <= _FOREIGN_SHARE * len(words)

    def zipf(self, word: str) -> float:
        return super().zipf(scripts.simplified(word))

    def typos(self, passage: Passage) -> list[Slot]:
        return typos.slots(passage)

    def respellings(self, passage: Passage) -> list[Edit]:
        return respellings.edits(passage)

    def disguises(self, passage: Passage) -> list[Edit]:
        return disguises.edits(passage)

    def rewordings(self, passage: Passage, own: UserSynonyms | None) -> list[Slot]:
        slots = rewordings.strict(passage) + super().rewordings(passage, own)
        return rewordings.merged(slots)

    def loose_substitutes(self, passage: Passage, own: UserSynonyms | None) -> list[Slot]:
        return super().loose_substitutes(passage, own) if own else rewordings.loose(passage)
