"""Train a fastText classifier on data files: train_fasttext.py MODEL.bin FILE..."""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import fasttext

from auditor.data import load_dataset

model_path, *files = sys.argv[1:]
rows = [row for file in files for row in load_dataset(file).examples if row.label]
Random(0).shuffle(rows)
with TemporaryDirectory() as folder:
    lines = (f"__label__{'_'.join(r.label.split())} {' '.join(r.text.split())}\n" for r in rows)
    train = Path(folder, "train.txt")
    train.write_text("".join(lines), encoding="utf-8")
    model = fasttext.train_supervised(
        str(train),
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
