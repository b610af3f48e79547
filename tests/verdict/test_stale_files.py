"""An audit that does not finish never leaves an earlier one's green files for CI to show."""

import asyncio
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from auditor import audit, audit_async
from auditor.cli import main
from auditor.errors import InputError
from auditor.reports import write_report
from auditor.reports.folder import NAMES
from tests.counting import Model, rows, serving
from tests.reports import samples

OUT = Path("audit-report")
RUN = ["--dataset", "sample", "--checks", "typos", "--budget", "60", "--no-perplexity"]


def files(folder=OUT):
    return {name: (folder / name).read_bytes() for name in NAMES}


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def errors(folder=OUT):
    return [e.get("message") for e in ElementTree.parse(folder / "junit.xml").iter("error")]


@pytest.fixture(autouse=True)
def green(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    write_report(samples.report(samples.target(gates=[])), OUT)
    assert not errors()
    return files()


def assert_unfinished(green, why):
    [message] = errors()
    assert "did not finish" in message and why in message
    summary = (OUT / "summary.md").read_text()
    assert "did not finish" in summary and why in summary
    assert (OUT / "report.json").read_bytes() == green["report.json"]


@pytest.mark.parametrize(
    ("argv", "why"),
    [
        (["--target", "nothing", *RUN], "no such target"),
        (["run", "--target", "t", *RUN, "--seed", "x"], "integer"),
        (["--target", "t", *RUN, "--bogus", "--out", "audit-report"], "unrecognized"),
        (["--out=audit-report", "--budget"], "expected one argument"),
        (["--target", "t", "--dataset", "gone.csv"], "neither a file"),
        (["report", "gone.json", "--out", "audit-report"], "Cannot read"),
    ],
)
def test_wrong_input(argv, why, green):
    assert main(argv) == 2
    assert_unfinished(green, why)


@pytest.mark.parametrize(
    ("error", "why"), [(KeyError("a text"), "KeyError"), (KeyboardInterrupt(), "Interrupted")]
)
def test_a_crash_or_an_interrupt_before_any_report(error, why, green, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("auditor.data.collect", fail)
    assert main(["--target", "t", *RUN]) == 3
    assert_unfinished(green, why)
    assert b"a text" not in files()["junit.xml"]


def test_a_killed_process(green):
    Path("doomed.py").write_text("import os\ndef model(texts): os.kill(os.getpid(), 9)\n")
    command = [sys.executable, "-m", "auditor", "--target", "python:doomed:model", *RUN]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert_unfinished(green, "killed")


def test_the_earlier_report_moves_whole_after_any_number_of_failures(green):
    assert main(["--bogus"]) == main(["--target", "nothing", *RUN]) == 2
    with serving() as server:
        assert main(["--target", server.url, *RUN]) == 0
    assert not errors()
    assert [files(shelf) for shelf in (OUT / "earlier").iterdir()] == [green]
    assert not list(OUT.glob(".*.earlier"))


def test_rendering_the_earlier_report_again_restores_it(green):
    assert main(["--bogus"]) == 2
    assert main(["report", str(OUT)]) == 0
    assert files() == green and not (OUT / "earlier").exists()


def test_a_full_disk_leaves_nothing_green_and_loses_nothing(green, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        assert main(["--bogus"]) == 2
    assert not (OUT / "junit.xml").exists() and not (OUT / "summary.md").exists()
    write_report(samples.stopped(), OUT)
    assert [files(shelf) for shelf in (OUT / "earlier").iterdir()] == [green]


@pytest.mark.parametrize(
    "argv",
    [
        ["--target", "nothing", *RUN, "--dry-run"],
        ["--target", "python:tests.counting:rows", *RUN, "--dry-run"],
        ["--bogus", "--out", "new"],
        ["--bogus", "--out", "mine"],
        ["replay", "audit-report"],
        ["report", "gone.json"],
        ["export", "gone.json", "--out", "audit-report"],
        ["ledger", "--bogus"],
    ],
)
def test_nothing_else_is_touched(argv):
    Path("mine").mkdir()
    for name in NAMES:
        Path("mine", name).write_text("mine")
    before = everything()
    main(argv)
    with pytest.raises(SystemExit):
        main(["--help"])
    assert everything() == before


def test_the_api(green):
    with pytest.raises(InputError):
        audit(Model(), rows(), out=OUT, budget=-1)
    assert_unfinished(green, "greater than 0")
    seen = []

    def model(texts):
        seen.extend(errors())
        return Model()(texts)

    audit(model, rows(), out=str(OUT), budget=60, checks="typos", perplexity=False)
    assert "still running" in seen[0] and not errors()
    assert [files(shelf) for shelf in (OUT / "earlier").iterdir()] == [green]


async def test_an_interrupted_call_keeps_its_own_report():
    async def model(texts):
        task.cancel()
        return Model()(texts)

    call = audit_async(model, rows(), out=OUT, budget=60, checks="typos", perplexity=False)
    task = asyncio.create_task(call)
    with pytest.raises(asyncio.CancelledError):
        await task
    assert "stopped early" in errors()[0]
