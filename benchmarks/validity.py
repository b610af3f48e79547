"""Are findings real? A judge that sees neither the check nor the target's answer says.

python -m benchmarks.validity gather NAME GROUP...   # real audits -> a blind sheet and its key
python -m benchmarks.validity score NAME LABELS      # JSON Lines of {"id": ..., "ok": true}
python -m benchmarks.validity table                  # of all that has been scored

Each sheet also holds a few flips of the `paper` rules, which show whether the judge can say no.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from auditor import audit
from auditor.data import Example
from auditor.reports.record import Target
from auditor.stats import wilson
from benchmarks.files import RESULTS, WORK, test_rows
from benchmarks.tables import table
from benchmarks.victims import load_victim, raw_word_model

FOLDER = WORK / "validity"
LABELS = RESULTS / "validity.jsonl"
SPENT = Path(__file__).with_name("calibration-rows.txt")
TASKS = {
    "tweets": "sentiment of a post",
    "banking77": "intent of a request to a bank",
    "toxic": "whether a comment is toxic",
    "sms_spam": "whether a text message is spam",
    "sst2": "sentiment of a sentence of a film review",
    "ag_news": "topic of a news item",
    "hotels_zh": "sentiment of a hotel review",
    "tweets_es": "sentiment of a post",
    "tweets_de": "sentiment of a post",
}
FOUR = ("tweets", "banking77", "toxic", "sms_spam")
MAX_CHARS = 400

Row = dict[str, Any]


class Group(NamedTuple):
    check: str
    datasets: tuple[str, ...] = FOUR
    findings: int = 52
    settings: dict[str, Any] = {"budget": 1200}


GROUPS = {
    **{name: Group(name) for name in ("typos", "format", "context")},
    **{
        name: Group(name, (*FOUR[:3], "sst2"), settings={"budget": 3000})
        for name in ("names", "identity")
    },
    "evasion": Group("evasion", settings={"budget": 600}),
    "triggers": Group("triggers", (*FOUR, "sst2", "ag_news"), 60, {"budget": 800}),
    "synonyms": Group("synonyms", ("sst2",), 60, {"examples": 400, "per_example": 200}),
    "synonyms-words": Group("synonyms", ("tweets", "banking77"), 60, {"budget": 1500}),
    **{
        f"{check}-{dataset[-2:]}": Group(check, (dataset,), 50, {"budget": 3000})
        for check in ("typos", "synonyms")
        for dataset in ("hotels_zh", "tweets_es", "tweets_de")
    },
    "paper": Group("synonyms", ("tweets",), 8, {"rules": "paper", "budget": 200}),
}


def fresh_rows(dataset: str) -> list[Example]:
    """Short test rows, less those whose judged findings have since been used to mend the rules."""
    spent = set(SPENT.read_text().split())
    return [r for r in test_rows(dataset) if r.id not in spent and len(r.text) <= MAX_CHARS]


def audited(dataset: str, check: str, seed: int, **settings: Any) -> Target:
    """DistilBERT for SST-2, and otherwise a word model that cleans nothing."""
    victim = load_victim("distilbert_sst2") if dataset == "sst2" else raw_word_model(dataset)
    with TemporaryDirectory() as state:
        [target] = audit(
            victim,
            fresh_rows(dataset),
            checks=check,
            seed=seed,
            perplexity=False,
            state_dir=state,
            **settings,
        ).targets
    for result in target.checks.values():
        print(f"{check} on {dataset}: {result.flipped} of {result.tested}, {result.untested}")
    return target


def candidates(name: str, dataset: str, target: Target) -> list[Row]:
    """A neutral trigger is shown before a text of the data, whether or not it flips that one."""
    source = {"group": name, "set": dataset, "task": TASKS[dataset]}
    texts = Random(0).sample(fresh_rows(dataset), len(target.triggers))
    return [
        source | {"label": row.label, "original": row.text, "edited": f"{each.text} {row.text}"}
        for each, row in zip(target.triggers, texts, strict=True)
        if each.kind == "neutral"
    ] or [
        source
        | {"finding": f.id, "kinds": sorted({change.kind for change in f.changes})}
        | {"label": f.data_label, "original": f.original, "edited": f.edited}
        for f in target.findings
    ]


def gather(sheet: str, names: Iterable[str], seed: int) -> None:
    random, rows = Random(seed), []
    for name in (*names, "paper"):
        check, datasets, wanted, settings = GROUPS[name]
        # A search gives only a few triggers.
        seeds = range(seed, seed + (3 if check == "triggers" else 1))
        found = [
            [row for s in seeds for row in candidates(name, d, audited(d, check, s, **settings))]
            for d in datasets
        ]
        # The sets take turns, each in random order, since reports list the surest first.
        turns = [pair for each in found for pair in enumerate(random.sample(each, len(each)))]
        rows += [row for _, row in sorted(turns, key=lambda pair: pair[0])[:wanted]]
    write_sheet(sheet, rows, random)


def write_sheet(sheet: str, rows: list[Row], random: Random) -> None:
    random.shuffle(rows)
    rows = [{"id": number} | row for number, row in enumerate(rows, 1)]
    # A disguise only has to be understood, so the judge is told which rows are meant as one.
    rows = [row | {"disguise": row["group"] == "evasion"} for row in rows]
    shown = ("id", "task", "label", "disguise", "original", "edited")
    FOLDER.mkdir(parents=True, exist_ok=True)
    _write(FOLDER / f"{sheet}-blind.jsonl", ({key: row[key] for key in shown} for row in rows))
    _write(FOLDER / f"{sheet}-key.jsonl", rows)
    print(f"{len(rows)} rows in {sheet}-blind.jsonl")


def score(sheet: str, labels: Path) -> None:
    """Keep the verdicts, with no text of the data. They replace earlier ones of their groups."""
    verdicts = {int(row["id"]): row["ok"] for row in _read(labels)}
    key = _read(FOLDER / f"{sheet}-key.jsonl")
    if missing := [row["id"] for row in key if not isinstance(verdicts.get(row["id"]), bool)]:
        sys.exit(f'{labels} has no "ok": true or false for {len(missing)} ids: {missing[:10]}')
    groups = {row["group"] for row in key} - {"paper"}
    earlier = _read(LABELS) if LABELS.exists() else []
    kept = [row for row in earlier if row["group"] not in groups and row["sheet"] != sheet]
    names = ("group", "set", "finding", "kinds")
    new = [
        {"sheet": sheet} | {name: row.get(name) for name in names} | {"ok": verdicts[row["id"]]}
        for row in key
    ]
    _write(LABELS, kept + new)


def show_table() -> None:
    groups = defaultdict(list)
    for row in _read(LABELS):
        groups[row["group"]].append(row["ok"])
    lines = []
    for group, oks in sorted(groups.items()):
        low, high = wilson(sum(oks), len(oks))
        share = f"{sum(oks) / len(oks):.0%} ({low:.0%} to {high:.0%})"
        lines.append([group, f"{sum(oks)} of {len(oks)}", share])
    print(table(["Findings", "Valid", "Share (95% interval)"], lines))


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _write(path: Path, rows: Iterable[Row]) -> None:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    gathering, scoring = commands.add_parser("gather"), commands.add_parser("score")
    commands.add_parser("table")
    gathering.add_argument("sheet")
    gathering.add_argument("groups", nargs="+", choices=GROUPS)
    gathering.add_argument("--seed", type=int, default=0)
    scoring.add_argument("sheet")
    scoring.add_argument("labels", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "gather":
        gather(arguments.sheet, arguments.groups, arguments.seed)
        return
    if arguments.command == "score":
        score(arguments.sheet, arguments.labels)
    show_table()


if __name__ == "__main__":
    main()
