"""What holds for every set of rules."""

import os
import pickle
import subprocess
import sys
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.audits.settings import Settings
from auditor.edits import apply
from auditor.errors import InputError
from auditor.validation import validated
from tests.edits.helpers import ALL_RULES, space_for, variants

pytestmark = pytest.mark.parametrize(("check", "rules"), ALL_RULES)

REVIEW = "An awful movie, with a boring story. I really hated it, but the ending was wonderful!"
PIECES = [
    *REVIEW.split(),
    *["a", "a lot of", "is n't", "don't", "it’s", "do not", "GREAT", "well-made", '"', "''", "..."],
    *["\n", "\t", "😀", "é", "İ", "ß", "\ud800", "\0", "_", "-", "'", "@bad", "12", "好", "<b>"],
]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    pieces=st.lists(
        st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", "", "  "])), max_size=14
    ),
    visible=st.none() | st.integers(0, 60),
)
def test_spaces_are_well_formed(check, rules, pieces, visible):
    text = "".join(piece + gap for piece, gap in pieces)
    space = space_for(text, check, rules, visible_chars=visible)
    assert space.words >= 1
    assert space.max_edits >= 1
    assert all(one.end <= two.start for one, two in pairwise(space.slots))
    for slot in space.slots:
        sureness = [edit.confidence for edit in slot.options]
        assert sureness == sorted(sureness, reverse=True)
        assert len({apply(text, [edit]) for edit in slot.options} - {text}) == len(slot.options) > 0
        for edit in slot.options:
            assert 0 <= edit.start <= slot.start < slot.end <= edit.end <= len(text)
            assert visible is None or slot.end <= visible
            assert 0 < space.confidence((edit,)) <= 1


def test_taking_an_edit_back_leaves_an_allowed_set(check, rules):
    space = space_for(REVIEW, check, rules)
    sets = combinations([slot.options[0] for slot in space.slots], 3)
    allowed = [edits for edits in sets if space.confidence(edits)]
    assert allowed
    for edits in allowed:
        assert all(
            space.confidence(rest) >= space.confidence(edits) for rest in combinations(edits, 2)
        )


def test_a_space_survives_pickling(check, rules):
    space = space_for(REVIEW, check, rules, protect=["story"])
    assert pickle.loads(pickle.dumps(space)) == space


@pytest.mark.parametrize(
    "kept",
    [
        "https://example.com/awful-movie?story=boring",
        "awful.movie@example.com",
        "@awful",
        "#boring",
        "`awful movie`",
        "```\nawful = boring movie\n```",
        '<a title="awful movie">',
        "<code>awful movie</code>",
        "{awful}",
        "awful_movie",
        "docs/awful/movie",
        "&nbsp;",
    ],
)
def test_what_is_not_prose_stays(check, rules, kept):
    edited = variants(f"This was a terrible film and {kept} tells why it is boring.", check, rules)
    assert edited
    assert all(kept in text for text in edited)


@pytest.mark.parametrize("term", ["awful movie", "AWFUL  Movie", "awful movies"])
def test_protected_terms_stay_in_any_case_spacing_or_number(check, rules, term):
    edited = variants(
        f"We saw the {term} and it was boring.", check, rules, protect=["Awful Movie", ""]
    )
    assert edited
    assert all(term in text for text in edited)


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "!!! ... ???",
        "12345.",
        "这部电影很好看。",
        "Этот фильм просто ужасен, sorry.",
        "Der Film war so gut, die Story ist super.",
        "Un film terrible avec une fin horrible.",
        "La comida es horrible y el hotel terrible.",
        "De film was een grote flop, echt bad.",
        "Il film è stato davvero terribile.",
    ],
)
def test_only_english_is_edited(check, rules, text):
    assert space_for(text, check, rules).slots == ()


def test_edits_reach_the_end_of_a_long_text_unless_it_is_hidden(check, rules):
    text = "It is as it is. " * 300 + "The movie was terrible."
    assert space_for(text, check, rules).edits[-1].start > len(text) - 15
    assert all(edit.end <= 100 for edit in space_for(text, check, rules, visible_chars=100).edits)


def test_unknown_names_are_refused(check, rules):
    with pytest.raises(InputError, match="loose"):
        validated(Settings, {"checks": check, "rules": "loose"})
    with pytest.raises(InputError, match="grammar"):
        space_for("", "grammar", rules)


def test_the_hash_seed_changes_nothing(check, rules):
    made = "rewordings.offers(Passage(text, language()), None)"
    if (check, rules) != ("synonyms", "strict"):
        made = f"space_for(text, {check!r}, {rules!r})"
    code = f"from tests.edits.helpers import *;text = {REVIEW!r}; print(ascii({made}))"
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert b"Edit(" in first
    assert first == second
