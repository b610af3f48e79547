"""Texts flipped for 1,000 queries, beside Giskard's edits, DeepWordBug and one random slip a text.

Every query counts, first labels and confirmations too. The audit sees only labels.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from auditor import audit
from auditor.connectors.base import Answer, Query
from auditor.data.example import Example
from benchmarks import peer_edits
from benchmarks.defects.peer import giskard_edits
from benchmarks.files import RESULTS, test_rows, train_rows
from benchmarks.peer_edits import Haul, Scorer, Scores
from benchmarks.tables import table
from benchmarks.victims import load_victim, raw_word_model

BUDGET = 2000
CHECKS = ("synonyms,typos", "typos")
DATASETS = {
    "distilbert_sst2": "sst2",
    "lstm_tweets": "tweets",
    "cnn_ag_news": "ag_news",
    "tfidf_banking77": "banking77",
    "bayes_tweets": "tweets",
}


class Victim(NamedTuple):
    target: Callable[[], Any]
    score: Scorer


def victim_of(name: str) -> Victim:
    """The scikit-learn models are plain functions, so each of their flips is confirmed."""
    if name.startswith(("tfidf", "bayes")):
        model = (raw_word_model if name.startswith("tfidf") else bayes)(DATASETS[name])

        def score(texts: list[str]) -> list[Scores]:
            rows = model.predict_proba(texts).tolist()
            return [dict(zip(model.classes_.tolist(), row, strict=True)) for row in rows]

        return Victim(lambda: score, score)
    connector, known = load_victim(name), dict[str, Scores]()

    def ask(texts: list[str]) -> list[Scores]:
        new = [Query(text) for text in texts if text not in known]
        answers = asyncio.run(connector.classify(new)) if new else []
        for query, answer in zip(new, answers, strict=True):
            assert isinstance(answer, Answer) and answer.scores
            known[query.text] = dict(answer.scores)
        return [known[text] for text in texts]

    return Victim(lambda: load_victim(name), ask)


def bayes(dataset: str) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    rows = train_rows(dataset)
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    return model.fit([row.text for row in rows], [row.label for row in rows])


def hauls(
    victim: Victim, rows: Sequence[Example], seed: int, giskard: Path | None
) -> Iterator[tuple[str, Haul]]:
    for checks in CHECKS:
        with TemporaryDirectory() as state:
            options = {"checks": checks, "budget": BUDGET, "seed": seed, "state_dir": state}
            report = audit(victim.target(), rows, labels_only=True, perplexity=False, **options)
        [target] = report.targets
        yield checks, Haul(len({f.example for f in target.findings}), target.budget.sent)
    random = Random(seed)
    rows = [row._replace(label=str(row.label).lower()) for row in random.sample(rows, len(rows))]
    rows, score = rows[:BUDGET], _lower_cased(victim.score)
    texts = [row.text for row in rows]
    edits = {"random slip": [peer_edits.random_slip(text, random) for text in texts]}
    if giskard:
        edits |= {f"Giskard: {k}": v for k, v in giskard_edits(giskard, texts, seed).items()}
    for name, edited in edits.items():
        haul = peer_edits.one_edit_each(score, rows, edited, BUDGET)
        if haul.queries >= BUDGET // 10:  # An edit that fits a handful of texts has no rate.
            yield name, haul
    yield "DeepWordBug", peer_edits.deep_word_bug(score, rows, BUDGET, random)


def _lower_cased(score: Scorer) -> Scorer:
    return lambda texts: [{k.lower(): v for k, v in scores.items()} for scores in score(texts)]


def summary(name: str, rates: dict[str, list[float]]) -> list[str]:
    means = {tool: fmean(values) for tool, values in rates.items()}
    giskard = max((rate for tool, rate in means.items() if tool.startswith("Giskard")), default=0)
    figures = [*map(means.get, CHECKS), giskard, means["random slip"], means["DeepWordBug"]]
    ratio = means[CHECKS[0]] / max(rate for tool, rate in means.items() if tool not in CHECKS)
    return [name, *(f"{figure:.0f}" if figure else "" for figure in figures), f"{ratio:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--victims", nargs="+", choices=DATASETS, default=list(DATASETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--giskard-python", type=Path, help="a Python that has giskard 2.19")
    parser.add_argument("--out", type=Path, default=RESULTS / "efficiency.jsonl")
    args = parser.parse_args()
    lines = []
    for name in args.victims:
        victim, rows, rates = victim_of(name), test_rows(DATASETS[name]), defaultdict(list)
        for seed in args.seeds:
            for tool, haul in hauls(victim, rows, seed, args.giskard_python):
                rates[tool].append(haul.per_thousand)
                result = {"victim": name, "seed": seed, "tool": tool, **haul._asdict()}
                with args.out.open("a", encoding="utf-8") as out:
                    print(json.dumps(result), file=out)
        lines.append(summary(name, rates))
    header = ["Victim", *CHECKS, "Giskard's best", "Random slip", "DeepWordBug", "Ratio"]
    print(table(header, lines))


if __name__ == "__main__":
    main()
