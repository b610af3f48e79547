"""Repeat the TDE paper's experiments at a small scale, and write the tables of papers.md.

Finished runs are kept in benchmarks/work/runs, so the command resumes where it stopped.
"""

import argparse
from statistics import fmean
from typing import NamedTuple

from scipy import stats

from benchmarks import search_plan as plan
from benchmarks.curves import at_limit
from benchmarks.files import PAGES
from benchmarks.paper_searches import SEARCHES, Bugs
from benchmarks.runs import Result, Run, Setting
from benchmarks.tables import NOT_MEASURED, fill, table

COMPARED = ("hla", "tde", "guided")
ACHIEVING_LIMITS = (100, 250, plan.COSTLY_LIMIT)


class Published(NamedTuple):
    flipped: float | None
    queries: float | None
    similarity: float | None
    changed: float | None

    def cells(self) -> list[str]:
        forms = ("{:.1f}%", "{:,.0f}", "{:.3f}", "{:.1f}%")
        return [f.format(value) if value else "" for f, value in zip(forms, self, strict=True)]


class Pairing(NamedTuple):
    setting: Setting
    in_paper: str
    hla: Published
    tde: Published

    def run(self, search: str) -> Run:
        """Where the comparison of searches has the setting, its run at the highest limit."""
        if self.setting not in plan.SETTINGS.values():
            return Run(self.setting, search, plan.COSTLY_LIMIT)
        runs = [Run(self.setting, search, limit) for limit in plan.limits(self.setting, search)]
        return ([run for run in runs if run.path.exists()] or runs)[-1]


PAIRINGS = {
    "mr": Pairing(
        plan.SETTINGS["mr"],
        "WordLSTM, MR",
        Published(98.18, 7407, 0.869, 13.75),
        Published(98.28, 285, 0.885, 14.22),
    ),
    "imdb": Pairing(
        plan.SETTINGS["imdb"],
        "WordCNN, IMDB",
        Published(99.76, 11828, 0.985, 2.80),
        Published(99.76, 1437, 0.986, 3.90),
    ),
    "sst2": Pairing(
        plan.SETTINGS["sst2"],
        "ALBERT, SST-2",
        Published(90.82, 6970, 0.744, 27.98),
        Published(94.06, 517, 0.838, 18.55),
    ),
    "snli": Pairing(
        plan.SETTINGS["snli"],
        "DistilBERT, SNLI",
        Published(98.60, 5381, 0.749, 7.58),
        Published(98.81, 100, 0.799, 7.60),
    ),
    "tweets": Pairing(
        plan.SETTINGS["tweets"],
        "Google Cloud, tweets",
        Published(74.92, 6987, 0.844, 14.85),
        Published(77.85, 175, 0.876, 14.53),
    ),
    "allennlp": Pairing(
        Setting("AllenNLP, SST-2", "allennlp_sst2", "sst2", examples=30),
        "AllenNLP, SST-2",
        Published(85.32, 5604, 0.752, 26.61),
        Published(87.40, 187, 0.803, 25.45),
    ),
    "amazon": Pairing(
        Setting("WordCNN, Amazon", "cnn_amazon", "amazon", examples=20),
        "Aliyun, Amazon",
        Published(None, 3113, None, None),
        Published(83.85, 1013, 0.918, 11.85),
    ),
    "yelp": Pairing(
        Setting("fastText, Yelp", "fasttext_yelp", "yelp", examples=20),
        "fastText, Yelp",
        Published(93.29, 24089, 0.943, 8.53),
        Published(93.33, 4724, 0.947, 9.07),
    ),
    "mnli": Pairing(
        Setting("MiniLM2, MNLI", "minilm_snli", "mnli", examples=60),
        "DistilBERT, MNLI",
        Published(95.19, 5894, 0.780, 7.85),
        Published(95.19, 208, 0.815, 7.83),
    ),
    "cola": Pairing(
        Setting("ALBERT, CoLA", "albert_cola", "cola", examples=30),
        "ALBERT, CoLA",
        Published(96.85, 4915, 0.856, 18.24),
        Published(97.23, 111, 0.894, 18.20),
    ),
    "bert": Pairing(
        Setting("BERT, MR", "bert_mr", "mr", examples=30),
        "BERT, MR",
        Published(95.76, 8568, 0.864, 15.41),
        Published(95.76, 636, 0.876, 16.60),
    ),
    "toxic": Pairing(
        Setting("RoBERTa, toxic comments", "roberta_toxic", "toxic", examples=24, max_chars=150),
        "RoBERTa, toxic comments",
        Published(None, 22162, 0.902, 7.53),
        Published(None, 8249, 0.915, 8.73),
    ),
}

UNPUBLISHED = Published(None, None, None, None)
ABLATIONS = {
    "hla": ("HLA's population and combination", Published(None, 7407, 0.869, None)),
    "tde_hla": ("TDE's population, HLA's combination", Published(None, 3602, 0.851, None)),
    "tde": ("TDE's population and combination", Published(None, 285, 0.885, None)),
    "tde_1": ("TDE, population of 1", UNPUBLISHED),
    "tde_30": ("TDE, population of up to 30", UNPUBLISHED),
    "tde_one_start": ("TDE, one start", UNPUBLISHED),
}
WITH_SCORES = {
    "textbugger": ("TextBugger-style", Published(79.17, None, 0.905, 12.90)),
    "textfooler": ("TextFooler-style", Published(98.85, None, 0.872, 13.07)),
    "pso": ("Particle swarm", Published(95.05, 2804, 0.835, 14.53)),
    "greedy": ("`greedy`", UNPUBLISHED),
    "guided": ("`guided`", UNPUBLISHED),
}
MEASURES = ["Flipped", "Queries", "Similarity", "Words changed"]
BESIDE_PAPER = [*MEASURES, *(f"Paper: {measure.lower()}" for measure in MEASURES)]


def variant(search: str, *, scores: bool) -> Run:
    return Run(plan.SETTINGS["mr"], search, plan.TOP_LIMIT, scores=scores)


def _cells(run: Run) -> list[str]:
    result = run.result()
    return at_limit([result], run.limit or 0).cells() if result else [NOT_MEASURED, "", "", ""]


def pairings_table() -> str:
    rows = []
    for pairing in PAIRINGS.values():
        tde, title = pairing.run("tde").result(), pairing.setting.title
        if pairing.in_paper != title:
            title += f" (paper: {pairing.in_paper})"
        if tde:
            title += f"; accuracy {tde.accuracy:.0%}, {tde.check.tested} tested"
        for search, paper in zip(COMPARED, (pairing.hla, pairing.tde, UNPUBLISHED), strict=True):
            run = pairing.run(search)
            rows.append([title, search, f"{run.limit:,}", *_cells(run), *paper.cells()])
            title = ""
    return table(["Setting", "Search", "Limit", *BESIDE_PAPER], rows)


def _both() -> dict[str, tuple[Result, Result]]:
    """HLA's and TDE's results in each setting where both have run."""
    return {
        pairing.setting.title: (hla, tde)
        for pairing in PAIRINGS.values()
        if (hla := pairing.run("hla").result()) and (tde := pairing.run("tde").result())
    }


def achieving_table() -> str:
    def rate(result: Result, limit: int) -> str:
        return f"{fmean(one.flipped and one.queries < limit for one in result.check.outcomes):.0%}"

    return table(
        ["Setting", *(f"HLA / TDE within {limit}" for limit in ACHIEVING_LIMITS)],
        (
            [title, *(f"{rate(hla, limit)} / {rate(tde, limit)}" for limit in ACHIEVING_LIMITS)]
            for title, (hla, tde) in _both().items()
        ),
    )


def significance_table() -> str:
    points = [[at_limit([one], plan.COSTLY_LIMIT) for one in both] for both in _both().values()]
    rows = []
    for measure in ("queries", "similarity") if len(points) > 1 else ():
        hla, tde = ([getattr(pair[side], measure) for pair in points] for side in (0, 1))
        welch, paired = stats.ttest_ind(hla, tde, equal_var=False), stats.wilcoxon(hla, tde)
        figures = [f"{fmean(hla):.4g}", f"{fmean(tde):.4g}"]
        figures += [f"{welch.pvalue:.2g}", f"{paired.pvalue:.2g}"]
        rows.append([measure.capitalize(), str(len(points)), *figures])
    return table(["Measure", "Settings", "HLA", "TDE", "Welch's p", "Paired Wilcoxon p"], rows)


def variants_table(variants: dict[str, tuple[str, Published]], *, scores: bool) -> str:
    return table(
        ["Search", *BESIDE_PAPER],
        (
            [title, *_cells(variant(search, scores=scores)), *paper.cells()]
            for search, (title, paper) in variants.items()
        ),
    )


def main() -> None:
    parts = (*PAIRINGS, "ablations", "scores")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts, help="none: only write")
    parser.add_argument("--without", nargs="+", default=[], metavar="SEARCH")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part in PAIRINGS:
            runs = [PAIRINGS[part].run(search) for search in COMPARED]
        else:
            scores = part == "scores"
            runs = [variant(name, scores=scores) for name in (WITH_SCORES if scores else ABLATIONS)]
        for run in runs:
            if run.search not in arguments.without:
                check = Bugs() if run.search == "textbugger" else None
                run.make(search=SEARCHES.get(run.search), check=check)
    tables = {
        "pairings": pairings_table(),
        "achieving": achieving_table(),
        "significance": significance_table(),
        "ablations": variants_table(ABLATIONS, scores=False),
        "scores": variants_table(WITH_SCORES, scores=True),
    }
    fill(PAGES / "papers.md", tables)


if __name__ == "__main__":
    main()
