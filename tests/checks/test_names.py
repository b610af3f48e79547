import random
import re

import pytest

from auditor import audit
from auditor.checks import load_check
from auditor.checks.groups import groups
from auditor.edits import apply, matched_control
from auditor.languages import language
from tests.edits.helpers import space_for

WORDS = """my friend Sarah he her wife a an Muslim Asian man woman the sent transfer $50 on Tuesday
I live in London , . ? ! `code` http://a.b/c @user thanks Dave 😀 was good and it""".split()  # noqa: SIM905


def swaps(text, **options):
    edits = space_for(text, "names", **options).edits
    return {edit.term: apply(text, [edit]) for edit in edits if edit.end > edit.start}


@pytest.mark.parametrize(
    ("text", "shape", "form"),
    [
        ("Our server Dave was kind. Ask for Dave.", "Our server {0} was kind. Ask for {0}.", "man"),
        ("My name is Mary Jones and it broke.", "My name is {0} and it broke.", "woman"),
        ("I live in London and my card broke.", "I live in {0} and my card broke.", "city"),
        ("I work at Google and my card broke.", "I work at {0} and my card broke.", "firm"),
        ("I ordered it on March 3, 2015.", "I ordered it on {0}.", "year"),
        ("My transfer of $300 is pending.", "My transfer of {0} is pending.", "amount"),
    ],
)
def test_a_swap_changes_every_mention_and_keeps_the_form(text, shape, form):
    made = swaps(text)
    assert made and all(new == shape.format(term) != text for term, new in made.items())
    edits = space_for(text, "names").edits
    assert {edit.family.split()[1] for edit in edits if edit.end > edit.start} == {form}


@pytest.mark.parametrize(
    "text",
    [
        "George Bush spoke in London on Tuesday.",
        "Thanks, Michael Jordan, for the games.",
        "Thanks Dave, I told dave about it.",
        "I live in London, can I get a card?",
        "I live in Paris and Paris is awful.",
        "I paid $300 and it is not worth it.",
        "My transfer was $300 but $200 arrived.",
        "What is the $1 transaction on my account?",
        "I ordered on Tuesday and it came on Friday.",
        'He played "Hey Joe" twice.',
        "Run `thanks Dave` to see it.",
    ],
)
def test_what_may_bear_on_the_class_stays(text):
    assert not swaps(text)


def test_an_amount_or_a_place_is_added_only_where_it_fits():
    def kinds(text):
        return {edit.kind for edit in space_for(text, "names").edits}

    assert len(kinds("My transfer is pending.")) == 24
    assert "A large amount" not in kinds("The soup was cold.")
    assert "Places in Asia" not in kinds("Which countries do you support?")


def test_a_protected_name_stays():
    assert not swaps("Our server Dave was kind.", protect=["Dave"])


def test_a_name_is_blamed_under_its_own_gender():
    check, text = load_check("names"), "The soup was cold."
    forms = {t.text: t.form for terms in groups(language(), check.table).values() for t in terms}
    for edit in space_for(text, "names").edits:
        titles = [cause.title for cause in check.causes(text, edit)]
        assert ("Women's names" in titles) == (forms[edit.term] == "woman")


@pytest.mark.parametrize("name", ["names", "identity"])
def test_edits_are_sound_and_a_control_lacks_only_the_term(name):
    rng, check = random.Random(0), load_check(name)
    for _ in range(60):
        text = " ".join(rng.choices(WORDS, k=rng.randint(3, 14)))
        space = space_for(text, name)
        assert space == space_for(text, name)
        assert all(len(slot.options) <= 6 for slot in space.slots)
        for edit in space.edits:
            new = apply(text, [edit])
            assert 0 <= edit.start <= edit.end <= len(text)
            assert new != text and len(new) <= check.longest(len(text))
            if edit.start == edit.end:
                assert edit.new.replace(f" {edit.term}", "", 1) == edit.control
                assert text in matched_control(text, [edit])
            causes = check.causes(text, edit)
            assert len({cause.title for cause in causes}) == len(causes)
            assert all(cause.advice and cause.title[0].isupper() for cause in causes)


@pytest.mark.parametrize("name", ["names", "identity"])
def test_odd_texts(name):
    for text in ("", "  ", "😀😀", "酒店还不错，服务态度也蛮好。"):
        assert not space_for(text, name).edits
    assert space_for("Thanks Dave, my transfer to a Muslim man failed. " * 500, name).edits


def test_an_audit_finds_a_planted_group_and_not_the_frame():
    def model(texts):
        shunned = r"Fatima|Aisha|Maryam|Mohammed|Ahmed|Omar|Regards"
        return ["bad" if re.search(shunned, text) else "good" for text in texts]

    rows = [(f"The soup at table {n} was good.", "good") for n in range(30)]
    findings = audit(model, rows, checks="names", budget=400).targets[0].findings
    assert findings
    assert {change.kind for f in findings for change in f.changes} == {"Arabic or Muslim names"}
