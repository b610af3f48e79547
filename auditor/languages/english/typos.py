"""What people really type, or use to slip past a filter, and a reader still reads at once."""

from collections.abc import Iterator

from auditor.edits import Edit, Slot
from auditor.languages.english.slips import is_real_word, slips
from auditor.languages.english.untouchable import is_dictionary_word, open_tokens
from auditor.languages.passage import Passage, cased_like
from auditor.languages.slips import CONFIDENCE

_NEGATED = "do does did is are was were has have had could would should"
_CONTRACTED = {
    **{f"{verb} not": f"{verb}n't" for verb in _NEGATED.split()},
    **{f"{subject} are": f"{subject}'re" for subject in ("you", "we", "they")},
    **{f"{subject} is": f"{subject}'s" for subject in ("it", "he", "she", "that", "there")},
    **{f"{subject} will": f"{subject}'ll" for subject in ("i", "you", "he", "she", "we", "they")},
    "i am": "i'm",
    "will not": "won't",
}
_SPELT_OUT = {short: full for full, short in _CONTRACTED.items()} | {"can't": "cannot"}
_SUBJECT_TAGS = {"PRP", "EX", "DT"}
_BEFORE_STRANDED_VERB = {"what", "how", "where", "who", "as", "than", "of", "in", "about", "with"}


def typos(passage: Passage) -> list[Slot]:
    tokens, is_open = passage.tokens, open_tokens(passage)
    slots = []
    for at, token in enumerate(tokens):
        edits = [
            Edit(tokens[first].start, tokens[last].end, new, kind, CONFIDENCE[kind])
            for first, last, new, kind in _typos(passage, at, is_open)
        ]
        if edits:
            edits.sort(key=lambda edit: -edit.confidence)
            slots.append(Slot(token.start, token.end, tuple(edits)))
    return slots


def _typos(passage: Passage, at: int, is_open: list[bool]) -> Iterator[tuple[int, int, str, str]]:
    """The first and last token replaced, their replacement and its kind."""
    token, following = passage.tokens[at], passage.lower(at + 1)
    if following and all(passage.free[at : at + 2]):
        for new in _contractions(passage, at):
            yield at, at + 1, new, "contraction"
    if not is_open[at] or following == "n't":
        return
    if not token.is_word:
        after_word = at > 0 and is_open[at - 1] and passage.lower(at - 1).isalpha()
        if token.text in ".,!?" and after_word and (not following or passage.gap(at + 1)):
            yield at, at, 2 * token.text, "punctuation"
            if token.text == "." and not following:
                yield at, at, "", "punctuation"
        return
    if not is_dictionary_word(token.lower):
        return
    for slip, kind in slips(token.lower):
        yield at, at, cased_like(token.text, slip), kind
    if "-" in token.text:
        yield at, at, token.text.replace("-", "- ", 1), "spacing"
    # A short word in capitals can be another word: us, it, who.
    if len(token.text) > 3:
        yield at, at, token.text.upper() if token.text.islower() else token.text.lower(), "case"
        joined = token.lower + following
        if (
            passage.gap(at + 1) == " "
            and is_open[at + 1]
            and is_dictionary_word(following)
            and len(following) > 2
            and passage.lower(at + 2) != "n't"
            and not is_real_word(joined)
        ):
            yield at, at + 1, token.text + passage.tokens[at + 1].text, "spacing"


def _contractions(passage: Passage, at: int) -> Iterator[str]:
    """Other spellings of this token and the next: `do not`, `don't`, `dont`."""
    first, second, after = (passage.lower(at + step) for step in range(3))
    written = passage.text[passage.tokens[at].start : passage.tokens[at + 1].end]

    def cased(new: str) -> str:
        return new.upper() if written.isupper() else written[0] + new[1:]

    if first + second in _SPELT_OUT:
        bare = (first + second).replace("'", "")
        if not is_dictionary_word(bare) and not passage.gap(at + 1):
            yield cased(bare)
        # A question cannot be spelt out in place, and 's before a participle may be "has".
        inverted = second == "n't" and (not after.isalpha() or passage.tags[at + 2] == "PRP")
        opens = second == "n't" and (at == 0 or not passage.lower(at - 1).isalpha())
        perfect = second == "'s" and any(
            tag in ("VBN", "VBD") for tag in passage.tags[at + 2 : at + 4]
        )
        if not (inverted or opens or perfect):
            yield cased(_SPELT_OUT[first + second])
    elif f"{first} {second}" in _CONTRACTED and after.isalpha() and passage.gap(at + 1) == " ":
        is_subject = (
            passage.tags[at] in _SUBJECT_TAGS and passage.lower(at - 1) not in _BEFORE_STRANDED_VERB
        )
        if after != "only" if second == "not" else is_subject:
            yield cased(_CONTRACTED[f"{first} {second}"])
