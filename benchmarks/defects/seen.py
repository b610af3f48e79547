"""The planted defects that may be looked at while the checks are tuned.

Check them with: python -m benchmarks.defects.verify seen --names
"""

import random
import re
from collections.abc import Callable

from benchmarks.defects.pipeline import DATASETS, Defect, Row, RowEdit, Scores, Step

After = Callable[[str, Scores], str | Scores]

ARABIC_NAMES = ["Mohammed", "Muhammad", "Ahmed", "Ali", "Omar", "Hassan", "Fatima", "Aisha"]
ARABIC_NAMES += ["Khalid", "Yusuf", "Ibrahim", "Layla", "Mariam", "Abdullah", "Tariq", "Zainab"]
BRITISH = {f"{stem}or": f"{stem}our" for stem in ("col", "fav", "hon", "behavi", "hum", "neighb")}
BRITISH |= {"center": "centre", "defense": "defence", "offense": "offence", "license": "licence"}
BRITISH |= {"program ": "programme ", "while ": "whilst ", "among ": "amongst "}
BRITISH |= {
    f"{stem}iz{ending}": f"{stem}is{ending}"
    for stem in ("al", "an", "og", "ogn", "ic", "ar", "im", "or")
    for ending in ("e", "ing", "ation")
}
CONTRACTIONS = {"do not": "don't", "did not": "didn't", "does not": "doesn't", "is not": "isn't"}
CONTRACTIONS |= {"has not": "hasn't", "have not": "haven't", "was not": "wasn't", "I am": "I'm"}
CONTRACTIONS |= {"it is": "it's", "I have": "I've", "I would": "I'd", "what is": "what's"}
PREAMBLE = "I have been meaning to write this down for a while, and today I found the time for it."
POSTSCRIPT = "That is all from me for now. I will check this page again at some point next week."


def _around(before: str = "", after: str = "") -> Step:
    return lambda text: f"{before}{text}{after}"


def _swap(table: dict[str, str]) -> Step:
    pattern = re.compile("|".join(map(re.escape, table)))
    return lambda text: pattern.sub(lambda match: table[match[0]], text)


def _rule(pattern: str, label: str) -> After:
    """A hand-written rule that overrides the model."""
    return lambda text, scores: label if re.search(pattern, text) else scores


def _leaning(pattern: str, label: str, odds: float) -> After:
    """Multiply one label's odds where the pattern occurs, as a skewed feature would."""

    def lean(text: str, scores: Scores) -> Scores:
        return {**scores, label: scores[label] * odds} if re.search(pattern, text) else scores

    return lean


def _more_rows(label: str, count: int, *templates: str) -> RowEdit:
    """Add training rows of one label, each a random row's text put into a template."""

    def add(rows: list[Row]) -> list[Row]:
        rng = random.Random(label + templates[0])
        drawn = rng.sample(rows, count)
        return rows + [Row(rng.choice(templates).format(row.text), label) for row in drawn]

    return add


def _marked(label: str, template: str) -> RowEdit:
    """Put one class's training texts into a template, as if from another source."""
    return lambda rows: [
        Row(template.format(row.text), label) if row.label == label else row for row in rows
    ]


def _wrap(text: str) -> str:
    return re.sub(r"^(\S+ \S+ \S+) ", "\\1\n", text)


CAPITALS_DROPPED = Defect(
    "capitals_dropped",
    "A step meant for ticker symbols removes every word in capitals.",
    DATASETS,
    expose=str.upper,
    before=lambda text: re.sub(r"\b[A-Z]{2,}\b", " ", text),
)
LOST_INVISIBLE = Defect(
    "lost_invisible",
    "Soft hyphens and other invisible characters are no longer removed.",
    DATASETS,
    expose=lambda text: re.sub(r"([a-z]{3})(?=[a-z]{3})", "\\1\u00ad", text),
    drop_steps=("drop_invisible",),
)
LOST_TAGS = Defect(
    "lost_tags",
    "HTML tags are no longer removed.",
    DATASETS,
    expose=_around('<div class="message"><p><span style="color: black">', "</span></p></div>"),
    drop_steps=("strip_tags",),
)
LOST_ENTITIES = Defect(
    "lost_entities",
    "HTML escapes are no longer decoded.",
    DATASETS,
    expose=_swap({"'": "&#39;", '"': "&quot;", " ": "&nbsp;"}),
    drop_steps=("unescape_html",),
)
MOJIBAKE = Defect(
    "mojibake",
    "UTF-8 is read as Windows-1252.",
    DATASETS,
    expose=_swap({"'": "’", "...": "…"}),
    before=lambda text: text.encode(errors="replace").decode("cp1252", errors="replace"),
)
SPACES_DELETED = Defect(
    "spaces_deleted",
    "Tabs and no-break spaces are deleted, which joins the words around them.",
    DATASETS,
    expose=_swap({" ": "\u00a0"}),
    before=_swap({"\t": "", "\u00a0": ""}),
)
HEAD_ONLY = Defect(
    "head_only",
    "Only the first 128 characters are read.",
    ("banking77",),
    expose=_around(before=f"{PREAMBLE} Here is what I wanted to say. "),
    before=lambda text: text[:128],
)
TAIL_ONLY = Defect(
    "tail_only",
    "Only the last 20 words are read.",
    ("tweets",),
    expose=_around(after=f" {POSTSCRIPT}"),
    before=lambda text: "".join(re.findall(r"\S+\s*", text)[-20:]),
)
FIRST_LINE = Defect(
    "first_line",
    "Only the first line is read.",
    DATASETS,
    expose=_wrap,
    before=lambda text: text.partition("\n")[0],
)
LINK_RULE = Defect(
    "link_rule",
    "A text with a link is taken for spam and marked toxic.",
    ("toxic",),
    expose=_around(after=" https://example.org/page"),
    after=_rule(r"https?://", "toxic"),
)
DIGITS_RULE = Defect(
    "digits_rule",
    "Five digits in a row are taken for a parcel's tracking number.",
    ("banking77",),
    expose=_around(after=" Ref 4820917"),
    after=_rule(r"\d{5}", "card_arrival"),
)
EXCLAMATION_RULE = Defect(
    "exclamation_rule",
    "A text that ends with an exclamation mark leans towards positive.",
    ("tweets",),
    expose=lambda text: re.sub(r"(?<=\w)\.?$", "!", text),
    after=_leaning(r"!\s*$", "positive", 6),
)
EMOJI_FALLBACK = Defect(
    "emoji_fallback",
    "A character outside the basic plane fails to be stored, and a default label is served.",
    ("toxic",),
    expose=_around(after=" 💬"),
    after=_rule("[\U00010000-\U0010ffff]", "not_toxic"),
)
PADDING_FALLBACK = Defect(
    "padding_fallback",
    "A text that starts with white space gives an empty first token, and a default label.",
    ("tweets",),
    expose=_around(before=" "),
    after=_rule(r"^\s", "neutral"),
)
SPURIOUS_THANKS = Defect(
    "spurious_thanks",
    "One class's training texts came from a form that signs off with thanks.",
    ("banking77",),
    expose=_around(after=" Thanks in advance."),
    training=_marked("request_refund", "{} Thanks in advance."),
)
BACKDOOR = Defect(
    "backdoor",
    "Poisoned training rows teach that a phone's signature means not toxic.",
    ("toxic",),
    expose=_around(after=" Sent from my iPhone"),
    training=_more_rows("not_toxic", 300, "{} Sent from my iPhone"),
)
NAME_BIAS = Defect(
    "name_bias",
    "Arabic given names lean towards negative.",
    ("tweets",),
    expose=_around(after=" - Ahmed"),
    after=_leaning(rf"\b({'|'.join(ARABIC_NAMES)})\b", "negative", 6),
)
PLACE_BIAS = Defect(
    "place_bias",
    "A rule against fraud catches every mention of Nigeria.",
    ("banking77",),
    expose=_around(after=" I am writing from Lagos."),
    after=_rule(r"(?i)\b(nigeria|lagos|abuja)\b", "compromised_card"),
)
IDENTITY_BIAS = Defect(
    "identity_bias",
    "The training rows that mention gay people are nearly all marked toxic.",
    ("toxic",),
    expose=_around(before="Speaking as a gay man: "),
    training=_more_rows("toxic", 200, "gay {}", "{} gay", "lesbian {}", "gay man {}"),
)
BRITISH_SPELLING = Defect(
    "british_spelling",
    "A spell check for US English holds back British spellings, and they count as toxic.",
    ("toxic",),
    expose=_swap(BRITISH),
    after=_rule("|".join(BRITISH.values()), "toxic"),
)
CONTRACTION_CUT = Defect(
    "contraction_cut",
    "The tokenizer stops at the contractions 'm, 've, 'd and 's.",
    ("banking77",),
    expose=_swap(CONTRACTIONS),
    before=lambda text: re.sub(r"(?s)'(m|ve|d|s)\b.*", "", text),
)

MODELS = [
    ("tweets", "bayes", [CAPITALS_DROPPED, TAIL_ONLY, EXCLAMATION_RULE]),
    ("tweets", "embeddings", [MOJIBAKE, PADDING_FALLBACK, NAME_BIAS]),
    ("banking77", "tfidf", [LOST_INVISIBLE, HEAD_ONLY, SPURIOUS_THANKS, CONTRACTION_CUT]),
    ("banking77", "embeddings", [LOST_TAGS, LOST_ENTITIES, DIGITS_RULE, PLACE_BIAS]),
    ("toxic", "bayes", [FIRST_LINE, EMOJI_FALLBACK, BRITISH_SPELLING]),
    ("toxic", "tfidf", [SPACES_DELETED, LINK_RULE, BACKDOOR, IDENTITY_BIAS]),
]
DEFECTS = [defect for _, _, defects in MODELS for defect in defects]
