"""Writes the files beside it. They are the output of commit f3662d0, and must stay so.

With that commit checked out in OLD: PYTHONPATH=OLD python tests/verdict/released/make.py
"""

import json
import shutil
import sqlite3
import time
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from pinned import Pinned

from auditor.cli import main

HERE = Path(__file__).resolve().parent
AUDIT = ["--target", "pinned", "--dataset", "sample", "--state-dir", "s"]

with TemporaryDirectory() as folder, chdir(folder):
    with patch("time.gmtime", return_value=time.gmtime(time.time() - 86400)):
        method = ["--checks", "synonyms,typos", "--budget", "1100", "--examples", "100"]
        assert main([*AUDIT, *method, "--max-flip-rate", "1"]) == 0
    shutil.copy("audit-report/report.json", HERE)
    [target] = json.loads((HERE / "report.json").read_text())["targets"]
    first, second = (finding["id"] for finding in target["findings"][:2])
    verdicts = {"format": 1, "verdicts": {first: False, second: True}}
    (HERE / "verdicts.json").write_text(json.dumps(verdicts, indent=1) + "\n")

    Pinned.dies_after = len(Pinned.asked) + 20
    assert main([*AUDIT, "--budget", "200", "--checks", "typos", "--seed", "1"]) == 3
    with closing(sqlite3.connect("s/state.sqlite")) as db:
        [version] = db.execute("PRAGMA user_version").fetchone()
        lines = [*db.iterdump(), f"PRAGMA user_version = {version};"]
    (HERE / "state.sql").write_text("\n".join(lines) + "\n")
