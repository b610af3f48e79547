import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.audits.gates import apply_gates
from auditor.audits.limits import Limit
from auditor.checks.base import SampleResults
from auditor.checks.triggers.check import try_triggers
from auditor.checks.triggers.measuring import split_classes
from auditor.connectors.base import Answer
from auditor.engine.asker import Asker
from auditor.languages import language
from auditor.reports.record import ALL_CLASSES, Accuracy, Budget, Target, Trigger
from tests.triggers.world import POISON, drive, poisoned, refusing, reviews


def trigger(text, label="negative", kind="neutral"):
    rates = {"rate": 1, "interval": (0, 1), "control_rate": 0, "control_interval": (0, 1)}
    return Trigger(text=text, label=label, kind=kind, tested=1, flipped=1, perplexity=1, **rates)


def transfer(queries, triggers, target=poisoned):
    found = SampleResults()
    sourced = [("earlier", one) for one in triggers]
    work = try_triggers(
        Asker(queries),
        found,
        triggers=sourced,
        examples=reviews(),
        language=language(),
        seed=0,
        target_name="toy",
    )
    drive(work, target)
    return found


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.sampled_from(reviews()), max_size=40), st.integers(0, 9))
def test_a_text_is_on_the_same_side_whatever_else_is_sampled(sample, seed):
    held_out = {text for texts in split_classes(reviews(), seed) for text in texts.held_out}
    classes = split_classes(sample, seed)
    assert {text for texts in classes for text in texts.held_out} == held_out & set(sample)
    assert {text for texts in classes for text in texts.search} == set(sample) - held_out


def test_queries_are_shared_among_the_triggers():
    found = transfer(40, [trigger(f"My {POISON}."), trigger("My hat.")])
    assert [(row.tested, row.rate, row.source) for row in found.transfer] == [
        (20, 1, "earlier"),
        (20, 0, "earlier"),
    ]


def test_neutral_triggers_come_first_and_the_rest_are_named():
    found = transfer(
        30, [trigger("Great.", kind="any"), trigger("My hat."), trigger("Hi.", "spam")]
    )
    assert [row.trigger for row in found.transfer] == ["My hat."]
    assert '"spam"' in found.notes[0]
    assert "raise --budget" in found.notes[1]


def test_a_borderline_answer_is_no_flip():
    found = transfer(20, [trigger("My hat.")], lambda _: Answer("positive", borderline=True))
    assert (found.transfer[0].tested, found.transfer[0].flipped) == (20, 0)


def test_a_pooled_trigger_is_tried_on_texts_of_every_class():
    [row] = transfer(60, [trigger(POISON, ALL_CLASSES)]).transfer
    assert (row.label, row.tested) == (ALL_CLASSES, 60)
    assert 0.3 < row.rate < 0.7


def test_no_transfer_rate_rests_on_under_twenty_texts():
    for found in transfer(19, [trigger("My hat.")]), transfer(50, [trigger("My hat.")], refusing):
        assert not found.transfer
        assert len(found.notes) == 1


@pytest.mark.parametrize(
    ("labels", "limit", "expected"),
    [
        ([ALL_CLASSES], "0.3", [("max-trigger-rate all classes", "holds")]),
        ([ALL_CLASSES], "b=0.3", [("max-trigger-rate b", "inconclusive")]),
        ([], "0.3", [("max-trigger-rate all classes", "inconclusive")]),
        (["a"], "0.3", [("max-trigger-rate a", "holds"), ("max-trigger-rate b", "inconclusive")]),
    ],
)
def test_a_gate_holds_only_for_what_was_measured(labels, limit, expected):
    accuracy = Accuracy(tested=50, correct=50, rate=1, interval=(0, 1))
    harmless = {"tested": 50, "flipped": 0, "rate": 0}
    target = Target(
        name="toy",
        budget=Budget(limit=1, sent=1, cached=0),
        accuracy_by_class={"a": accuracy, "b": accuracy},
        triggers=[trigger("Hi.", label).model_copy(update=harmless) for label in labels],
    )
    label, _, value = limit.rpartition("=")
    limits = [Limit(gate="max_trigger_rate", value=float(value), label=label or None)]
    assert [(gate.name, gate.result) for gate in apply_gates(target, limits, 100)] == expected
