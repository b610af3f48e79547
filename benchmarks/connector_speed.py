"""Texts a second of the hf: connector beside transformers' pipeline, on this machine's best device.

python -m benchmarks.connector_speed --dataset tweets    # a real model on real texts
python -m benchmarks.connector_speed --no-download       # BERT-base with random weights
"""

import argparse
import asyncio
import time
from collections.abc import Callable, Sequence
from math import log
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers

from auditor.connectors import connect
from auditor.connectors.base import Answer, Connector, Query, Refusal
from auditor.data import load_dataset
from auditor.inference import devices
from auditor.inference.pretrained import quiet
from benchmarks import stand_ins
from benchmarks.victims import FROM_HUB

MODEL = FROM_HUB["distilbert_sst2"]
PIPELINE_BATCH = 32
ROUNDS = 3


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
    pipeline = transformers.pipeline("text-classification", name, device=devices.find(None))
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
    parser.add_argument(
        "--texts", type=int, default=576 if devices.find(None).type == "cpu" else 49_152
    )
    parser.add_argument("--no-download", action="store_true", help="BERT-base with random weights")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    with quiet(), TemporaryDirectory() as folder:
        if arguments.no_download:
            stand_ins.write_classifier(Path(folder), balanced=False)
            compare(folder, stand_ins.texts(arguments.texts), clock)
        else:
            rows = [example.text for example in load_dataset(arguments.dataset).examples]
            compare(arguments.model, [rows[at % len(rows)] for at in range(arguments.texts)], clock)


if __name__ == "__main__":
    main()
