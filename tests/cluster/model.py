"""A target that logs every text it receives, and kills its own process when told to."""

import os
import signal
import time
import zlib
from pathlib import Path

GOOD = {"good", "great", "love", "loved", "excellent", "wonderful", "best", "friendly", "perfect"}


def predict(texts):
    """Runs in the folder of the audit, which holds `received` and the orders."""
    with Path("received").open("a") as log:
        log.write(f"{os.getpid()}\n" * len(texts))
    received = len(Path("received").read_text().split())
    for order in sorted(Path().glob("die-after-*")):
        if received > int(order.name.rpartition("-")[2]):
            order.unlink(missing_ok=True)
            os.kill(os.getpid(), signal.SIGKILL)
    if Path("hold").exists():
        import ray

        Path(ray.get_runtime_context().get_node_id()).write_text(str(os.getpid()))
    while received > 40 and Path("hold").exists():
        Path("holding").touch()
        time.sleep(0.05)
    return ["positive" if _score(text) > 0 else "negative" for text in texts]


def _score(text):
    words = text.lower().replace(".", "").replace(",", "").split()
    return sum(3 * (word in GOOD) + zlib.crc32(word.encode()) % 201 / 100 - 1.1 for word in words)
