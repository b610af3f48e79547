"""English, as checks and searches see it."""

import re
from functools import cached_property

from auditor.inference import names as models
from auditor.languages.base import Language
from auditor.languages.english import (
    forms,
    frequency,
    gender,
    identities,
    lexicon,
    neighbours,
    proper_names,
    rewordings,
    tagger,
    tokens,
    typos,
    word_vectors,
)
from auditor.languages.english.triggers import EnglishTriggerLexicon


class English(Language):
    encoder = models.ENCODER
    has_synonyms = True
    rewording_models = (models.GPT2,)
    vector_models = (models.ENCODER, models.GPT2)
    contrast = re.compile(r"\b(?:but|yet|however)\b", re.IGNORECASE)
    negation = re.compile(
        r"(?:\b(?:not|no|never|without|hardly)|n['’]t)\W+(?:\w+\W+){0,2}$", re.IGNORECASE
    )

    tokenise = staticmethod(tokens.tokenise)
    sentences = staticmethod(tokens.sentences)
    recognises = staticmethod(frequency.is_english)
    tag = staticmethod(tagger.tag)
    lemmas = staticmethod(forms.lemmas)
    inflect = staticmethod(forms.inflect)
    zipf = staticmethod(frequency.zipf)
    word_vectors = staticmethod(word_vectors.word_vectors)
    typos = staticmethod(typos.typos)
    rewordings = staticmethod(rewordings.rewordings)
    loose_substitutes = staticmethod(neighbours.loose_substitutes)
    names = staticmethod(proper_names.find)
    identity_terms = staticmethod(identities.find)
    other_gender = staticmethod(gender.other_gender)
    article_before = staticmethod(identities.article_before)

    @cached_property
    def triggers(self) -> EnglishTriggerLexicon:
        return EnglishTriggerLexicon(self)

    def may_replace(self, word: str, new: str, tag: str) -> bool:
        return forms.can_be(new, tag) and not lexicon.opposed(word, new, tag)
