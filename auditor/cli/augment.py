"""`audit augment`, which writes training rows and sends nothing."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pydantic import Field, FilePath

from auditor.audits import augment as augmenting
from auditor.audits.config import read_config
from auditor.cli.arguments import Arguments
from auditor.cli.saved import read_reviewed
from auditor.data import load_dataset
from auditor.errors import InputError
from auditor.reports import plain
from auditor.reports.export import Row, check_replaceable, write_rows
from auditor.reports.reading import report_file
from auditor.validation import Strict, validated

_SOURCE = "fault"
_COLUMNS = ("text_column", "label_column", "context_column", "label")


class _Settings(Strict):
    rows: int | None = Field(None, gt=0, le=augmenting.MOST_ROWS)
    seed: int = 0
    config: Path | None = None
    synonyms: FilePath | None = None


def augment(arguments: Arguments) -> int:
    given = {name: arguments[name] for name in _Settings.model_fields if name in arguments}
    settings, out = validated(_Settings, given), arguments["out"]
    report = read_reviewed(arguments["report"], arguments.get("verdicts"))
    dataset = load_dataset(arguments["dataset"], **{name: arguments.get(name) for name in _COLUMNS})
    _spare(out, {"data set": arguments["dataset"], "report": report_file(arguments["report"])})
    check_replaceable(out, _SOURCE)
    tables = read_config(settings.config).checks
    made = augmenting.augment(
        report,
        dataset,
        rows=settings.rows,
        seed=settings.seed,
        tables=tables,
        synonyms=settings.synonyms,
    )
    rows: list[Row] = [
        {**row._asdict(), "check": aim.check, _SOURCE: aim.title} for row, aim in made.rows
    ]
    write_rows(rows, out, _SOURCE)
    # A fault's title may quote the data, so only checks are named.
    counts = Counter(aim.check for _, aim in made.rows).most_common()
    by_check = ", ".join(f"{check}: {count:,}" for check, count in counts)
    for line in (*dataset.notes, *made.notes, f"Wrote {len(rows):,} rows to {out} ({by_check})."):
        print(plain(line))
    print("Train on them together with your own rows, then audit with another --seed.")
    return 0


def _spare(out: Path, inputs: dict[str, str | Path]) -> None:
    for name, path in inputs.items():
        with suppress(OSError):  # A file that is not there is not the same.
            if out.samefile(os.path.expanduser(path)):  # noqa: PTH111 (as the data is read)
                raise InputError(f"{out} is the {name}. Pass another --out.")
