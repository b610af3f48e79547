"""The forms of German words, and the places where a substitute would be wrong."""

import re

_ADJECTIVE_ENDINGS = ("", "e", "en", "em", "er", "es")
_LOSES_E = re.compile(r"e(?=l$)(?<=[bk]e)|(?<=[ae]u)e(?=r$)")
_NEEDS_E = re.compile(r"(?:[dt]|[bcdfgkpt]h?[mn])$")
_UNSTRESSED_PREFIX = re.compile(r"be|ent|emp|er|ge|miss|ver|zer|über|unter|wider|\w+ier$")

ARTICLE = (
    r"(?:d(?:er|ie|as|e[nms])|(?:[kmds]?ein|ihr|unser|eur|dies|jed|welch|all|viel)(?:e[nmrs]?)?"
    r"|[aiv]o?m|zu[mr]|beim|[ai]ns)"
)
_PARTICLE = (
    "(?:ab|an|auf|aus|bei|dar|durch|ein|fest|her|hin|los|mit|nach|raus|rein|um|vor|weg|zu|zurück)"
)
_COPULA = "(?:ist|sind|war|waren|wäre?|bin|bist|wird|finde?|fand|echt|so|sehr|zu|ganz|voll)"
_FINITE = "(?:ist|sind|war|bin|bist|hab|habe|hat|hast|haben|kann|muss|wird|gibt|geht|wäre)"
_ABSOLUTE = (
    "(?:wunder|riesig|gigantisch|großartig|fantastisch|traumhaft|herrlich|hervorragend|toll|"
    "ausgezeichnet|furchtbar|fürchterlich|entsetzlich|super|prima|klasse)"
)
_OLD, _SWAP = "⟦[^→]*→", "⟦[^⟧]*⟧"
_CAPITAL = r" (?-i:\p{Lu})"
_AS_VERB = rf"(?<!\w ){_SWAP} (?:sie|wir|ich|mich|euch|uns)\b"
_GENITIVE = r"(?<=\b(?:des|[kmds]?eines|dieses|jedes|unseres|ihres) (?:\w+en )?)"

VETOES = {
    # A word before a hyphen is part of a compound, and a phrase takes no word of degree.
    "all": rf"{_SWAP}-|(?<=-)|(?<=\b(?:sehr|so|zu|ganz|echt|total|voll|nicht|wie) ){_OLD}"
    r"(?:sehr|nicht|ganz|wenig|echt) "
    rf"|(?<=\b(?:sehr|ziemlich|zu|extrem|bisschen) ){_OLD}{_ABSOLUTE}|(?<=\bsehr )⟦sehr"
    # An adjective and a noun that open a sentence are often a greeting or a title.
    r"|(?-i:⟦(?:Schön|Gut|Lieb|Froh|Herzlich)e[nrs]?→)",
    "loose": "",
    "stated": rf"{_SWAP}[^.!]*\?|(?<=\b(?:was|warum|wieso|wer|wie|wo) (?:\w+ ){{0,3}})",
    # Where no noun follows, -er is the comparative, and -en or -e may be a verb's ending.
    "adjective": rf"⟦\w+(?:e[nr]?)→\w+e[nr]?⟧(?!(?:,? \w+)?{_CAPITAL})|(?<=\bam )",
    # A particle at the end of the clause makes it another verb: "hört ... auf".
    "verb": rf"{_SWAP}[^,.;:!?]*\b{_PARTICLE}\s*(?:[^\w\s]|$|und\b|http)"
    # With a capital it may be a noun, unless a pronoun follows: "Verbot", "Zahlen".
    rf"|(?-i:(?=⟦\p{{Lu}})){_SWAP}(?! (?:ich|du|wir|ihr|es|man|euch|mal)\b)",
    "transitive": rf"{_SWAP}[^,.!?]*\b(?:zu|nicht|nur)\b|(?<=\bzu )|⟦gebraucht",
    "counted": rf"{_SWAP}(?! \d)",
    "medial": r"(?<!(?-i:\b\p{Ll}+) )|(?<=@\w+ |\b(?:wenn|wie|als|was|wer|wo|sondern|so) )",
    # A plural in -s looks like the genitive, and a noun that opens a sentence may be a verb.
    "masculine": f"{_GENITIVE}|{_AS_VERB}",
    "neuter": f"{_GENITIVE}|{_AS_VERB}",
    "feminine": _AS_VERB,
    "singular": r"(?<!\b(?:[kmds]?ein(?:e[nm])?|de[mr]|das|[aiv]o?m|zum|beim|diese[mr]) "
    r"(?:\w+e[nrs]? )?)",
    "predicate": rf"(?<!\b{_COPULA} )|{_SWAP}(?!\s*(?:[^\w\s]|$|und\b|aber\b))",
    "attribute": rf"{_SWAP}(?!{_CAPITAL})|(?-i:⟦\w+(?<!e[nmrs]?)→)",
    "ungraded": r"(?<=\b(?:sehr|so|zu|ganz|wie|gar|nicht|noch|nur|erst|schon|immer) )",
    "followed": rf"{_SWAP}(?! (?-i:\p{{Ll}}))",
    "unfollowed": rf"{_SWAP}(?= (?-i:(?!und\b|aber\b|http)\p{{Ll}}))|(?<=\b{ARTICLE} )",
    "uncompared": rf"(?<=\b(?:sehr|so|zu|nun|also|na|mir|dir|es) )|{_SWAP} (?:\d|wie\b|tun|tut)",
    "final": rf"{_SWAP}(?!\s*(?:[^\w\s]|$))",
    "alone": rf"{_SWAP} (?:dass|wenn|als|wie|mal|noch|nicht|mehr|wieder)\b",
    "nominal": rf"{_SWAP}(?!{_CAPITAL})|(?<=\b{ARTICLE} )|{_SWAP} (?:Jahre|Tage|Dank)\b",
    "listed": rf"(?<!(?-i:\p{{Lu}})[\w-]+ )|{_SWAP}(?!{_CAPITAL})|(?<=\bzwischen\b.*)",
    "conjunction": rf"(?<!(?:[,.!?] |^))|{_SWAP}(?! \w)",
    "answer": rf"(?<=(?<!@\w*)\w )|{_SWAP}(?![,.!])",
    # Inside a clause, after its verb or a pronoun.
    "inner": rf"(?<!\b(?:{_FINITE}|ich|du|er|es|wir|ihr|man|mi(?:r|ch)|di(?:r|ch)|sich|uns) )",
}


def forms(paradigm: str, entry: str) -> list[str]:
    if paradigm == "adjective":
        stem = _LOSES_E.sub("", entry).removesuffix("e")
        return [stem + ending if ending else entry for ending in _ADJECTIVE_ENDINGS]
    if paradigm == "verb":
        return _conjugated(entry)
    if paradigm in ("masculine", "feminine", "neuter"):
        return _declined(entry)
    return [entry]


def _declined(entry: str) -> list[str]:
    """The singular, the plural and its dative, from `Film/e`, `Arzt/Ärzte` or `Glück`."""
    singular, slash, plural = entry.partition("/")
    if not slash:
        return [singular, "", ""]
    plural = plural if plural[:1].isupper() else singular + plural
    return [singular, plural, plural if plural[-1] in "nsa" else plural + "n"]


def _conjugated(entry: str) -> list[str]:
    """A strong verb lists its parts, as in `erhalten/erhält/erhielt/erhalten`."""
    infinitive, *parts = entry.split("/")
    stem = re.sub(r"e?n$", "", infinitive)
    first = re.sub(r"el$", "l", stem) + "e"
    weak = stem + ("et" if _NEEDS_E.search(stem) else "t")
    participle = weak if _UNSTRESSED_PREFIX.match(stem) else "ge" + weak
    third, past, participle = parts or (weak, weak + "e", participle)
    second = "" if parts else re.sub(r"(?<=[sßzx])st$", "t", weak[:-1] + "st")
    # After s, ß or z the second person looks like the third, which is far more common.
    second = "" if second == third else second
    return [infinitive, first, second, third, past, past.removesuffix("e") + "en", participle]
