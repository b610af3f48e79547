import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.connectors.thresholds import Thresholds, ThresholdSettings

THREE = Thresholds(("low", "middle", "high"), (-0.25, 0.25), 0.1, (-1, 1))
scores = st.floats(-1, 1) | st.sampled_from([-0.25, 0.25, 0.2499999, -1, 1])


@settings(derandomize=True, deadline=None)
@given(scores, scores)
def test_probabilities_peak_at_the_label_and_follow_the_score(a, b):
    lower, upper = THREE.answer(min(a, b)), THREE.answer(max(a, b))
    assert max(lower.scores, key=lower.scores.get) == lower.label
    assert sum(lower.scores.values()) == pytest.approx(1)
    if abs(a - b) > 1e-3:
        assert lower.scores["high"] < upper.scores["high"]
        assert lower.scores["low"] > upper.scores["low"]


@pytest.mark.parametrize("score", [0.001, 0.3, 0.999])
def test_a_cut_at_one_half_keeps_the_probability(score):
    answer = ThresholdSettings().thresholds("toxic", ("toxic", "clean")).answer(score)
    assert answer.scores == pytest.approx({"clean": 1 - score, "toxic": score})


@pytest.mark.parametrize(
    ("score", "label", "borderline"),
    [(0.64, "not x", False), (0.66, "not x", True), (0.699999988, "x", True), (0.76, "x", False)],
)
def test_a_score_that_brushes_the_cut_is_borderline(score, label, borderline):
    answer = ThresholdSettings(threshold=0.7).thresholds("x").answer(score)
    assert (answer.label, answer.borderline) == (label, borderline)


def test_an_extreme_threshold_leaves_room_for_a_clear_answer():
    assert not ThresholdSettings(threshold=0.99).thresholds("x").answer(0.999).borderline
