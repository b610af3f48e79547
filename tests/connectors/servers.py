"""Loopback servers that hold a client to each HTTP protocol, as its documents describe it."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from math import log

from aiohttp import web

from tests.connectors.model import NaiveBayes


@dataclass
class Service:
    """A server's model and its own books."""

    model: NaiveBayes = field(default_factory=NaiveBayes)
    url: str = ""
    requests: int = 0
    texts: list[str] = field(default_factory=list)
    units: int = 0
    usd: float = 0.0
    faults: list = field(default_factory=list)
    """What to answer the next requests with, in the server's own terms."""


@asynccontextmanager
async def listening(handler, tls=None):
    """Serve every path with one handler, and yield the base URL."""
    runner = web.ServerRunner(web.Server(handler), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def _read(service, texts):
    assert isinstance(texts, list) and texts and all(isinstance(text, str) for text in texts)
    service.texts += texts
    return texts


def bare(service, body):
    assert list(body) == ["inputs"]
    if isinstance(body["inputs"], str):
        return service.model.ranked(*_read(service, [body["inputs"]]))
    return [service.model.ranked(text) for text in _read(service, body["inputs"])]


def huggingface(service, body):
    top_k = body.get("parameters", {}).get("top_k", 1)
    return [service.model.ranked(text)[:top_k] for text in _read(service, body["inputs"])]


def tei(service, body):
    assert len(body["inputs"]) <= 32 and all(isinstance(row, list) for row in body["inputs"])
    return [service.model.ranked(t) for t in _read(service, [row[-1] for row in body["inputs"]])]


def kserve_v1(service, body):
    rows = [service.model.scores(text).values() for text in _read(service, body["instances"])]
    return {"predictions": [{str(i): round(p, 4) for i, p in enumerate(row)} for row in rows]}


def kserve_v2(service, body):
    (tensor,) = body["inputs"]
    assert tensor["name"] == "text" and tensor["datatype"] == "BYTES"
    assert tensor["shape"] == [len(tensor["data"])]
    data = [p for t in _read(service, tensor["data"]) for p in service.model.scores(t).values()]
    shape = [len(tensor["data"]), len(service.model.labels)]
    return {"outputs": [{"name": "probs", "shape": shape, "datatype": "FP32", "data": data}]}


def mlflow(service, body):
    assert len(body) == 1
    texts = body.get("inputs") or [row["review"] for row in body["dataframe_records"]]
    return {"predictions": [{"0": service.model.label(text)} for text in _read(service, texts)]}


def moderation(service, body):
    scores = [service.model.scores(text)["negative"] for text in _read(service, body["input"])]
    return {
        "results": [
            {
                "flagged": score > 0.7,
                "categories": {"harassment/threatening": score > 0.7, "illicit": None},
                "category_scores": {"harassment/threatening": score, "illicit": 0.0},
            }
            for score in scores
        ]
    }


def chat(service, body):
    assert body["model"] and body["messages"][-1]["role"] == "user"
    ranked = service.model.ranked(*_read(service, [body["messages"][-1]["content"]]))
    choice = {"message": {"role": "assistant", "content": ranked[0]["label"].title() + "."}}
    if body.get("logprobs"):
        top = [{"token": r["label"][:3].title(), "logprob": log(r["score"])} for r in ranked]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    return {"choices": [choice]}


def allennlp(service, body):
    return [
        # As in a real archive, the order of the labels is not the alphabet's.
        {"label": service.model.label(text), "probs": [*service.model.scores(text).values()][::-1]}
        for text in _read(service, [row["sentence"] for row in body])
    ]


def custom(service, body):
    assert body["options"] == {"language": "en"}
    (text,) = _read(service, [body["document"]["body"]])
    return {"result": {"polarity": 2 * service.model.scores(text)["positive"] - 1}}


_ROUTES = {
    "/": bare,
    "/huggingface": huggingface,
    "/predict": tei,
    "/v1/models/reviews:predict": kserve_v1,
    "/v2/models/reviews/infer": kserve_v2,
    "/invocations": mlflow,
    "/v1/moderations": moderation,
    "/v1/chat/completions": chat,
    "/predict_batch": allennlp,
    "/analyse": custom,
}


@asynccontextmanager
async def model_server():
    """Each protocol on its own path. A fault is an async handler."""
    service = Service()

    async def handle(request):
        service.requests += 1
        body = await request.read()
        if service.faults:
            return await service.faults.pop(0)(request)
        if request.method != "POST" or request.path not in _ROUTES:
            return web.Response(status=404)
        if request.content_type != "application/json":
            return web.Response(status=415)
        try:
            return web.json_response(_ROUTES[request.path](service, json.loads(body)))
        except (AssertionError, LookupError, TypeError, ValueError):
            return web.json_response({"error": "the request breaks the protocol"}, status=400)

    async with listening(handle) as service.url:
        yield service


def replying(body, status=200, **headers):
    """A fault that answers with these bytes, or this value as JSON."""

    async def handler(request):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return web.Response(body=content, status=status, headers=named)

    return handler
