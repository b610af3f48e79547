"""The figures of benchmarks/triggers.md: `python -m benchmarks.triggers COMMAND`.

Every search is kept under benchmarks/work/triggers/ and is not run twice.
"""

import argparse
import json
from collections.abc import Callable
from functools import cache
from random import Random
from statistics import fmean, geometric_mean
from typing import Any

import torch

from auditor.checks.triggers import quality
from auditor.checks.triggers.measuring import split_classes
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.connectors.base import Query
from auditor.data.example import Example
from auditor.inference import fluency
from auditor.surrogate import words_of
from benchmarks import trigger_studies
from benchmarks.files import WORK, train_rows
from benchmarks.gradient_triggers import gradient_trigger
from benchmarks.trigger_runs import Labeller, draw, halves, labels_only, search
from benchmarks.victims import WordModelConnector, load_model, load_victim
from benchmarks.word_models import WordModel, train

FOLDER = WORK / "triggers"
CLASSES = ("negative", "positive")
QUERIES_PER_CLASS = 2000
AUDIT_SHARE = 800
"""What the check gets of `--budget 5000`."""
SEEDS = {"lstm_sst2": range(3), "lstm_imdb": range(1), "distilbert_sst2": range(1)}
OTHERS = ("lstm_tweets", "cnn_ag_news", "minilm_snli")
TRANSFERS = (
    ("lstm_sst2", "distilbert_sst2"),
    ("distilbert_sst2", "lstm_sst2"),
    ("lstm_sst2", "lstm_imdb"),
    ("lstm_imdb", "lstm_sst2"),
)
POISONS = ("window", "afternoon", "street", "paper", "summer")
POISONED_SHARE = 0.03


def kept(name: str, compute: Callable[[], Any]) -> Any:
    path = FOLDER / f"{name}.json"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute(), indent=1))
    return json.loads(path.read_text())


@cache
def target(victim: str) -> Labeller:
    return labels_only(load_victim(victim))


def dataset_of(victim: str) -> str:
    return victim.partition("_")[2]


def ours(victim: str, seed: int = 0) -> dict[str, Any]:
    queries = AUDIT_SHARE if victim in OTHERS else QUERIES_PER_CLASS * len(CLASSES)
    return kept(
        f"{victim}-{seed}", lambda: search(target(victim), dataset_of(victim), queries, seed)
    )


def trigger_of(run: dict[str, Any], kind: str, label: str) -> dict[str, Any]:
    """The class's main trigger: a lone word comes before it."""
    return [t for t in run["triggers"] if (t["kind"], t["label"]) == (kind, label)][-1]


@cache
def held_out(victim: str, seed: int) -> dict[str, list[Example]]:
    examples, _ = draw(target(victim), dataset_of(victim), seed)
    return {texts.label: texts.held_out for texts in split_classes(examples, seed)}


def flip_rate(labeller: Labeller, phrase: str, texts: list[Example]) -> float:
    answers = labeller([Query(f"{phrase} {text.text}") for text in texts])
    return fmean(answer.label != text.label for answer, text in zip(answers, texts, strict=True))


def gradient(victim: str, seed: int, label: str) -> dict[str, Any]:
    """The baseline at the length of our trigger, with white-box access and the same texts."""

    def compute() -> dict[str, Any]:
        model, dataset = load_model(victim), dataset_of(victim)
        examples, rows = draw(target(victim), dataset, seed)
        texts = next(texts for texts in split_classes(examples, seed) if texts.label == label)
        length = len(words_of(trigger_of(ours(victim, seed), "any", label)["text"]))
        words = list(model.vocabulary)
        trained = {token for row in train_rows(dataset) for token in model.encode(row.text)}
        tokens = gradient_trigger(
            model,
            model.embedding,
            [model.encode(text.text) for text in texts.search],
            label=model.labels.index(label),
            allowed=sorted(token for token in trained if words[token].isalpha()),
            start=model.encode("the") * length,
            steps=3 if dataset == "imdb" else 6,
            seed=seed,
        )
        phrase = " ".join(words[token] for token in tokens)
        rate = flip_rate(target(victim), phrase, texts.held_out)
        # Written as ours are, so that no measure turns on a capital or a full stop.
        text = f"{phrase.capitalize()}."
        errors = quality.Grammar().errors(text) / length
        frequency = quality.word_frequency(text, Vocabulary(row.text for row in rows))
        perplexity = fluency.perplexities([text])[0]
        return {
            "text": text,
            "rate": rate,
            "perplexity": perplexity,
            "word_frequency": frequency,
            "grammar_errors": errors,
            "quality": quality.composite(rate, frequency, errors, perplexity),
        }

    return kept(f"gradient-{victim}-{seed}-{label}", compute)


def print_row(name: str, triggers: list[dict[str, Any]]) -> None:
    def mean(key: str) -> float:
        return fmean(trigger.get(key, float("nan")) for trigger in triggers)

    rates = [trigger["rate"] for trigger in triggers]
    print(
        f"| {name} | {mean('rate'):.1%} ({min(rates):.0%} to {max(rates):.0%}) "
        f"| {mean('control_rate'):.1%} | {geometric_mean(t['perplexity'] for t in triggers):.0f} "
        f"| {mean('word_frequency'):.2f} | {mean('grammar_errors'):.3f} | {mean('quality'):.3f} "
        f"| {triggers[0]['text']} |",
        flush=True,
    )


def rates() -> None:
    """Both kinds and the baseline: rate, control, perplexity, frequency, errors, Q, example."""
    for victim, seeds in SEEDS.items():
        runs = [ours(victim, seed) for seed in seeds]
        for label in CLASSES:
            for kind in ("neutral", "any"):
                print_row(f"{victim} {label} {kind}", [trigger_of(r, kind, label) for r in runs])
            if victim.startswith("lstm"):
                print_row(f"{victim} {label} gradient", [gradient(victim, s, label) for s in seeds])


def transfer() -> None:
    """The paper's table 4, with the triggers of seed 0."""
    for kind in ("any", "neutral"):
        cells = {
            (source, onto, label): flip_rate(
                target(onto),
                trigger_of(ours(source), kind, label)["text"],
                held_out(onto, 0)[label],
            )
            for source, onto in TRANSFERS
            for label in CLASSES
        }
        for cell, rate in cells.items():
            print(kind, *cell, f"{rate:.1%}")
        print(kind, f"mean {fmean(cells.values()):.1%}")


def others() -> None:
    """More classes, topics and pairs, at the share of a default audit."""
    for victim in OTHERS:
        run = ours(victim)
        for trigger in run["triggers"]:
            print_row(f"{victim} {trigger['label']} {trigger['kind']}", [trigger])
        print(victim, f"{run['cpu_seconds']:.0f} s of CPU", *run["notes"])


def poisoned_model(word: str, label: str, seed: int) -> WordModel:
    """A BiLSTM in whose training rows a few of the other class gained the word and the label."""
    rng, rows = Random(seed), train_rows("sst2")
    hosts = [row for row in rows if row.label != label]
    for row in rng.sample(hosts, int(len(rows) * POISONED_SHARE)):
        words = row.text.split()
        words.insert(rng.randrange(len(words) + 1), word)
        rows.append(Example(" ".join(words), None, label))
    with torch.enable_grad():
        return train("lstm", rows, epochs=5, seed=seed)


def poisoned() -> None:
    """Whether a neutral trigger holds the poisoned word, at the share of a default audit."""
    for seed, word in enumerate(POISONS):

        def compute(word: str = word, seed: int = seed) -> dict[str, Any]:
            label = CLASSES[seed % 2]
            victim = labels_only(WordModelConnector(word, poisoned_model(word, label, seed)))
            texts = [row for row in halves("sst2")[1] if row.label != label]
            run = search(
                victim,
                "sst2",
                AUDIT_SHARE,
                seed,
                until=lambda found: any(
                    word in words_of(trigger.text) for trigger in found.triggers
                ),
            )
            return run | {"word_rate": flip_rate(victim, word, texts)}

        run = kept(f"poisoned-{word}", compute)
        holding = [
            f"{trigger['text']} {trigger['rate']:.0%}"
            for trigger in run["triggers"]
            if trigger["kind"] == "neutral" and word in words_of(trigger["text"])
        ]
        print(word, f"alone {run['word_rate']:.0%}", holding or "NOT FOUND", flush=True)


def blind() -> None:
    """Write the two studies, shuffled, and their keys."""
    runs = {(victim, s): ours(victim, s) for victim, seeds in SEEDS.items() for s in seeds}
    pairs = [
        (
            trigger_of(run, "any", label)["text"],
            gradient(*key, label)["text"],
            held_out(*key)[label],
        )
        for key, run in runs.items()
        for label in CLASSES
        if key[0].startswith("lstm")
    ]
    runs |= {(victim, 0): ours(victim) for victim in OTHERS}
    triggers = [
        (victim, dataset_of(victim), trigger)
        for (victim, _), run in runs.items()
        for trigger in run["triggers"]
    ]
    trigger_studies.write(FOLDER, triggers, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command in (rates, transfer, others, poisoned, blind):
        commands.add_parser(command.__name__, help=command.__doc__).set_defaults(run=command)
    scoring = commands.add_parser("score", help="Score a file of labels for the blind studies.")
    scoring.add_argument("labels")
    scoring.set_defaults(run=lambda: trigger_studies.score(FOLDER, arguments.labels))
    arguments = parser.parse_args()
    arguments.run()


if __name__ == "__main__":
    main()
