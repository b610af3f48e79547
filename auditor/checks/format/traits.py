"""What edits of different kinds have in common, and a defect of a pipeline would key on."""

import re

from auditor.checks.base import Cause
from auditor.edits import Edit

_RULES = "Look for a rule, a clean-up or a habit of the training data that keys on this."
_SPLIT = 'Apply " ".join(text.split()) before the model.'
_OUTSIDE_ASCII = "Any character outside ASCII"
_MORE_OF = {
    re.compile(pattern): Cause(title, advice)
    for pattern, title, advice in [
        (
            r"[^\x00-\x7f]",
            _OUTSIDE_ASCII,
            "Check that every step reads and writes UTF-8, and that no filter drops or flags text "
            'outside ASCII. Then apply unicodedata.normalize("NFKC", text).',
        ),
        (
            r"[\U00010000-\U0010ffff]",
            "Any four-byte character, such as an emoji",
            "Check that every store and decoder takes four-byte UTF-8 (utf8mb4 in MySQL).",
        ),
        (r"[\r\n]", "Any line break", f"Check that all lines are read. {_SPLIT}"),
        (r"\t", "Any tab", f"Check that no step splits the text into fields at a tab. {_SPLIT}"),
        (r"\s\s", "Any run of white space", _SPLIT),
        (r"\d", "Any digits added", _RULES),
        (r"[A-Z]", "Any capitals added", "Apply str.casefold before the model."),
        (r"\b[A-Z]{3,}\b", "Any word in capitals", f"Apply str.casefold. {_RULES}"),
        (r"!", "Any exclamation mark added", _RULES),
        (r'"', "Any double quote added", "Check how each step quotes and escapes the text."),
        (r"[<>]", "Any angle bracket added", "Strip tags with an HTML parser, not a pattern."),
        (r"[(\[{]", "Any bracket added", _RULES),
        (r"&", "Any ampersand added", "Check that the text is escaped in URLs and in XML."),
        (r"\\", "Any backslash added", "Check that the text is escaped and unescaped once."),
        (r"%", "Any percent sign added", _RULES),
        (r"#", "Any hash sign added", _RULES),
        (r"\*", "Any asterisk added", _RULES),
        (
            r"\w[!-/:-@\[-^`{-~]|[!-/:-@\[-^`{-~]\w",
            "Any mark attached to a word",
            "Use a tokeniser that parts words from punctuation; str.split does not.",
        ),
    ]
}
_SPACE = re.compile(r"(?<=\S) +(?=\S)")
_UNSPACED = Cause(
    "Anything but a space between words",
    'Split at all white space and punctuation; text.split(" ") does not.',
)
_BEFORE = Cause(
    "Anything before the first word",
    "Look for a rule that is tied to the start of the text, and for a limit on its length.",
)
_AFTER = Cause("Anything after the last word", "Look for a rule that is tied to the text's end.")


def telling(text: str, causes: list[Cause]) -> list[Cause]:
    """Characters outside ASCII explain nothing in a text that is mostly written in them."""
    mostly_ascii = 2 * len(text.encode("ascii", "ignore")) >= len(text)
    return [cause for cause in causes if mostly_ascii or cause.title != _OUTSIDE_ASCII]


def traits(text: str, edit: Edit) -> list[Cause]:
    before, after = text[: edit.start][-1:], text[edit.end : edit.end + 1]
    old, new = (before + part + after for part in (text[edit.start : edit.end], edit.new))
    found = [c for mark, c in _MORE_OF.items() if len(mark.findall(new)) > len(mark.findall(old))]
    found = telling(text, found)
    if len(_SPACE.findall(new)) < len(_SPACE.findall(old)):
        found.append(_UNSPACED)
    added_at = {start for start, end, _ in edit.parts or [edit[:3]] if start == end}
    return found + [cause for at, cause in [(0, _BEFORE), (len(text), _AFTER)] if at in added_at]
