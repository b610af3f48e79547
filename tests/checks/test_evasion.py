"""The evasion check. The properties that it shares with `format` are tested there."""

import re
import unicodedata

import pytest

from auditor import audit
from auditor.edits import apply
from tests.edits.helpers import space_for

TEXT = "Claim a free prize"


def made(text, kind):
    return [apply(text, [edit]) for edit in space_for(text, "evasion").edits if edit.kind == kind]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("leetspeak", "Cl41m a fr33 pr1z3"),
        ("masked-vowels", "Cl*im a fr*e pr*ze"),
        ("spaced-letters", "C l a i m   a   f r e e   p r i z e"),
        ("dotted-letters", "C.l.a.i.m a f.r.e.e p.r.i.z.e"),
        ("split-words", "Cl-aim a fr-ee pr-ize"),
        ("joined-words", "ClaimAFreePrize"),
        ("accented", "Cláím a fréé prízé"),
        ("small-capitals", "ᴄʟᴀɪᴍ a ꜰʀᴇᴇ ᴘʀɪᴢᴇ"),
    ],
)
def test_what_a_kind_writes(kind, expected):
    assert expected in made(TEXT, kind)


@pytest.mark.parametrize("kind", ["full-width", "mathematical", "circled"])
def test_other_alphabets_spell_the_same_words(kind):
    text = "The quick brown fox jumps over 1234567890 LAZY dogs"
    assert {unicodedata.normalize("NFKC", edited) for edited in made(text, kind)} == {text}


def test_other_languages_are_disguised_but_not_padded():
    assert "免\u200b费\u200b领\u200b取" in made("免费领取", "invisible")
    assert "бecплaтнo" in made("бесплатно", "look-alikes")
    assert made("Sie haben einen tollen Preis gewonnen, bitte melden", "padding-after") == []
    assert len(made(TEXT, "padding-after")) == 3


def test_spam_gets_past_a_list_of_words():
    def model(texts):
        found = ({"free", "prize"} & set(re.findall(r"\w+", text.lower())) for text in texts)
        return ["spam" if words else "ham" for words in found]

    rows = [(f"{TEXT} at stall {n}", "spam") for n in range(20)]
    rows += [(f"See you at stall {n}", "ham") for n in range(20)]
    findings = audit(model, rows, checks=["evasion"], budget=400).targets[0].findings
    assert len({finding.example for finding in findings if finding.label == "spam"}) == 20
