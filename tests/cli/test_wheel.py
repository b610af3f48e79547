"""The built wheel holds everything, and runs outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from auditor.reports import read_report

ROOT = Path(__file__).parents[2]
MODEL = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def test_the_wheel_audits_a_real_model_with_every_check(tmp_path):
    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for folder in "auditor", "budgets", "connectors", "reports":
        shutil.copytree(ROOT / folder, source / folder, symlinks=True)
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"auditor", "text_auditor"}

    # Users' projects own these import names.
    work.mkdir()
    for name in "budgets", "connectors", "reports":
        (work / f"{name}.py").write_text("raise ImportError")
    script = (
        "import auditor.cli as cli, sys; assert sys.argv.pop(1) in cli.__file__; exit(cli.main())"
    )
    flags = ["--target", MODEL, "--dataset", "sample", "--budget", "1500"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    subprocess.run(
        [sys.executable, "-c", script, site, *flags], cwd=work, env=environment, check=True
    )

    [target] = read_report(work / "audit-report").targets
    assert target.budget.sent <= 1500 and target.faults and target.triggers
    assert all(check.tested > 20 for check in target.checks.values())
