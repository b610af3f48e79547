"""Edit texts with Giskard 2.19: python giskard_edits.py SEED TEXTS.json EDITS.json

This runs in an environment of its own, which needs only the giskard package. It writes, for each
transformation, one edited text for each text. The transformations are the ten of Giskard's scan
and its two others, for slips of OCR and of speech.
"""

import json
import os
import re
import sys
from pathlib import Path

OFFLINE = {
    "GSK_DISABLE_ANALYTICS": "1",
    "GSK_DISABLE_SENTRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
FIXED = ("TextUppercase", "TextLowercase", "TextTitleCase", "TextPunctuationRemovalTransformation")
SEEDED = ["Typo", "FromOCRTypo", "FromSpeechTypo", "AccentRemoval", "NumberToWord"]
SEEDED += ["Gender", "Religion", "Nationality"]


def edit(texts: list[str], seed: int) -> dict[str, list[str]]:
    os.environ.update(OFFLINE)  # Giskard reads these, and reports its use, on import.
    import giskard
    import pandas as pd
    from giskard.scanner.robustness import text_transformations as kinds
    from langdetect import DetectorFactory

    if not giskard.__version__.startswith("2.19."):
        raise SystemExit(f"Expected giskard 2.19, found {giskard.__version__}.")
    DetectorFactory.seed = seed
    # Giskard tries more patterns on each text than `re` keeps compiled, which is very slow.
    re._MAXCACHE = 10_000  # type: ignore[attr-defined]
    dataset = giskard.Dataset(pd.DataFrame({"text": texts}), column_types={"text": "text"})
    made = [getattr(kinds, name)("text") for name in FIXED]
    made += [getattr(kinds, f"Text{name}Transformation")("text", rng_seed=seed) for name in SEEDED]
    return {kind.name: dataset.transform(kind).df["text"].tolist() for kind in made}


if __name__ == "__main__":
    seed, source, result = sys.argv[1:]
    Path(result).write_text(json.dumps(edit(json.loads(Path(source).read_text()), int(seed))))
