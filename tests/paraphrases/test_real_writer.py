"""The whole path with `transformers serve` and a small model as the writer."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

from auditor.reports import read_report
from tests.connectors import programs
from tests.connectors.test_real_chat import PYTHON, pytestmark  # noqa: F401
from tests.counting import serving

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
TEXTS = [
    "The film was dull.",
    "The staff were very kind.",
    "My parcel came late.",
]


async def test_an_audit_with_a_real_writer(tmp_path, capfd):
    serve = ["-m", "transformers.cli.transformers", "serve", MODEL]
    serve += ["--device", "cpu", "--dtype", "float32"]
    config, data, out = (tmp_path / name for name in ("audit.toml", "data.jsonl", "out"))
    data.write_text("\n".join(json.dumps({"text": text}) for text in TEXTS))
    command = [sys.executable, "-m", "auditor", "--dataset", data, "--checks", "paraphrases"]
    command += ["--writer", "small", "--budget", "100", "--config", config, "--out", out]
    with serving() as target:
        async with programs.serving(PYTHON, tmp_path, *serve) as url:
            config.write_text(
                f'[writers.small]\nurl = "{url}/v1/chat/completions"\nmodel = "{MODEL}"\n'
                "parameters = { max_tokens = 80 }\nconcurrency = 1\nbudget = 9\n"
            )
            done = await asyncio.to_thread(
                subprocess.run, [*command, "--target", target.url], capture_output=True, text=True
            )
    logged = "".join(capfd.readouterr()).count('"POST /v1/chat/completions HTTP/1.1" 200')
    saved = Path(out, "rewordings.jsonl").read_text()
    print(done.stdout, done.stderr, saved, f"The server logged {logged} answers.", sep="\n")
    report, lines = read_report(out), [json.loads(line) for line in saved.splitlines()]
    assert len(TEXTS) <= report.writer.budget.sent == logged <= 9
    assert lines and {line["text"] for line in lines} <= set(TEXTS)
    accepted = {edited for line in lines for edited in line.get("accepted", [])}
    assert {finding.edited for finding in report.targets[0].findings} <= accepted
