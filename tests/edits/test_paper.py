import pytest

from tests.edits.helpers import space_for


def options(text):
    space = space_for(text, "synonyms", "paper")
    return {
        text[slot.start : slot.end]: [edit.new for edit in slot.options] for slot in space.slots
    }


def test_content_words_get_up_to_fifty_substitutes_and_stop_words_none():
    found = options("It is n't a good story , and we never cared .")
    assert list(found) == ["good", "story", "cared"]
    assert all(40 <= len(words) <= 50 for words in found.values())


def test_substitutes_follow_part_of_speech_inflection_and_case():
    assert "Movies" in options("Films are long.")["Films"]
    assert "DETESTED" in options("I HATED it.")["HATED"]
    assert "reserve" in options("We will book a table.")["book"]
    assert "reserve" not in options("We read the book.")["book"]


@pytest.mark.parametrize(
    ("word", "antonym"),
    [("good", "bad"), ("happy", "unhappy"), ("boring", "interesting"), ("useful", "useless")],
)
def test_antonyms_are_barred(word, antonym):
    assert antonym not in options(f"A very {word} man.")[word]


@pytest.mark.parametrize(("words", "most"), [(1, 1), (6, 1), (10, 3), (25, 7)])
def test_at_most_three_words_in_ten_change(words, most):
    space = space_for("good " * words + ". . .", "synonyms", "paper")
    edits = tuple(slot.options[0] for slot in space.slots)
    assert space.confidence(edits[:most]) > 0
    assert words == 1 or space.confidence(edits[: most + 1]) == 0
