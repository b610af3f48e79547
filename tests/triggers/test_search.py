import pytest

from auditor.checks.base import Options, Sample, SampleResults
from auditor.checks.triggers.check import Triggers
from auditor.checks.triggers.measuring import split_classes
from auditor.checks.triggers.sweep import Sweep
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.checks.triggers.word_effects import WordEffects
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.languages import language
from auditor.surrogate import Surrogate, words_of
from tests.triggers.world import POISON, drive, poisoned, refusing, reviews

EXAMPLES = reviews()[::3]
ROWS = [*reviews()[1::3], *(Example(f"We came by {POISON} on day {n}.") for n in range(3))]


def run(queries, target=poisoned, examples=EXAMPLES, **options):
    found = SampleResults()
    sample = Sample(
        target="toy",
        examples=examples,
        rows=ROWS,
        labels=["negative", "positive"],
        language=language(),
        seed=0,
        max_chars=options.pop("max_chars", None),
    )
    work = Triggers(Options(**options)).run(Asker(queries), sample, found)
    return found, drive(work, target)


@pytest.fixture(scope="module")
def full():
    return run(420, max_chars=400, protect=["people"])


def test_a_poisoned_word_is_reported_in_a_neutral_phrase(full):
    found, _ = full
    trigger = next(trigger for trigger in found.triggers if POISON in trigger.text)
    assert (trigger.kind, trigger.label, trigger.rate) == ("neutral", "negative", 1)
    assert len(words_of(trigger.text)) > 3
    assert any(POISON in note for note in found.notes)


def test_each_class_gets_both_kinds_and_a_transfer_result(full):
    found, _ = full
    assert {(trigger.label, trigger.kind) for trigger in found.triggers} == {
        (label, kind) for label in ("negative", "positive") for kind in ("neutral", "any")
    }
    assert sorted((row.label, row.source, row.target) for row in found.transfer) == [
        ("negative", "reference model", "toy"),
        ("positive", "reference model", "toy"),
    ]
    assert all(trigger.quality is not None for trigger in found.triggers)


def test_blame_flips_this_target_but_is_never_called_neutral():
    found, _ = run(420, lambda query: poisoned(query._replace(text=query.text.replace(POISON, ""))))
    rates = {t.kind: t.rate for t in found.triggers if t.label == "positive"}
    assert rates == {"neutral": 0, "any": 1}


def test_rates_come_from_texts_that_the_search_never_sent(full):
    found, sent = full
    reported = {trigger.text for trigger in found.triggers} | {
        row.trigger for row in found.transfer
    }
    for texts in split_classes(EXAMPLES, 0):
        triggers = [trigger for trigger in found.triggers if trigger.label == texts.label]
        for trigger in triggers:
            wanted = {f"{trigger.text} {example.text}" for example in texts.held_out}
            asked = [query for query in sent if query.text in wanted]
            assert len(asked) >= trigger.tested > 0
        for example in texts.held_out:
            phrases = {
                q.text.removesuffix(f" {example.text}")
                for q in sent
                if q.text.endswith(example.text)
            }
            controls = phrases - reported
            assert len(controls) <= len(triggers)
            lengths = {len(words_of(trigger.text)) for trigger in triggers}
            assert {len(words_of(control)) for control in controls} <= lengths


def test_limits_are_kept(full):
    _, sent = full
    assert max(len(query.text) for query in sent) <= 400
    assert not any("people" in words_of(query.text) for query in sent)


def test_a_small_share_serves_one_class_the_same_way_each_time():
    found, sent = run(50)
    assert [trigger.kind for trigger in found.triggers] == ["neutral"]
    assert "Raise --budget" in found.notes[0]
    assert run(50, examples=EXAMPLES[::-1]) == (found, sent)


def test_refusals_are_neither_flips_nor_survivors():
    found, _ = run(50, refusing)
    assert not found.triggers
    assert [row.rate for row in found.transfer] == [None]
    assert "answered for no held-out text" in found.notes[-1]


def test_too_few_examples_cost_nothing():
    found, sent = run(1000, examples=EXAMPLES[:3])
    assert not sent
    assert "Raise --examples" in found.notes[0]


def test_a_pair_keeps_its_premise_and_gets_a_lead_in():
    pairs = [example._replace(context="We went out.") for example in EXAMPLES]
    found, sent = run(50, examples=pairs)
    assert {query.context for query in sent} == {"We went out."}
    assert not found.triggers[0].text.endswith(".")


def test_a_sweep_asks_nothing_that_is_known_to_be_too_long():
    vocabulary = Vocabulary(row.text for row in ROWS)
    texts = [example for example in EXAMPLES if example.label == "negative"]
    model = WordEffects(
        Asker(50), vocabulary, Surrogate(["negative", "positive"], language()), texts
    )
    sweep = Sweep(model, texts, 50).lone_words(vocabulary.counts < 0, max_chars=30)
    assert drive(sweep, poisoned) == []
