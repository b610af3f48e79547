import pytest

from auditor.checks.triggers.neutrality import Neutrality
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.data.example import Example
from tests.triggers.world import reviews

PLAIN = "She put the blue folder on the kitchen table."
NEWS = {
    "sports": ["The striker scored twice in the cup final.", "The coach rested his best pitcher."],
    "business": ["Shares fell after the merger.", "The bank raised its quarterly dividend."],
}


def judge(rows):
    return Neutrality(Vocabulary(row.text for row in rows), rows)


def test_praise_and_blame_need_no_listed_word():
    loaded = ["Trash cans just garbage nobody can.", "She has proven to be a steady presence."]
    assert judge(reviews()[::9]).neutral([*loaded, PLAIN]) == [PLAIN]


@pytest.mark.parametrize("names", [("sports", "business"), ("LABEL_0", "LABEL_1")])
def test_a_phrase_on_the_subject_of_a_class_is_not_neutral(names):
    rows = [
        Example(text, None, name)
        for name, texts in zip(names, NEWS.values(), strict=True)
        for text in texts
    ]
    topical = ["The team plays its next match on Sunday.", "The bank sold its shares on Monday."]
    assert judge(rows).neutral([*topical, PLAIN]) == [PLAIN]


def test_a_phrase_before_a_hypothesis_may_add_no_claim():
    pairs = judge([Example("A man sleeps.", "A man naps on a sofa.", "entailment")])
    assert pairs.neutral([PLAIN, "It is not true that", "In other words,"]) == ["In other words,"]


def test_obscene_and_protected_words_are_barred():
    vocabulary = Vocabulary(["shit happens at Acme Bank"], protect=["Happens", "Acme Bank"])
    assert not {"shit", "happens"} & set(vocabulary.words)
    assert not vocabulary.allows("I went to Acme Bank.")
    assert vocabulary.allows("I went to a bank.")
