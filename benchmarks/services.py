"""Audit each kind of target through the `audit` command, and compare the books.

python -m benchmarks.services [--only KIND ...] [flags for `audit`]

Google and Aliyun are the loopback servers of the tests, with a model trained on the data set's
training rows behind them. Prints a Markdown table, and fails if a ledger differs from a server.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import isclose
from pathlib import Path
from typing import Any

from auditor.connectors.allen_setup import default_interpreter
from benchmarks.files import WORK, train_rows
from tests.connectors.aliyun_server import KEYS, USD_PER_CALL, aliyun_server
from tests.connectors.google_server import google_server
from tests.connectors.model import NaiveBayes, train_fasttext
from tests.connectors.programs import train_allennlp
from tests.connectors.servers import Service

DATASETS = {
    "google": "tweets",
    "aliyun": "amazon",
    "fasttext": "yelp",
    "allennlp": "sst2",
    "toxic-bert": "toxic",
}
TRAINING_ROWS = 5000


@asynccontextmanager
async def prepared(kind: str, folder: Path) -> AsyncIterator[tuple[str, Service | None]]:
    """The target's spec, and the server that keeps its own count, if there is one."""
    rows = [(row.text, row.label) for row in train_rows(DATASETS[kind])[:TRAINING_ROWS]]
    if kind == "google":
        async with google_server(NaiveBayes(rows)) as service:
            os.environ["AUDIT_GOOGLE_ENDPOINT"] = service.url
            yield kind, service
    elif kind == "aliyun":
        (folder / "audit.toml").write_text(f"[targets.aliyun]\nprice = {USD_PER_CALL}\n")
        async with aliyun_server(NaiveBayes(rows)) as service:
            os.environ.update(KEYS, AUDIT_ALIYUN_ENDPOINT=service.url)
            yield kind, service
    elif kind == "fasttext":
        yield f"fasttext:{train_fasttext(folder, rows)}", None
    elif kind == "allennlp":
        python = os.environ.get("AUDIT_ALLENNLP_PYTHON") or default_interpreter()
        yield f"allennlp:{train_allennlp(python, folder, rows, epochs=2)}", None
    else:
        yield "hf:unitary/toxic-bert", None


async def audit(folder: Path, *arguments: str) -> bytes:
    command = [Path(sys.executable).with_name("audit"), *arguments, "--state-dir", "state"]
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    if process.returncode:
        sys.exit(f"{output.decode()}`audit {arguments[0]}` exited with {process.returncode}.")
    return output


async def measure(kind: str, flags: list[str]) -> bool:
    """Print the target's row, and say whether the books agree."""
    WORK.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"services-{kind}-", dir=WORK)).resolve()
    async with prepared(kind, folder) as (spec, service):
        job = ("run", "--target", spec, "--dataset", DATASETS[kind], "--budget", "5000", *flags)
        (folder / "summary.txt").write_bytes(await audit(folder, *job))
    (ledger,) = json.loads(await audit(folder, "ledger", "--json"))
    report: Any = json.loads((folder / "audit-report" / "report.json").read_bytes())
    (target,) = report["targets"]
    books = f"{service.requests}, {service.usd:.4f}" if service else ""
    cells = (kind, DATASETS[kind], ledger["budget"], f"{ledger['sent']}, {ledger['cost']:.4f}")
    found = (len(target["findings"]), len(target["triggers"]))
    print("|", " | ".join(map(str, (*cells, books, *found))), "|", flush=True)
    return ledger["sent"] == target["budget"]["sent"] <= ledger["budget"] and (
        service is None
        or (ledger["sent"] == service.requests and isclose(ledger["cost"], service.usd))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", nargs="+", choices=DATASETS, default=list(DATASETS))
    arguments, flags = parser.parse_known_args()
    print(
        "| Target | Data | Budget | Ledger: texts, USD | Server: texts, USD | Findings | Triggers |"
    )
    print("|---" * 7 + "|")
    agree = [asyncio.run(measure(kind, flags)) for kind in arguments.only]
    if not all(agree):
        sys.exit("A ledger differs from its report or its server.")


if __name__ == "__main__":
    main()
