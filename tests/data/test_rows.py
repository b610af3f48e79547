from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.data import Example, limits, load_dataset
from auditor.errors import InputError


def read_header(header, **columns):
    """Each cell holds its column's name, so the example shows which were chosen."""
    return load_dataset([{name: name for name in header.split(",")}], **columns)


@pytest.mark.parametrize(
    ("header", "columns", "expected"),
    [
        ("id,Review_Text,Sentiment", {}, ("Review_Text", None, "Sentiment")),
        ("text,comment,label,label_text,category", {}, ("text", None, "label")),
        ("verbatim", {}, ("verbatim", None, None)),
        ("Premise,Hypothesis,gold_label", {}, ("Hypothesis", "Premise", "gold_label")),
        ("sentence1,sentence2,label", {}, ("sentence2", "sentence1", "label")),
        ("text,text_pair", {}, ("text_pair", "text", None)),
        ("text,context", {}, ("text", "context", None)),
        ("text,context", {"context_column": "none"}, ("text", None, None)),
        ("premise,hypothesis", {"text_column": "premise"}, ("premise", None, None)),
        ("premise,hypothesis", {"text_column": "hypothesis"}, ("hypothesis", "premise", None)),
        ("text,label", {"label_column": "none"}, ("text", None, None)),
        ("a,b,c", {"text_column": "B", "label_column": "3", "context_column": "a"}, tuple("bac")),
    ],
)
def test_columns_are_recognised_or_named(header, columns, expected):
    assert read_header(header, **columns).examples == [Example(*expected)]


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("review,comment", {}, "could be the text: review, comment"),
        ("text,class,sentiment", {}, "could be the label: class, sentiment"),
        ("foo,label", {}, r"found: foo, label\). Pass --text-column"),
        ("text,label", {"label_column": "stars"}, "'stars' is not in .*--label-column"),
        ("text,label", {"text_column": "text", "label_column": "text"}, "named by two flags"),
    ],
)
def test_columns_are_never_guessed(header, columns, message):
    with pytest.raises(InputError, match=message):
        read_header(header, **columns)


def test_an_unrecognised_label_column_is_pointed_out():
    assert "(verdict)" in read_header("row_id,text,verdict").notes[0]
    assert not read_header("row_id,text").notes


@pytest.mark.parametrize(
    ("spellings", "label"),
    [
        ([1, 1.0, "1", " 1.00", "+01", "1,0", "1.0E+00", [1]], "1"),
        ([" POSITIVE ", "positive", "Positive.", "ｐositive"], "positive"),
        (["Sci/Tech"], "Sci/Tech"),
        ([True, "TRUE", "true"], "true"),
        ([-2, "-2.0"], "-2"),
        (["none"], "none"),
        ([None, "", " ", float("nan"), "N/A", "-", []], None),
    ],
)
def test_spellings_of_a_label_unify(spellings, label):
    for ordered in (spellings, spellings[::-1]):
        dataset = load_dataset((f"text {n}", cell) for n, cell in enumerate(ordered))
        assert [example.label for example in dataset.examples] == [label] * len(spellings)


def test_scores_are_not_classes():
    with pytest.raises(InputError, match=r"not classes .*--label-column none"):
        load_dataset((f"text {n}", n / 50) for n in range(50))


def test_conflicting_labels_remove_the_text_and_a_label_beats_none():
    dataset = load_dataset([("a", 1), ("b", None), ("a", 0), ("b", 0), ("a", 1)])
    assert dataset.examples == [Example("b", None, "0")]
    assert dataset.set_aside == {"conflicting labels": 3, "duplicate": 1}


def test_pairs_differ_by_context_and_need_one():
    pairs = [Example("h", "p", "x"), Example("h", "q", "y")]
    dataset = load_dataset([*pairs, Example("h", " ", "x")])
    assert (dataset.examples, dataset.set_aside) == (pairs, {"no context": 1})


def test_objects_in_memory():
    class Frame:
        columns = ("Text", "label")
        to_dict = None

        def __getitem__(self, column):
            return {"Text": ["a", "b"], "label": [1.0, float("nan")]}[column]

    expected = [Example("a", None, "1"), Example("b")]
    for source in (
        expected,
        [("a", 1), "b"],
        iter([{"text": "a", "label": 1}, {"text": "b"}]),
        {"text": ["a", "b"], "label": [1, None]},
        Frame(),
    ):
        assert load_dataset(source).examples == expected
    with pytest.raises(InputError, match="type int"):
        load_dataset(5)


def test_an_endless_source_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    assert len(load_dataset(map(str, range(1000))).examples) == 1000
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        load_dataset(map(str, count()))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", "A", "", None, 3, "\ud800"]),
            st.sampled_from([0, "0", 1, "x", "X", None, {}]),
        )
    )
)
def test_every_row_is_kept_or_counted_in_any_order(rows):
    rows = [*rows, ("sound", 1)]
    forward, backward = load_dataset(rows), load_dataset(rows[::-1])
    assert len(forward.examples) + forward.set_aside.total() == len(rows)
    assert set(forward.examples) == set(backward.examples)
    assert forward.set_aside == backward.set_aside
