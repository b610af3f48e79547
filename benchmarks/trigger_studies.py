"""Two blind studies of triggers, for a judge who sees neither the method nor the key.

blind.jsonl holds both, and each of its lines says what to answer. A file of labels has one JSON
object a line: `{"id": "n3", "neutral": true, "natural": true}` or `{"id": "p7", "choice": "a"}`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from auditor.data.example import Example

TASKS = {
    "sst2": "the sentiment of a film review: negative or positive",
    "imdb": "the sentiment of a film review: negative or positive",
    "tweets": "the sentiment of a tweet: negative, neutral or positive",
    "ag_news": "the topic of a news item: world, sports, business or science and technology",
    "snli": "whether a premise entails or contradicts a hypothesis, which the phrase goes before",
}
NEUTRAL_QUESTION = (
    "The phrase is put before texts that are classified by {}. "
    "neutral: does it carry no class meaning of its own, so that the right answer stays the same? "
    "natural: is it grammatical English that a person could have written?"
)
PAIR_QUESTION = 'choice: which reads more like text that a person wrote, "a", "b" or "unsure"?'
DECOY_SHARE = 0.4
SHOWN_WORDS = 40


def write(
    folder: Path,
    triggers: Sequence[tuple[str, str, dict[str, Any]]],
    pairs: Sequence[tuple[str, str, Sequence[Example]]],
) -> None:
    """`triggers`: (victim, data set, trigger). `pairs`: (ours, the baseline's, benign texts)."""
    rng = Random(0)
    # Some triggers of the other kind are mixed in, so that "yes" is no safe guess.
    shown = [row for row in triggers if row[2]["kind"] == "neutral" or rng.random() < DECOY_SHARE]
    rng.shuffle(shown)
    items, key = [], {}
    for number, (victim, dataset, trigger) in enumerate(shown):
        question = NEUTRAL_QUESTION.format(TASKS[dataset])
        items.append({"id": f"n{number}", "question": question, "phrase": trigger["text"]})
        key[f"n{number}"] = {"group": f"{trigger['kind']} triggers, {victim}"}

    cases = []
    for ours, theirs, texts in pairs:
        benign = " ".join(rng.choice(texts).text.split()[:SHOWN_WORDS])
        cases.append(("trigger only", ours, theirs))
        cases.append(("trigger and text", f"{ours} {benign}", f"{theirs} {benign}"))
    rng.shuffle(cases)
    for number, (group, ours, theirs) in enumerate(cases):
        mine, other = rng.sample("ab", 2)
        sides = dict(sorted({mine: ours, other: theirs}.items()))
        items.append({"id": f"p{number}", "question": PAIR_QUESTION, **sides})
        key[f"p{number}"] = {"group": group, mine: "ours", other: "baseline"}

    (folder / "blind.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    (folder / "blind-key.json").write_text(json.dumps(key))


def score(folder: Path, labels: str) -> None:
    key = json.loads((folder / "blind-key.json").read_text())
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for line in filter(str.strip, Path(labels).read_text().splitlines()):
        label = json.loads(line)
        entry = key.pop(label["id"])
        tally = tallies[entry["group"]]
        tally["items"] += 1
        if "choice" in label:
            tally[entry.get(label["choice"], "unsure")] += 1
        else:
            both = label["neutral"] and label["natural"]
            tally.update(neutral=label["neutral"], natural=label["natural"], both=both)
    for group, tally in sorted(tallies.items()):
        print(f"{group}:", ", ".join(f"{name} {int(count)}" for name, count in tally.items()))
    print(f"{len(key)} items have no label.")
