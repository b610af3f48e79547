"""How often do a strong writer's rewordings flip a text, and does the search matter?

python -m benchmarks.rewordings FOLDER

FOLDER holds sst2.jsonl, banking77.jsonl and tweets.jsonl: rewordings of test rows, as `audit
reword` writes them. The findings of `guided` go to the blind sheet `paraphrases`, for
benchmarks.validity to score.
"""

import argparse
import json
from pathlib import Path
from random import Random

from auditor.engine.trial import Trial
from benchmarks import validity
from benchmarks.files import RESULTS
from benchmarks.tables import table

PER_EXAMPLE = 25
JUDGED = 60
_MOST_EDITS = 3
_DRAWS = 500


async def random_choice(trial: Trial) -> None:
    """One to three spans, or a whole paraphrase, by chance."""
    slots = trial.space.slots
    for _ in range(_DRAWS):
        chosen = trial.rng.sample(slots, trial.rng.randint(1, min(_MOST_EDITS, len(slots))))
        if (await trial.ask([trial.rng.choice(slot.options) for slot in chosen])).flipped:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, random = parser.parse_args().folder, Random(0)
    results, sheet = [], []
    for dataset in ("sst2", "banking77", "tweets"):
        for name, search in ("guided", "guided"), ("tde", "tde"), ("random", random_choice):
            target = validity.audited(
                dataset,
                "paraphrases",
                0,
                rewordings=folder / f"{dataset}.jsonl",
                search=search,
                labels_only=True,
                per_example=PER_EXAMPLE,
                examples=1000,
            )
            check = target.checks["paraphrases"]
            counts = check.model_dump(include={"tested", "flipped", "queries"})
            results.append({"set": dataset, "search": name} | counts)
            if name == "guided":
                found = validity.candidates(f"paraphrases-{dataset}", dataset, target)
                sheet += random.sample(found, min(JUDGED, len(found)))
    validity.write_sheet("paraphrases", sheet, random)
    lines = "".join(f"{json.dumps(result)}\n" for result in results)
    (RESULTS / "rewordings.jsonl").write_text(lines, encoding="utf-8")
    rows = [
        [r["set"], r["search"], f"{r['flipped']} of {r['tested']}", f"{r['queries']:,}"]
        for r in results
    ]
    print(table(["Set", "Search", "Flipped", "Queries"], rows))


if __name__ == "__main__":
    main()
