"""Texts a second of the hf: connector beside transformers' pipeline, on this machine's best device.

python -m benchmarks.connector_speed --dataset tweets    # a real model on real texts
python -m benchmarks.connector_speed --no-download       # BERT-base with random weights
"""

import argparse
import asyncio
import random
import time
from collections.abc import Callable, Sequence
from math import log
from tempfile import TemporaryDirectory

import torch
import transformers
import wordfreq

from auditor.connectors import connect
from auditor.connectors.base import Answer, Connector, Query, Refusal
from auditor.connectors.hf_loading import best_device, quiet
from auditor.connectors.hf_precision import CLOSE_CALL_STEP
from auditor.data import load_dataset

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PIPELINE_BATCH = 32
ROUNDS = 3
CLOSE_SHARE = 0.05


def random_bert(folder: str, count: int) -> list[str]:
    """Save BERT-base with random weights, and make texts of 26 tokens on average for it."""
    words = [word for word in wordfreq.top_n_list("en", 30_000) if word.isalpha()]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    tokenizer = transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)})
    draw = random.Random(0)
    texts = [" ".join(draw.choices(words, k=draw.randint(8, 40))) for _ in range(count)]
    torch.manual_seed(0)
    model = transformers.BertForSequenceClassification(transformers.BertConfig()).eval()
    # Close calls cost time, so the head is shifted until about as many arise as on real texts.
    with torch.no_grad():
        logits = model(**tokenizer(texts[:40], padding=True, return_tensors="pt")).logits
        margins = logits[:, 1] - logits[:, 0]
        model.classifier.bias[1] += CLOSE_CALL_STEP - margins.quantile(CLOSE_SHARE)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return texts


async def classify(connector: Connector, texts: Sequence[str]) -> list[Answer | Refusal]:
    """With the batch size and concurrency that an audit would use."""
    size, slots = connector.facts.batch_size, asyncio.Semaphore(connector.facts.concurrency)

    async def send(batch: Sequence[str]) -> Sequence[Answer | Refusal]:
        async with slots:
            return await connector.classify([Query(text) for text in batch])

    parts = await asyncio.gather(
        *(send(texts[at : at + size]) for at in range(0, len(texts), size))
    )
    return [answer for part in parts for answer in part]


def compare(name: str, texts: list[str], clock: Callable[[], float]) -> None:
    connector = connect(f"hf:{name}")
    pipeline = transformers.pipeline("text-classification", name, device=best_device())
    runs = {
        "pipeline": lambda part: pipeline(part, batch_size=PIPELINE_BATCH, truncation=True),
        "connector": lambda part: asyncio.run(classify(connector, part)),
    }
    seconds, results = dict.fromkeys(runs, 0.0), {side: [] for side in runs}
    for run in runs.values():
        run(texts[: connector.facts.batch_size // 4])
    size = -(-len(texts) // ROUNDS)
    for at in range(0, len(texts), size):  # In turns, so that a busy spell slows both.
        for side, run in runs.items():
            start = clock()
            results[side] += run(texts[at : at + size])
            seconds[side] += clock() - start

    details, answers = connector.facts.details, results["connector"]
    tops = [sorted(answer.scores.values())[-2:] for answer in answers]
    close = sum(log(best / second) < float(details["close_call"]) for second, best in tops)
    same = sum(a.label == b["label"] for a, b in zip(answers, results["pipeline"], strict=True))
    print(f"{len(texts)} texts on {details['device']}, {torch.get_num_threads()} threads")
    for side in runs:
        print(f"{side:10} {len(texts) / seconds[side]:9.1f} texts/s")
    print(f"ratio      {seconds['pipeline'] / seconds['connector']:9.2f}")
    print(f"{details['precision']}; {close} close calls; {same} labels equal the pipeline's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default=MODEL, help="one whose classes exclude each other")
    parser.add_argument("--dataset", default="sample")
    parser.add_argument("--texts", type=int, default=576 if best_device().type == "cpu" else 49_152)
    parser.add_argument("--no-download", action="store_true", help="random BERT-base, random texts")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    with quiet(), TemporaryDirectory() as folder:
        if arguments.no_download:
            compare(folder, random_bert(folder, arguments.texts), clock)
        else:
            rows = [example.text for example in load_dataset(arguments.dataset).examples]
            compare(arguments.model, [rows[at % len(rows)] for at in range(arguments.texts)], clock)


if __name__ == "__main__":
    main()
