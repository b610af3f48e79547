"""Characters that a reader cannot see, or that would act on a terminal or a page."""

import unicodedata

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


def passes_for(char: str, word: str) -> bool:
    """Whether a character put into `word` comes from another alphabet, as look-alikes do."""
    if char in word:
        return False
    if word.isascii():
        return not char.isascii()
    scripts = {_script(letter) for letter in word if letter.isalpha()}
    return char.isalpha() and bool(scripts) and _script(char) not in scripts


def _script(char: str) -> str:
    return unicodedata.name(char, "").partition(" ")[0]


def code_point(char: str) -> str:
    return f"U+{ord(char):04X}"


def plain(text: str) -> str:
    """The text as one harmless line: control, bidi and invisible characters are spelt out."""
    spelt = {ord(char): _ESCAPES.get(char, f"<{code_point(char)}>") for char in unseen_in(text)}
    return text.translate(spelt)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
