"""Briefly trained models of the families that the TDE paper attacks."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.files import WORK, train_rows

BATCH = 16
TRAINING_TOKENS = 48
TRAINED_LAYERS = 4


def _fine_tune(base: str, dataset: str, size: int, folder: Path) -> Path:
    """One pass over `size` rows, as many of each class, that trains the top layers and the head."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.manual_seed(0)
    rng = Random(0)
    known = train_rows(dataset)
    labels = sorted({str(row.label) for row in known})
    rows = [
        row
        for label in labels
        for row in rng.sample([row for row in known if row.label == label], size // len(labels))
    ]
    rng.shuffle(rows)
    rows.sort(key=lambda row: len(row.text))
    tokenizer = AutoTokenizer.from_pretrained(base)
    model = AutoModelForSequenceClassification.from_pretrained(
        base, id2label=dict(enumerate(labels)), label2id={name: i for i, name in enumerate(labels)}
    ).train()
    frozen = range(model.config.num_hidden_layers - TRAINED_LAYERS)
    for name, weights in model.named_parameters():
        if "embeddings" in name or any(f".layer.{layer}." in name for layer in frozen):
            weights.requires_grad_(False)
    # ALBERT's layers share their weights, so all of them train, and a high rate undoes them.
    rate = 3e-5 if model.config.model_type == "albert" else 1e-4
    batches = [rows[start : start + BATCH] for start in range(0, size, BATCH)]
    rng.shuffle(batches)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, len(batches), pct_start=0.15)
    for batch in batches:
        texts = [(row.context, row.text) if row.context else row.text for row in batch]
        inputs = tokenizer(
            texts, padding=True, truncation=True, max_length=TRAINING_TOKENS, return_tensors="pt"
        )
        wanted = torch.tensor([labels.index(str(row.label)) for row in batch])
        optimizer.zero_grad()
        model(**inputs, labels=wanted).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return folder / "model"


def _fasttext(folder: Path) -> Path:
    import fasttext

    from benchmarks.word_models import tokenize

    # The test rows are lower-cased and tokenised, and fastText splits at spaces only.
    lines = [f"__label__{row.label} {' '.join(tokenize(row.text))}\n" for row in train_rows("yelp")]
    (folder / "rows.txt").write_text("".join(lines), encoding="utf-8")
    model = fasttext.train_supervised(
        str(folder / "rows.txt"), dim=10, wordNgrams=2, lr=0.5, epoch=25, thread=1, verbose=0
    )
    model.save_model(str(folder / "model"))
    return folder / "model"


def _allennlp(folder: Path) -> Path:
    from auditor.connectors.allen_setup import default_interpreter
    from tests.connectors.programs import train_allennlp

    python = os.environ.get("AUDIT_ALLENNLP_PYTHON") or default_interpreter()
    rows = [(row.text, row.label) for row in train_rows("sst2")]
    return Path(train_allennlp(python, folder, rows, epochs=2))  # type: ignore[no-untyped-call]


RECIPES: dict[str, tuple[str, Callable[[Path], Path]]] = {
    "bert_mr": ("hf", partial(_fine_tune, "google-bert/bert-base-uncased", "mr", 640)),
    "albert_cola": ("hf", partial(_fine_tune, "albert/albert-base-v2", "cola", 1920)),
    "roberta_toxic": ("hf", partial(_fine_tune, "FacebookAI/roberta-base", "toxic", 480)),
    "fasttext_yelp": ("fasttext", _fasttext),
    "allennlp_sst2": ("allennlp", _allennlp),
}


def spec(name: str) -> str:
    """The victim as a `--target`. The first call trains it."""
    connector, make = RECIPES[name]
    path = WORK / name
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=WORK) as folder:
            make(Path(folder)).rename(path)
    return f"{connector}:{path}"
