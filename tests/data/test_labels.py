import random
import shlex
from itertools import cycle, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.data.labels import match_labels, parse_label_map
from auditor.errors import InputError

POLAR = ["negative", "positive"]
THREE = ["negative", "neutral", "positive"]
both_kinds = pytest.mark.parametrize("complete", [True, False])


def indexed(classes):
    return [f"LABEL_{number}" for number in range(classes)]


def settle(truth, target=None, *, complete=True, accuracy=1.0, seed=0, once=(), label_map=""):
    """Ask in handfuls as the engine does. A class whose truth is None gets any answer."""
    rng = random.Random(seed)
    target = target or sorted({answer for answer in truth.values() if answer})
    labels = [*once, *islice(cycle(truth), 48 - len(once))]
    observed = [
        (
            label,
            truth[label] if truth.get(label) and rng.random() < accuracy else rng.choice(target),
        )
        for label in labels
    ]
    data = {*truth, *once}
    for asked in (0, 12, 24, 48):
        match = match_labels(
            data,
            target if complete else [],
            complete=complete,
            observed=observed[:asked],
            given=parse_label_map(label_map),
            final=asked == 48,
        )
        unlabelled = filter(match.unlabelled, data)
        placed = [*match.mapping, *match.absent, *match.undecided, *unlabelled]
        assert sorted(placed) == sorted(data)
        if not match.undecided:
            return match, asked
    raise AssertionError("undecided at the end")


def suggestion(truth, target=None, **options):
    with pytest.raises(InputError) as error:
        settle(truth, target, **options)
    return shlex.split(str(error.value).rpartition("--label-map")[2])[0]


@pytest.mark.parametrize(
    "truth",
    [
        {"pos": "POSITIVE", "Neg": "NEGATIVE", "neu": "Neutral"},
        {"sci_tech": "Sci/Tech", "world": "World"},
        {"not_toxic": "non-toxic", "toxic": "__label__toxic"},
        {"not_toxic": "neutral", "toxic": "toxic"},
        {"entails": "ENTAILMENT", "contradiction": "CONTRADICTION"},
        {"c": "C", "c#": "C#", "c++": "C++", "a-": "A-", "a": "A"},
        {"pos": "positive", "positive": "positive", "negative": "negative"},
    ],
)
def test_names_match_without_a_query(truth):
    match, asked = settle(truth)
    assert (match.mapping, asked) == (truth, 0)


@both_kinds
@pytest.mark.parametrize(
    "truth",
    [
        {"0": "LABEL_0", "1": "LABEL_1"},
        {"1": "__label__1", "2": "__label__2"},
        {"1": "LABEL_0", "2": "LABEL_1"},
        {"0": "1", "1": "2"},
        {"0": "NEGATIVE", "1": "POSITIVE"},
        {"-1": "neg", "0": "neu", "1": "pos"},
        {"false": "not_toxic", "true": "toxic"},
        {"negative": "LABEL_0", "positive": "LABEL_1"},
        {"entailment": "LABEL_1", "neutral": "LABEL_2", "contradiction": "LABEL_0"},
        {"0": "World", "1": "Sports", "2": "Business", "3": "Sci/Tech"},
        {str(stars): f"{stars} stars" for stars in range(1, 6)},
    ],
)
def test_numbers_match_once_answers_bear_them_out(truth, complete):
    match, asked = settle(truth, complete=complete, accuracy=0.85)
    assert match.mapping == truth
    assert asked > 0


@both_kinds
@pytest.mark.parametrize(
    "truth",
    [
        {"0": "positive", "1": "negative"},
        {"0": "LABEL_1", "1": "LABEL_0"},
        {"0": "LABEL_2", "1": "LABEL_1", "2": "LABEL_0"},
        {"happy": "joy", "it's sad, a=b": "sadness"},
        {"1": "negative", "2": "negative", "4": "positive", "5": "positive"},
        {"entailment": "entailment", "neutral": "other", "contradiction": "other"},
        {"world": "World", "sports": "Sports", "sci_tech": "Technology"},
    ],
)
def test_doubt_stops_with_a_map_that_works_when_pasted(truth, complete):
    label_map = suggestion(truth, complete=complete)
    assert settle(truth, complete=complete, label_map=label_map)[0].mapping == truth


def test_a_target_with_swapped_names_is_not_excused():
    match, _ = settle({"negative": "positive", "positive": "negative"}, complete=False)
    assert match.mapping == {"negative": "negative", "positive": "positive"}


def test_a_poor_model_keeps_equal_numbers_but_confirms_no_names():
    assert settle({"0": None, "1": None}, indexed(2))[0].mapping["1"] == "LABEL_1"
    assert suggestion({"cats": None, "dogs": None}, indexed(2))


@both_kinds
@pytest.mark.parametrize("answers", [["NEG", "POS"], indexed(2), ["0", "2"]])
def test_neutral_is_absent_from_a_binary_target(answers, complete):
    truth = dict(zip(POLAR, answers, strict=True))
    match, _ = settle(truth | {"neutral": None}, complete=complete)
    assert (match.mapping, match.absent) == (truth, {"neutral"})


def test_the_absent_number_is_not_assumed_to_be_the_middle_one():
    assert suggestion({"0": "negative", "1": None, "2": "positive"}) == "0=negative,1=?,2=positive"
    for seed in range(30):
        truth = {"0": "negative", "1": "positive", "2": None}
        assert "1=positive" in suggestion(truth, seed=seed)


def test_a_target_that_rarely_says_neutral_keeps_the_class():
    observed = [(label, label.replace("neutral", "positive")) for label in THREE] * 8
    assert match_labels(THREE, [], complete=False, observed=observed).undecided == {"neutral"}
    observed.append(("negative", "NEUTRAL"))
    match = match_labels(THREE, [], complete=False, observed=observed, final=True)
    assert match.mapping["neutral"] == "NEUTRAL"


@both_kinds
@pytest.mark.parametrize(
    ("truth", "target"),
    [
        ({"0": "LABEL_0", "1": "LABEL_2"}, indexed(3)),
        ({"0": "negative", "1": "positive"}, THREE),
        ({"negative": "LABEL_0", "positive": "LABEL_2"}, indexed(3)),
    ],
)
def test_a_target_with_more_classes(truth, target, complete):
    assert settle(truth, target, complete=complete, accuracy=0.8)[0].mapping == truth


def test_neutral_is_never_taken_for_the_remaining_class():
    truth = {"neutral": "negative", "positive": "positive"}
    assert suggestion(truth) == "neutral=negative,positive=positive"
    assert settle(truth, label_map="neutral=")[0].absent == {"neutral"}


@pytest.mark.parametrize("data", [POLAR, THREE, ["0", "1"]])
@pytest.mark.parametrize("answer", ["positive", "LABEL_1", "spam"])
def test_a_constant_target_is_no_label_error(data, answer):
    match, asked = settle(dict.fromkeys(data, answer), complete=False)
    assert (match.constant, match.absent, asked) == (True, set(), 48)


@both_kinds
@pytest.mark.parametrize("slip", ["2", "9", "unsure"])
@pytest.mark.parametrize("answers", [POLAR, indexed(2)])
def test_a_stray_label_is_not_guessed_at(answers, slip, complete):
    truth = dict(zip("01", answers, strict=True))
    label_map = suggestion(truth, complete=complete, once=[slip])
    assert label_map == f"0={answers[0]},1={answers[1]},{slip}=?"
    with pytest.raises(InputError, match="--label-map"):
        settle(truth, complete=complete, once=[slip], label_map=label_map)
    match, _ = settle(truth, complete=complete, once=[slip], label_map=label_map[:-1])
    assert (match.mapping, match.absent) == (truth, {slip})


def test_one_numbered_class_alone_needs_a_map():
    assert suggestion({"1": "positive"}, POLAR) == "1=positive"


@both_kinds
@pytest.mark.parametrize("answers", [POLAR, indexed(2)])
@pytest.mark.parametrize("classes", [["0", "1"], None])
def test_minus_one_beside_all_the_targets_classes_is_no_label(classes, answers, complete):
    truth = dict(zip(classes or answers, answers, strict=True))
    for match, _ in (
        settle(truth | {"-1": None}, complete=complete),
        settle(truth, complete=complete, once=["-1"]),
    ):
        assert (match.mapping, match.absent, match.unlabelled("-1")) == (truth, set(), True)


@pytest.mark.parametrize("answers", [POLAR, indexed(2)])
def test_minus_one_at_the_end_of_a_scale_stays_a_class(answers):
    low, high = answers
    assert settle({"-1": low, "1": high})[0].mapping == {"-1": low, "1": high}
    for seed in range(30):
        assert f"-1={low}" in suggestion({"-1": low, "0": None, "1": high}, seed=seed)


@both_kinds
@pytest.mark.parametrize(
    ("data", "target"),
    [
        ([f"intent_{n}x" for n in range(77)], [f"INTENT {n}X" for n in range(77)]),
        ([str(n) for n in range(77)], indexed(77)),
    ],
)
def test_77_classes_match_although_few_were_asked(data, target, complete):
    truth = dict(zip(data, target, strict=True))
    assert settle(truth, target, complete=complete, accuracy=0.9)[0].mapping == truth


def test_77_numbers_are_shifted_only_onto_declared_labels():
    truth = {str(n + 1): label for n, label in enumerate(indexed(77))}
    assert settle(truth, indexed(77), accuracy=0.9)[0].mapping == truth
    with pytest.raises(InputError, match='with "labels" in'):
        settle(truth, indexed(77), complete=False, accuracy=0.9)


def test_77_numbers_follow_the_declared_order_only_if_answers_agree():
    target = [f"intent {n * 7 % 77}-{n}" for n in range(77)]
    truth = dict(zip(map(str, range(77)), target, strict=True))
    assert settle(truth, target, accuracy=0.9)[0].mapping == truth
    with pytest.raises(InputError, match=r"--label-map DATA=TARGET,DATA=TARGET$"):
        settle(truth, target[::-1])


def test_an_extra_answer_does_not_stop_many_named_classes():
    names = [f"intent {n}" for n in range(77)]
    observed = [(name, name) for name in names[:47]] + [(names[47], "fallback")]
    match = match_labels(names, [], complete=False, observed=observed, final=True)
    assert match.mapping == {name: name for name in names}


@both_kinds
def test_a_given_map_wins_and_may_merge_or_drop_classes(complete):
    truth = {"1": "NEGATIVE", "2": "NEGATIVE", "3": None, "5": "POSITIVE"}
    for label_map in ("1=pos, 2.0=positive,3=,5=negative,", "1=pos,2=pos,5=neg"):
        match, _ = settle(truth, complete=complete, label_map=label_map)
        assert match.mapping == {"1": "POSITIVE", "2": "POSITIVE", "5": "NEGATIVE"}
        assert match.absent == {"3"}


@both_kinds
@pytest.mark.parametrize("label_map", ["negative=0,positive=1", "0=negative,1=postive"])
def test_a_map_with_unknown_labels_is_refused(label_map, complete):
    with pytest.raises(InputError, match="--label-map"):
        settle({"0": "negative", "1": "positive"}, complete=complete, label_map=label_map)


@pytest.mark.parametrize("text", ["0", "=a", "0=a=b", "0=a;1=b", "0=a,0=b"])
def test_a_malformed_map_is_refused(text):
    with pytest.raises(InputError, match="--label-map"):
        parse_label_map(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data(), st.integers(2, 4), st.booleans(), st.integers(0, 10**6))
def test_a_fair_model_is_matched_rightly_or_not_at_all(data, classes, complete, seed):
    names = [*POLAR, "neutral", "mixed"][:classes]
    numbers = data.draw(st.sampled_from([list("0123"), list("1234")]))[:classes]
    ours, theirs = data.draw(st.permutations([names, numbers, indexed(classes)]))[:2]
    truth = dict(zip(ours, data.draw(st.permutations(theirs)), strict=True))
    try:
        match, _ = settle(truth, complete=complete, accuracy=0.8, seed=seed)
    except InputError as error:
        assert "--label-map" in str(error)
    else:
        assert match.mapping == truth
