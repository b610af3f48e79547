"""Run the searches side by side, and write the tables and the plot of docs/searches.md.

Finished runs are kept in benchmarks/work/runs, so the command resumes where it stopped.
"""

import argparse
from functools import cache
from itertools import chain

from auditor.edits import rules_for
from auditor.edits.space import Space
from auditor.searches import NAMES
from benchmarks import search_plan as plan
from benchmarks.runs import Setting
from benchmarks.search_tables import GOAL_LIMIT, against_tde, unlabelled, write_docs

PARTS = (*plan.SETTINGS, "strict")


class RememberedStrictRules:
    """Making a strict space costs more than searching it, and all runs share their texts."""

    for_readers = True

    def __init__(self) -> None:
        self._space = cache(rules_for("synonyms", "strict").space)

    def space(self, text: str, *, visible_chars: int | None = None) -> Space:
        return self._space(text, visible_chars=visible_chars)


def run_paper_rules(setting: Setting, search: str, limits: list[int], *, again: bool) -> None:
    """Without `limits`, raise the limit until TDE is matched, then go straight to the top one."""
    for labelled in (True, False) if search == "guided" else (True,):
        planned = plan.paper_runs(setting, search, labelled=labelled)
        for run in chain.from_iterable(planned) if again else ():
            run.path.unlink(missing_ok=True)
        for runs in planned:
            limit = runs[0].limit
            ratio = against_tde(setting, GOAL_LIMIT) if labelled else unlabelled(setting)
            wanted = search != "guided" or isinstance(ratio, str)
            if limit in limits if limits else wanted or (labelled and limit == plan.TOP_LIMIT):
                for run in runs:
                    run.make()


def run_strict_rules(searches: list[str], *, again: bool) -> None:
    rules = RememberedStrictRules()
    for search in searches:
        for limit in plan.STRICT_LIMITS.get(search, ()):
            if search == "tde":
                plan.strict_pilot(limit).make(rules=rules, again=again)
            plan.strict_run(search, limit).make(rules=rules, again=again)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="none: only write")
    parser.add_argument("--searches", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--limits", nargs="+", type=int, default=[], choices=plan.GUIDED_LIMITS)
    parser.add_argument("--again", action="store_true", help="make kept runs anew")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "strict":
            run_strict_rules(arguments.searches, again=arguments.again)
        else:
            for search in arguments.searches:
                run_paper_rules(
                    plan.SETTINGS[part], search, arguments.limits, again=arguments.again
                )
    write_docs()


if __name__ == "__main__":
    main()
