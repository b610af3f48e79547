"""TextAttack's PWWS, as one process to be timed. Runs in TextAttack's own environment.

Arguments: the model's name, a JSON Lines file of rows, and `labels` or `scores`.
Prints one JSON object: examples tested and flipped, and texts that the model received.
"""

import json
import os
import sys
import tempfile
from pathlib import Path


def forbid_downloads(folder: Path) -> None:
    """TextAttack fetches data when it is first imported, and NLTK's index for each recipe."""
    os.environ |= {"TA_CACHE_DIR": str(folder), "HF_HUB_OFFLINE": "1"}
    (folder / "post_install_check_3").touch()
    index = Path(os.environ["NLTK_DATA"], "empty-index.xml").absolute()
    index.write_text("<nltk_data><packages/><collections/></nltk_data>")
    import nltk  # type: ignore[import-untyped]

    nltk.downloader._downloader.url = index.as_uri()


def attack(model_name: str, rows_file: str, returns: str) -> dict[str, int]:
    import textattack  # type: ignore[import-not-found]
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    class Target(textattack.models.wrappers.ModelWrapper):  # type: ignore[misc]
        model = AutoModelForSequenceClassification.from_pretrained(model_name).eval()
        tokenizer = AutoTokenizer.from_pretrained(model_name)
        received = 0

        def __call__(self, texts: list[str]) -> torch.Tensor:
            self.received += len(texts)
            with torch.no_grad():
                inputs = self.tokenizer(texts, padding=True, return_tensors="pt")
                scores: torch.Tensor = self.model(**inputs).logits.softmax(1)
            return scores if returns == "scores" else torch.eye(scores.shape[1])[scores.argmax(1)]

    textattack.shared.utils.set_seed(765)
    target = Target()
    recipe = textattack.attack_recipes.PWWSRen2019.build(target)
    rows = [json.loads(line) for line in Path(rows_file).read_text(encoding="utf-8").splitlines()]
    classes = target.model.config.label2id
    results = [recipe.attack(row["text"], classes[row["label"].upper()]) for row in rows]
    kinds = textattack.attack_results
    return {
        "tested": sum(not isinstance(result, kinds.SkippedAttackResult) for result in results),
        "flipped": sum(isinstance(result, kinds.SuccessfulAttackResult) for result in results),
        "sent": target.received,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        forbid_downloads(Path(cache))
        print(json.dumps(attack(*sys.argv[1:])))
