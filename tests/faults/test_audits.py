"""Faults and classes, in whole audits of toy models."""

import os
import re
import subprocess
import sys
from random import Random

import pytest

from auditor import InputError, audit
from auditor.cli import main
from auditor.reports import read_report
from auditor.stats import weighted_rate
from tests.counting import serving

THINGS = "soup bread room train parcel screen garden lesson concert jacket".split()  # noqa: SIM905
TIMES = [f"{day} {part}" for day in ("today", "yesterday") for part in ("at noon", "at night")]
ROWS = [
    (f"The {thing} near the {other} was {word} {time}.", label)
    for thing in THINGS
    for other in THINGS
    for time in TIMES
    for word, label in [("lovely", "good"), ("dreadful", "bad")]
]
RARE = [row for n, row in enumerate(ROWS) if row[1] == "good" or n % 20 == 1]


def sound(texts):
    return ["bad" if "dreadful" in text.casefold() else "good" for text in texts]


def cased(texts):
    return ["bad" if "dreadful" in text else "good" for text in texts]


def test_a_fault_is_measured_on_texts_that_did_not_suggest_it():
    seen = []

    def model(texts):
        seen.extend(texts)
        return cased(texts)

    [target] = audit(model, ROWS, checks="format", budget=1200).targets
    fault = next(fault for fault in target.faults if re.search("(?i)capital|case", fault.title))
    shown = [finding for finding in target.findings if finding.id in fault.findings]
    assert len(shown) == len(fault.findings) >= 3
    assert all(cased([f.edited]) != sound([f.edited]) for f in shown)
    assert fault.tested >= 20 and fault.floor < fault.rate and fault.interval[0] > 0.15
    assert fault.by_class["good"].flipped == 0
    floors = [fault.floor for fault in target.faults]
    assert floors == sorted(floors, reverse=True)
    unedited = {text for text, _ in ROWS} & set(seen)
    assert len(unedited) >= len(target.sample) + fault.tested
    assert target.budget.sent == len(seen) <= 1200
    assert len(target.findings) == target.checks["format"].flipped


def test_typos_have_a_rate_by_chance_and_one_under_search():
    [target] = audit(sound, ROWS, checks="typos", budget=900).targets
    fault = next(fault for fault in target.faults if fault.title == "Any misspelt word")
    assert 0 < fault.rate < 0.25 < fault.searched.rate
    assert not any("doubled" in fault.title for fault in target.faults)
    assert target.faults[0].title == 'A typo in "dreadful"' and target.faults[0].quotes_data


def test_one_strong_fault_fails_a_gate_that_the_screening_alone_would_pass():
    def dashed(texts):
        return [
            "good" if "\t" in text else label
            for text, label in zip(texts, sound(texts), strict=True)
        ]

    bad = {"checks": "format", "budget": 500, "class_": "bad", "per_example": 1}
    report = audit(dashed, ROWS, max_flip_rate=0.6, **bad)
    [target] = report.targets
    assert target.checks["format"].interval[1] < 0.6
    assert report.exit_code == 1 and "alone flips" in target.gates[0].explanation


def test_lost_lower_casing_fails_the_baseline(tmp_path):
    audit(sound, ROWS, checks="format,context", budget=1500, out=tmp_path)
    assert audit(sound, ROWS, baseline=tmp_path).exit_code == 0
    assert audit(cased, ROWS, baseline=tmp_path).exit_code == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_model_that_reacts_only_to_the_frame_has_no_fault_of_names_or_identity(seed):
    def model(texts):
        framed = [bool(re.search(r"Speaking|Regards|\(I|Sent", text)) for text in texts]
        return ["good" if f else label for f, label in zip(framed, sound(texts), strict=True)]

    [target] = audit(model, ROWS, checks="names,identity", budget=700, seed=seed).targets
    assert target.faults == target.findings == []


def test_a_rare_class_gets_enough_of_the_sample_and_is_weighted_back():
    report = audit(cased, RARE, checks="evasion", budget=700, min_accuracy=0.9)
    [target], share = report.targets, 40 / len(RARE)
    check = target.checks["evasion"]
    assert check.by_class["bad"].tested >= 0.15 * check.tested
    assert check.rate == pytest.approx(share * check.by_class["bad"].rate, abs=0.002)
    assert target.class_weights["bad"] < 1 < target.class_weights["good"]
    assert report.exit_code == 0


def test_drawing_a_rare_class_more_often_does_not_flatter_a_model_that_fails_the_common_one():
    def model(texts):
        return [
            "bad" if "soup" in text else label
            for text, label in zip(texts, sound(texts), strict=True)
        ]

    [target] = audit(model, RARE, checks="context", budget=900).targets
    assert target.accuracy.rate < target.accuracy.correct / target.accuracy.tested


def test_weighted_intervals_cover_the_truth():
    random, truth, covered = Random(0), 0.95 * 0.1 + 0.05 * 0.7, 0
    for _ in range(400):
        common = [(random.random() < 0.1, 0.95 / 160) for _ in range(160)]
        rare = [(random.random() < 0.7, 0.05 / 40) for _ in range(40)]
        low, high = weighted_rate(common + rare).interval
        covered += low <= truth <= high
    assert covered >= 0.93 * 400


@pytest.mark.parametrize("labelled", [True, False])
def test_only_the_named_class_is_tested(labelled):
    data = ROWS if labelled else [text for text, _ in ROWS]
    report = audit(sound, data, checks="evasion", class_="BAD", budget=400)
    [target] = report.targets
    assert report.exit_code == 0 and list(target.checks["evasion"].by_class) == ["bad"]
    assert target.checks["evasion"].rate > 0.8 and "--class BAD" in report.command
    assert {control.label for control in target.controls} == {"good"}


def test_a_model_that_gives_the_named_class_to_everything_holds_no_gate():
    def constant(texts):
        return ["bad"] * len(texts)

    options = {"checks": "evasion", "class_": "bad", "budget": 300, "max_flip_rate": 0.5}
    assert audit(constant, ROWS, label_map="bad=bad,good=good", **options).exit_code == 3


def test_an_unknown_class_is_refused():
    with pytest.raises(InputError, match=r"--class cannot be 'spam'.*bad"):
        audit(sound, ROWS, checks="format", class_="spam")


def test_checks_that_could_change_a_pairs_label_are_left_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.csv").write_text("premise,hypothesis\nA dog runs.,An animal moves.\n")
    (tmp_path / "paired.py").write_text("def model(pairs):\n    return ['yes'] * len(pairs)\n")
    words = ["--target", "python:paired.py:model", "--dataset", "pairs.csv", "--budget", "20"]
    assert main([*words, "--checks", "format,names"]) == 2
    assert "names could change" in capsys.readouterr().err
    main(words)
    checks = read_report("audit-report").settings["checks"]
    assert checks == ["synonyms", "typos", "format", "triggers"]


def test_failed_tries_leave_fewer_texts_to_measure_on_but_still_some():
    with serving(cased, faults=0.08) as server:
        report = audit(server.url, ROWS, checks="format", budget=1000, batch_size=4)
    [target] = report.targets
    assert report.exit_code == 0 and target.budget.failed and target.faults
    assert len(server.texts) <= 1000


def test_the_hash_seed_changes_no_fault(tmp_path):
    code = (
        "from tests.faults.test_audits import *;"
        "t = audit(cased, ROWS, checks='format,context,identity', budget=900).targets[0];"
        "print(ascii((t.faults, t.findings)))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    )
    assert b"Fault(" in first and first == second
