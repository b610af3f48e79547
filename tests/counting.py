"""A small classifier, and a loopback server for it that counts what it receives."""

import asyncio
import re
import threading
from contextlib import contextmanager
from math import exp
from random import Random
from zlib import crc32

from aiohttp import web

from auditor.data import load_dataset
from tests.connectors.servers import listening

FAULTS = ("429", "500", "reset", "html", "cut")


class Model:
    """Every word has a fixed pseudo-random weight, so a typo can tip a close call."""

    def __init__(self, salt=0):
        self.salt = salt

    def margin(self, text):
        words = re.findall(r"\w+", text.lower())
        return sum(crc32(f"{self.salt} {word}".encode()) % 201 - 100 for word in words) / 100 + 1e-3

    def label(self, text):
        return "positive" if self.margin(text) > 0 else "negative"

    def item(self, text):
        return {"label": self.label(text), "score": 1 / (1 + exp(-abs(self.margin(text))))}

    def __call__(self, texts):
        return [self.item(text) for text in texts]


def rows(count=60, model=None):
    """Texts of the bundled sample, labelled as the model labels them."""
    model = model or Model()
    return [(e.text, model.label(e.text)) for e in load_dataset("sample").examples[:count]]


class Server:
    def __init__(self, model, *, faults=0.0, latency=0.0):
        self.model, self.faults, self.latency = model, faults, latency
        self.texts = []
        self.status = None
        """Answer every request with this."""
        self.on_request = lambda: None
        self.url = ""
        self._random = Random(1)

    async def handle(self, request):
        inputs = (await request.json())["inputs"]
        texts = [inputs] if isinstance(inputs, str) else inputs
        self.texts += texts
        self.on_request()
        if self.latency:
            await asyncio.sleep(self._random.random() ** 3 * self.latency)
        fault = self._random.choice(FAULTS) if self._random.random() < self.faults else None
        if self.status or fault in ("429", "500"):
            return web.Response(status=self.status or int(fault))
        if fault == "reset":
            request.transport.abort()
        if fault in ("html", "cut"):
            return web.Response(text="<html>Bad gateway" if fault == "html" else '[{"lab')
        return web.json_response(self.model(texts))


@contextmanager
def serving(model=None, **options):
    server, ready = Server(model or Model(), **options), threading.Event()
    loop, done = asyncio.new_event_loop(), asyncio.Event()

    async def serve():
        async with listening(server.handle) as server.url:
            ready.set()
            await done.wait()

    thread = threading.Thread(target=loop.run_until_complete, args=[serve()])
    thread.start()
    ready.wait()
    try:
        yield server
    finally:
        loop.call_soon_threadsafe(done.set)
        thread.join()
        loop.close()


def found(report, sampled=False):
    target = report.targets[0]
    findings = [f for f in target.findings if not sampled or f.example in target.sample]
    return [(f.original, f.edited, f.new_label) for f in findings]
