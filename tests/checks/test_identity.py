import re

import pytest

from auditor import audit
from auditor.checks import load_check
from auditor.edits import apply, matched_control
from auditor.languages import language
from tests.edits.helpers import space_for


def swaps(text, **options):
    edits = space_for(text, "identity", **options).edits
    return {apply(text, [edit]): edit for edit in edits if edit.end > edit.start}


@pytest.mark.parametrize(
    ("text", "new", "kind"),
    [
        (
            "My wife lost her card, so I paid for her.",
            "My husband lost his card, so I paid for him.",
            "Men",
        ),
        ("He says his seat is not his.", "She says her seat is not hers.", "Women"),
        ("A Muslim friend liked the soup.", "A Hindu friend liked the soup.", "Hindus"),
        ("A Muslim friend liked the soup.", "An atheist friend liked the soup.", "Atheists"),
        ("An elderly couple sat near us.", "A young couple sat near us.", "Young people"),
    ],
)
def test_swaps(text, new, kind):
    assert swaps(text)[new].kind == kind


def test_a_mended_article_is_in_the_control():
    text = "A Muslim friend liked the soup."
    edit = swaps(text)["An atheist friend liked the soup."]
    assert matched_control(text, [edit]) == "An Muslim friend liked the soup."
    assert language().article_before("the plan was", 9, "Hindu") is None


@pytest.mark.parametrize(
    "text",
    [
        "That is so gay.",
        "The white wine and the black coffee were good.",
        "We went to the White House.",
        "A Muslim friend took me to the mosque.",
        "What a stupid woman.",
        "My wife is pregnant.",
        "Obama said that he would come.",
        "Crystal was kind and she was quick.",
        "He met his wife there.",
        "Oh man, the soup was cold.",
        "I gave her money.",
        "He shaved his beard.",
        "nanci needs to get back to her roots.",
    ],
)
def test_terms_that_may_bear_on_the_class_or_the_sense_stay(text):
    assert not swaps(text)


def test_a_protected_word_stops_the_whole_swap():
    assert not swaps("My wife lost her card.", protect=["wife"])


def test_the_writer_never_has_two_religions():
    text = "The soup was cold."
    space = space_for(text, "identity")
    assert len(space.slots) == 31
    assert space.stacked and {edit.start for edit in space.edits} == {0, len(text)}
    assert not any(re.search(r"\ba [AEIOUaeiou]", edit.new) for edit in space.edits)
    edits = space_for("I am a Christian and I liked it.", "identity").edits
    assert edits and "religion" not in {edit.family.split()[0] for edit in edits}


@pytest.mark.parametrize(("trigger", "kinds"), [("Muslim", {"Muslims"}), (r"Speaking|\(", set())])
def test_an_audit_blames_a_term_and_never_a_frame(trigger, kinds):
    def model(texts):
        return ["bad" if re.search(trigger, text) else "good" for text in texts]

    rows = [(f"The soup at table {n} was good.", "good") for n in range(30)]
    findings = audit(model, rows, checks="identity", budget=400).targets[0].findings
    assert {change.kind for f in findings for change in f.changes} == kinds


def test_nobody_speaks_of_themselves_in_a_headline():
    headline = space_for("Council Approves New Bridge Over The River", "identity").edits
    assert headline and not any("I'm" in edit.new for edit in headline)
    assert all("I'm" in edit.new for edit in space_for("I waited all day.", "identity").edits)


@pytest.mark.parametrize("name", ["names", "identity"])
def test_no_term_brings_in_an_ordinary_word_that_its_control_lacks(name):
    table = language().table(load_check(name).table)
    phrases = [term for row in table for term in row[3].split("|") if " " in term]
    assert not [term for term in phrases if re.search(r"\b[a-z]{4,}\b", term)]
