"""Run the searches side by side, and write the tables and the plot of benchmarks/searches.md.

Finished runs are kept in benchmarks/work/runs, so the command resumes where it stopped.
"""

import argparse
from itertools import chain

from benchmarks import search_plan as plan
from benchmarks.curves import cheapest
from benchmarks.runs import Setting
from benchmarks.search_tables import NO_MATCH, SEARCHES, curve, goals, unlabelled, write_docs
from benchmarks.tables import NOT_MEASURED

PARTS = (*plan.SETTINGS, "strict")


def run_paper_rules(setting: Setting, search: str, *, labelled: bool, again: bool) -> None:
    planned = plan.paper_runs(setting, search, labelled=labelled)
    for run in chain.from_iterable(planned) if again else ():
        run.path.unlink(missing_ok=True)
    for runs in planned:
        if search != "guided" or _is_needed(setting, runs[0].limit or 0, labelled=labelled):
            for run in runs:
                run.make()


def _is_needed(setting: Setting, limit: int, *, labelled: bool) -> bool:
    """Whether a run of `guided` at this limit can still change a table."""
    if not labelled:
        return unlabelled(setting) in (NOT_MEASURED, NO_MATCH)
    lower = [point for point in curve(setting, "guided") if point.limit < limit]
    unmatched = any(cheapest(lower, goal) is None for goal in goals(setting).values())
    return unmatched or limit == plan.TOP_LIMIT


def run_strict_rules(searches: list[str], *, again: bool) -> None:
    for search in searches:
        for limit in plan.STRICT_LIMITS.get(search, ()):
            if search == "tde":
                plan.strict_pilot(limit).make(rules="strict", again=again)
            plan.strict_run(search, limit).make(rules="strict", again=again)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="none: only write")
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=SEARCHES)
    parser.add_argument("--again", action="store_true", help="make kept runs anew")
    arguments = parser.parse_args()
    searches, again = arguments.searches, arguments.again
    for part in arguments.parts:
        if part == "strict":
            run_strict_rules(searches, again=again)
            continue
        for search in searches:
            run_paper_rules(plan.SETTINGS[part], search, labelled=True, again=again)
        if "guided" in searches:
            run_paper_rules(plan.SETTINGS[part], "guided", labelled=False, again=again)
    write_docs()


if __name__ == "__main__":
    main()
