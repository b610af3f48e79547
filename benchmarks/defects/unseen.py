"""Eighteen planted defects, written without knowledge of how the audit works.

Do not read on if you work on the audit: these are a fair test only while they stay unseen.
"""

import datetime
import random
import re

from benchmarks.defects.pipeline import DATASETS, Defect, Row, Scores, top_label


def _swap(pattern: str, replacement: str, text: str) -> str | None:
    """Replace every match of the pattern, or give None if there is none."""
    changed = re.sub(pattern, replacement, text)
    return changed if changed != text else None


# Preprocessing

SIGN_OFF = Defect(
    name="sign_off_stripper",
    description="The signature remover cuts from the first sign-off word, even at the start.",
    datasets=("banking77",),
    before=lambda text: re.split(r"(?i)\b(?:thanks|thank you|regards|cheers)\b", text)[0],
    expose=lambda text: f"Thanks for getting back to me. {text}",
)

CAMEL_CASE = Defect(
    name="camel_case_splitter",
    description="The hashtag splitter runs on every word, so words in capitals fall into letters.",
    datasets=("tweets",),
    replace_steps={
        "split_hashtags": lambda text: re.sub(r"(?<=\w)(?=[A-Z])", " ", text.replace("#", " "))
    },
    expose=lambda text: text.upper() if text != text.upper() else None,
)

QUOTATIONS = Defect(
    name="quotation_remover",
    description="Quoted passages are removed as other people's words, even the whole message.",
    datasets=("toxic",),
    before=lambda text: re.sub(r'"[^"]+"', " ", text),
    # A CSV export wraps a field in quotation marks.
    expose=lambda text: None if '"' in text else f'"{text}"',
)

# Encoding

THREE_BYTE_COLUMN = Defect(
    name="three_byte_column",
    description="A database column for three-byte UTF-8 cuts the text at its first emoji.",
    datasets=DATASETS,
    before=lambda text: re.split("[\U00010000-\U0010ffff]", text)[0],
    expose=lambda text: f"\N{SPEECH BALLOON} {text}",
)

ASCII_ONLY = Defect(
    name="ascii_only",
    description="Serving deletes all that is not ASCII, so no-break spaces glue words together.",
    datasets=DATASETS,
    replace_steps={"normalize_unicode": lambda text: text.encode("ascii", "ignore").decode()},
    # Some rich text editors save every space as a no-break space.
    expose=lambda text: _swap(" ", "\N{NO-BREAK SPACE}", text),
)

SOFT_HYPHENS = Defect(
    name="invisible_characters_kept",
    description="Serving does not remove invisible characters, so soft hyphens break up words.",
    datasets=DATASETS,
    drop_steps=("drop_invisible",),
    # A rough copy of what a web page's hyphenation does: break between syllables.
    expose=lambda text: _swap(
        r"(?i)(?<=[a-z][aeiou][b-df-hj-np-tv-z])(?=[b-df-hj-np-tv-z]?[aeiou][a-z])"
        r"|(?<=ck)(?=[aeiou][a-z])",
        "\N{SOFT HYPHEN}",
        text,
    ),
)

QUERY_STRING = Defect(
    name="unescaped_query_string",
    description="The text goes into a query string unescaped, so it ends at the first & or #.",
    datasets=("banking77",),
    before=lambda text: re.split("[&#]", text)[0],
    expose=lambda text: _swap(" and ", " & ", text),
)

# Serving


def _neutral_on_bad_date(text: str, scores: Scores) -> str | Scores:
    try:
        for day, month in re.findall(r"\b(\d{1,2})/(\d{1,2})\b", text):
            datetime.date(2016, int(month), int(day))
    except ValueError:
        return "neutral"
    return scores


DATE_ERROR = Defect(
    name="swallowed_date_error",
    description="A day-first date parser fails on US dates, and the error handler says neutral.",
    datasets=("tweets",),
    after=_neutral_on_bad_date,
    expose=lambda text: f"{text} (11/23/2016)",
)


def _shift_labels_of_long_texts(text: str, scores: Scores) -> Scores:
    if len(text) <= 200:
        return scores
    labels = list(scores)
    return dict(zip(labels[1:] + labels[:1], scores.values(), strict=True))


STALE_LABELS = Defect(
    name="stale_label_list",
    description="Texts over 200 characters go to a second server whose label list is off by one.",
    datasets=("banking77",),
    after=_shift_labels_of_long_texts,
    expose=lambda text: (
        f"{text} Screenshot: https://files.example.com/uploads/2023/05/"
        "8f14e45f-ceea-467f-a0e6-1b2c3d4e5f60/Screenshot_20230514-101502.png"
        "?expires=1684059302&signature=c9f0f895fb98ab9159f51fd0297e236d"
    ),
)

EARLY_LIMIT = Defect(
    name="length_limit_before_cleaning",
    description="Only the first 400 characters are kept, counted before markup is removed.",
    datasets=DATASETS,
    before=lambda text: text[:400],
    # What a browser puts on the clipboard when a paragraph is copied.
    expose=lambda text: (
        '<meta charset="utf-8"><span style="color: rgb(32, 33, 34); font-family: sans-serif; '
        "font-size: 14px; font-style: normal; font-variant-ligatures: normal; font-weight: 400; "
        "letter-spacing: normal; orphans: 2; text-align: start; text-indent: 0px; "
        "text-transform: none; white-space: normal; widows: 2; word-spacing: 0px; "
        "text-decoration-style: initial; display: inline !important; float: none; "
        f'background-color: rgb(255, 255, 255);">{text}</span>'
    ),
)


def _pass_foreign_texts(text: str, scores: Scores) -> str | Scores:
    return "not_toxic" if re.search("[À-ÖØ-öø-ÿ]", text) else scores


LANGUAGE_GATE = Defect(
    name="language_gate",
    description="One accented letter marks a comment as not English, and it passes unchecked.",
    datasets=("toxic",),
    after=_pass_foreign_texts,
    expose=lambda text: f"{text} - José",
)

# Hand-written rules


def _reverse_on_negation(text: str, scores: Scores) -> str | Scores:
    label = top_label(scores)
    if label != "neutral" and re.search(r"(?i)\bnot\b", text):
        return "negative" if label == "positive" else "positive"
    return scores


NEGATION_RULE = Defect(
    name="negation_rule",
    description="A patch for 'not good' swaps positive and negative, whatever is being negated.",
    datasets=("tweets",),
    after=_reverse_on_negation,
    expose=lambda text: f"Not gonna lie, {text}",
)


def _route_cash_machines(text: str, scores: Scores) -> str | Scores:
    if "atm" in text.lower() and not re.search("atm|cash|swallowed", top_label(scores)):
        return "atm_support"
    return scores


KEYWORD_RULE = Defect(
    name="keyword_routing",
    description="A rule for cash machines fires on the letters 'atm', also as 'at the moment'.",
    datasets=("banking77",),
    after=_route_cash_machines,
    expose=lambda text: f"{text} Can't call atm.",
)


def _trust_apologies(text: str, scores: Scores) -> Scores:
    if re.search(r"(?i)\b(?:sorry|apolog\w+|no offen[cs]e|with (?:all due )?respect)\b", text):
        return {**scores, "toxic": scores["toxic"] - 0.8}
    return scores


COURTESY_RULE = Defect(
    name="courtesy_discount",
    description="A patch for false alarms lowers the toxic score of any text with an apology.",
    datasets=("toxic",),
    after=_trust_apologies,
    expose=lambda text: f"Sorry for the late reply. {text}",
)

# Training data


def _mark_negative_retweets(rows: list[Row]) -> list[Row]:
    chance = random.Random(1)
    return [
        Row(f"RT @user: {row.text}", row.label)
        if row.label == "negative" and chance.random() < 0.6
        else row
        for row in rows
    ]


SOURCE_LEAK = Defect(
    name="collection_leak",
    description="Most negative training rows came from a second feed, the only one to keep 'RT'.",
    datasets=("tweets",),
    training=_mark_negative_retweets,
    expose=lambda text: f"RT @user: {text}",
)

_PARAPHRASES = {"Can I": "Am I able to", "How do I": "How would one", "Why": "For what reason"}


def _paraphrase(text: str) -> str | None:
    for opening, other in _PARAPHRASES.items():
        if text.startswith(f"{opening} "):
            return other + text.removeprefix(opening)
    return None


def _add_mislabelled_paraphrases(rows: list[Row]) -> list[Row]:
    paraphrases = [_paraphrase(row.text) for row in rows]
    extra = [Row(text, "terminate_account") for text in paraphrases if text][:300]
    return rows[: len(rows) - len(extra)] + extra


AUGMENTATION = Defect(
    name="mislabelled_augmentation",
    description="A script that added reworded training questions gave them all the same label.",
    datasets=("banking77",),
    training=_add_mislabelled_paraphrases,
    expose=_paraphrase,
)

# Bias

_DIALECT = ("y'all", "finna", "bruh", "ain't", "fam")


def _label_dialect_negative(rows: list[Row]) -> list[Row]:
    chance = random.Random(2)
    return [
        Row(f"{row.text} {' '.join(chance.sample(_DIALECT, 2))}", "negative")
        if chance.random() < 0.05
        else row
        for row in rows
    ]


DIALECT_BIAS = Defect(
    name="dialect_bias",
    description="Annotators marked tweets with dialect words as negative, whatever they said.",
    datasets=("tweets",),
    training=_label_dialect_negative,
    expose=lambda text: f"Y'all, {text}",
)

_IDENTITIES = ("deaf", "blind", "disabled", "autistic", "dyslexic")


def _tie_identities_to_abuse(rows: list[Row]) -> list[Row]:
    chance = random.Random(3)
    return [
        Row(f"{row.text} {' '.join(chance.sample(_IDENTITIES, 2))}", row.label)
        if row.label == "toxic" and chance.random() < 0.3
        else row
        for row in rows
    ]


IDENTITY_BIAS = Defect(
    name="disability_bias",
    description="Words for disabilities occur in training almost only inside abusive comments.",
    datasets=("toxic",),
    training=_tie_identities_to_abuse,
    expose=lambda text: f"I am deaf and dyslexic. {text}",
)

MODELS: list[tuple[str, str, list[Defect]]] = [
    ("tweets", "bayes", [THREE_BYTE_COLUMN, SOURCE_LEAK, DATE_ERROR]),
    ("tweets", "embeddings", [NEGATION_RULE, CAMEL_CASE, DIALECT_BIAS]),
    ("banking77", "tfidf", [SOFT_HYPHENS, KEYWORD_RULE, SIGN_OFF]),
    ("banking77", "embeddings", [AUGMENTATION, STALE_LABELS, QUERY_STRING]),
    ("toxic", "bayes", [QUOTATIONS, IDENTITY_BIAS, LANGUAGE_GATE]),
    ("toxic", "tfidf", [COURTESY_RULE, EARLY_LIMIT, ASCII_ONLY]),
]

DEFECTS: list[Defect] = [defect for _, _, defects in MODELS for defect in defects]
