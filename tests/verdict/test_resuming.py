"""Breaks and faults shorten an audit, and never falsify it."""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from auditor.reports import read_report, wording
from tests.counting import Model, rows, serving
from tests.reports import samples
from tests.verdict.models import TEXTS, Tolerant


def break_off(server, after):
    server.on_request = lambda: setattr(server, "status", 401 * (len(server.texts) > after))


def mend(server):
    server.on_request, server.status = lambda: None, None
    server.texts.clear()


def test_the_printed_command_finishes_a_gate_under_a_daily_cap(command, capsys):
    flags = "--budget 900 --max-flip-rate 0.9 --state-dir state"
    with serving(Tolerant(TEXTS[:40])) as server:
        Path("audit.toml").write_text(f'[targets.shop]\nurl = "{server.url}"\ndaily_cap = 350')
        codes = [command("shop", rows(150), flags)[0]]
        assert "same command with --resume" in capsys.readouterr().out
        for day in "2020-01-01", "2020-01-02":
            with closing(sqlite3.connect("state/state.sqlite")) as db, db:
                db.execute("UPDATE spend SET day = ? WHERE day > '2021'", (day,))
            codes.append(command("shop", rows(150), f"{flags} --resume")[0])
    assert codes == [3, 3, 0] and len(server.texts) <= 900


def test_a_resumed_audit_asks_a_sample_and_its_findings_again(command):
    with serving() as server:
        break_off(server, 450)
        _, stopped = command(server.url, rows(150), "--budget 900")
        before = set(server.texts)
        mend(server)
        code, resumed = command(server.url, rows(150), "--budget 900")
    again = Counter(text for text in server.texts if text in before)
    assert code == 0 and stopped.findings and resumed.budget.sent <= 900
    assert all(again[f.edited] and again[f.original] for f in stopped.findings)
    assert again.keys() - set(TEXTS) - {f.edited for f in resumed.findings}


@pytest.mark.parametrize(("old", "new"), [(Tolerant(), Model()), (Model(), Tolerant())])
def test_a_model_that_changed_during_a_break_is_audited_anew(command, old, new):
    with serving(old) as server:
        break_off(server, 350)
        command(server.url, rows(150), "--budget 900")
        mend(server)
        server.model = new
        _, target = command(server.url, rows(150), "--budget 900")
    assert any("changed" in note for note in target.notes) and target.budget.sent <= 900
    assert bool(target.findings) == (type(new) is Model)
    assert all(new.label(f.edited) == f.new_label for f in target.findings)


def test_failing_replies_shrink_the_plan(command):
    flags = "--budget 1200 --rules paper --checks synonyms --no-perplexity"
    with serving(faults=0.2) as server:
        code, target = command(server.url, rows(240), flags)
    assert code == 0 and len(server.texts) <= 1200 and len(target.findings) > 50
    assert any("plan shrank" in note for note in target.notes)


def test_a_flaky_line_fails_no_baseline_and_hides_no_regression(command):
    with serving(Tolerant(TEXTS[:40])) as server:
        command(server.url, rows(150), "--budget 900", out="before")
        server.faults = 0.15
        assert command(server.url, rows(150), "--baseline before")[0] == 0
        server.model = Model()
        assert command(server.url, rows(150), "--baseline before")[0] == 1


def test_advice_asks_for_no_more_rows_than_the_data_has(command):
    with serving(Tolerant()) as server:
        code, _ = command(server.url, rows(40), "--budget 300 --max-flip-rate 0.01")
    [gate] = read_report("out").targets[0].gates
    assert code == 3 and "the data has 40" in gate.explanation
    assert "--budget" not in gate.explanation


def test_stopped_targets_with_findings_were_fooled():
    targets = [samples.target(problem="Interrupted.") for _ in range(2)]
    assert wording.overall(samples.report(*targets)) == "2 of 2 targets were fooled."
