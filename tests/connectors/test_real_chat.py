"""The `chat` preset against `transformers serve`, through the command."""

import asyncio
import os
import subprocess
import sys

import pytest

from auditor.reports import read_report
from tests.connectors import programs

PYTHON = os.environ.get("AUDIT_CHAT_PYTHON")
BUDGET = 40

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not PYTHON, reason="its environment is missing: see CONTRIBUTING.md"),
]


async def audit(model, folder, capfd):
    """Returns the finished command, and the number of answers in the server's own log."""
    serve = ["-m", "transformers.cli.transformers", "serve", model]
    serve += ["--device", "cpu", "--dtype", "float32"]
    config = folder / "audit.toml"
    command = [sys.executable, "-m", "auditor", "--target", "chat", "--dataset", "sample"]
    command += ["--checks", "typos", "--budget", str(BUDGET)]
    command += ["--config", config, "--out", folder / "out"]
    async with programs.serving(PYTHON, folder, *serve) as url:
        config.write_text(
            f'[targets.chat]\nurl = "{url}/v1/chat/completions"\n'
            f'preset = "chat"\nmodel = "{model}"\nparameters = {{ max_tokens = 4 }}\n'
        )
        done = await asyncio.to_thread(
            subprocess.run, command, capture_output=True, text=True, timeout=900
        )
    logged = "".join(capfd.readouterr()).count('"POST /v1/chat/completions HTTP/1.1" 200')
    print(done.stdout, done.stderr, f"The server logged {logged} answers.", sep="\n")
    return done, logged


async def test_an_audit_of_a_real_chat_server(tmp_path, capfd):
    done, logged = await audit("HuggingFaceTB/SmolLM2-360M-Instruct", tmp_path, capfd)
    assert done.returncode == 0
    [target] = read_report(tmp_path / "out").targets
    assert BUDGET / 2 < target.budget.sent == logged <= BUDGET
    assert target.budget.failed == target.budget.refused == 0
    assert target.accuracy.rate > 0.5 and target.checks["typos"].tested


async def test_a_model_that_ignores_the_prompt_is_inconclusive(tmp_path, capfd):
    done, logged = await audit("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path, capfd)
    assert done.returncode == 3 and "is not one of negative, positive" in done.stdout
    [target] = read_report(tmp_path / "out").targets
    assert 0 < target.budget.refused == target.budget.sent == logged < BUDGET
