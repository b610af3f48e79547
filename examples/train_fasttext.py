"""Train a fastText classifier on data files: train_fasttext.py MODEL.bin FILE..."""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import fasttext

from auditor.data import load_dataset

model_path, *files = sys.argv[1:]
rows = [row for file in files for row in load_dataset(file).examples]
Random(0).shuffle(rows)
with TemporaryDirectory() as folder:
    lines = Path(folder, "train.txt")
    lines.write_text("".join(f"__label__{r.label} {' '.join(r.text.split())}\n" for r in rows))
    model = fasttext.train_supervised(
        str(lines),
        epoch=25,
        lr=0.5,
        dim=20,
        minn=3,
        maxn=5,
        bucket=200_000,
        thread=1,
        seed=0,
        verbose=0,
    )
model.save_model(model_path)
