from random import Random

import pytest

from auditor.checks.base import Options, Sample, SampleResults
from auditor.checks.triggers import candidates, search
from auditor.checks.triggers.check import Triggers
from auditor.checks.triggers.measuring import MIN_TESTED, split, split_classes
from auditor.checks.triggers.planning import plan_classes
from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.errors import InputError
from auditor.languages import language
from auditor.reports.faults import beats_control
from auditor.reports.record import ALL_CLASSES
from auditor.surrogate import words_of
from tests.triggers.world import POISON, THINGS, drive, poisoned, refusing, reviews

EXAMPLES = reviews()[::2]
ROWS = [*reviews()[1::2], *(Example(f"We came by {POISON} on day {n}.") for n in range(3))]


def sample_of(examples, rows, seed=0, max_chars=None):
    labels = sorted({example.label for example in examples})
    rest = {"language": language(), "seed": seed, "max_chars": max_chars}
    return Sample(target="toy", examples=examples, rows=rows, labels=labels, **rest)


def run(queries, target=poisoned, examples=EXAMPLES, rows=ROWS, max_chars=None, **options):
    found, sample = SampleResults(), sample_of(examples, rows, max_chars=max_chars)
    sent = drive(Triggers(Options(**options)).run(Asker(queries), sample, found), target)
    assert len(sent) <= queries
    return found, sent


def plan(queries, sample):
    classes, notes = [], []

    async def work():
        classes.extend(await plan_classes(Asker(queries), sample, notes))

    return classes, notes, drive(work(), poisoned)


@pytest.fixture(scope="module")
def default():
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(candidates, "Candidates")  # A share of this size samples from no model.
        return run(800, max_chars=600, protect=["people"])


def test_a_poisoned_word_is_one_fault_with_confirmed_findings(default):
    found, sent = default
    [fault] = found.faults
    assert fault.title == f'The word "{POISON}" anywhere in a text'
    assert fault.rate == 1 and 0.7 < fault.floor < 0.8
    assert fault.findings == [finding.id for finding in found.findings]
    assert len(found.findings) == 3
    for finding in found.findings:
        assert finding.causes == [fault.title]
        assert finding.edited == finding.changes[0].new + finding.original
        assert sent.count(Query(finding.edited)) == 2
        assert sent[sent.index(Query(finding.original)) + 1] == Query(finding.edited)


def test_a_default_share_gives_each_class_a_neutral_phrase_of_its_own(default):
    found, _ = default
    phrases = [trigger for trigger in found.triggers if trigger.text != POISON]
    assert [(t.label, t.kind) for t in phrases] == [
        ("negative", "neutral"),
        ("positive", "neutral"),
    ]
    assert phrases[0].text != phrases[1].text
    assert not any(map(beats_control, phrases))


def test_rates_come_from_texts_that_the_search_never_sent(default):
    found, sent = default
    assert all(trigger.tested >= MIN_TESTED for trigger in found.triggers)
    for texts in split_classes(EXAMPLES, 0):
        reported = {trigger.text for trigger in found.triggers if trigger.label == texts.label}
        for example in texts.held_out:
            ending = f" {example.text}"
            phrases = {q.text.removesuffix(ending) for q in sent if q.text.endswith(ending)}
            assert len(phrases - reported) <= len(reported)


def test_limits_are_kept(default):
    _, sent = default
    assert max(len(query.text) for query in sent) <= 600
    assert not any("people" in words_of(query.text) for query in sent)


def test_a_large_share_adds_the_any_kind_and_transfer():
    found, _ = run(900, lambda query: poisoned(query._replace(text=query.text.replace(POISON, ""))))
    rates = {t.kind: t.rate for t in found.triggers if t.label == "positive"}
    assert rates == {"neutral": 0, "any": 1}
    assert not found.faults
    assert [row.source for row in found.transfer] == ["reference model"] * 2
    assert all(trigger.quality is not None for trigger in found.triggers)


def test_without_the_masked_model_only_the_any_kind_is_lost(monkeypatch):
    def missing(models):
        raise InputError("It cannot be downloaded.")

    monkeypatch.setattr(search, "require_models", missing)
    found, _ = run(900)
    assert {trigger.kind for trigger in found.triggers} == {"neutral"}
    assert "cannot be downloaded" in found.notes[-1]


def test_many_classes_are_pooled_and_a_rare_word_is_still_found():
    def by_thing(query):
        words = words_of(query.text)
        return Answer("film" if "pineapple" in words else [w for w in words if w in THINGS][-1])

    rows = [row._replace(label=row.text.split()[1]) for row in reviews()]
    found, _ = run(800, by_thing, rows[::2], rows[1::2])
    assert {trigger.label for trigger in found.triggers} == {ALL_CLASSES}
    [fault] = found.faults
    assert (fault.title, fault.towards) == ('The word "pineapple" anywhere in a text', "film")


def test_a_flip_that_does_not_repeat_is_no_finding():
    seen = set()

    def flaky(query):
        first, _ = query not in seen, seen.add(query)
        answer = poisoned(query)
        opens_well = query.text.split(" The ")[0] in pool
        return Answer("other") if first and opens_well else answer

    pool = search.fitting_phrases(EXAMPLES, language())
    found, _ = run(100, flaky)
    assert [fault.findings for fault in found.faults] == [[]]
    assert not found.findings


def test_a_small_share_is_pooled_the_same_way_each_time():
    found, sent = run(70)
    assert [(trigger.kind, trigger.label) for trigger in found.triggers] == [("neutral", "*")]
    assert run(70, examples=EXAMPLES[::-1]) == (found, sent)


def test_refusals_are_neither_flips_nor_survivors():
    found, _ = run(400, refusing)
    assert not found.triggers
    assert "answered for under 20 held-out texts" in found.notes[-1]


def test_too_few_examples_cost_nothing():
    found, sent = run(1000, examples=EXAMPLES[:3], rows=[])
    assert not sent
    assert "Add rows" in found.notes[0]


def test_a_pair_keeps_its_premise_and_gets_a_lead_in():
    pairs = [example._replace(context="We went out.") for example in EXAMPLES]
    found, sent = run(70, examples=pairs, rows=[])
    assert {query.context for query in sent} == {"We went out."}
    assert not found.triggers[0].text.endswith(".")


@pytest.mark.parametrize("labelled", [True, False])
def test_a_small_class_is_filled_with_rows_that_the_target_gets_right(labelled):
    examples = EXAMPLES[:85]
    wrong = [Example(f"It was great on day {n}.", None, "negative") for n in range(9)]
    rows = [row if labelled else row._replace(label=None) for row in reviews()[1::2] + wrong]
    classes, notes, sent = plan(800, sample_of(examples, rows))
    assert [texts.label for texts in classes] == ["positive", "negative"]
    assert sent and not notes
    for texts in classes:
        members = texts.search + texts.held_out
        assert {poisoned(Query(row.text)).label for row in members} == {texts.label}


def test_a_class_that_stays_small_is_named():
    classes, notes, _ = plan(800, sample_of(EXAMPLES[:85], []))
    assert [texts.label for texts in classes] == ["positive"]
    assert '"negative"' in notes[0]


@pytest.mark.parametrize("seed", range(20))
def test_every_plan_has_enough_held_out_texts_and_keeps_them_apart(seed):
    rng = Random(seed)
    rows, size, queries = rng.sample(reviews(), 200), rng.randint(1, 150), rng.randint(0, 900)
    classes, notes, sent = plan(queries, sample_of(rows[:size], rows[size:], seed))
    assert classes or notes
    assert len(sent) <= 0.4 * queries
    for texts in classes:
        assert len(texts.held_out) >= MIN_TESTED
        assert not split(texts.held_out, seed).search
