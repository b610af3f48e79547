"""Audits on a real two-node Ray cluster. CONTRIBUTING.md gives the command."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

TEXTS = [
    "The staff were friendly and the room was very clean.",
    "I really loved the film, although it started slowly.",
    "The parcel arrived late and the box was badly damaged.",
    "A good meal at a fair price, served quickly.",
    "The battery died after a week and nobody answered my emails.",
    "It is a nice story, but the ending is too long.",
    "We had a wonderful evening and will certainly come back.",
    "The sound is poor and the buttons often stick.",
]
FUNCTION = ["--target", f"python:{Path(__file__).with_name('model.py')}:predict"]
PAPER = [*FUNCTION, "--rules", "paper", "--batch-size", "4", "--no-perplexity"]
ROOMY = [*PAPER, "--per-example", "20", "--budget", "1000"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("Ray is started only in a network namespace that has nothing but loopback")
    from huggingface_hub.constants import HF_HOME

    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # Or the head asks for cloud metadata.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", HF_HOME)
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Use loopback, and seek no route.
        from ray.cluster_utils import Cluster

        nodes = Cluster()
        try:
            for _ in range(2):
                nodes.add_node(num_cpus=1, include_dashboard=False)
            yield nodes
        finally:
            nodes.shutdown()


def start(folder, *arguments, orders=()):
    folder.mkdir()
    (folder / "data.txt").write_text("\n".join(TEXTS))
    for order in orders:
        (folder / order).touch()
    command = [Path(sys.executable).with_name("audit"), "--dataset", "data.txt"]
    command += ["--checks", "synonyms,typos", "--state-dir", "state", *arguments]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def finish(folder, process):
    try:
        errors = process.communicate(timeout=400)[1]
    finally:
        process.kill()
    report = folder / "audit-report" / "report.json"
    assert report.exists(), errors
    report = json.loads(report.read_text())
    assert report["status"] == "complete", errors
    return report["targets"][0]


def run(folder, *arguments, orders=()):
    return finish(folder, start(folder, *arguments, orders=orders))


def received(folder):
    """The process that got each text."""
    return (folder / "received").read_text().split()


@pytest.fixture(scope="module")
def plain(cluster, tmp_path_factory):
    result = run(tmp_path_factory.mktemp("plain") / "audit", *ROOMY)
    assert result["findings"]
    return result


def test_findings_on_a_real_model_equal_a_plain_runs(cluster, tmp_path):
    model = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    arguments = ["--target", model, "--budget", "250"]
    here = run(tmp_path / "here", *arguments)
    there = run(tmp_path / "there", *arguments, "--ray", cluster.address)
    assert here["findings"]
    for part in ("findings", "checks", "budget"):
        assert there[part] == here[part]


def test_killed_replicas_lose_nothing(cluster, plain, tmp_path):
    folder = tmp_path / "audit"
    result = run(folder, *ROOMY, "--ray", cluster.address, orders=["die-after-20", "die-after-60"])
    assert result["findings"] == plain["findings"]
    assert result["checks"] == plain["checks"]
    assert len(set(received(folder))) == 4
    assert result["budget"]["sent"] == len(received(folder))
    assert result["budget"]["sent"] - plain["budget"]["sent"] == result["budget"]["failed"] > 0


def test_killed_replicas_never_pass_the_budget(cluster, tmp_path):
    folder = tmp_path / "audit"
    orders = [f"die-after-{count}" for count in (10, 30, 45)]
    tight = ["--examples", "8", "--budget", "120"]
    result = run(folder, *PAPER, *tight, "--ray", cluster.address, orders=orders)
    assert not list(folder.glob("die-after-*"))
    assert 110 <= len(received(folder)) == result["budget"]["sent"] <= 120


def test_a_fault_of_the_target_reads_as_in_a_plain_run(cluster, tmp_path):
    process = start(tmp_path / "audit", "--target", "python:absent:f", "--ray", cluster.address)
    errors = process.communicate(timeout=100)[1]
    assert process.returncode == 2
    assert "there is no module absent" in errors
    assert "Traceback" not in errors


def test_a_killed_node_loses_nothing(cluster, plain, tmp_path):
    folder = tmp_path / "audit"
    process = start(folder, *ROOMY, "--ray", cluster.address, orders=["hold"])
    while process.poll() is None and not (folder / "holding").exists():
        time.sleep(0.1)
    (node,) = cluster.worker_nodes
    cluster.remove_node(node, allow_graceful=False)
    # On a real machine the replica would go down with its node.
    os.kill(int((folder / node.node_id).read_text()), signal.SIGKILL)
    (folder / "hold").unlink()
    cluster.add_node(num_cpus=1, wait=False)
    result = finish(folder, process)
    assert result["findings"] == plain["findings"]
    assert result["budget"]["failed"] > 0
    assert len(received(folder)) <= result["budget"]["sent"]
