"""Times whole audits as a user runs them: a new process, an empty state folder, models on disk.

Name cases to run only those. `--api` calls the Python API instead of the command.
"""

import argparse
import json
import os
import pty
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.reports import read_report
from benchmarks.files import WORK, train_rows
from benchmarks.loopback import server
from benchmarks.victims import FROM_HUB

DISTILBERT = f"hf:{FROM_HUB['distilbert_sst2']}"
FUNCTION = "python:benchmarks.loopback:classify"
URL, SLOW_URL, MILLION = "instant URL", "slow URL", "a million rows"

CASES: dict[str, tuple[str, str, dict[str, object]]] = {
    "default": (DISTILBERT, "tweets", {"budget": 5000}),
    "quota": (SLOW_URL, "tweets", {"budget": 5000, "rate": 10}),
    "small": (DISTILBERT, "tweets", {"budget": 500}),
    "million": (FUNCTION, MILLION, {"budget": 500, "checks": "typos"}),
} | {
    f"{check}-{name}-{dataset}-{budget}": (target, dataset, {"budget": budget, "checks": check})
    for check in ("synonyms", "typos", "triggers")
    for name, target in (("hf", DISTILBERT), ("python", FUNCTION), ("url", URL))
    for dataset in ("tweets", "imdb")
    for budget in (500, 5000, 100_000)
}


def million_rows() -> Path:
    path = WORK / "million.jsonl"
    if not path.exists():
        rows = enumerate(islice(cycle(train_rows("tweets")), 1_000_000))
        path.write_text("".join(json.dumps({"text": f"{r.text} {n}"}) + "\n" for n, r in rows))
    return path


def run(case: str, *, api: bool) -> None:
    target, dataset, flags = CASES[case]
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        flags = flags | {"state_dir": f"{folder}/state", "out": f"{folder}/out"}
        if target != DISTILBERT:
            flags["label_column"] = "none"
        if target in (URL, SLOW_URL):
            target = stack.enter_context(server(slow=target == SLOW_URL))
        if dataset == MILLION:
            dataset = str(million_rows())
        command = ["-m", "auditor", "--target", target, "--dataset", dataset]
        command += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        if api:
            command = ["-c", f"import auditor; auditor.audit({target!r}, {dataset!r}, **{flags})"]
        screen, terminal = pty.openpty()
        started, first = time.monotonic(), None
        process = subprocess.Popen([sys.executable, *command], stdout=terminal, stderr=terminal)
        os.close(terminal)
        with suppress(OSError):  # The terminal closes with the process.
            while shown := os.read(screen, 1 << 16):
                if first is None and b"Found:" in shown:
                    first = time.monotonic() - started
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - started
        [result] = read_report(Path(folder, "out")).targets
    print(
        f"| {case} | {seconds:.0f} | {usage.ru_utime + usage.ru_stime:.0f} | "
        f"{usage.ru_maxrss / 1e6:.2f} | {'' if first is None else round(first)} | "
        f"{result.budget.sent} | {len(result.findings)} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--api", action="store_true")
    arguments = parser.parse_args()
    print("| Case | Seconds | CPU seconds | Peak GB | First finding (s) | Sent | Findings |")
    for case in arguments.cases or CASES:
        run(case, api=arguments.api)


if __name__ == "__main__":
    main()
