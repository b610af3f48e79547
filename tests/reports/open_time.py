"""How long a report of 10,000 findings takes to open: `python -m tests.reports.open_time`."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from auditor.reports import write_report
from tests.reports import samples
from tests.reports.browser import chromium

RUNS = 5


def seconds_to_open(browser, path):
    """Wall time until the first findings are drawn, and the CPU time of the page's process."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    started = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector(".finding")
    wall = time.perf_counter() - started
    metrics = session.send("Performance.getMetrics")["metrics"]
    page.close()
    return wall, next(each["value"] for each in metrics if each["name"] == "ProcessTime")


def main():
    with TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder, "index.html")
        for tail in ("", " And the review goes on." * 52):
            target = samples.target(count=10_000)
            for finding in target.findings:
                finding.original += tail
                finding.edited += tail
            write_report(samples.report(target), path.parent)
            walls, cpus = zip(*(seconds_to_open(browser, path) for _ in range(RUNS)), strict=True)
            print(
                f"{median(len(each.original) for each in target.findings):.0f} characters a text: "
                f"{path.stat().st_size / 1e6:.1f} MB, "
                f"wall {median(walls):.2f} s, CPU {median(cpus):.2f} s"
            )


if __name__ == "__main__":
    main()
