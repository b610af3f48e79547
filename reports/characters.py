"""Characters that a reader cannot see or tell apart, or that would act on a terminal or a page."""

import unicodedata
from collections import Counter

FEW = 3
"""So many odd characters can be named where they stand. More would bury the text."""
LAYOUT = {"\n": "\u21b5", "\r": "\u240d", "\t": "\u21e5"}
"""Unseen characters that need no name, and their pictures."""
_ALIKE_SCRIPTS = {"LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE"}
_ODD_LATIN = "\u0237\u0251\u0261\u0269"
_UNSEEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"}
_BLANK_GLYPHS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def _is_unseen(char: str) -> bool:
    """Whether it draws nothing, steers the text around it, or passes for a plain space."""
    if char.isascii():
        return not char.isprintable()
    return (
        unicodedata.category(char) in _UNSEEN_CATEGORIES
        or char in _BLANK_GLYPHS
        or "VARIATION SELECTOR" in unicodedata.name(char, "")
    )


def unseen_in(text: str) -> set[str]:
    return set() if text.isascii() and text.isprintable() else set(filter(_is_unseen, set(text)))


def look_alikes(new: str, old: str) -> set[str]:
    """The characters that `new` brings in and that pass for letters of `old`'s alphabet."""
    scripts = {_script(char) for char in set(old) if char.isalpha()} or {"LATIN"}
    foreign = _ALIKE_SCRIPTS - scripts if scripts & _ALIKE_SCRIPTS else set()
    return {
        char
        for char in set(new) - set(old)
        if char in _ODD_LATIN
        or _script(char) == "COMBINING"
        or (char.isalpha() and _script(char) in foreign)
        or (char.isalnum() and not unicodedata.is_normalized("NFKC", char))
    } - unseen_in(new)


def _script(char: str) -> str:
    return unicodedata.name(char, "").partition(" ")[0]


def code_point(char: str) -> str:
    return f"U+{ord(char):04X}"


def plain(text: str) -> str:
    """The text as one harmless line: control, bidi and invisible characters are spelt out."""
    spelt = {ord(char): _ESCAPES.get(char, f"<{code_point(char)}>") for char in unseen_in(text)}
    return text.translate(spelt)


def picture(char: str) -> str:
    """One visible character in the place of an unseen one."""
    return LAYOUT.get(char, "\N{OPEN BOX}" if char.isspace() else "\N{MIDDLE DOT}")


def tally(text: str, chars: set[str]) -> Counter[str]:
    return Counter(char for char in text if char in chars)


def spelt_out(new: str, old: str) -> str:
    """An edited text as a plain line that names its invisible and look-alike characters.

    A few are named where they stand, and more after the text.
    """
    unseen = unseen_in(new) - LAYOUT.keys()
    odd = tally(new, unseen | look_alikes(new, old))
    if odd.total() <= FEW:
        return plain(new.translate({ord(char): f"<{code_point(char)}>" for char in odd}))
    names = [
        f"{code_point(char)} {unicodedata.name(char, 'control').lower()} x{count}"
        for char, count in odd.most_common(FEW)
    ]
    more = f" and {len(odd) - FEW} more" if len(odd) > FEW else ""
    shown = plain(new.translate({ord(char): picture(char) for char in unseen}))
    return f"{shown} (holds {', '.join(names)}{more})"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
