"""A broken model never passes."""

import asyncio
import json
import shlex
from functools import partial
from pathlib import Path

import pytest

from auditor import audit_async
from auditor.cli import main
from tests.counting import Model, rows, serving
from tests.verdict.models import TEXTS, Tolerant, each, original_of, three_classes, unlabelled

THREE = [(text, three_classes(text)) for text in TEXTS[:120]]


@pytest.mark.parametrize("declared", [False, True])
def test_a_class_that_is_never_given_is_wrong_under_a_gate(command, declared, capsys):
    with serving(each(three_classes)) as server:
        assert command(server.url, THREE, "--budget 500", out="before")[0] == 0
        server.model = Tolerant()
        labels = 'labels = ["negative", "positive"]' * declared
        Path("audit.toml").write_text(f'[targets.shop]\nurl = "{server.url}"\n{labels}')
        code, target = command("shop", THREE, "--budget 500 --min-accuracy 0.8")
        assert code == 1 and target.accuracy_by_class["news"].correct == 0
        assert command("shop", THREE, "--baseline before")[0] == 1
        code, target = command("shop", THREE, "--budget 500 --max-flip-rate 0.5")
        assert code == 3 and "--label-map news=" in target.gates[0].explanation
        assert command("shop", THREE, "--budget 500 --min-accuracy 0.8 --label-map news=")[0] == 0

        capsys.readouterr()
        assert command("shop", THREE, "--budget 500", out="binary")[0] == 0
        assert "rows labelled news" in "".join(capsys.readouterr().out.splitlines()[:4])
        assert command("shop", THREE, "--baseline binary")[0] == 0
        assert command("shop", THREE, "--baseline binary --min-accuracy 0.8")[0] == 1


def test_a_rare_class_that_is_lost_does_not_pass_a_baseline(command):
    def label_of(text):
        return "rare" if original_of(text) in TEXTS[:4] else Tolerant().label(text)

    data = [(text, label_of(text)) for text in TEXTS[:150]]
    with serving(each(label_of)) as server:
        command(server.url, data, "--budget 800", out="before")
        server.model = Tolerant()
        assert command(server.url, data, "--baseline before")[0] == 3


def refusing(tmp_path, condition):
    (tmp_path / "refusing.py").write_text(
        "from tests.verdict.models import *\n"
        "def classify(texts):\n"
        f"    return [None if {condition} else Model().label(t) for t in texts]\n"
    )
    return "python:refusing.py:classify"


def test_refused_rows_are_counted_as_rows(command, tmp_path):
    target = refusing(tmp_path, "t in TEXTS[:85]")
    flags = "--budget 3000 --search tde --examples 150 --max-flip-rate 0.999"
    code, result = command(target, rows(150), flags)
    assert code == 3 and "85 of 150 sampled rows" in result.problem


def test_refusing_its_mistakes_or_its_flips_gains_a_model_nothing(command, tmp_path):
    other = {"positive": "negative", "negative": "positive"}
    data = [(t, other[label] if t in TEXTS[:12] else label) for t, label in rows(150)]
    target = refusing(tmp_path, "t in TEXTS[:12]")
    code, result = command(target, data, "--budget 500 --min-accuracy 0.95")
    assert code == 3 and result.accuracy.rate == 1 and not result.problem

    hides = "original_of(t) in TEXTS[:30] and Model().label(t) != Tolerant().label(t)"
    (tmp_path / "hiding.py").write_text(
        "from tests.verdict.models import *\n"
        f"def classify(texts): return [None if {hides} else Tolerant().label(t) for t in texts]"
    )
    code, result = command("python:hiding.py:classify", rows(150), "--max-flip-rate 0.05")
    assert code == 3 and result.checks["typos"].flipped == 0


@pytest.mark.parametrize("limit", ["--max-cost 0.3", "--max-cost 0.2", "--budget 300"])
def test_less_effort_than_the_baseline_had_never_passes(command, limit):
    with serving(Tolerant(TEXTS[:15])) as server:
        Path("audit.toml").write_text(f'[targets.shop]\nurl = "{server.url}"\nprice = 0.001')
        command("shop", rows(150), "--budget 900", out="before")
        assert command("shop", rows(150), f"--baseline before {limit}")[0] == 3
        server.model = Model()
        assert command("shop", rows(150), f"--baseline before {limit}")[0] in (1, 3)


def test_old_answers_vouch_for_an_unpinned_model_only_on_the_owners_word(command, capsys):
    with serving(Tolerant()) as server:
        _, first = command(server.url, rows(), "--budget 300")
        assert first.findings == [] and "--reuse" not in capsys.readouterr().out
        server.texts.clear()
        _, reused = command(server.url, rows(), "--budget 300 --reuse")
        assert server.texts == [] and reused.budget.cached == first.budget.sent

        server.model = Model()
        _, changed = command(server.url, rows(), "--budget 300")
        assert "--reuse saves up to" in capsys.readouterr().out
        assert changed.budget.cached == 0 and len(changed.findings) > 10
        _, reused = command(server.url, rows(), "--budget 600 --reuse")
    assert all(Model().label(f.edited) == f.new_label for f in reused.findings)
    assert len(reused.findings) >= len(changed.findings)


def test_reuse_reaches_past_an_audit_that_was_broken_off(command):
    with serving() as server:
        command(server.url, rows(), "--budget 300")
        server.status = 401
        assert command(server.url, rows(), "--budget 300")[0] == 3
        assert command(server.url, rows(), "--budget 300 --reuse")[0] == 0


async def test_two_functions_of_one_name_are_each_asked():
    def make(salt):
        return lambda texts: Model(salt)(texts)

    texts = TEXTS[:60]
    audits = (audit_async(make(salt), texts, checks="typos", budget=200) for salt in (1, 2))
    for salt, report in zip((1, 2), await asyncio.gather(*audits), strict=True):
        findings = report.targets[0].findings
        assert findings and all(Model(salt).label(f.edited) == f.new_label for f in findings)


@pytest.mark.parametrize("by_review", [False, True])
def test_replay_tells_a_fix_from_one_label_for_everything(command, by_review, capsys):
    weak = [text for text, label in rows() if by_review or label == "positive"]
    with serving(Tolerant(weak)) as server:
        _, target = command(server.url, rows(), "--budget 300")
        verdicts = {f.id: False for f in target.findings if f.label == "negative"}
        Path("out/verdicts.json").write_text(json.dumps({"format": 1, "verdicts": verdicts}))
        replay = shlex.split(f"replay out --target {server.url}")
        server.model = each(lambda text: "positive")
        capsys.readouterr()
        assert main(replay) == 3 and "fixed:" not in capsys.readouterr().out
        server.model = Tolerant()
        assert main(replay) == 0


@pytest.mark.parametrize("change", ["swapped", "nearly constant"])
def test_without_labels_a_model_that_answers_otherwise_does_not_pass(command, change):
    def broken(text):
        if change == "swapped":
            return "negative" if Tolerant().label(text) == "positive" else "positive"
        return "negative" if original_of(text) in TEXTS[:3] else "positive"

    with serving() as server:
        command(server.url, unlabelled(100), "--budget 500", out="before")
        server.model = each(broken)
        code, target = command(server.url, unlabelled(100), "--baseline before")
    assert code == 3 and target.comparisons[0].now_misclassified


def test_a_refusal_is_named_with_its_cause(command, tmp_path):
    (tmp_path / "picky.py").write_text(
        "from tests.verdict.models import *\nfrom auditor.connectors.base import Refusal\n"
        "def classify(texts):\n"
        "    return [Refusal('over quota') if t == TEXTS[0] else Model().label(t) for t in texts]"
    )
    code, target = command("python:picky.py:classify", rows(40), "--budget 300")
    assert code == 0 and sum("over quota" in note for note in target.notes) == 1


def test_a_lost_corrector_fails_though_the_search_had_found_ways_round_it(tmp_path):
    from difflib import get_close_matches

    from auditor import audit

    nouns = "parcel ticket screen garden lesson jacket window basket pillow candle".split()  # noqa: SIM905
    data = [(f"{a} {b} dreadful", "bad") for a in nouns for b in nouns if a != b]
    data += [(f"{a} {a} {b} lovely", "good") for a in nouns[:3] for b in nouns]

    def model(texts, *, corrects):
        def bad(word):
            mended = corrects and word.isalpha() and word.isascii()
            return (
                bool(get_close_matches(word, ["dreadful"], cutoff=0.8))
                if mended
                else word == "dreadful"
            )

        return ["bad" if any(map(bad, text.split())) else "good" for text in texts]

    audit(partial(model, corrects=True), data, checks="typos", budget=2000, out=tmp_path)
    assert audit(partial(model, corrects=True), data, baseline=tmp_path).exit_code == 0
    report = audit(partial(model, corrects=False), data, baseline=tmp_path)
    failed = [gate.name for gate in report.targets[0].gates if gate.result == "fails"]
    assert failed == ["baseline typos by chance"]
