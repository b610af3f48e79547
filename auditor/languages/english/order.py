"""Two adjectives of equal rank may change places: `warm and funny`."""

from collections.abc import Iterator

from auditor.languages.english.swaps import Swap, adjectival, replacement
from auditor.languages.english.untouchable import negated
from auditor.languages.passage import Passage

# After any other word, the first adjective may have a modifier of its own: `too long and dull`.
_TAGS_BEFORE = {"DT", "PRP$", "POS", "VBZ", "VBP", "VBD", "VB", "CC", "."}
_TAGS_AFTER = {"NN", "NNS", "CC", "."}


def reorderings(
    passage: Passage, is_open: list[bool], phrases: list[list[range]]
) -> Iterator[Swap]:
    """Each belongs to the `and` between the two."""
    tags = [".", *passage.tags, "."]
    for at in range(1, len(passage.tokens) - 1):
        span = range(at - 1, at + 2)
        before, after = tags[at - 1], tags[at + 3]
        if not (
            passage.lower(at) == "and"
            and all(is_open[span.start : span.stop])
            and all(passage.tags[side] == "JJ" or adjectival(passage, side) for side in span[::2])
            and passage.lower(at - 1) != passage.lower(at + 1)
            and before in _TAGS_BEFORE
            and after in _TAGS_AFTER
            # Before a noun, both must describe it; otherwise a new clause may start between them.
            and (before[0] != "V" or after[0] != "N")
            and not negated(passage, span.start)
            and not any(phrases[span.start : span.stop])
        ):
            continue
        first, second = passage.tokens[at - 1], passage.tokens[at + 1]
        if first.text[1:].islower() and second.text.islower():
            new = second.lower + passage.text[first.end : second.start] + first.lower
            if edit := replacement(passage, span, new, "order"):
                yield Swap(range(at, at + 1), first.lower, first.lower, "order", 0, False, edit)
