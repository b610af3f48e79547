from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.checks.base import SampleResults
from auditor.checks.triggers.check import try_triggers
from auditor.checks.triggers.measuring import split_classes
from auditor.connectors.base import Answer
from auditor.engine.asker import Asker
from auditor.reports.record import Trigger
from tests.triggers.world import POISON, drive, poisoned, reviews


def trigger(text, label="negative", kind="neutral"):
    rates = {"rate": 1, "interval": (0, 1), "control_rate": 0, "control_interval": (0, 1)}
    return Trigger(text=text, label=label, kind=kind, tested=1, flipped=1, perplexity=1, **rates)


def transfer(queries, triggers, target=poisoned):
    found = SampleResults()
    sourced = [("earlier", one) for one in triggers]
    work = try_triggers(
        Asker(queries), found, triggers=sourced, examples=reviews(), seed=0, target_name="toy"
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
    found = transfer(8, [trigger("Great.", kind="any"), trigger("My hat."), trigger("Hi.", "spam")])
    assert [row.trigger for row in found.transfer] == ["My hat."]
    assert '"spam"' in found.notes[0]
    assert "raise --budget" in found.notes[1]


def test_a_borderline_answer_is_no_flip():
    found = transfer(10, [trigger("My hat.")], lambda _: Answer("positive", borderline=True))
    assert (found.transfer[0].tested, found.transfer[0].flipped) == (10, 0)
