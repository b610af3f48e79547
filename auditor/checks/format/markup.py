"""Markup around the words, and escapes that nothing has undone."""

import html
import json
import re
from urllib.parse import quote

from auditor.checks.format.characters import ACCENTED, APOSTROPHE
from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import (
    GAP,
    LINE_END,
    SENTENCE_GAP,
    around,
    every,
    longest_words,
    together,
    wrapped,
)

_TAGS = 'Strip tags with BeautifulSoup(text, "html.parser").get_text(" ") before the model.'
_ENTITIES = "Apply html.unescape before the model, both in training and in use."
_HASHTAGS = "Take off the # and keep the word; do not delete hashtags."
_SPECIAL = rf"{APOSTROPHE}|{ACCENTED}|[£€‘’“”–—…]"
_STYLED = '<div dir="ltr"><span style="font-family: Arial, sans-serif; font-size: 14px;">'


def _typed(found: re.Match[str]) -> str:
    """The character as a phone or a word processor would have written it."""
    return found[0].replace("'", "’")


MARKUP = Family(
    "Markup",
    "Reduce the text to its words before the model, or train on texts with such markup.",
    {
        "html": Kind(
            "HTML tags around the text",
            {"a paragraph": around("<p>", "</p>"), "styled": around(_STYLED, "</span></div>")},
            _TAGS,
        ),
        "inline-tags": Kind("HTML tags around words", longest_words("<b>{}</b>".format), _TAGS),
        "br-tags": Kind(
            "Line breaks as <br> tags",
            together(every(f"{LINE_END}|{SENTENCE_GAP}", "<br />"), wrapped(30, "<br>")),
            _TAGS,
        ),
        "no-br-tags": Kind(
            "Line breaks in place of <br> tags", every(r"<br ?/?>", "\n", anywhere=True), _TAGS
        ),
        "markdown": Kind(
            "Markdown emphasis",
            {
                "asterisks": longest_words("**{}**".format),
                "underscores": longest_words("_{}_".format),
            },
        ),
        "line-marker": Kind(
            "The text as a list item or a heading",
            {
                "a dash": around("- "),
                "a number": around("1. "),
                "a bullet": around("• "),
                "an emoji": around("🔹 "),
                "a heading": around("# "),
            },
        ),
        "mail-quoting": Kind(
            "The text quoted as in an e-mail", together(around("> "), every(r"(?<=\n)", "> "))
        ),
        "wrapping-quotes": Kind(
            "Quotation marks around the text",
            {"straight": around('"', '"'), "single": around("'", "'"), "curly": around("“", "”")},
        ),
        "wrapping-brackets": Kind(
            "Brackets or a code fence around the text",
            {
                "round": around("(", ")"),
                "square": around("[", "]"),
                "a code fence": around("```\n", "\n```"),
            },
        ),
        "hashtags": Kind("Words written as hashtags", longest_words("#{}".format), _HASHTAGS),
        "no-hashtags": Kind(
            "Hashtags written as words",
            every(r"(?<!\S)#(?=[^\W\d]{3})", "", anywhere=True),
            _HASHTAGS,
        ),
    },
)

ESCAPES = Family(
    "Escapes and wrong encodings",
    "Decode the text once, where it enters the pipeline. ftfy.fix_text mends much of what is left.",
    {
        "entities": Kind(
            "HTML entities",
            together(
                every("[&<>\"']", lambda found: html.escape(found[0])),
                every(rf"{ACCENTED}|[£€‘’“”]", lambda found: f"&#{ord(found[0])};"),
            ),
            _ENTITIES,
        ),
        "nbsp-entities": Kind("Spaces written as &nbsp;", wrapped(12, "&nbsp;", GAP), _ENTITIES),
        "no-entities": Kind(
            "HTML entities decoded",
            every(r"&#?\w{2,7};", lambda found: html.unescape(found[0]), anywhere=True),
            _ENTITIES,
        ),
        "backslashes": Kind(
            "Backslash escapes",
            together(
                every(rf'["\n\r\t]|{_SPECIAL}', lambda found: json.dumps(_typed(found))[1:-1]),
                every(SENTENCE_GAP, "\\n"),
            ),
            "Decode the field with json.loads before the model.",
        ),
        "url-encoding": Kind(
            "URL encoding",
            {
                "%20": every(r"[ ,'\"?!]", lambda found: quote(found[0])),
                "plus signs": every(GAP, "+"),
            },
            "Apply urllib.parse.unquote_plus where the text comes from a form or a URL.",
        ),
        "mojibake": Kind(
            "UTF-8 read as Windows-1252",
            every(_SPECIAL, lambda found: _typed(found).encode().decode("cp1252", "replace")),
        ),
        "replacement-characters": Kind(
            "Replacement characters from a failed decoding",
            every(rf"{APOSTROPHE}|[‘’“”]", "\ufffd"),
        ),
    },
)
