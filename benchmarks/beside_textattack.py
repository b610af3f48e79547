"""Time whole processes: TextAttack's PWWS and the `audit` command, on the same rows and model.

python -m benchmarks.beside_textattack --python TEXTATTACK_ENV/bin/python
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pydantic import BaseModel

from auditor.reports import read_report
from benchmarks.files import WORK, test_rows
from benchmarks.victims import FROM_HUB

MODEL = FROM_HUB["distilbert_sst2"]
ROWS = 80
LIMIT = 25
TOOLS = ("pwws", "guided")
RETURNS = ("labels", "scores")


class Timed(BaseModel):
    tested: int
    flipped: int
    sent: int
    """All texts that the model received, first labels and confirmations included."""
    cpu_seconds: float
    wall_seconds: float


def kept(tool: str, returns: str) -> Path:
    return WORK / "runs" / f"process-{tool}-{returns}.json"


def measure(tool: str, returns: str, python: str, folder: Path) -> Timed:
    rows = folder / "rows.jsonl"
    lines = [{"text": row.text.lower(), "label": row.label} for row in test_rows("sst2")[:ROWS]]
    rows.write_text("".join(json.dumps(line) + "\n" for line in lines))
    command = _pwws(python, rows, returns) if tool == "pwws" else _audit(rows, returns)
    before, started = os.times(), time.monotonic()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    wall = time.monotonic() - started
    after = os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    if tool == "pwws":
        counts = json.loads(output.splitlines()[-1])
    else:
        [target] = read_report(folder / "report" / "report.json").targets
        check = target.checks["synonyms"]
        counts = {"tested": check.tested, "flipped": check.flipped, "sent": target.budget.sent}
    return Timed(**counts, cpu_seconds=cpu, wall_seconds=wall)


def _pwws(python: str, rows: Path, returns: str) -> list[str]:
    from huggingface_hub import hf_hub_download

    # TextAttack moves the hub's cache, so it gets the model as a folder.
    for name in ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors"):
        model = Path(hf_hub_download(MODEL, name)).parent
    return [python, "-P", str(Path(__file__).with_name("pwws.py")), str(model), str(rows), returns]


def _audit(rows: Path, returns: str) -> list[str]:
    flags = {
        "target": f"hf:{MODEL}",
        "dataset": rows,
        "checks": "synonyms",
        "rules": "paper",
        "examples": ROWS,
        "per-example": LIMIT,
        "state-dir": rows.with_name("state"),
        "out": rows.with_name("report"),
    }
    # PWWS reports no perplexity either.
    switches = ["--no-perplexity", *(["--labels-only"] if returns == "labels" else [])]
    return [sys.executable, "-m", "auditor", *(f"--{k}={v}" for k, v in flags.items()), *switches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="the Python that has TextAttack")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--returns", nargs="+", choices=RETURNS, default=RETURNS)
    arguments = parser.parse_args()
    for returns in arguments.returns:
        for tool in arguments.tools:
            with tempfile.TemporaryDirectory() as folder:
                timed = measure(tool, returns, arguments.python, Path(folder))
            kept(tool, returns).parent.mkdir(parents=True, exist_ok=True)
            kept(tool, returns).write_text(timed.model_dump_json())
            print(tool, returns, timed, flush=True)


if __name__ == "__main__":
    main()
