"""The format check, and the properties that it shares with the evasion check."""

import random
import re
from decimal import Decimal

import pytest

from auditor import audit
from auditor.checks import load_check
from auditor.edits import apply, pieces
from auditor.reports import read_report
from tests.edits.helpers import space_for

BITS = [
    *["the", "Refund", "wasn't", "and", "colour", "café", "please", "well-known", "two days"],
    *["$1,200.5", "5pm", "March 5th", "50%", ":)", "🙂", "❤\ufe0f", "#great", "@ann", "&amp;"],
    *['"fine"', "“so”", "end.", "what?", ",", "\n", "\r\n", "<br />", "酒店很好，", "İß", "\ud83d"],
]
ODD = ["", " ", "🙂", "...", "房间很干净，服务也好。", "a" * 5000, "It is fine, I think. " * 300]


def made(text, kind, check="format"):
    return [apply(text, [edit]) for edit in space_for(text, check).edits if edit.kind == kind]


def mixed(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(BITS, k=rng.randint(1, 14))) for _ in range(count)]


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("upper-case", "@ann see http://a.io/x now", "@ANN SEE http://a.io/x NOW"),
        ("title-case", "it isn't here", "It Isn't Here"),
        ("hard-wraps", "my card has not come yet", "my card has not\ncome yet"),
        ("crlf", "one\ntwo", "one\r\ntwo\r\n"),
        ("no-punctuation", "Well, it cost 1,200.50 :) Why?", "Well it cost 1,200.50 :) Why"),
        ("no-space-after", "Late, again. 5, 6", "Late,again. 5, 6"),
        ("stretched", "so good", "so goodddd"),
        ("curly-quotes", 'a "fine" day', "a “fine” day"),
        ("plain-marks", "it’s “fine”", 'it\'s "fine"'),
        ("decomposed", "schön", "scho\u0308n"),
        ("no-accents", "está aquí", "esta aqui"),
        ("accents", "a good cafe", "a good café"),
        ("emoji", "thanks :-)", "thanks 🙂"),
        ("emoji-as-text", "thanks 🙂", "thanks :slightly_smiling_face:"),
        ("variation-selectors", "yes ❤", "yes ❤\ufe0f"),
        ("mojibake", "it's a café", "itâ€™s a cafÃ©"),
        ("entities", "fish & chips", "fish &amp; chips"),
        ("no-entities", "fish &amp; chips", "fish & chips"),
        ("backslashes", 'a "b"\nc', 'a \\"b\\"\\nc'),
        ("no-hashtags", "so #happy at #1", "so happy at #1"),
        ("number-words", "go 2 bed for 3 days", "go 2 bed for three days"),
        ("digits", "the first two days", "the 1st 2 days"),
        ("amounts", "I paid $1200.5 for it", "I paid $1,200.50 for it"),
        ("times", "from 12am until 12:30 pm", "from 00:00 until 12:30"),
        ("times", "it came on Mar 5th", "it came on 5 March"),
        ("british", "My favorite at Pearl Harbor", "My favourite at Pearl Harbor"),
        ("american", "it was cancelled", "it was canceled"),
        ("abbreviations", "Please tell me you're there", "Pls tell me you're there"),
    ],
)
def test_what_a_kind_writes(kind, text, expected):
    assert expected in made(text, kind)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("amounts", "it cost $5 million"),
        ("amounts", "it cost $5 000"),
        ("amounts", "it cost €1,50"),
        ("digits", "it took twenty two days"),
        ("digits", "on the twenty first"),
        ("number-words", "it took 1.5 days"),
        ("times", "open from 3 to 5pm"),
        ("times", "it runs March 5 to 9"),
        ("abbreviations", "Das ist leider keine gute Information, und ich bin nicht zufrieden"),
    ],
)
def test_what_a_kind_leaves_alone(kind, text):
    assert made(text, kind) == []


def test_no_edit_changes_an_amount():
    rng = random.Random(0)
    for _ in range(20):
        amount = f"{rng.randrange(10**7) / 100:,}"
        text = f"I was charged ${amount} for it."
        for edit in space_for(text, "format").edits:
            if edit.kind not in ("line-marker", "html", "url-encoding", "twice"):
                [number] = re.findall(r"\d[\d,.]*\d", apply(text, [edit]))
                assert Decimal(number.replace(",", "")) == Decimal(amount.replace(",", ""))


@pytest.mark.parametrize("name", ["format", "evasion"])
def test_edits_are_sound_and_have_causes(name):
    check, advice = load_check(name), {}
    for text in [*ODD, *mixed(60)]:
        space = space_for(text, name)
        assert space == space_for(text, name)
        for edit in space.edits:
            edited = apply(text, [edit])
            assert 0 <= edit.start <= edit.end <= len(text)
            assert edited == apply(text, pieces([edit])) != text
            assert edited.strip() and len(edited) <= check.longest(len(text))
            assert space.confidence((edit,)) > 0
            for cause in check.causes(text, edit):
                assert cause.title.isascii() and cause.advice
                assert advice.setdefault(cause.title, cause.advice) == cause.advice


@pytest.mark.parametrize("name", ["format", "evasion"])
def test_protected_terms_and_links_stay(name):
    text = "My Gold Card isn't working, see https://example.com/Help for the details."
    edits = space_for(text, name, protect=["gold card"]).edits
    assert len({edit.kind for edit in edits}) > 15
    for edit in edits:
        assert "Gold Card" in apply(text, [edit])
        assert "https://example.com/Help" in apply(text, [edit])


def test_causes_go_from_traits_to_the_variant():
    text = "my card has not come yet"
    edit = next(edit for edit in space_for(text, "format").edits if edit.kind == "hard-wraps")
    assert [cause.title for cause in load_check("format").causes(text, edit)] == [
        "Any line break",
        "Anything but a space between words",
        "White space",
        "Hard-wrapped lines",
        "Hard-wrapped lines (narrow)",
    ]


@pytest.mark.parametrize(
    ("mark", "kind"), [("\ufeff", "byte-order-mark"), ("\0", "control-character")]
)
def test_an_audit_finds_a_planted_defect(mark, kind, tmp_path):
    def model(texts):
        return ["odd" if re.search("[13579]7", t) and mark not in t else "even" for t in texts]

    rows = [(f"Table {n}7 is waiting, isn't it?", "odd" if n % 2 else "even") for n in range(80)]
    audit(model, rows, checks=["format"], budget=600, out=tmp_path)
    findings = read_report(tmp_path).targets[0].findings
    assert kind in {change.kind for finding in findings for change in finding.changes}
