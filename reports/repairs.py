"""Cleaning steps, and which of them repairs most of a fault's findings.

A step repairs a finding if it turns the edited text and the original into the same text. A target
that cleans its input so cannot tell the two apart, which takes no query to know.
"""

import html
import re
import unicodedata
import urllib.parse
from collections.abc import Callable, Sequence
from typing import NamedTuple

from auditor.reports.record import Finding

_TAG = r"</?[A-Za-z][^<>]*>"
_QUOTES = ("\u2018\u2019\u201c\u201d", "''\"\"")


class Step(NamedTuple):
    name: str
    line: str
    """The same as `clean`, as one line of Python."""
    clean: Callable[[str], str]


class Repair(NamedTuple):
    step: Step
    repaired: int


STEPS = (
    Step("Folding case", "text = text.casefold()", str.casefold),
    Step(
        "Collapsing white space",
        'text = " ".join(text.split())',
        lambda text: " ".join(text.split()),
    ),
    Step(
        "Unicode normalisation",
        'import unicodedata; text = unicodedata.normalize("NFKC", text)',
        lambda text: unicodedata.normalize("NFKC", text),
    ),
    Step(
        "Dropping invisible characters",
        'import unicodedata; text = "".join(c for c in text if unicodedata.category(c) != "Cf")',
        lambda text: "".join(c for c in text if unicodedata.category(c) != "Cf"),
    ),
    Step("Decoding HTML entities", "import html; text = html.unescape(text)", html.unescape),
    Step(
        "Stripping tags",
        f'import re; text = re.sub(r"{_TAG}", "", text)',
        lambda text: re.sub(_TAG, "", text),
    ),
    Step(
        "Replacing tags with spaces",
        f'import re; text = " ".join(re.sub(r"{_TAG}", " ", text).split())',
        lambda text: " ".join(re.sub(_TAG, " ", text).split()),
    ),
    Step(
        "Decoding URL escapes",
        "import urllib.parse; text = urllib.parse.unquote(text)",
        urllib.parse.unquote,
    ),
    Step(
        "Decoding form data",
        "import urllib.parse; text = urllib.parse.unquote_plus(text)",
        urllib.parse.unquote_plus,
    ),
    Step(
        "Straightening quotes",
        f"text = text.translate(str.maketrans{_QUOTES!a})",
        lambda text: text.translate(str.maketrans(*_QUOTES)),
    ),
    Step(
        "Stripping accents",
        'import unicodedata; text = "".join(c for c in unicodedata.normalize("NFD", text) '
        "if not unicodedata.combining(c))",
        lambda text: "".join(
            c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)
        ),
    ),
)


def best_repair(findings: Sequence[Finding]) -> Repair | None:
    """Of steps that repair equally many, the first. None where no step repairs any."""
    repairs = (
        Repair(step, sum(step.clean(each.edited) == step.clean(each.original) for each in findings))
        for step in STEPS
    )
    best = max(repairs, key=lambda repair: repair.repaired)
    return best if best.repaired else None
