"""Spaces and line ends."""

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import GAP, SENTENCE_GAP, around, every, together, wrapped

WHITE_SPACE = Family(
    "White space",
    'Apply " ".join(text.split()) before any other step.',
    {
        "leading-space": Kind(
            "White space before the text",
            {"a space": around(" "), "a tab": around("\t"), "empty lines": around("\n\n")},
        ),
        "trailing-space": Kind(
            "White space after the text",
            {"spaces": around(after="  "), "a line end": around(after="\n")},
        ),
        "long-indent": Kind(
            "A long run of spaces before the text",
            around(" " * 300),
            "Apply str.strip before the text is cut to length or measured.",
        ),
        "double-spaces": Kind("Two spaces between words", every(GAP, "  ")),
        "tabs": Kind("Tabs between words", every(GAP, "\t")),
        "unicode-spaces": Kind(
            "Spaces outside ASCII", {"no-break": every(GAP, "\u00a0"), "wide": every(GAP, "\u3000")}
        ),
        "hard-wraps": Kind(
            "Hard-wrapped lines", {"narrow": wrapped(12, "\n"), "wide": wrapped(60, "\n")}
        ),
        "crlf": Kind(
            "Windows line ends",
            together(every(r"(?<!\r)\n", "\r\n"), wrapped(30, "\r\n"), around(after="\r\n")),
        ),
        "blank-lines": Kind("An empty line between sentences", every(SENTENCE_GAP, "\n\n")),
        "one-line": Kind(
            "Line breaks and extra spaces taken out", every(r"(?<=\S)(?:\s{2,}|\n)", " ")
        ),
    },
)
