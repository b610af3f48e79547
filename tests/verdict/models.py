"""Small classifiers of the bundled sample, each with one trait."""

import re
from functools import cache

from tests.counting import Model, rows

TEXTS = [text for text, _ in rows(240)]
_WORDS = {text: set(re.findall(r"\w+", text.lower())) for text in TEXTS}


@cache
def original_of(text):
    words = set(re.findall(r"\w+", text.lower()))
    return max(_WORDS, key=lambda known: len(_WORDS[known] & words) / len(_WORDS[known] | words))


class Tolerant(Model):
    """Sees through every typo, except in the texts that are `weak`."""

    def __init__(self, weak=()):
        super().__init__()
        self.weak = set(weak)

    def margin(self, text):
        return super().margin(text if original_of(text) in self.weak else original_of(text))


def three_classes(text):
    return "news" if len(original_of(text)) % 3 == 0 else Tolerant().label(text)


def each(label_of):
    return lambda texts: [label_of(text) for text in texts]


def unlabelled(count):
    return [(text, None) for text in TEXTS[:count]]
