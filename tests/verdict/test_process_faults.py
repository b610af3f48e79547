"""Hung targets, full disks, memory limits and missing models, through the command."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants

from auditor.audits.check_set import CheckSet
from auditor.audits.settings import Settings
from auditor.cli import main
from auditor.inference import names, required
from auditor.reports import read_report, write_report
from tests.counting import rows, serving
from tests.reports import samples

AUDIT = ["--dataset", "data.jsonl", "--checks", "typos", "--budget", "40"]
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full or ulimit -v")
TARGETS = """
import asyncio, ctypes, os, time

def plain(texts):
    print("hung", flush=True)
    time.sleep(1000)

async def blocking(texts):
    plain(texts)

async def threaded(texts):
    await asyncio.to_thread(plain, texts)

async def stubborn(texts):
    print("hung", flush=True)
    while True:
        try:
            await asyncio.sleep(1000)
        except asyncio.CancelledError:
            pass

def exits(texts):
    ctypes.CDLL(None).exit(1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (json.dumps({"text": text, "label": label}) for text, label in rows())
    Path("data.jsonl").write_text("\n".join(lines))
    Path("hung.py").write_text(TARGETS)


def start(*arguments, before="true", stdout=subprocess.PIPE):
    command = ["bash", "-c", f'{before}; exec "$@"', "-", sys.executable, "-m", "auditor"]
    return subprocess.Popen(
        [*command, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True
    )


def ended(process):
    try:
        return process.communicate(timeout=120)[1].splitlines(), process.returncode
    finally:
        process.kill()


def stopped(*arguments, number=signal.SIGTERM, **options):
    process = start(*arguments, **options)
    assert "hung\n" in process.stdout
    process.send_signal(number)
    return ended(process)


@pytest.mark.parametrize("function", ["plain", "blocking", "threaded", "stubborn"])
def test_a_hung_function_does_not_outlive_a_signal(function):
    assert stopped("--target", f"python:hung:{function}", *AUDIT) == ([], 3)
    assert "Interrupted" in read_report(Path("audit-report")).reason


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_nor_does_a_replay(number):
    write_report(samples.report(), "saved")
    done = stopped("replay", "saved", "--target", "python:hung:blocking", number=number)
    assert done == (["audit: Interrupted."], 3)


def test_nor_does_an_import():
    Path("hung.py").write_text(TARGETS + "plain([])")
    assert stopped("--target", "python:hung:plain", *AUDIT) == (["audit: Interrupted."], 3)


@linux
def test_a_signal_reaches_an_audit_under_a_memory_limit():
    done = stopped("--target", "python:hung:plain", *AUDIT, before="ulimit -v 64000000")
    assert done == ([], 3) and Path("audit-report/report.json").exists()


@linux
def test_output_to_a_full_disk_gives_one_line():
    with Path("/dev/full").open("w") as full:
        [line], code = ended(start("ledger", stdout=full))
    assert code == 3 and "No space left" in line


def test_a_report_on_a_full_disk_gives_one_line(monkeypatch, capsys):
    def full(_):
        raise OSError(28, "No space left on device")

    write_report(samples.report(), "saved")
    monkeypatch.setattr(os, "fsync", full)
    assert main(["report", "saved"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "No space left" in line


@linux
@pytest.mark.parametrize("kilobytes", [100_000, 64_000_000])
def test_a_memory_limit_never_reads_as_a_verdict(kilobytes):
    """With room to start, the target ends the process as OpenBLAS does when it is refused."""
    process = start("--target", "python:hung:exits", *AUDIT, before=f"ulimit -v {kilobytes}")
    lines, code = ended(process)
    assert code == 3 and "Out of memory" in lines[-1] and "Traceback" not in "".join(lines)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        RuntimeError("can't start new thread"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes"),
        ImportError("libtorch_cpu.so: failed to map segment from shared object"),
        OSError(12, "Cannot allocate memory"),
    ],
)
def test_each_way_to_lack_memory_gives_one_line(error, monkeypatch, capsys):
    def refused(_):
        raise error

    monkeypatch.setattr("auditor.budgets.ledger.rows", refused)
    assert main(["ledger"]) == 3
    [line] = capsys.readouterr().err.splitlines()
    assert "Out of memory" in line


@pytest.mark.parametrize("cut", [None, "model.safetensors", "tokenizer.json"])
def test_a_missing_model_is_found_before_any_query(cut, tmp_path, monkeypatch, capsys):
    model = tmp_path / "hub" / f"models--{names.ENCODER.replace('/', '--')}"
    if cut:
        (snapshot := model / "snapshots" / names.REVISIONS[names.ENCODER]).mkdir(parents=True)
        (model / "refs").mkdir()
        (model / "refs/main").write_text(snapshot.name)
        for name in required._FILES:
            (snapshot / name).symlink_to(required.model_file(names.ENCODER, name))
        with (snapshot / cut).open("rb") as file:
            start = file.read(100_000)
        (snapshot / cut).unlink()
        (snapshot / cut).write_bytes(start)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with serving() as server:
        assert main(["--target", server.url, *AUDIT, "--dry-run"]) == 0
        assert main(["--target", server.url, *AUDIT, "--search", "greedy"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert names.ENCODER in line and (cut or "") in line and not server.texts


def test_only_the_models_that_are_used_are_required():
    def needed(**options):
        return set(CheckSet(Settings(**options), {"own": {"prefixes": ["Hi."]}}).models)

    assert needed() == {names.ENCODER, names.GPT2}
    assert needed(checks="typos") == {names.ENCODER, names.GPT2}
    assert needed(checks="typos", search="greedy") == {names.ENCODER}
    assert needed(checks="own,format,context,names,identity,evasion") == set()
