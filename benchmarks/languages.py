"""Measure audits in Chinese, Spanish and German: python -m benchmarks.languages

The data sets are read from the folder that AUDIT_DATA_DIR names. Raw results, which hold no
text of the data, are appended to benchmarks/results/languages.jsonl.
"""

import argparse
import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time

from auditor.audits.spaces import allowed
from auditor.checks.synonyms import Synonyms
from auditor.checks.typos import Typos
from auditor.languages.detection import Languages
from auditor.languages.passage import Passage
from benchmarks.defects.audits import BUDGET, audit_model
from benchmarks.defects.multilingual import MODELS
from benchmarks.defects.pipeline import build, load_rows
from benchmarks.defects.scoring import score
from benchmarks.files import RESULTS

ENGLISH = {"hotels_zh": "amazon", "tweets_es": "tweets", "tweets_de": "tweets"}
"""For each data set, an English one whose texts are about as long."""
KINDS = ("bayes", "multilingual")
SEARCH_BUDGET = 2000

Results = Iterator[dict[str, object]]


def coverage(args: argparse.Namespace) -> Results:
    """The share of test texts with something to edit."""
    for dataset in args.datasets:
        texts = [row.text for row in load_rows(dataset, "test")]
        languages = Languages(texts)
        passages = [Passage(text, languages.of(text)) for text in texts]
        shares = {
            check.name: round(sum(bool(allowed(check, p).slots) for p in passages) / len(texts), 3)
            for check in (Typos(), Synonyms())
        }
        codes = [language.code for language in languages.all]
        yield {"dataset": dataset, "languages": codes, "texts": len(texts), **shares}


def searches(args: argparse.Namespace) -> Results:
    """Findings of `guided` and of `tde` for one budget."""
    budget = args.budget or SEARCH_BUDGET
    for dataset in args.datasets:
        for kind in args.kinds:
            model, found, sent, tested = build(dataset, kind), {}, {}, {}
            for name in ("guided", "tde"):
                target = audit_model(
                    model,
                    dataset,
                    seed=args.seed,
                    budget=budget,
                    checks="synonyms,typos",
                    search=name,
                )
                found[name], sent[name] = len(target.findings), target.budget.sent
                tested[name] = sum(check.tested for check in target.checks.values())
            ratio = round(found["guided"] / found["tde"], 2) if found["tde"] else None
            measured = {"budget": budget, "queries": sent, "tested": tested, "findings": found}
            yield {"dataset": dataset, "kind": kind, **measured, "ratio": ratio}


def defects(args: argparse.Namespace) -> Results:
    """The planted defects that are named among the first ten faults of a default audit."""
    budget = args.budget or BUDGET
    for dataset, kind, planted in MODELS:
        if dataset in args.datasets and kind in args.kinds:
            model = build(dataset, kind, planted)
            target = audit_model(model, dataset, seed=args.seed, budget=budget, checks=None)
            rest = ([other for other in planted if other is not gone] for gone in planted)
            scored = score(target, [build(dataset, kind, others) for others in rest])
            names = dict(enumerate((defect.name for defect in planted), 1))
            yield {
                "dataset": dataset,
                "kind": kind,
                "budget": budget,
                "named": [names[place] for place in scored.named],
                "run_into": [names[place] for place in scored.run_into],
                "missed": [name for place, name in names.items() if place not in scored.named],
            }


def times(args: argparse.Namespace) -> Results:
    """CPU seconds of a default audit, each in a new process so that it loads all that it needs."""
    budget = args.budget or BUDGET
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind in args.kinds:
            seconds: dict[str, float] = {}
            for dataset in args.datasets:
                english = ENGLISH[dataset]
                for name in {dataset, english} - seconds.keys():
                    seconds[name] = pool.submit(_seconds, name, kind, args.seed, budget).result()
                yield {
                    "dataset": dataset,
                    "kind": kind,
                    "budget": budget,
                    "seconds": round(seconds[dataset], 1),
                    "english": english,
                    "english_seconds": round(seconds[english], 1),
                    "ratio": round(seconds[dataset] / seconds[english], 2),
                }


def _seconds(dataset: str, kind: str, seed: int, budget: int) -> float:
    model = build(dataset, kind)
    started = process_time()
    audit_model(model, dataset, seed=seed, budget=budget, checks=None)
    return process_time() - started


PARTS = {"coverage": coverage, "searches": searches, "defects": defects, "time": times}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--datasets", nargs="+", choices=ENGLISH, default=list(ENGLISH))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--budget", type=int, help=f"for each audit ({BUDGET}, or {SEARCH_BUDGET} for searches)"
    )
    parser.add_argument("--out", type=Path, default=RESULTS / "languages.jsonl")
    args = parser.parse_args()
    for part in args.parts:
        for result in PARTS[part](args):
            line = json.dumps({"part": part, "seed": args.seed, **result})
            print(line, flush=True)
            with args.out.open("a", encoding="utf-8") as lines:
                print(line, file=lines)


if __name__ == "__main__":
    main()
