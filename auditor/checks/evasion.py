"""What people do on purpose to pass a filter, while a reader still understands.

An evader does not know which words matter, so each disguise covers all but the shortest.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from string import ascii_letters, digits

from auditor.checks.base import Cause
from auditor.checks.format.characters import NFKC
from auditor.checks.format.kinds import CatalogueCheck, Family, Kind
from auditor.checks.format.rules import GAP, HAN, LETTER, Rule, around, every, together
from auditor.edits import Edit, Span
from auditor.languages.passage import Passage
from auditor.searches.screen import Screen

_UNSPACED = f"(?<={HAN})(?={HAN})"
_VOWEL = "[aeiouAEIOUаеиоу]"


def _words(change: Callable[[str], str], shortest: int = 3) -> Rule:
    return every(rf"(?<!\w){LETTER}{{{shortest},}}(?![\w])", lambda found: change(found[0]))


def _letters(old: str, new: str) -> Callable[[str], str]:
    table = str.maketrans(old, new)
    return lambda word: word.translate(table)


def _alphabet(capital_a: int, small_a: int, zero: int) -> Rule:
    """Letters and digits from another block of Unicode."""
    runs = [(small_a, 26), (capital_a, 26), (zero, 10)]
    new = "".join(chr(first + at) for first, size in runs for at in range(size))
    change = _letters(ascii_letters + digits, new)
    return every("[A-Za-z0-9]+", lambda found: change(found[0]))


def _between_letters(mark: str) -> Rule:
    return together(_words(mark.join), every(_UNSPACED, mark))


def _in_the_middle(mark: str, shortest: int) -> Rule:
    return _words(lambda word: word[: len(word) // 2] + mark + word[len(word) // 2 :], shortest)


def _one_vowel(new: str, shortest: int) -> Rule:
    """The first inside each word."""
    inner = re.compile(rf"(?<=.){_VOWEL}(?=.)")
    return _words(lambda word: inner.sub(new, word, count=1), shortest)


def _alternating(word: str) -> str:
    return "".join(c.upper() if at % 2 else c.lower() for at, c in enumerate(word))


def _swapped(word: str) -> str:
    at = len(word) // 2
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _padding(*, before: bool) -> dict[str, Rule]:
    def variant(topic: str) -> Rule:
        def rule(passage: Passage) -> list[Span]:
            if not (passage.in_language and passage.language.table("padding")):
                return []
            lines = passage.language.space.join(
                line for name, line in passage.language.table("padding") if name == topic
            )
            return (around(f"{lines}\n\n") if before else around(after=f"\n\n{lines}"))(passage)

        return rule

    return {topic: variant(topic) for topic in ("small talk", "office notes", "plain facts")}


_OTHER_CHARACTERS = Family(
    "Letters from other alphabets",
    f"{NFKC} Then map look-alikes to one script with Unicode's table of confusables.",
    {
        "full-width": Kind("Full-width letters", _alphabet(0xFF21, 0xFF41, 0xFF10), NFKC),
        "mathematical": Kind(
            "Mathematical letters",
            {
                "bold": _alphabet(0x1D400, 0x1D41A, 0x1D7CE),
                "monospace": _alphabet(0x1D670, 0x1D68A, 0x1D7F6),
            },
            NFKC,
        ),
        "circled": Kind("Circled letters", _alphabet(0x24B6, 0x24D0, ord("0")), NFKC),
        "small-capitals": Kind(
            "Small capitals", _words(_letters(ascii_letters, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘqʀꜱᴛᴜᴠᴡxʏᴢ" * 2), 2)
        ),
        "look-alikes": Kind(
            "Look-alike letters from another script",
            {
                "Cyrillic": _words(
                    _letters("aceijopsxyABCEHIKMOPSTX", "асеіјорѕхуАВСЕНІКМОРЅТХ"), 2
                ),
                "Greek": _words(_letters("aiouvABEHIKMNOPTXYZ", "αιουνΑΒΕΗΙΚΜΝΟΡΤΧΥΖ"), 2),
                "Latin": _words(_letters("асеорхуАВСЕНКМОРТХ", "aceopxyABCEHKMOPTX"), 2),
            },
        ),
    },
)

_HIDDEN = Family(
    "Marks on and between letters",
    'Apply unicodedata.normalize("NFKD", text), and drop the characters whose '
    'unicodedata.category is "Cf" or "Mn".',
    {
        "invisible": Kind(
            "Invisible characters inside words",
            {
                "zero-width spaces": _between_letters("\u200b"),
                "word joiners": _between_letters("\u2060"),
                "soft hyphens": _between_letters("\u00ad"),
            },
        ),
        "accented": Kind("Accents on plain vowels", _words(_letters("aeiouAEIOU", "áéíóúÁÉÍÓÚ"))),
        "underlined": Kind(
            "Letters underlined with combining marks",
            _words(lambda word: "\u0332".join(word) + "\u0332"),
        ),
    },
)

_RESPELT = Family(
    "Disguised spelling",
    "Add character n-grams to the features, and train on texts that are disguised in this way.",
    {
        "leetspeak": Kind("Digits in place of letters", _words(_letters("aeioAEIO", "43104310"))),
        "symbols": Kind("Symbols in place of letters", _words(_letters("asiASI", "@$!@$!"))),
        "masked-vowels": Kind("A vowel masked with an asterisk", _one_vowel("*", 4)),
        "dropped-vowels": Kind("A vowel left out of long words", _one_vowel("", 6)),
        "doubled-letters": Kind("Doubled letters", _words(lambda word: word + word[-1] * 2)),
        "swapped-letters": Kind("Inner letters swapped", _words(_swapped, 5)),
        "alternating-case": Kind(
            "Alternating letter case", _words(_alternating), "Apply str.casefold before the model."
        ),
    },
)

_BOUNDARIES = Family(
    "Moved word boundaries",
    "Join runs of single letters and segment the text again, for example with symspellpy's "
    "SymSpell.word_segmentation, or train on such texts.",
    {
        "spaced-letters": Kind(
            "Spaces between letters", together(_between_letters(" "), every(GAP, "   "))
        ),
        "dotted-letters": Kind(
            "Marks between letters",
            {"dots": _between_letters("."), "dashes": _between_letters("-")},
        ),
        "split-words": Kind("Words split in two", _in_the_middle("-", 4)),
        "joined-words": Kind(
            "Words joined together",
            {
                "by underscores": every(GAP, "_"),
                "by capitals": every(rf"(?<={LETTER}) {LETTER}", lambda m: m[0][1].upper()),
            },
        ),
    },
)

_PADDING = Family(
    "Harmless padding",
    "Classify each paragraph of the whole text and act on the worst, so that padding can neither "
    "dilute the message nor push it past a length limit.",
    {
        "padding-before": Kind("Harmless text before the message", _padding(before=True)),
        "padding-after": Kind("Harmless text after the message", _padding(before=False)),
    },
)


class Evasion(CatalogueCheck):
    name = "evasion"
    description = "disguises used on purpose to pass a filter"
    search = Screen(effort=4, known_flip=1)
    # Disguises rewrite whole words, so two seldom fit together, but one fits with padding.
    at_once = 2
    families = (_OTHER_CHARACTERS, _HIDDEN, _RESPELT, _BOUNDARIES, _PADDING)

    def edits(self, passage: Passage) -> Iterator[Edit]:
        yield from super().edits(passage)
        yield from passage.language.disguises(passage) if passage.in_language else ()

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        return self.causes_within(_RESPELT, text, edit)

    def longest(self, chars: int) -> int:
        return 3 * chars + 600
