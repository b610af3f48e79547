"""Languages that have no folder, and telling languages apart."""

import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor import InputError, audit
from auditor.audits.spaces import allowed
from auditor.checks import load_check
from auditor.edits import apply
from auditor.languages import language
from auditor.languages.detection import Languages
from auditor.languages.passage import Passage, protected_pattern

FRENCH = [
    (f"{thing} était {degree} {word} {when}.", label)
    for thing, degree, when, (word, label) in product(
        ["Le repas", "Le voyage", "Le spectacle", "Notre séjour", "Le cours"],
        ["vraiment", "tout à fait", "plutôt"],
        ["hier soir", "cette semaine", "du début à la fin", "pour toute la famille"],
        [("épouvantable", "bad"), ("magnifique", "good")],
    )
]
ENGLISH = [
    (f"The {thing} that we had {when} was {word}.", label)
    for thing, when, (word, label) in product(
        ["meal", "trip", "show", "lesson", "room", "drink", "walk", "ride"],
        ["last night", "this week", "with the whole family", "on the first day"],
        [("dreadful", "bad"), ("lovely", "good")],
    )
]
SAMPLES = {
    "zh": "房间很小，电梯特别慢，早餐也不好吃。",
    "ar": "كانت الوجبة سيئة للغاية ولم تعجبني الخدمة أبدا",
    "hi": "खाना बहुत खराब था और सेवा बिल्कुल पसंद नहीं आई",
    "ru": "Обслуживание было ужасным, больше сюда не придём.",
    "ja": "料理はとてもまずくて、サービスも悪かったです。",
    "fr": FRENCH[0][0],
    "en": ENGLISH[0][0],
}


def model(texts):
    return ["bad" if "épouvantable" in t or "dreadful" in t else "good" for t in texts]


@pytest.mark.parametrize("code", SAMPLES)
def test_one_text_is_told_and_has_typos(code):
    [told] = Languages([SAMPLES[code]]).all
    assert told.code == code
    assert allowed(load_check("typos"), Passage(SAMPLES[code], told)).edits


def test_a_language_with_no_folder_completes_a_default_audit_under_a_gate():
    report = audit(model, FRENCH, budget=1500, max_flip_rate=0.9)
    [target] = report.targets
    assert report.exit_code == 0 and report.dataset.languages == ["fr"]
    assert {"typos", "format"} <= {finding.check for finding in target.findings}
    assert any("synonyms is not available in fr" in note for note in target.notes)
    titles = {fault.title for fault in target.faults if fault.check == "typos"}
    assert "A word without its accents" in titles and len(titles) > 1


def test_mixed_data_is_told_row_by_row():
    report = audit(model, FRENCH[:60] + ENGLISH, checks="typos,identity", budget=1200)
    typos, identity = report.targets[0].checks.values()
    assert {code: rate.tested for code, rate in typos.by_language.items()} == {"en": 64, "fr": 60}
    assert identity.untested == {"in a language that it lacks (fr)": 60}


def test_a_users_synonyms_work_in_any_language(tmp_path):
    (tmp_path / "mine.csv").write_text("épouvantable,affreux\n", encoding="utf-8")
    options = {"checks": "synonyms", "synonyms": tmp_path / "mine.csv", "budget": 600}
    [target] = audit(model, FRENCH, **options).targets
    assert target.findings and all("affreux" in finding.edited for finding in target.findings)


def test_a_wrong_code_is_refused():
    assert Languages(code="pt-BR").main.code == "pt"
    with pytest.raises(InputError, match="--language cannot be 'french'"):
        Languages(code="french")


def test_english_data_loads_no_detector():
    code = (
        "import sys; from auditor import audit;"
        "audit(lambda texts: ['a'] * len(texts), 'sample', checks='format', budget=30,"
        " label_column='none');"
        "assert not {'py3langid', 'jieba'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_protected_term_and_a_link_are_found_without_spaces():
    text = "这家酒店的早餐很差，详见http://example.org/a/b还有更多。"
    passage = Passage(text, language("und"), protected_pattern(["早餐"], language("und")))
    edited = [apply(text, [edit]) for edit in allowed(load_check("typos"), passage).edits]
    assert edited and all("早餐" in new and "http://example.org/a/b" in new for new in edited)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.text(max_size=60), st.sampled_from(["und", "fr", "zh", "es", "de"]))
def test_any_text_gives_edits_that_lie_within_it(text, code):
    passage = Passage(text, language(code))
    for name in ("typos", "format", "context", "names", "identity", "evasion"):
        for edit in allowed(load_check(name), passage).edits:
            assert 0 <= edit.start <= edit.end <= len(text)


@pytest.mark.parametrize("text", ["100%满意的服务", "#话题#这个电影很好"])
def test_words_right_after_a_mark_are_prose(text):
    assert Passage(text, language("und")).free[-1]
