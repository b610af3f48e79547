"""The tables and the plot of benchmarks/searches.md, from the runs that are kept."""

from statistics import geometric_mean

from benchmarks import beside_textattack
from benchmarks import search_plan as plan
from benchmarks.curves import Point, at_every_limit, at_limit, cheapest, on_examples_of
from benchmarks.files import PAGES
from benchmarks.runs import Result, Setting
from benchmarks.tables import NOT_MEASURED, fill, table

SEARCHES = ("tde", "guided", *plan.BASELINES)
GOAL_LIMIT = 500
TDE_LIMITS = (50, GOAL_LIMIT, plan.TOP_LIMIT)
NO_MATCH = "no match"

Ratio = float | str
"""A text says why there is no figure."""


def pooled(setting: Setting, search: str, labelled: bool = True) -> dict[int, list[Result]]:
    """The results of all seeds, at each limit for which all have run."""
    found = {}
    for runs in plan.paper_runs(setting, search, labelled=labelled):
        results = [result for run in runs if (result := run.result())]
        if len(results) == len(runs):
            found[runs[0].limit or 0] = results
    return found


def curve(setting: Setting, search: str) -> list[Point]:
    runs = pooled(setting, search).items()
    if search == "guided":
        return [at_limit(results, limit) for limit, results in runs]
    return [point for limit, results in runs for point in at_every_limit(results, limit)]


def goals(setting: Setting) -> dict[int, Point]:
    """What TDE has at each limit of TDE_LIMITS."""
    results = pooled(setting, "tde").get(plan.TOP_LIMIT)
    return {limit: at_limit(results, limit) for limit in TDE_LIMITS} if results else {}


def cost(setting: Setting, search: str, tde_limit: int = GOAL_LIMIT) -> Ratio:
    """Queries an example with which `search` matches what TDE has at `tde_limit`."""
    if not pooled(setting, search) or not pooled(setting, "tde"):
        return NOT_MEASURED
    return _cheapest_queries(curve(setting, search), goals(setting)[tde_limit])


def _cheapest_queries(points: list[Point], goal: Point) -> Ratio:
    match = cheapest(points, goal)
    return match.queries if match else NO_MATCH


def _over(theirs: Ratio, ours: Ratio) -> Ratio:
    if isinstance(ours, str):
        return ours
    return theirs if isinstance(theirs, str) else theirs / ours


def against_tde(setting: Setting, limit: int) -> Ratio:
    return _over(cost(setting, "tde", limit), cost(setting, "guided", limit))


def by_flips_alone(setting: Setting) -> Ratio:
    """Both searches at the cheapest limit with TDE's flip rate, whatever the findings' quality."""
    theirs, ours = curve(setting, "tde"), curve(setting, "guided")
    if not theirs or not ours:
        return NOT_MEASURED
    goal = goals(setting)[GOAL_LIMIT]._replace(similarity=0, changed=1)
    return _over(_cheapest_queries(theirs, goal), _cheapest_queries(ours, goal))


def against_baselines(setting: Setting) -> Ratio:
    costs = [cost(setting, search) for search in plan.BASELINES]
    matching = [queries for queries in costs if not isinstance(queries, str)]
    theirs = min(matching) if matching else costs[0]
    return _over(theirs, cost(setting, "guided"))


def unlabelled(setting: Setting) -> Ratio:
    """On the examples that both tested. TDE reads no labels, so its run serves for both."""
    runs, tde = pooled(setting, "guided", False), pooled(setting, "tde").get(plan.TOP_LIMIT)
    if not runs or not tde:
        return NOT_MEASURED
    tde = on_examples_of(tde, next(iter(runs.values())))
    goal = at_limit(tde, GOAL_LIMIT)
    ours = [at_limit(on_examples_of(results, tde), limit) for limit, results in runs.items()]
    theirs = at_every_limit(tde, GOAL_LIMIT)
    return _over(_cheapest_queries(theirs, goal), _cheapest_queries(ours, goal))


def _shown(value: Ratio, unit: str = "") -> str:
    return value if isinstance(value, str) else f"{value:.1f}{unit}"


def ratios_table() -> str:
    rows = {
        setting.title: [
            against_tde(setting, GOAL_LIMIT),
            against_tde(setting, 50),
            against_tde(setting, plan.TOP_LIMIT),
            against_baselines(setting),
            unlabelled(setting),
            by_flips_alone(setting),
        ]
        for setting in plan.SETTINGS.values()
    }
    means = []
    for column in zip(*rows.values(), strict=True):
        known = [ratio for ratio in column if not isinstance(ratio, str)]
        short = "" if len(known) == len(column) else f" ({len(known)} of {len(column)})"
        means.append(f"**{geometric_mean(known):.1f}×**{short}" if known else NOT_MEASURED)
    names = ["TDE at 500", "TDE at 50", "TDE at 2,000"]
    return table(
        ["Setting", *names, "Best other baseline", "Unlabelled", "Flip rate alone"],
        [
            *([title, *(_shown(ratio, "×") for ratio in row)] for title, row in rows.items()),
            ["Geometric mean", *means],
        ],
    )


def costs_table() -> str:
    return table(
        ["Setting", *SEARCHES],
        (
            [setting.title, *(_shown(cost(setting, search)) for search in SEARCHES)]
            for setting in plan.SETTINGS.values()
        ),
    )


def points_table() -> str:
    rows = []
    for setting in plan.SETTINGS.values():
        title = setting.title
        for search in SEARCHES:
            for limit, results in pooled(setting, search).items():
                shown = {"guided": [limit], "tde": TDE_LIMITS}.get(search, [GOAL_LIMIT])
                for point in (at_limit(results, lower) for lower in shown):
                    name = f"{title}; {point.tested} tested" if title else ""
                    rows.append([name, search, f"{point.limit:,}", *point.cells()])
                    title = ""
    header = ["Setting", "Search", "Limit", "Flipped", "Queries", "Similarity", "Words changed"]
    return table(header, rows)


def strict_table() -> str:
    rows = []
    for search, limits in plan.STRICT_LIMITS.items():
        for limit in limits:
            result = plan.strict_run(search, limit).result()
            counts = result and [result.spent, result.check.tested, result.check.flipped]
            cells = [f"{count:,}" for count in counts] if counts else [NOT_MEASURED]
            rows.append([search, str(limit or "default"), *cells])
    return table(["Search", "Limit", "Queries spent", "Tested", "With a finding"], rows)


def textattack_table() -> str:
    rows = []
    for returns in beside_textattack.RETURNS:
        for tool in beside_textattack.TOOLS:
            path, cells = beside_textattack.kept(tool, returns), [NOT_MEASURED]
            if path.exists():
                run = beside_textattack.Timed.model_validate_json(path.read_text())
                cells = [
                    f"{run.flipped} of {run.tested}, {run.flipped / run.tested:.0%}",
                    f"{run.sent / run.tested:.1f}",
                    f"{run.cpu_seconds / run.flipped:.2f} s",
                    f"{run.wall_seconds / run.flipped:.2f} s",
                ]
            rows.append([tool, returns, *cells])
    header = ["Search", "Target gives", "Flipped", "Queries", "CPU per flip", "Wall per flip"]
    return table(header, rows)


def plot() -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6.2), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True).flat
    for panel, setting in zip(panels, plan.SETTINGS.values(), strict=True):
        for search in SEARCHES:
            points = curve(setting, search)
            panel.plot(
                [point.queries for point in points],
                [100 * point.rate for point in points],
                marker="o" if search == "guided" else "",
                linewidth=2.2 if search in ("guided", "tde") else 1,
                label=search,
            )
        panel.set(title=setting.title, xscale="log", xlim=(2, 500), ylim=(0, 102))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(alpha=0.3)
    figure.supxlabel("Queries an example, failures included")
    figure.supylabel("Examples flipped, %")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(PAGES / "flips-against-queries.png", dpi=100)


def write_docs() -> None:
    tables = {
        "ratios": ratios_table(),
        "costs": costs_table(),
        "points": points_table(),
        "strict": strict_table(),
        "textattack": textattack_table(),
    }
    fill(PAGES / "searches.md", tables)
    plot()
