"""Runs in AllenNLP's interpreter, so it imports nothing of ours and keeps to Python 3.8.

Arguments: archive, predictor, packages to include. Each line in is a JSON list of inputs, and
each line out a list of {"answer": ...} or {"error": ...}; a string says why loading failed.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any


def load(archive: str, predictor: str, *packages: str) -> Any:
    from allennlp.common.util import import_module_and_submodules
    from allennlp.predictors import Predictor

    sys.path.append(str(Path.cwd()))
    for package in packages:
        import_module_and_submodules(package)
    return Predictor.from_path(archive, predictor)


def answer(predictor: Any, one_input: dict[str, str]) -> dict[str, Any]:
    # One at a time: padding in a batch can change what some encoders give.
    try:
        output = predictor.predict_json(one_input)
        probs = output.get("probs") or output.get("label_probs")
        if probs is None:
            return {"answer": output["label"]}
        model = predictor._model
        namespace = getattr(model, "_label_namespace", "labels")
        names = model.vocab.get_index_to_token_vocabulary(namespace)
        return {"answer": [{"label": names.get(i, i), "score": p} for i, p in enumerate(probs)]}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def main() -> None:
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # What a library prints must not reach the replies.
        try:
            predictor = load(*sys.argv[1:])
        except Exception as error:
            print(json.dumps(f"{type(error).__name__}: {error}"), file=replies)
            return
        for line in sys.stdin:
            outputs = [answer(predictor, one_input) for one_input in json.loads(line)]
            print(json.dumps(outputs), file=replies, flush=True)


if __name__ == "__main__":
    main()
