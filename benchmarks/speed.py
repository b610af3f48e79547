"""Times whole audits as a user runs them: a new process, an empty state folder, models on disk.

A case is CHECK-TARGET-DATA-BUDGET, such as all-distilbert-tweets-5000.
"""

import argparse
import asyncio
import json
import os
import pty
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.budgets.store import Store
from auditor.reports import read_report
from benchmarks import loopback
from benchmarks.files import WORK, fill_cache, train_rows
from benchmarks.victims import FROM_HUB

DISTILBERT = f"hf:{FROM_HUB['distilbert_sst2']}"
NO_QUOTA = {"rate": 1_000_000}
TARGETS = """TARGET is distilbert, python (an instant function), thousand (one with 1,000 classes),
url (an instant server), quota (a slow server at 10 requests a second), random (BERT-base and all
language models with random weights: no download), or one of benchmarks.services. DATA is a name,
million, thousand (labelled by that target), or made (from the bundled sample)."""

Flags = dict[str, object]


@asynccontextmanager
async def target_of(kind: str, folder: Path) -> AsyncIterator[tuple[str, Flags, dict[str, str]]]:
    """The target, its flags, and the audit's environment."""
    unlabelled: Flags = {"label_column": "none"}
    if kind == "distilbert":
        yield DISTILBERT, {}, {}
    elif kind == "python":
        yield "python:benchmarks.loopback:classify", unlabelled, {}
    elif kind == "thousand":
        yield "python:benchmarks.loopback:one_of_a_thousand", {}, {}
    elif kind in ("url", "quota"):
        with loopback.server(slow=kind == "quota") as url:
            yield url, unlabelled | ({"rate": 10} if kind == "quota" else {}), {}
    elif kind == "random":
        from benchmarks import stand_ins

        hub = stand_ins.write_language_models(folder / "hub")
        spec = f"hf:{stand_ins.write_classifier(folder / 'bert', balanced=True)}"
        yield spec, unlabelled, {"HF_HUB_CACHE": str(hub), "HF_HUB_OFFLINE": "1"}
    else:
        from benchmarks.services import prepared

        async with prepared(kind, folder) as (spec, service):
            yield spec, unlabelled | (NO_QUOTA if service else {}), {}


def data_of(name: str, folder: Path) -> str:
    if name == "made":
        from benchmarks import stand_ins

        return str(stand_ins.write_texts(folder / "texts.jsonl", 50_000))
    if name == "thousand":
        texts = [row.text for row in train_rows("tweets")[:20_000]]
        labelled = zip(texts, loopback.one_of_a_thousand(texts), strict=True)
        path = folder / "thousand.jsonl"
        path.write_text("".join(json.dumps({"text": t, "label": c}) + "\n" for t, c in labelled))
        return str(path)
    if name != "million":
        return name
    path = WORK / "million.jsonl"
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        rows = enumerate(islice(cycle(train_rows("tweets")), 1_000_000))
        path.write_text("".join(json.dumps({"text": f"{r.text} {n}"}) + "\n" for n, r in rows))
    return str(path)


def timed(arguments: list[str], environment: dict[str, str]) -> tuple[float, float, float | None]:
    """Seconds, peak gigabytes, and the seconds until a terminal shows the first finding."""
    screen, terminal = pty.openpty()
    started, first, shown = time.monotonic(), None, b""
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=terminal, stderr=terminal, env=os.environ | environment
    )
    os.close(terminal)
    with suppress(OSError):  # The terminal closes with the process.
        while more := os.read(screen, 1 << 16):
            shown = shown[-4000:] + more
            if first is None and b"Found:" in shown:
                first = time.monotonic() - started
    os.close(screen)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(shown.decode(errors="replace"))
    return time.monotonic() - started, usage.ru_maxrss / 1e6, first


async def run(case: str, folder: Path, *, api: bool, cached: int) -> None:
    check, kind, data, budget = case.split("-")
    dataset = data_of(data, folder)
    with closing(Store(folder / "state")) as store:
        fill_cache(store, cached)
    async with target_of(kind, folder) as (target, flags, environment):
        flags |= {"budget": budget, "state_dir": f"{folder}/state", "out": f"{folder}/out"}
        flags |= {} if check == "all" else {"checks": check}
        arguments = ["-m", "auditor", "--target", target, "--dataset", dataset]
        arguments += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        if api:
            arguments = ["-c", f"import auditor; auditor.audit({target!r}, {dataset!r}, **{flags})"]
        seconds, peak, first = await asyncio.to_thread(timed, arguments, environment)
    [result] = read_report(folder / "out").targets
    sent = result.budget.sent
    print(
        f"| {case} | {seconds:.0f} | {peak:.2f} | {'' if first is None else round(first)} | "
        f"{sent} | {sent / seconds:.0f} | {len(result.findings)} | {len(result.triggers)} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=TARGETS)
    parser.add_argument("cases", nargs="+", metavar="CASE")
    parser.add_argument("--api", action="store_true", help="call the Python API, not the command")
    parser.add_argument("--cached", type=int, default=0, help="other answers in the cache")
    arguments = parser.parse_args()
    print("| Case | Seconds | Peak GB | First finding | Sent | A second | Findings | Triggers |")
    for case in arguments.cases:
        with TemporaryDirectory() as folder:
            asyncio.run(run(case, Path(folder), api=arguments.api, cached=arguments.cached))


if __name__ == "__main__":
    main()
