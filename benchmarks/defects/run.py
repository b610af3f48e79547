"""Count the planted defects that an audit names: python -m benchmarks.defects.run HALF

Defects are shown by their position, so that the unseen half can be scored without learning what
it holds. With --giskard-python, Giskard's transformations are scored in place of the audit.
"""

import argparse
import importlib
import time
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from benchmarks.defects.audits import BUDGET, audit_model
from benchmarks.defects.peer import giskard_flips
from benchmarks.defects.pipeline import Defect, build
from benchmarks.defects.scoring import Score, due_to, run_into, score

RESULTS = Path(__file__).parent.parent / "results" / "defects.jsonl"


class Result(BaseModel):
    """One tool on one model. It holds no text of the data, and defects only by position."""

    tool: str
    half: str
    model: int
    dataset: str
    kind: str
    seed: int
    budget: int
    checks: str | None
    defects: int
    named: list[int] | None
    """Null where no faults were measured, as with Giskard."""
    run_into: list[int]
    queries: int
    seconds: float


def measure(
    args: argparse.Namespace, number: int, dataset: str, kind: str, defects: Sequence[Defect]
) -> tuple[Result, Score]:
    model = build(dataset, kind, defects)
    repaired = [build(dataset, kind, [d for d in defects if d is not gone]) for gone in defects]
    started = time.perf_counter()
    if args.giskard_python:
        flips, queries = giskard_flips(
            model, dataset, args.giskard_python, seed=args.seed, budget=args.budget
        )
        seconds = time.perf_counter() - started
        scored, named = Score(run_into(due_to(flips, repaired)), []), None
    else:
        target = audit_model(model, dataset, seed=args.seed, budget=args.budget, checks=args.checks)
        seconds, queries = time.perf_counter() - started, target.budget.sent
        scored = score(target, repaired)
        named = None if target.faults is None else scored.named
    result = Result(
        tool="giskard" if args.giskard_python else "audit",
        half=args.half,
        model=number,
        dataset=dataset,
        kind=kind,
        seed=args.seed,
        budget=args.budget,
        checks=args.checks,
        defects=len(defects),
        named=named,
        run_into=scored.run_into,
        queries=queries,
        seconds=round(seconds, 1),
    )
    return result, scored


def show(result: Result, scored: Score, defects: Sequence[Defect], show_names: bool) -> None:
    print(
        f"Model {result.model} ({result.dataset}, {result.kind}): "
        f"{result.queries} queries, {result.seconds:.0f} s"
    )
    for position, defect in enumerate(defects, 1):
        met = "run into" if position in scored.run_into else "missed"
        name = defect.name if show_names else f"defect {position}"
        print(f"  {name}: {'named' if position in scored.named else met}", flush=True)
    if show_names:
        for rank, (fault, named) in enumerate(scored.faults, 1):
            names = ", ".join(defects[position - 1].name for position in named) or "no defect"
            rate = "no rate" if fault.rate is None else f"{fault.rate:.0%}"
            print(f"  {rank:4}. {fault.title} ({rate}, {fault.tested} tested): {names}", flush=True)


def summary(results: Sequence[Result]) -> str:
    planted = sum(result.defects for result in results)
    met = f"Ran into {sum(len(result.run_into) for result in results)} of {planted} defects"
    if all(result.named is None for result in results):
        return f"{met}. No faults were measured."
    named = sum(len(result.named or []) for result in results)
    return f"{met}, and named {named} ({named / planted:.0%})."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["seen", "unseen"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=BUDGET, help="queries for each model")
    parser.add_argument("--only", type=int, metavar="I", help="one model, counted from 1")
    parser.add_argument("--names", action="store_true", help="show defects' names and faults")
    parser.add_argument(
        "--out",
        type=Path,
        nargs="?",
        const=RESULTS,
        help="append raw results to this file, or without one to benchmarks/results/defects.jsonl",
    )
    tool = parser.add_mutually_exclusive_group()
    tool.add_argument("--checks", metavar="LIST", help="checks in place of the default ones")
    tool.add_argument("--giskard-python", type=Path, help="a Python that has giskard 2.19")
    args = parser.parse_args()
    models = importlib.import_module(f"benchmarks.defects.{args.half}").MODELS
    numbers = [number for number in range(1, len(models) + 1) if args.only in (None, number)]
    if not numbers:
        parser.error(f"--only takes a number from 1 to {len(models)}, not {args.only}.")
    results = []
    for number in numbers:
        dataset, kind, defects = models[number - 1]
        result, scored = measure(args, number, dataset, kind, defects)
        show(result, scored, defects, args.names)
        results.append(result)
        if args.out:
            args.out.parent.mkdir(parents=True, exist_ok=True)
            with args.out.open("a", encoding="utf-8") as lines:
                print(result.model_dump_json(), file=lines)
    print(summary(results))


if __name__ == "__main__":
    main()
