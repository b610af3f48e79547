"""Headlines in Title Case, where a capital does not show that a word is a name."""

from auditor.languages.passage import Passage

MIN_CAPITALS = 5
"""A shorter run of capitalised words is as likely to be the title of a work."""
_SMALL_WORDS = frozenset(
    "a an the and or but of in on at to for by as with from into over is via vs".split()  # noqa: SIM905
)


def in_headline(passage: Passage, at: int) -> bool:
    """Whether this token's sentence gives a capital to all but its small words."""
    sentence = next((span for span in passage.sentences if at in span), range(0))
    words = [passage.tokens[other].text for other in sentence if passage.prose[other]]
    large = [word for word in words if word.isalpha() and word.lower() not in _SMALL_WORDS]
    return sum(map(str.istitle, large)) >= MIN_CAPITALS and not any(map(str.islower, large))


def title_case(phrase: str) -> str:
    return " ".join(
        word if word in _SMALL_WORDS else word[:1].upper() + word[1:] for word in phrase.split(" ")
    )
