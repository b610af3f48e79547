"""Where the benchmarks read their data and keep what they have computed."""

import gzip
import json
import os
from itertools import islice
from pathlib import Path

from auditor.budgets import cache
from auditor.budgets.store import Store
from auditor.data.example import Example
from auditor.errors import InputError

WORK = Path(__file__).parent / "work"
RESULTS = Path(__file__).parent / "results"
PAGES = Path(__file__).parent


def data_file(dataset: str, name: str) -> Path:
    folder = os.environ.get("AUDIT_DATA_DIR")
    if not folder:
        raise InputError(f"Set AUDIT_DATA_DIR to the folder that holds {dataset}/{name}.")
    return Path(folder, dataset, name)


def train_rows(dataset: str) -> list[Example]:
    with gzip.open(data_file(dataset, "train.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [_example(line) for line in lines]


def test_rows(dataset: str) -> list[Example]:
    with data_file(dataset, "test.jsonl").open(encoding="utf-8") as lines:
        return [_example(line) for line in lines]


def fill_cache(store: Store, answers: int) -> None:
    """Give a new state folder's first target that many answers to other texts."""
    step = 2**128 // (answers + 1)
    values = (((n * step).to_bytes(16), '["positive",null,false]') for n in range(answers))
    while part := list(islice(values, 100_000)):
        cache.put(store, 1, 0, part)


def _example(line: str) -> Example:
    row = json.loads(line)
    return Example(row.get("text") or row["hypothesis"], row.get("premise"), row["label"])
