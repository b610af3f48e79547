import json

import pytest

from auditor.cli import main
from auditor.reports import read_report


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `audit --checks typos` on rows. Gives the exit code and the target's record."""
    monkeypatch.chdir(tmp_path)

    def run(target, rows, flags="", out="out"):
        lines = (json.dumps({"text": text, "label": label}) for text, label in rows)
        (tmp_path / "data.jsonl").write_text("\n".join(lines))
        words = ["--target", target, "--dataset", "data.jsonl", "--out", out, *flags.split()]
        words += [] if "--checks" in words or "--baseline" in words else ["--checks", "typos"]
        return main([*words, "--batch-size", "16"]), read_report(out).targets[0]

    return run
