import pytest
from wordfreq import top_n_list, zipf_frequency

from auditor.languages.english.frequency import zipf
from auditor.languages.english.slips import slips
from auditor.languages.english.typos import CONFIDENCE
from tests.edits.helpers import space_for, variants


def typos(text):
    return variants(text, "typos")


def test_every_kind_is_made():
    space = space_for("I don't think the acting was terrible, just dull.", "typos", "paper")
    assert {edit.kind for edit in space.edits} == set(CONFIDENCE) - {"accent"}
    assert max(len(slot.options) for slot in space.slots) <= 12


def test_a_slip_is_never_another_word():
    made = [
        slip
        for word in top_n_list("en", 2000)
        for slip, kind in slips(word)
        if kind in ("keyboard", "swap", "drop", "double")
    ]
    assert len(made) > 5000
    assert [slip for slip in made if zipf_frequency(slip, "en")] == []


def test_two_a_sentence_and_never_side_by_side():
    text = "Terrible acting and boring music with awful scenes. Lovely views though."
    space = space_for(text, "typos", "strict")
    edit = {text[slot.start : slot.end]: slot.options[0] for slot in space.slots}
    assert space.confidence((edit["acting"], edit["music"], edit["views"]))
    assert not space.confidence((edit["acting"], edit["music"], edit["scenes"]))
    assert not space.confidence((edit["boring"], edit["music"]))


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("I do not care", "I don't care"),
        ("I don’t care", "I dont care"),
        ("It is n't funny", "It is not funny"),
        ("It's funny", "It is funny"),
        ("We won't stay", "We will not stay"),
    ],
)
def test_contractions(text, edited):
    assert edited in typos(text)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("We'll stay", "Well stay"),
        ("It's funny", "Its funny"),
        ("It's been funny", "It is been funny"),
        ("Isn't that funny?", "Is not that funny?"),
        ("Funny is what it is.", "Funny is what it's."),
        ("Most of it is funny", "Most of it's funny"),
    ],
)
def test_contractions_that_would_mislead(text, wrong):
    assert typos(text)
    assert wrong not in typos(text)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("We loved Tom Cruise in this film", "Tom Cruise"),
        ("robin williams gives a moving performance", "robin williams"),
        ("Apple Computer raised prices", "Apple Computer"),
        ("We watched Lord of the Rings again", "Lord of the Rings"),
        ('The song "little wonders" plays twice', '"little wonders"'),
        ("The film `` little wonders '' plays today", "little wonders"),
        ("It costs seventeen dollars", "seventeen"),
        ("It costs 1,250.75 dollars", "1,250.75"),
        ("This never works without help", "never"),
    ],
)
def test_names_titles_numbers_and_negation_stay(text, kept):
    assert typos(text)
    assert all(kept in edited for edited in typos(text))


def test_the_quick_frequency_is_that_of_wordfreq():
    words = [*top_n_list("en", 30_000)[::40], "Paris", "qzxv", "ice cream", "don't", "42"]
    for word in filter(str.isascii, words):
        assert zipf(word) == zipf_frequency(word, "en")
