"""Other ways to write a number, an amount, a time or a date. The value never changes."""

import re

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import (
    Rule,
    every,
    in_english,
    listed_words,
    pairs,
    together,
)
from auditor.edits import Span
from auditor.languages.passage import Passage

_NUMBER = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,4})?"
_END = r"(?![\w/-]|[.,: ]\d)"
_SCALE = (
    r"(?i: (?:[kmb]n?|mil|grand|\w{1,5}illion|thousand|hundred|lakh|crore|dollar|pound|euro)s?\b)"
)
_AMOUNT = rf"(?<!\S)([$£€])({_NUMBER}){_END}(?!{_SCALE})"
_NOT_IN_RANGE = r"(?<!\S)(?<!\d [-–] )(?<!\d (?:to|or) )(?<!\d and )"
_TIME = rf"(?i){_NOT_IN_RANGE}(1[0-2]|[1-9])(?:[:.]([0-5]\d))? ?([ap])m\b"
_MORE_DAYS = re.compile(r"[.,:/]\d| ?[-–&]| (?:to|and|or) \d| ?[ap]m\b")
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_PLURAL = re.compile(r"[a-z]{2,}[^\Wsui]s")


def _numerals(table: str, *, back: bool = False, counting: bool = True) -> Rule:
    """A count must come before a plural, since "2" and "4" also stand for "to" and "for"."""

    def rule(passage: Passage) -> list[Span]:
        numbers = {"hundred", "thousand", *pairs(passage.language, "number-words", True)}
        return [
            span
            for at, span in listed_words(passage, pairs(passage.language, table, back))
            if (not counting or _PLURAL.fullmatch(passage.lower(at + 1)))
            and (at == 0 or passage.gap(at))
            and passage.lower(at - 1) not in numbers
            and not passage.lower(at - 1).isdigit()
        ]

    return rule


def _named_currency(found: re.Match[str]) -> str:
    return f"{found[2]} {_CURRENCIES[found[1]]}{'' if found[2] == '1' else 's'}"


def _in_full(found: re.Match[str]) -> str:
    whole, _, cents = found[2].replace(",", "").partition(".")
    return f"{found[1]}{int(whole):,}.{cents:0<2}"


def _on_24_hour_clock(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + 12 * (found[3] in 'pP'):02}:{found[2] or '00'}"


def _dates(passage: Passage) -> list[Span]:
    """The day before its month: "March 5th" becomes "5 March"."""
    months, tokens = pairs(passage.language, "months"), passage.tokens
    return [
        (month.start, tokens[at + 1].end, f"{day[1]} {months[month.lower]}")
        for at, month in enumerate(tokens)
        if month.lower in months
        and month.text.istitle()
        and (day := re.fullmatch(r"([12]?\d|3[01])(?:st|nd|rd|th)?", passage.lower(at + 1)))
        and passage.free[at]
        and passage.free[at + 1]
        and not passage.lower(at - 1)[:1].isdigit()
        and not _MORE_DAYS.match(passage.text, tokens[at + 1].end)
    ]


NUMBERS = Family(
    "Ways to write a number",
    "Bring numbers to one form before the model, or train on texts that vary them.",
    {
        "number-words": Kind("Numbers in words", _numerals("number-words")),
        "digits": Kind(
            "Numbers in digits",
            together(_numerals("number-words", back=True), _numerals("ordinals", counting=False)),
        ),
        "amounts": Kind(
            "Amounts and percentages written another way",
            {
                "with decimals": in_english(every(_AMOUNT, _in_full, anywhere=True)),
                "the sign last": every(_AMOUNT, lambda m: f"{m[2]} {m[1]}", anywhere=True),
                "the currency in words": in_english(every(_AMOUNT, _named_currency, anywhere=True)),
                "no separators": in_english(
                    every(
                        rf"(?<![\w.,])[1-9]\d{{0,2}}(?:,\d{{3}})+{_END}",
                        lambda found: found[0].replace(",", ""),
                    )
                ),
                "percent in words": in_english(every(r"(?<=\d) ?%(?!\w)", " percent")),
                "a percent sign": every(r"(?<=\d) per ?cent\b", "%"),
            },
        ),
        "times": Kind(
            "Dates and times written another way",
            {
                "the 24-hour clock": in_english(every(_TIME, _on_24_hour_clock)),
                "the day first": _dates,
            },
        ),
    },
)
