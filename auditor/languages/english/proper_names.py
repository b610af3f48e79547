"""Finds the names, dates and amounts that a text could do without. In doubt it finds none."""

import re
from collections.abc import Iterable
from functools import cache

from auditor.languages import language
from auditor.languages.base import Mention, Mentions
from auditor.languages.passage import Passage


def any_of(words: str) -> re.Pattern[str]:
    """Finds any of these patterns, which white space parts, as a whole word in any letter case."""
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b", re.IGNORECASE)


# A cue such as "my friend" or a greeting tells a private person from a public figure. After a
# quotation mark it may open a title.
_PERSON = re.compile(
    r"""(?<![\w"“'‘])(?i:(?P<own>my\ name\ is|regards,?|sincerely,?)
    | hi,? | hello,? | hey,? | dear | thanks,? | thank\ you,? | cheers,? | ask\ for
    | (?:spoke|talked)\ (?:to|with)
    | (?:my|our)\ (?:friend|colleague|neighbou?r|son|daughter|brother|sister|husband|wife|cousin),?
    | (?:my|our|the)\ (?:server|waiter|waitress|bartender|stylist|agent|driver|manager),?
    )\s{1,3}(?=(?P<name>(?P<first>[A-Z][a-z]+)(?:\ (?P<last>[A-Z][\w-]+))?)\b)""",
    re.VERBOSE,
)
_HOME = re.compile(
    r"\b(?i:(?:I|we) live in|(?:I['’]m|I am|we are) from|(?:writing|visiting|greetings) from) "
    r"(?P<name>[A-Z]\w+(?: [A-Z]\w+)?)\b(?!,? [A-Z]\w|['’-])"
)
_EMPLOYER = re.compile(r"\bI work (?:at|for) (?P<name>[A-Z]\w+)\b(?! [A-Z]\w|['’-])")
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\bon (?:(?P<year>(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}})"
    r"|(?P<digits>\d\d?/\d\d?/\d{2,4}|\d{4}-\d\d-\d\d)"
    r"|(?P<weekday>(?:Tues|Wednes|Thurs)day))\b(?!,? [A-Z\d]\w|['’/-])"
)
_TIME = any_of(
    rf"{_MONTH.replace('May|', '')} (?:mon|tues|wednes|thurs|fri|satur|sun)days? today tonight"
    r" tomorrow yesterday week\w* days? ago since until (?:19|20)\d\d \d\d?/\d\d?/\d+"
    r" \d+(?:st|nd|rd|th)"
)
_AMOUNT = re.compile(
    r"(?<= )[$£€](?:\d{1,3}(?:,\d{3})+|\d{2,})(?:\.\d\d)?(?![\w/-]|[.,]\d| [mb]illion)"
)
"""Ten or more: a smaller sum is often a fee, which people know by its size."""
_PAYMENT = any_of(
    r"payments? transfers? transferred transactions? refunds? deposit(?:s|ed)? withdr[ae]w\w*"
    r" invoices? top(?:ped)?[-\s]?up"
)
_JUDGED_AMOUNT = any_of(
    r"only just worth expensive cheap\w* \w*pric\w+ costs? fees? extra limits? max\w* min\w* more"
    r" less than much small large huge waste\w* free w[io]n prize claim currenc\w+ exchang\w+"
    r" rates? dollars? pounds? euros? gbp usd eur charg\w+"
)
_PLACE_MATTERS = any_of(
    r"countr\w+ abroad overseas foreign international\w* resident\w* citizen\w* nationality"
    r" eu europe uk usa states local\w*"
)
_WRITER = any_of("i my me we our")


def find(passage: Passage) -> Mentions:
    text, closed = passage.text, set()
    found = list(_person(passage))
    if any(match["own"] for match in _PERSON.finditer(text)):
        closed.add("person")
    if _PLACE_MATTERS.search(text):
        closed.add("place")
    elif home := _HOME.search(text):
        closed.add("place")
        if "?" not in text:
            found += _listed(passage, home, "place", "city")
    if employer := _EMPLOYER.search(text):
        closed.add("firm")
        found += _listed(passage, employer, "firm", "firm")
    if (date := _DATE.search(text)) and _WRITER.search(text):
        form, rest = str(date.lastgroup), text[: date.start()] + text[date.end() :]
        if not _TIME.search(rest) and passage.editable(*date.span()):
            found.append(Mention("date", form, ((*date.span(form), date[form]),)))
    payment = _PAYMENT.search(text) and _WRITER.search(text) and not _JUDGED_AMOUNT.search(text)
    if not payment or re.search(r"\d", text):
        closed.add("amount")
    if payment and (amount := _AMOUNT.search(text)):
        start, end = amount.span()
        # "$50" reads as a tag, so the space before it shows whether it stands in prose.
        if not re.search(r"\d", text[:start] + text[end:]) and passage.editable(start - 1, start):
            found.append(Mention("amount", "amount", ((start, end, amount[0]),)))
    return Mentions(found, frozenset(closed))


@cache
def genders() -> dict[str, str]:
    """Whether each known first name is a `woman`'s or a `man`'s."""
    known = {
        name: gender
        for gender, names in language("en").table("first-names")
        for name in names.split()
    }
    for family, _, gender, names in language("en").table("name-groups"):
        if family == "person":
            known |= {name.split()[0]: gender for name in names.split("|")}
    return known


def _person(passage: Passage) -> Iterable[Mention]:
    text = passage.text
    match = next((m for m in _PERSON.finditer(text) if m["first"] in genders()), None)
    if not match or (match["last"] and not match["own"]):
        return
    first, last = match["first"], match["last"]
    name = rf"\b{first}(?: {last})?\b" if last else rf"\b{first}\b"
    places = list(re.finditer(name, text))
    any_part = rf"\b(?:{first}|{last or first})\b"
    if (
        not re.search(any_part, re.sub(name, "", text), re.IGNORECASE)
        and not any(re.match(r"(?:['’]s)? [A-Z]\w|-", text[m.end() : m.end() + 5]) for m in places)
        and all(passage.editable(*m.span()) for m in places)
    ):
        yield Mention("person", genders()[first], tuple((*m.span(), m[0]) for m in places))


def _listed(passage: Passage, match: re.Match[str], family: str, form: str) -> Iterable[Mention]:
    """A known name that stands only once. One that comes up again may well be the topic."""
    name, span = match["name"], match.span("name")
    rows = (row[3] for row in language("en").table("name-groups") if row[0] == family)
    known = any(name == term.partition(",")[0] for terms in rows for term in terms.split("|"))
    if known and passage.text.lower().count(name.lower()) == 1 and passage.editable(*span):
        yield Mention(family, form, ((*span, name),))
