"""Retake docs/report.png: `python -m tests.reports.screenshot [REPORT]`.

Without a report it runs the audit that the picture shows.
"""

import subprocess
import sys
import sysconfig
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from auditor.reports import read_report, write_report
from tests.reports.browser import chromium

PICTURE = Path(__file__).parents[2] / "docs" / "report.png"
TARGET = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def audit(folder):
    command = [Path(sysconfig.get_path("scripts"), "audit"), "--target", TARGET]
    command += ["--dataset", "sample", "--budget", "1000", "--state-dir", "state"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "audit-report"


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_report(read_report(Path(sys.argv[1]) if sys.argv[1:] else audit(folder)), folder)
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1200, "height": 1034})
            page.goto((folder / "index.html").as_uri())
            picture = Image.open(BytesIO(page.screenshot()))
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
