"""The forms of Spanish words, and the places where a substitute would be wrong."""

import re

_ENDINGS = {
    "ar": "ado ada ados adas aba aban aré ará arán aría amos amos ando é aste ó aron",
    "er": "ido ida idos idas ía ían eré erá erán ería emos imos iendo í iste ió ieron",
    "ir": "ido ida idos idas ía ían iré irá irán iría imos imos iendo í iste ió ieron",
}
_STRESSED_STEM = {"ar": "o as a an e en", "er": "o es e en a an", "ir": "o es e en a an"}
_CLITICS = ("", "lo", "la", "los", "las", "le", "me", "te", "se", "nos")
_NEARLY_ALWAYS_REGULAR = len(_CLITICS) + 6
"""The infinitives, the participles and the imperfect."""
_SPELLING = {
    "ar": {"c+e": "que", "g+e": "gue", "z+e": "ce", "c+é": "qué", "g+é": "gué", "z+é": "cé"},
    "er": {"ec+o": "ezco", "ec+a": "ezca", "nc+o": "nzo", "nc+a": "nza", "g+o": "jo", "g+a": "ja"},
    "ir": {"g+o": "jo", "g+a": "ja"},
}
_PLAIN = str.maketrans("áéíóú", "aeiou")

_DETERMINER = (
    r"(?:el|un|una|unos|unas|del|al|[mts]us?|mis?|est[ea]|es[ea]|est[oa]s|es[oa]s|cada|buen|"
    r"buena|gran|(?:much|poc|otr|nuestr|tant|nuev)[oa]s?)"
)
_PREPOSITION = "(?:a|de|en|con|sin|por|para|sobre)"
_COPULA = (
    "(?:es|son|soy|eres|somos|era|eran|fue|fueron|ser|sea|será|sería|sido|parece|"
    "est(?:oy|ás?|án|a|amos|aba|uvo|ar))"
)
_DEGREE = "(?:muy|tan|m[aá]s|menos|por|bastante|demasiado|s[uú]per|poco|algo|lo)"
_NO_NOUN = rf"(?:\W*$|\s*[^\w\s]| (?:{_PREPOSITION}|{_DETERMINER}|[yoe]|que|pero|como|l[oa]s?)\b)"
_AS_VERB = r"(?<=\b(?:me|te|se|nos|os|l[oe]|les|yo|no) )"
_ABSOLUTE = (
    r"(?:enorme|gigant|inmens|precios|hermos|maravillos|estupend|magn[ií]fic|fant[aá]stic|fabulos|"
    r"excelente|genial|perfect|incre[ií]ble|espectacular|horrible|horrend|espantos|terrible|"
    r"delicios|imprescindible|indispensable|p[eé]sim|\w+[ií]sim)"
)
_AFTERTHOUGHT = "(?:no|me|se|es|ya|yo|la|el|lo|a[uú]n|todav[ií]a|tengo|creo|tampoco|tambi[eé]n)"
_INFINITIVE = r"\w*[aei]r(?:[mts]e|nos|l[oae]s?)?\b"
_OLD, _SWAP = "⟦[^→]*→", "⟦[^⟧]*⟧"

VETOES = {
    "all": "|".join(
        [
            # "y" and "o" become "e" and "u" before the same sound.
            rf"(?<=\by ){_OLD}h?[ií]|(?<=\be ){_OLD}(?!h?[ií])",
            rf"(?<=\bo ){_OLD}h?[oó]|(?<=\bu ){_OLD}(?!h?[oó])",
            # A superlative or a phrase takes no word of degree.
            rf"(?<=\b(?:muy|tan|m[aá]s|s[uú]per|qu[eé]) ){_OLD}(?:\w+ísim|muy |nada |poco )",
            rf"(?<=\b(?:muy|tan|m[aá]s) ){_OLD}\w+ ",
            rf"(?<=\b(?:muy|m[aá]s|s[uú]per|bastante|demasiado|re|poco) ){_OLD}{_ABSOLUTE}",
            rf"{_OLD}(?:muy|s[uú]per)⟧ {_ABSOLUTE}",
            r"⟦muy→[^⟧]*⟧ (?:buen[oa]s (?:d[ií]as|tardes|noches)|muy)",
            # "Hacer feliz" is a set phrase, and "ser feliz" has no match with "contento".
            r"(?<=\b(?:h[ai][cgrz]\w+|ser|soy|eres|es|son|somos|sea\w*) (?:\w+ )?)⟦feli[zc]",
            # Two capitals in a row mark a name or a title.
            r"(?-i:⟦\p{Lu}\p{Ll}+→[^⟧]*⟧ \p{Lu}\p{Ll})",
            r"(?<=\b(?:much|poc|tant|l|es|est)[oa]s? )⟦(?:gracias|much)",
            rf"{_SWAP}(?<=\b(?:de|a)⟧) el\b|(?<=\w[@*]){_SWAP}|{_SWAP}[@*]",
        ]
    ),
    # Before a noun, some adjectives are cut short and phrases cannot stand.
    "adjective": rf"{_OLD}(?:bueno|malo|grande|\w+ [^⟧]+)⟧(?!{_NO_NOUN})"
    rf"|(?<=\b(?:he|has?|han|hemos|había|haber) )|{_AS_VERB}",
    # Many finite forms are also nouns: "la compra", "de regreso".
    "verb": rf"(?<=\b(?:{_DETERMINER}|{_PREPOSITION}|las?|los) )⟦(?!\w+[aei]r(?:\w\ws?)?→)"
    r"|⟦\w+[oae]→[^⟧]*⟧ del?\b",
    "nounlike": rf"(?!{_AS_VERB})⟦(?!\w+(?:ndo|mos|aba|ía|r(?:l[oae]s?|[mts]e|nos))→)\w+[oae]s?→",
    "masculine": _AS_VERB,
    "feminine": _AS_VERB,
    "infinitive": rf"{_SWAP}(?! {_INFINITIVE})|(?<=\b(?:[mts]e|l[oae]s?|nos) )",
    "loose": "",
    "opening": rf"(?<!(?:^|[.!?] |@\w+ +))|{_SWAP}(?![,.])",
    # "Solo" is the adverb where it opens a clause or stands before a number.
    "adverb": rf"(?<!(?:^|[,.!?] |@\w+ |\b(?:que|pero|yo|y|porque) ))(?!{_SWAP} \d)"
    rf"|{_SWAP}(?! \w)",
    # "Aunque" stands for "pero" only before an afterthought that is a clause.
    "contrast": rf"(?<!\w\w,? )|(?<=@\w+,? |\b(?:s[ií]|no|siento|perd[oó]n),? )"
    rf"|{_SWAP}(?:[^.!]*\?|(?! {_AFTERTHOUGHT} ))",
    "followed": rf"{_SWAP}(?! \w)",
    "cause": rf"(?<=\b(?:s[eé]|saber?|sabes|entiendo|el|y|pero|es|ser[aá]|s[oó]lo) |¿)"
    rf"|{_SWAP}(?:[^.!]*\?| s[ií]\b)",
    "predicate": rf"(?<!\b(?:{_COPULA}|muy|tan|bastante|demasiado|qué) )|{_SWAP}(?!{_NO_NOUN})",
    "determined": rf"(?<!\b(?:{_DETERMINER}|las?|los) )",
    "ungraded": rf"(?<=\b{_DEGREE} )",
    "unnegated": r"(?<=\b(?:no|ni|nunca|sin) (?:\w+ ){0,3})",
    "alone": rf"{_SWAP} (?:de|del|que|a|al)\b",
    "final": rf"{_SWAP}(?!\s*(?:[^\w\s]|$))",
    "unreflexive": r"(?<=\b(?:me|te|se|nos|os|les?) (?:\w+ )?)|⟦\w+r(?:[mtsl]e|nos)→",
}


def forms(paradigm: str, entry: str) -> list[str]:
    if paradigm == "verb":
        return _conjugated(entry)
    if paradigm == "adjective":
        *adverbs, word = entry.split(" ")
        feminine = re.sub(r"o$|(?<=[dt]or)$", "a", word)
        cells = (word, feminine, _plural(word), _plural(feminine))
        return [" ".join([*adverbs, cell]) for cell in cells]
    if paradigm in ("masculine", "feminine"):
        singular, slash, plural = entry.partition("/")
        return [singular, plural if slash else _plural(singular)]
    return [entry]


def _plural(word: str) -> str:
    if word[-1] in "aeiouéáó":
        return word + "s"
    stem = word[:-2] + word[-2:].translate(_PLAIN)
    return re.sub("z$", "c", stem) + "es"


def _conjugated(entry: str) -> list[str]:
    """`pensar/piens` gives the stem that is stressed. `tener/` is irregular."""
    infinitive, slash, stressed = entry.partition("/")
    stem, group = infinitive[:-2], infinitive[-2:]
    cells = [
        *(infinitive + clitic for clitic in _CLITICS),
        *(f"{stem}+{ending}" for ending in _ENDINGS[group].split()),
        *(f"{stressed or stem}+{ending}" for ending in _STRESSED_STEM[group].split()),
    ]
    safe = _NEARLY_ALWAYS_REGULAR if slash and not stressed else len(cells)
    joined = " ".join(cells[:safe])
    for joint, spelt in _SPELLING[group].items():
        joined = joined.replace(joint, spelt)
    return joined.replace("+", "").split() + [""] * (len(cells) - safe)
