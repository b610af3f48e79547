"""An unchanged model never fails, and noise is never a finding."""

import json
from itertools import count
from pathlib import Path
from random import Random

import pytest

from auditor.reports import read_report, write_report
from tests.counting import Model, rows, serving
from tests.verdict.models import TEXTS, Tolerant, each, original_of, unlabelled


def edits(finding):
    return {(change.start, change.end, change.new) for change in finding.changes}


def dismiss(folder, findings):
    verdicts = {finding.id: False for finding in findings}
    Path(folder, "verdicts.json").write_text(json.dumps({"format": 1, "verdicts": verdicts}))


def test_a_review_fails_no_baseline_and_its_edits_are_not_built_on(command):
    with serving() as server:
        _, before = command(server.url, rows(150), "--budget 900", out="before")
        dismissed = before.findings[:15]
        dismiss("before", dismissed)
        code, gated = command(server.url, rows(150), "--baseline before")
        _, again = command(server.url, rows(150), "--budget 900", out="before")
    [compared] = gated.comparisons
    assert code == 0 and compared.new == compared.fixed == []
    assert gated.checks["typos"].flipped == before.checks["typos"].flipped - 15
    assert not any(
        old.example == new.example and edits(old) <= edits(new)
        for old in dismissed
        for new in again.findings
    )


@pytest.mark.parametrize("search", ["guided", "tde"])
def test_fewer_rows_get_the_queries_that_they_had(command, search):
    with serving() as server:
        flags = f"--budget 1200 --search {search} --per-example 8"
        _, before = command(server.url, rows(200), flags, out="before")
        code, after = command(server.url, Random(0).sample(rows(200), 140), "--baseline before")
    assert code == 0 and after.comparisons[0].new == after.comparisons[0].fixed == []
    asked = {o.example: set(o.asked) for o in before.checks["typos"].outcomes}
    again = after.checks["typos"].outcomes
    assert search == "tde" or all(set(o.asked) <= asked[o.example] for o in again)


@pytest.mark.parametrize("recorded", [True, False])
def test_fixed_means_asked_again_and_right(command, recorded, capsys):
    with serving(Tolerant(TEXTS[:100])) as server:
        _, before = command(server.url, rows(150), "--budget 900", out="before")
        if not recorded:  # As in the first release.
            report = read_report("before")
            for outcome in report.targets[0].checks["typos"].outcomes:
                outcome.asked = outcome.label = None
            write_report(report, "before")
        code, same = command(server.url, rows(150), "--baseline before")
        assert code == 0 and same.comparisons[0].fixed == []

        server.model = Tolerant(TEXTS[:30])
        capsys.readouterr()
        code, better = command(server.url, rows(150), "--baseline before")
    [compared], shown = better.comparisons, capsys.readouterr().out
    assert code == 0 and shown.count("significant gain") == 2 and "p = 1)" not in shown
    assert shown.count(f"{len(compared.new)} new, {len(compared.fixed)} fixed") == 2
    mended = {f.example for f in before.findings if f.original not in TEXTS[:30]}
    assert set(compared.fixed) == mended


def test_a_stopped_audit_fixes_nothing_and_counts_its_findings(command):
    with serving() as server:
        command(server.url, rows(150), "--budget 900", out="before")
        server.texts.clear()
        server.on_request = lambda: setattr(server, "status", 401 * (len(server.texts) > 400))
        code, stopped = command(server.url, rows(150), "--baseline before")
    assert code == 3 and stopped.findings and stopped.comparisons[0].fixed == []


def test_replicas_that_spell_a_label_otherwise_flip_nothing(command):
    random = Random(0)
    model = Tolerant(TEXTS[:10])
    with serving(each(lambda text: random.choice([str, str.upper])(model.label(text)))) as server:
        code, target = command(server.url, rows(100), "--budget 600")
    assert code == 0 and target.accuracy.rate == 1 and target.findings
    assert all(model.label(f.original) != model.label(f.edited) for f in target.findings)


@pytest.mark.parametrize("fallback", ["unknown", "neutral", "negative"])
@pytest.mark.parametrize("start", [30, 200, 420])
def test_a_spell_of_one_answer_is_no_finding_and_fails_no_gate(command, fallback, start):
    clock = count()

    def answer(text):
        return fallback if start <= next(clock) < start + 130 else Tolerant().label(text)

    with serving(each(answer)) as server:
        code, target = command(server.url, rows(150), "--budget 700 --min-accuracy 0.95")
    assert target.findings == [] and code == 3
    assert "unsteady" in target.problem or 'answered "unknown"' in target.problem


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_no_finding_and_is_reported(command, seed):
    random, model = Random(seed), Tolerant(TEXTS[:40])

    def noisy(text):
        positive = (model.label(text) == "positive") != (random.random() < 0.05)
        return "positive" if positive else "negative"

    with serving(each(noisy)) as server:
        code, target = command(server.url, unlabelled(200), "--budget 1500")
    assert code == 3 and "unsteady" in target.problem and target.findings
    assert all(model.label(f.original) != model.label(f.edited) for f in target.findings)


def test_a_bad_spell_of_a_pinned_target_is_not_kept_for_the_next_audit(command):
    def answer(text):
        return "unknown" if original_of(text) in TEXTS[20:40] else Model().label(text)

    with serving(each(answer)) as server:
        assert command(server.url, rows(), "--budget 300 --target-version 1")[0] == 3
        server.model = Model()
        assert command(server.url, rows(), "--budget 300 --target-version 1")[0] == 0


@pytest.mark.parametrize("index_is_the_class", [False, True])
def test_a_batch_reply_is_put_in_the_order_of_its_index_fields(command, index_is_the_class):
    def numbered(texts):
        items = Tolerant()(texts)
        if index_is_the_class:
            return [{"index": int(item["label"] == "positive"), **item} for item in items]
        return [{"index": index, **item} for index, item in enumerate(items)][::-1]

    with serving(numbered) as server:
        code, target = command(server.url, rows(100), "--budget 500")
    assert code == 0 and target.findings == [] and target.accuracy.rate == 1
