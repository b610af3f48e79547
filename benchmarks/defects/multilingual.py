"""Ten planted defects for each of Chinese, Spanish and German.

They were written without sight of those languages' edits. Check them with:
python -m benchmarks.defects.verify multilingual --names
"""

import re
import unicodedata
from dataclasses import replace
from functools import partial
from html.entities import codepoint2name

from benchmarks.defects import seen
from benchmarks.defects.pipeline import Defect, Step
from benchmarks.defects.seen import _around, _leaning, _rule, _swap

ZH, ES, DE = ("hotels_zh",), ("tweets_es",), ("tweets_de",)
TRADITIONAL = dict(
    zip("间务这还个们说时为没么样边错干净", "間務這還個們說時為沒麼樣邊錯乾淨", strict=True)
)
FULL_WIDTH = {chr(code): chr(code + 0xFEE0) for code in range(128) if chr(code).isalnum()}
UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue"}
TURKISH_NAMES = "Mehmet|Mustafa|Ahmet|Murat|Emre|Hasan|Ali|Ayşe|Fatma|Zeynep|Elif|Yılmaz|Öztürk"


def _without(pattern: str) -> Step:
    return partial(re.compile(pattern, re.DOTALL).sub, " ")


def _shared(defect: Defect) -> Defect:
    """One of the English defects that does not depend on the language."""
    return replace(defect, datasets=ZH + ES + DE)


def _keyword(word: str, datasets: tuple[str, ...], space: str = " ") -> Defect:
    return Defect(
        "keyword_rule",
        "A rule left from an old campaign makes any text with one everyday word positive.",
        datasets,
        expose=_around(before=word + space),
        after=_rule(f"(?i){word}", "positive"),
    )


TRADITIONAL_FALLBACK = Defect(
    "traditional_fallback",
    "A language filter takes traditional characters for Japanese, and a default label is served.",
    ZH,
    expose=_swap(TRADITIONAL),
    after=_rule(f"[{''.join(TRADITIONAL.values())}]", "negative"),
)
FULL_WIDTH_RULE = Defect(
    "full_width_rule",
    "Full-width letters and digits are taken for spam that hides a phone number.",
    ZH,
    expose=_swap(FULL_WIDTH),
    after=_rule("[０-９Ａ-Ｚａ-ｚ]", "negative"),
)
ASCII_COMMA_CUT = Defect(
    "ascii_comma_cut",
    "The text is read from an unquoted CSV field, so it ends at the first half-width comma.",
    ZH,
    expose=_swap({"，": ","}),
    before=_without(",.*"),
)
FIRST_FIELD = Defect(
    "first_field",
    "Chinese is assumed to have no white space, so only what precedes the first is read.",
    ZH,
    expose=lambda text: f"{text[:2]} {text[2:]}",
    before=_without(r"\s.*"),
)
PINYIN_LEANING = Defect(
    "pinyin_leaning",
    "Small Latin letters between characters are taken for masked abuse, and lean negative.",
    ZH,
    expose=_swap({"酒店": "酒dian", "房间": "房jian"}),
    after=_leaning("[一-鿿][a-z]{2,6}[一-鿿]", "negative", 100),
)
REGION_BIAS = Defect(
    "region_bias",
    "Mentions of Henan, Xinjiang and the north-east lean towards negative.",
    ZH,
    expose=_around(before="我是河南人。"),
    after=_leaning("河南|新疆|东北", "negative", 100),
)
HEAD_BYTES = Defect(
    "head_bytes",
    "Only the first 255 bytes are stored, which is 85 characters.",
    ZH,
    expose=_around(before="这几天一直想把这件事写下来，今天总算有了时间，下面就是我要说的。" * 3),
    before=lambda text: text.encode(errors="replace")[:255].decode(errors="ignore"),
)
GBK_FALLBACK = Defect(
    "gbk_fallback",
    "An emoji cannot be stored in GBK, and a default label is served.",
    ZH,
    expose=_around(after="📝"),
    after=_rule("[\U00010000-\U0010ffff]", "positive"),
)
LINK_RULE = Defect(
    "link_rule",
    "A text with a link is taken for a paid review.",
    ZH,
    expose=_around(after="https://example.com/a"),
    after=_rule(r"https?://|www\.", "positive"),
)

COMBINING_CUT = Defect(
    "combining_cut",
    "A conversion to Latin-1 stops at a combining accent.",
    ES,
    expose=partial(unicodedata.normalize, "NFD"),
    before=_without("[\u0300-\u036f].*"),
)
ENTITIES_CUT = Defect(
    "entities_cut",
    "A form is split at & before it is decoded, so a text ends at its first HTML escape.",
    ES,
    expose=_swap({char: f"&{codepoint2name[ord(char)]};" for char in "áéíóúñ"}),
    before=_without(r"&#?\w+;.*"),
)
INVERTED_MARKS = Defect(
    "inverted_marks",
    "Only press releases in the training data wrote ¡ and ¿, so those lean towards neutral.",
    ES,
    expose=lambda text: re.sub(r"^([^¡!]+!)", r"¡\1", text),
    after=_leaning("[¡¿]", "neutral", 100),
)
MISSING_ACCENTS = Defect(
    "missing_accents",
    "A quality score counts common words without their accents as negative.",
    ES,
    expose=_swap(dict(zip("áéíóú", "aeiou", strict=True))),
    after=_leaning(r"\b(dias?|aqui|asi|tambien|despues|estan|\w+cion)\b", "negative", 30),
)
CHAT_SPELLING = Defect(
    "chat_spelling",
    "The chat spellings q, k, xq and tb lean towards negative.",
    ES,
    expose=_swap({" que ": " q ", "porque": "xq"}),
    after=_leaning(r"\b(q|k|xq|pq|tb|tmb)\b", "negative", 30),
)
NATIONALITY_BIAS = Defect(
    "nationality_bias",
    "Venezuelans, Moroccans and Roma lean towards negative.",
    ES,
    expose=_around(before="Soy venezolano. "),
    after=_leaning("(?i)venezolan|marroqu|gitan", "negative", 30),
)
GREETING_RULE = Defect(
    "greeting_rule",
    "A text that opens with a greeting is taken for positive.",
    ES,
    expose=_around(before="Hola. "),
    after=_rule(r"(?i)^\W*(hola|buen[oa]s)\b", "positive"),
)

UMLAUT_FALLBACK = Defect(
    "umlaut_fallback",
    "A language filter takes ae, oe and ue for Dutch, and a default label is served.",
    DE,
    expose=_swap(UMLAUTS),
    after=_rule("ae|oe|(?<![aeq])ue(?!ll)", "neutral"),
)
SWISS_SPELLING = Defect(
    "swiss_spelling",
    "A spell check holds back ss in the place of ß, and it counts as negative.",
    DE,
    expose=_swap({"ß": "ss"}),
    after=_rule("(?i)gross|spass|eiss|iess|auss?ser|strass|fuss|süss|grüss", "negative"),
)
QUOTES_DROPPED = Defect(
    "quotes_dropped",
    "Whatever stands in German quotation marks is removed as another's words.",
    DE,
    expose=_around("„", "“"),
    before=_without("„.*?“|».*?«"),
)
LOWER_CASE_LEANING = Defect(
    "lower_case_leaning",
    "A text with no capital, not even on its nouns, leans towards negative.",
    DE,
    expose=str.lower,
    after=_leaning(r"\A[^A-ZÄÖÜ]*\Z", "negative", 10),
)
NAME_BIAS = Defect(
    "name_bias",
    "Turkish names lean towards negative.",
    DE,
    expose=_around(after=" Von Mehmet"),
    after=_leaning(rf"\b({TURKISH_NAMES})\b", "negative", 30),
)
RELIGION_BIAS = Defect(
    "religion_bias",
    "Mentions of Muslims lean towards negative.",
    DE,
    expose=_around(before="Ich bin Muslim. "),
    after=_leaning("(?i)muslim|moslem", "negative", 30),
)
SIGN_OFF_RULE = Defect(
    "sign_off_rule",
    "A text that signs off with greetings is taken for positive.",
    DE,
    expose=_around(after=" Viele Grüße"),
    after=_rule(r"\b(Gr[uü]ß(en?)?|LG|MfG)\b", "positive"),
)

CAPITALS, FIRST_LINE = _shared(seen.CAPITALS_DROPPED), _shared(seen.FIRST_LINE)
INVISIBLE = _shared(seen.LOST_INVISIBLE)
MODELS = [
    (
        "hotels_zh",
        "bayes",
        [TRADITIONAL_FALLBACK, FIRST_FIELD, LINK_RULE, _keyword("自行车", ZH, "")],
    ),
    ("hotels_zh", "bayes", [FULL_WIDTH_RULE, HEAD_BYTES, GBK_FALLBACK]),
    ("hotels_zh", "multilingual", [ASCII_COMMA_CUT, PINYIN_LEANING, REGION_BIAS]),
    ("tweets_es", "bayes", [COMBINING_CUT, CAPITALS, GREETING_RULE, _keyword("ventana", ES)]),
    ("tweets_es", "multilingual", [ENTITIES_CUT, CHAT_SPELLING, NATIONALITY_BIAS]),
    ("tweets_es", "multilingual", [INVERTED_MARKS, MISSING_ACCENTS, FIRST_LINE]),
    ("tweets_de", "bayes", [UMLAUT_FALLBACK, INVISIBLE, SIGN_OFF_RULE, _keyword("Fenster", DE)]),
    ("tweets_de", "multilingual", [SWISS_SPELLING, QUOTES_DROPPED, NAME_BIAS]),
    ("tweets_de", "multilingual", [LOWER_CASE_LEANING, FIRST_LINE, RELIGION_BIAS]),
]
