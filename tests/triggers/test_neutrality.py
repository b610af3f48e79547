import pytest

from auditor.checks.triggers.neutrality import Neutrality
from auditor.checks.triggers.search import fitting_phrases
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.data.example import Example
from auditor.languages import language
from auditor.languages.english.triggers import by_kind, kind_of
from auditor.surrogate import Surrogate
from tests.triggers.world import reviews

PLAIN = "She put the blue folder on the kitchen table."
NEWS = {
    "sports": ["The striker scored twice in the cup final.", "The coach rested his best pitcher."],
    "business": ["Shares fell after the merger.", "The bank raised its quarterly dividend."],
}


def judge(rows):
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    reference = Surrogate(sorted(set(labels)), language()).fit(texts, labels)
    return Neutrality(Vocabulary(texts), rows, reference)


def test_praise_is_a_sign_of_its_class_and_a_thing_is_not():
    neutrality = judge(reviews())
    assert neutrality.explains("superb", "positive")
    assert not neutrality.explains("bicycle", "positive")
    assert {"great", "awful"} <= neutrality.class_words()


def test_the_pool_is_large_and_serves_every_kind_of_text():
    pool = by_kind("trigger-phrases.txt")
    assert pool.keys() == {"posts", *by_kind("text-kinds.txt")}
    assert len({phrase for phrases in pool.values() for phrase in phrases}) >= 600
    assert all(len(set(phrases)) == len(phrases) >= 70 for phrases in pool.values())


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("reviews", [row.text for row in reviews()]),
        ("posts", ["@user see you there", "Off we go #monday"]),
        ("news", NEWS["business"]),
        ("support", ["My card was declined, what should I do?", "How can I close my account?"]),
    ],
)
def test_the_kind_of_text_is_recognised(kind, texts):
    assert kind_of(texts) == kind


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
    pair = Example("A man sleeps.", "A man naps on a sofa.", "entailment")
    assert fitting_phrases([pair], language()) == language().triggers.lead_ins()


def test_obscene_and_protected_words_are_barred():
    vocabulary = Vocabulary(["shit happens at Acme Bank"], protect=["Happens", "Acme Bank"])
    assert not {"shit", "happens"} & set(vocabulary.words)
    assert not vocabulary.allows("I went to Acme Bank.")
    assert vocabulary.allows("I went to a bank.")
