import pytest

from auditor.languages.english import rewordings, table
from auditor.languages.english.forms import article, inflect
from auditor.languages.english.tokens import ASSETS, asset_lines
from tests.edits.helpers import offered, space_for, variants


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("It was a terrible idea.", "It was an awful idea."),
        ("An awful idea.", "A terrible idea."),
        ("THIS IS A TERRIBLE IDEA", "THIS IS AN AWFUL IDEA"),
        ("Terrible acting , and it is n't short .", "Awful acting , and it is n't short ."),
        ("I have seen better movies.", "I have seen better films."),
        ("She bought a lamp.", "She purchased a lamp."),
        ("We had a lot of rain.", "We had lots of rain."),
        ("The soup is really cold.", "The soup is cold."),
        ("The soup was terrible.", "Honestly, the soup was terrible."),
        ("A dull book .", "Overall , a dull book ."),
        ("It is an odd and lovely book.", "It is a lovely and odd book."),
        ("The soup was terrible.", "The soup was really terrible."),
    ],
)
def test_good_swaps_are_made(text, edited):
    assert edited in variants(text)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("We saw A Beautiful Mind and it was boring.", "A Beautiful Mind"),
        ("Huge Storm Destroys Homes. The damage is terrible.", "Huge Storm Destroys Homes"),
        ('His song "a terrible mistake" is boring.', "a terrible mistake"),
        ("The terrible plot has a happy ending.", "happy ending"),
        ("The movie is a funny business.", "funny business"),
        ("Nobody enjoys a boring film, and I barely did.", "barely"),
        ("No movie is really funny.", "No "),
        ("It is an awful, awful movie.", "awful, awful"),
    ],
)
def test_what_a_reader_needs_is_never_offered(text, kept):
    assert offered(text)
    assert all(kept in edited for edited in offered(text))


def test_a_modifier_stays_with_its_adjective():
    edited = offered("The plot is too slow and boring.")
    assert "The plot is too sluggish and boring." in edited
    assert not any("too boring" in text for text in edited)


@pytest.mark.parametrize(
    "text",
    [
        "A woman is standing near a large statue.",
        "The outlook is good, the minister said.",
        "Is the film boring?",
        "Honestly, the film is boring.",
    ],
)
def test_only_a_plain_opinion_takes_an_aside(text):
    assert all(edit.kind != "aside" for edit in space_for(text, "synonyms", "strict").edits)


def test_a_text_takes_one_added_word_at_most():
    space = space_for("The soup was terrible. The bread was dreadful.", "synonyms", "strict")
    first, *_, last = (edit for edit in space.edits if edit.kind == "aside")
    assert space.confidence((first,)) > 0
    assert space.confidence((first, last)) == 0


def test_a_substitute_does_not_echo_its_neighbour():
    edited = offered("The plot is boring and dull.")
    assert edited
    assert not any("dull and dull" in text or "boring and boring" in text for text in edited)


def test_the_judge_weighs_the_context(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("sofa,couch\nstrong,powerful\n")
    assert "We sat on the couch." in variants("We sat on the sofa.", synonyms=path)
    assert "I'm a powerful believer in it." not in variants(
        "I'm a strong believer in it.", synonyms=path
    )


def test_a_long_text_has_few_edits_and_bounded_work():
    text = "The movie was terrible and we left it, as the story was boring to all of us. " * 40
    space = space_for(text, "synonyms", "strict")
    assert 50 < len(space.edits) <= rewordings.MAX_JUDGED
    assert space.max_edits == 6
    same = [edit for edit in space.edits if edit.new == "awful"]
    assert len(same) > 1
    assert not space.confidence(tuple(same[:2]))


def test_every_line_of_the_table_is_well_formed():
    names = [file.name for file in ASSETS.iterdir() if file.name.startswith("substitutes-")]
    names += table.TRUSTED_KINDS
    lines = [line for name in names for line in asset_lines(name)]
    assert len(lines) > 500
    guards = {"+next", "-next", "+prev", "-prev", "+tag", "-tag", "attr", "post"}
    for line in lines:
        entry, *_ = table.parse(line)
        assert entry.pos in set("nvarx"), line
        assert set(entry.guards) <= guards, line
        assert all(
            new and new == new.strip().lower() and "," not in new for new in entry.substitutes
        ), line


@pytest.mark.parametrize(
    "phrase",
    [
        "an hour",
        "an honest",
        "a useful",
        "a unique",
        "an uninteresting",
        "a one-off",
        "an utter",
        "an unusual",
        "a euphoric",
    ],
)
def test_articles_follow_sound(phrase):
    expected, word = phrase.split()
    assert article(word) == expected


@pytest.mark.parametrize(
    ("lemma", "tag", "form"),
    [
        ("find out", "VBD", "found out"),
        ("staff member", "NNS", "staff members"),
        ("choose", "VBN", "chosen"),
    ],
)
def test_phrases_inflect_at_their_head(lemma, tag, form):
    assert inflect(lemma, tag) == form
