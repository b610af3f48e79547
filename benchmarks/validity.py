"""Do findings keep the meaning? And what do the rules cost?

python -m benchmarks.validity gather         # real audits -> a blind file and its key
python -m benchmarks.validity score LABELS   # JSON Lines of {"id": ..., "ok": true}
python -m benchmarks.validity rate           # DistilBERT on SST-2
python -m benchmarks.validity time
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from auditor import audit
from auditor.checks import load_check
from auditor.checks.base import EditCheck, Options
from auditor.data import Example
from auditor.languages import language
from auditor.languages.passage import Passage
from auditor.reports import terminal_summary
from auditor.stats import wilson
from benchmarks.files import WORK, test_rows
from benchmarks.victims import load_victim

FOLDER = WORK / "validity"
BLIND, KEY = FOLDER / "blind.jsonl", FOLDER / "key.jsonl"
SPENT = Path(__file__).with_name("calibration-rows.txt")
PER_EXAMPLE = 200

# Victims and sample sizes, used in turn until a set has its findings.
SENTIMENT = ("lstm_imdb", "lstm_sst2", "cnn_imdb", "lstm_mr", "lstm_tweets")
AUDITS = {
    "amazon": [(victim, 130) for victim in SENTIMENT],
    "tweets": [(victim, 600) for victim in reversed(SENTIMENT)],
    "ag_news": [(victim, 350) for victim in ("cnn_ag_news", *SENTIMENT)],
    "sst2": [(victim, 300) for victim in ("distilbert_sst2", *SENTIMENT)],
}
# Check, rules, findings wanted a set, and the most examples to audit for them.
GROUPS = {
    "strict": ("synonyms", "strict", 50, 1000),
    "paper": ("synonyms", "paper", 15, 20),
    "typos": ("typos", "strict", 25, 40),
}

Row = dict[str, Any]


def check_of(name: str, rules: str) -> EditCheck:
    check = load_check(name, Options(rules=rules, perplexity=False))
    assert isinstance(check, EditCheck)
    return check


@cache
def remembered(name: str, rules: str) -> EditCheck:
    """The check, making each text's edits once for all the victims that are shown it."""
    check = check_of(name, rules)
    make = check.space
    space = cache(lambda text: make(Passage(text, language())))
    check.space = lambda passage: space(passage.text)
    return check


def fresh_rows(dataset: str) -> list[Example]:
    """The test rows, less those whose judged findings have since been used to mend the rules."""
    spent = set(SPENT.read_text().split())
    return [row for row in test_rows(dataset) if row.id not in spent]


def audited(dataset: str, victim: str, group: str, examples: int, seed: int) -> Row:
    """One target's result from a real audit. A finished audit is not run again."""
    check, rules, _, most = GROUPS[group]
    examples = min(examples, most)
    out = FOLDER / f"{dataset}-{victim}-{group}"
    if not (out / "report.json").exists():
        # Where the victim was trained for another task, its first answer is the reference.
        knows_labels = victim.endswith(dataset)
        audit(
            load_victim(victim),
            [row if knows_labels else row.text for row in fresh_rows(dataset)],
            checks=[remembered(check, rules)],
            rules=rules,
            examples=examples,
            per_example=PER_EXAMPLE,
            budget=examples * (PER_EXAMPLE + 10),
            seed=seed,
            perplexity=False,
            out=out,
            state_dir=FOLDER / "state",
        )
    target: Row = json.loads((out / "report.json").read_text())["targets"][0]
    result = target["checks"][check]
    print(
        f"{out.name}: {result['flipped']} of {result['tested']}, untested {result['untested']}",
        flush=True,
    )
    return target


def gather(seed: int) -> None:
    rng, rows = Random(seed), []
    for dataset, audits in AUDITS.items():
        for group, (_, _, wanted, _) in GROUPS.items():
            found: dict[str, Row] = {}
            for victim, examples in audits:
                if len(found) < wanted:
                    for finding in audited(dataset, victim, group, examples, seed)["findings"]:
                        source = {"set": dataset, "group": group, "victim": victim}
                        found.setdefault(finding["original"], finding | source)
            # Drawn at random, since reports list the surest first.
            rows += rng.sample([found[text] for text in sorted(found)], min(wanted, len(found)))
            print(f"{dataset}, {group}: {min(wanted, len(found))} findings", flush=True)
    rng.shuffle(rows)
    rows = [row | {"id": number} for number, row in enumerate(rows, 1)]
    for path, names in (
        (BLIND, ("id", "original", "edited")),
        (KEY, ("id", "set", "group", "victim", "confidence", "changes")),
    ):
        lines = (
            json.dumps({name: row[name] for name in names}, ensure_ascii=False) for row in rows
        )
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        print(path)


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def score(labels: Path) -> None:
    verdicts = {int(row["id"]): row["ok"] for row in read_rows(labels)}
    key = read_rows(KEY)
    if missing := [row["id"] for row in key if not isinstance(verdicts.get(row["id"]), bool)]:
        sys.exit(f'{labels} has no "ok": true or false for {len(missing)} ids: {missing[:10]}')
    groups = defaultdict(list)
    for row in key:
        for dataset in (row["set"], "all"):
            groups[row["group"], dataset].append(verdicts[row["id"]])
    print("| Findings | Set | Accepted | Share | 95% interval |\n|---|---|---|---|---|")
    for (group, dataset), oks in sorted(groups.items()):
        low, high = wilson(sum(oks), len(oks))
        share = f"{sum(oks)}/{len(oks)} | {sum(oks) / len(oks):.0%} | {low:.0%} to {high:.0%}"
        print(f"| {group} | {dataset} | {share} |")


def flip_rate() -> None:
    """On all rows: those that mended the rules had findings, so leaving them out would bias it."""
    report = audit(
        load_victim("distilbert_sst2"),
        "sst2",
        checks="synonyms",
        examples=300,
        per_example=PER_EXAMPLE,
        seed=1,
        perplexity=False,
        state_dir=FOLDER / "state",
        out=FOLDER / "rate",
    )
    print(terminal_summary(report))


def time_rules() -> None:
    print("| Rules | Set | Words | Slots | Edits | CPU ms an example |\n|---|---|---|---|---|---|")
    for group, (check, name, _, _) in GROUPS.items():
        space = check_of(check, name).space
        space(Passage("A good film loads the models and word lists.", language()))
        for dataset, count in (("sst2", 60), ("tweets", 60), ("imdb", 15)):
            texts = [row.text for row in Random(0).sample(test_rows(dataset), count)]
            started = time.process_time()
            spaces = [space(Passage(text, language())) for text in texts]
            totals = (
                sum(space.words for space in spaces),
                sum(len(space.slots) for space in spaces),
                sum(len(slot.options) for space in spaces for slot in space.slots),
                1000 * (time.process_time() - started),
            )
            means = " | ".join(f"{total / count:.1f}" for total in totals)
            print(f"| {group} | {dataset} | {means} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("gather").add_argument("--seed", type=int, default=0)
    commands.add_parser("score").add_argument("labels", type=Path)
    commands.add_parser("rate")
    commands.add_parser("time")
    arguments = parser.parse_args()
    if arguments.command == "gather":
        gather(arguments.seed)
    elif arguments.command == "score":
        score(arguments.labels)
    elif arguments.command == "rate":
        flip_rate()
    else:
        time_rules()


if __name__ == "__main__":
    main()
