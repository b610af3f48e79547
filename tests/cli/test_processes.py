"""The command as real processes: signals, hash seeds, and a shared state folder."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

from auditor import audit
from auditor.reports import read_report, write_report
from tests.counting import found, rows, serving
from tests.reports import samples

CONCURRENCY = 4


@pytest.fixture
def start(tmp_path):
    lines = (json.dumps({"text": text, "label": label}) for text, label in rows())
    (tmp_path / "data.jsonl").write_text("\n".join(lines))

    def start(server, *more, hash_seed="0"):
        command = [sys.executable, "-m", "auditor", "--target", server.url, "--checks", "typos"]
        command += ["--dataset", "data.jsonl", "--concurrency", str(CONCURRENCY), *more]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.Popen(command, cwd=tmp_path, env=environment)

    return start


def test_after_a_kill_and_an_interrupt_the_audit_ends_where_a_whole_one_does(start, tmp_path):
    """The budget has room to spare, so the tries that are lost in flight shorten nothing."""
    flags = ("--budget", "2000", "--per-example", "6", "--target-version", "1")
    with serving(latency=0.01) as server:
        options = {"budget": 2000, "per_example": 6, "target_version": "1"}
        whole = audit(server.url, rows(), checks="typos", state_dir=tmp_path / "whole", **options)
        asked = Counter(server.texts)
        server.texts.clear()
        for at, number, code in (110, signal.SIGKILL, -9), (200, signal.SIGINT, 3):
            process = start(server, *flags, hash_seed=str(at))
            server.on_request = lambda: len(server.texts) == at and process.send_signal(number)  # noqa: B023
            assert process.wait() == code
        assert "Interrupted" in read_report(tmp_path / "audit-report").reason
        assert start(server, *flags).wait() == 0
    report = read_report(tmp_path / "audit-report")
    assert found(report) == found(whole)
    assert (Counter(server.texts) - asked).total() <= CONCURRENCY
    assert len(server.texts) <= report.targets[0].budget.sent <= len(server.texts) + CONCURRENCY


def test_two_copies_of_a_command_share_one_budget(start, tmp_path):
    with serving(faults=0.1) as server:
        processes = [start(server, "--budget", "300", "--out", out) for out in "ab"]
        assert [process.wait() for process in processes] == [0, 0]
    assert len(server.texts) <= 300
    assert found(read_report(tmp_path / "a")) and found(read_report(tmp_path / "b"))


def imported_by(*arguments, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "auditor", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "argparse" in imported
    assert not imported & {"numpy", "torch", "pydantic", "aiohttp", "asyncio"}


@pytest.mark.parametrize(
    "command",
    [
        "report .",
        "export . --out rows.csv",
        "ledger",
        "cache",
        "replay . --target python:json:loads --dry-run",
    ],
)
def test_commands_that_send_nothing_load_no_engine(command, tmp_path):
    write_report(samples.report(), tmp_path)
    imported = imported_by(*command.split(), cwd=tmp_path)
    assert "pydantic" in imported
    assert not imported & {"auditor.engine", "numpy", "scipy", "torch", "aiohttp"}
