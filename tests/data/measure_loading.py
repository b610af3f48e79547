"""Print CPU time and peak memory of loading a million rows in each format.

python -m tests.data.measure_loading
"""

import csv
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from auditor.data import load_dataset

ROWS = 1_000_000
LOAD = """
import re, sys, time
from auditor.data import load_dataset
rows = len(load_dataset(sys.argv[1]).examples)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{rows:,} rows, {time.process_time():.1f} s, {peak / 1000:.0f} MB", flush=True)
"""


def write_files(folder):
    sample = cycle(load_dataset("sample").examples)
    rows = [(f"{row.text} {n}", row.label) for n, row in zip(range(ROWS), sample, strict=False)]
    with (folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    with (
        (folder / "rows.csv").open("rb") as file,
        gzip.open(folder / "rows.csv.gz", "wb", 1) as out,
    ):
        shutil.copyfileobj(file, out)
    lines = [json.dumps({"text": text, "label": label}) for text, label in rows]
    (folder / "rows.jsonl").write_text("\n".join(lines))
    (folder / "rows.json").write_text(f"[{','.join(lines)}]")
    texts, labels = zip(*rows, strict=True)
    (folder / "rows.txt").write_text("\n".join(texts))
    table = pyarrow.table({"text": texts, "label": labels})
    pyarrow.parquet.write_table(table, folder / "rows.parquet")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [("text", "label"), *rows]:
        sheet.append(row)
    book.save(folder / "rows.xlsx")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for path in sorted(Path(folder).iterdir()):
            print(f"{path.name}: ", end="", flush=True)
            subprocess.run([sys.executable, "-c", LOAD, path], check=True)
