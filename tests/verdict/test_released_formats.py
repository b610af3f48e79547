"""What the first release wrote (see released/make.py) opens whole."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from auditor.cli import main

RELEASED = Path(__file__).parent / "released"
REPORT = json.loads((RELEASED / "report.json").read_text("utf-8"))
VERDICTS = json.loads((RELEASED / "verdicts.json").read_text("utf-8"))["verdicts"]
[TARGET] = REPORT["targets"]
[DISMISSED] = [finding for finding in TARGET["findings"] if VERDICTS.get(finding["id"]) is False]
AUDIT = ["--target", "pinned", "--dataset", "sample", "--no-perplexity"]


@pytest.fixture(autouse=True)
def asked(tmp_path, monkeypatch):
    """The texts that the model receives, in a folder that holds the released report and state."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(RELEASED)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv("AUDIT_STATE_DIR", str(tmp_path))
    with closing(sqlite3.connect("state.sqlite")) as db:
        db.executescript((RELEASED / "state.sql").read_text("utf-8"))
    shutil.copy(RELEASED / "report.json", tmp_path)
    texts = []
    monkeypatch.setattr(import_module("pinned").Pinned, "asked", texts)
    return texts


def stored(query):
    """Rows of the state as it was released."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((RELEASED / "state.sql").read_text("utf-8"))
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query)]


def as_far_as(old, new):
    """`new` without the fields that were added since `old`."""
    if isinstance(old, dict):
        return {key: as_far_as(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def written(folder="audit-report"):
    return json.loads(Path(folder, "report.json").read_text("utf-8"))


def test_every_field_survives_rendering():
    assert {finding["check"] for finding in TARGET["findings"]} == {"synonyms", "typos"}
    assert main(["report", "report.json", "--out", "again"]) == 0
    assert as_far_as(REPORT, written("again")) == REPORT
    page = Path("again/index.html").read_text("utf-8")
    assert all(finding["id"] in page for finding in TARGET["findings"])


@pytest.mark.parametrize("reviewed", [False, True])
def test_export_and_replay_take_every_standing_finding(reviewed, asked):
    standing = {finding["edited"] for finding in TARGET["findings"]}
    if reviewed:
        shutil.copy(RELEASED / "verdicts.json", ".")
        standing.remove(DISMISSED["edited"])
    assert main(["export", "report.json", "--out", "rows.jsonl"]) == 0
    lines = Path("rows.jsonl").read_text("utf-8").splitlines()
    assert {json.loads(line)["text"] for line in lines} == standing
    assert main(["replay", "report.json", "--target", "pinned", "--state-dir", "empty"]) == 1
    assert {finding["edited"] for finding in TARGET["findings"]} & set(asked) == standing


def test_the_verdicts_reach_a_rendered_report():
    assert main(["report", "report.json", "--verdicts", str(RELEASED / "verdicts.json")]) == 0
    assert written(".")["verdicts"] == VERDICTS


def test_the_same_model_holds_against_it_as_baseline_from_the_cache(asked):
    assert main([*AUDIT, "--baseline", "report.json"]) == 0
    [target] = written()["targets"]
    assert target["sample"] == TARGET["sample"]
    assert {each["check"] for each in target["comparisons"]} >= {"synonyms", "typos"}
    assert target["budget"]["cached"] >= len(TARGET["sample"])
    assert not {finding["original"] for finding in TARGET["findings"]} & set(asked)


def test_the_ledger_and_the_cache_show_every_row(capsys):
    audits = stored("SELECT id, target, dataset, budget, sent, cost, started, finished FROM audits")
    assert [audit["finished"] is None for audit in audits] == [False, True]
    assert main(["ledger", "--json"]) == 0
    assert as_far_as(audits, json.loads(capsys.readouterr().out)) == audits
    assert main(["ledger"]) == 0
    assert {"unfinished", *(str(a["sent"]) for a in audits)} <= set(capsys.readouterr().out.split())
    assert main(["cache"]) == 0
    assert {"pinned", str(len(stored("SELECT 1 FROM answers")))} <= set(
        capsys.readouterr().out.split()
    )


def test_the_days_of_spend_count_against_a_cap(asked):
    days = stored("SELECT sent FROM days")
    assert len(days) == 2
    # Spend is kept by date, so the released days become two of this month.
    with closing(sqlite3.connect("state.sqlite")) as db, db:
        db.execute("UPDATE days SET day = strftime('%Y-%m-', 'now') || substr(day, 9)")
    cap = sum(day["sent"] for day in days) + 30
    Path("audit.toml").write_text(f"[targets.pinned]\nmonthly_cap = {cap}\n")
    assert main([*AUDIT, "--checks", "typos", "--seed", "2", "--budget", "300"]) == 3
    assert 0 < len(asked) <= 30
