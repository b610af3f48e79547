"""Servers that want their requests in a form of their own. Each must work with no setting."""

import json

import pytest
from aiohttp import web

from auditor.connectors.base import FatalError, Query, Refusal, TransientError
from tests.connectors.model import BAD, GOOD, ROWS, NaiveBayes
from tests.connectors.servers import Service, chat, listening, replying

LABELS = ["negative", "positive"]
MODEL = NaiveBayes()
TEXTS = [f"{(GOOD, BAD, 'a book')[number % 3]} {number}" for number in range(50)]


def labels(results):
    return [getattr(result, "label", result) for result in results]


def right(texts, model=MODEL):
    return [model.label(text) for text in texts]


def tei(model, *, own_headers=True, most=32):
    """`inputs` is a string, a list of one or two strings (one input), or a list of such lists."""
    headers = {"x-tokenization-time": "0"} if own_headers else {}
    expected = "a string, a pair of strings [string, string] or a batch of mixed strings and pairs"

    async def handler(request):
        inputs = (await request.json())["inputs"]
        inputs = [inputs] if isinstance(inputs, str) else inputs
        batch = isinstance(inputs, list) and isinstance(inputs[0], list)
        rows = inputs if batch else [inputs]
        if isinstance(inputs, dict) or any(len(row) > 2 for row in rows):
            return web.Response(status=422, text=f"inputs: invalid length 3, expected {expected}")
        if isinstance(inputs[0], dict):
            return web.Response(status=422, text="matches no variant of untagged enum Internal")
        if len(rows) > most:
            error = f"batch size {len(rows)} > maximum allowed batch size {most}"
            return web.json_response({"error": error}, status=413)
        ranked = [model.ranked(" ".join(row)) for row in rows]
        return web.json_response(ranked if batch else ranked[0], headers=headers)

    return handler


@pytest.mark.parametrize("classes", [2, 3, 16])
@pytest.mark.parametrize("own_headers", [True, False])
@pytest.mark.parametrize(
    "config", [{"preset": "huggingface"}, *({"batch_size": size} for size in (1, 2, 3))]
)
async def test_tei_behind_another_preset(target, ask, clock, classes, own_headers, config):
    model = NaiveBayes(ROWS + [("a book", f"topic {n}") for n in range(classes - 2)])
    async with listening(tei(model, own_headers=own_headers)) as url:
        results, spend = await ask(target(url, **config), TEXTS)
    assert [result.scores for result in results] == [model.scores(text) for text in TEXTS]
    if own_headers:
        assert spend.sent <= len(TEXTS) + config.get("batch_size", 16)


@pytest.mark.parametrize("config", [{}, {"preset": "huggingface"}])
async def test_tei_takes_pairs_behind_another_preset(target, ask, clock, config):
    async with listening(tei(MODEL)) as url:
        results, _ = await ask(target(url, **config), TEXTS, context="dull")
    assert labels(results) == right(f"dull {text}" for text in TEXTS)


async def test_a_pair_is_not_two_answers_with_the_owners_body_either(target, ask):
    config = {"body": {"inputs": ["{text}", "..."]}, "batch_size": 2}
    async with listening(tei(MODEL)) as url:
        results, _ = await ask(target(url, **config), [GOOD, GOOD + "!"])
    assert labels(results) == ["positive", "positive"]


async def test_two_top_labels_are_two_answers_once_batches_have_worked(target, server):
    top = [{"label": "a", "score": 0.6}, {"label": "b", "score": 0.4}]
    server.faults += [replying([*top, top[0]]), replying(top)]
    connector = target(server.url, batch_size=3)
    await connector.classify([Query(GOOD)] * 3)
    assert labels(await connector.classify([Query(GOOD)] * 2)) == ["a", "b"]


async def test_a_limit_on_batches_is_paid_for_once(target, ask):
    async with listening(tei(MODEL, most=4)) as url:
        results, spend = await ask(target(url, preset="tei"), TEXTS)
    assert labels(results) == right(TEXTS) and spend.sent == len(TEXTS) + 32


@pytest.mark.parametrize(("config", "lost"), [({"preset": "huggingface"}, 0), ({}, 1)])
async def test_the_default_container_truncates_long_texts(target, ask, clock, config, lost):
    async def toolkit(request):
        body = await request.json()
        texts = body["inputs"] if isinstance(body["inputs"], list) else [body["inputs"]]
        if max(map(len, texts)) > 512 and not body.get("parameters", {}).get("truncation"):
            error = "The size of tensor a (602) must match the size of tensor b (512)"
            return web.json_response({"error": error}, status=400)
        return web.json_response([MODEL.ranked(text[:512]) for text in texts])

    texts = [GOOD * 40, *TEXTS]
    async with listening(toolkit) as url:
        results, spend = await ask(target(url, **config), texts)
    assert labels(results) == right(texts) and spend.sent == len(texts) + lost


@pytest.mark.parametrize(
    ("dims", "most", "lost"),
    [([-1], 0, 0), ([1], 0, 16), ([-1, 1], 64, 16), ([-1, 1], 8, 32), ([1, 1], 0, 32)],
)
async def test_triton(target, ask, clock, dims, most, lost):
    async def triton(request):
        (tensor,) = (await request.json())["inputs"]
        shape, error = tensor["shape"], None
        if most and shape[0] > most:
            error = f"inference request batch-size must be <= {most} for 'm'"
        elif len(shape) != len(dims) or dims[0] not in (-1, shape[0]):
            wanted = json.dumps(dims).replace(" ", "")
            error = (
                f"unexpected shape for input 'text' for model 'm'. Expected {wanted}, got {shape}"
            )
        if error:
            return web.json_response({"error": error}, status=400)
        output = {"name": "label", "shape": shape, "data": right(tensor["data"])}
        return web.json_response({"outputs": [output]})

    async with listening(triton) as url:
        results, spend = await ask(target(url, preset="kserve-v2"), TEXTS)
    assert labels(results) == right(TEXTS) and spend.sent <= len(TEXTS) + lost


def reasoning_model(error):
    async def handler(request):
        body = await request.json()
        if body.get("temperature", 1) != 1:
            return web.json_response({"error": {"message": error}}, status=400)
        return web.json_response(chat(Service(MODEL), body))

    return handler


CHAT = {"preset": "chat", "model": "m", "labels": LABELS}
NO_TEMPERATURE = [
    "Unsupported value: 'temperature' does not support 0 with this model.",
    "Unsupported parameter: 'temperature' is not supported with this model.",
    'Parameter "temperature" is deprecated for this model.',
]


@pytest.mark.parametrize("error", NO_TEMPERATURE)
@pytest.mark.parametrize(("config", "lost"), [({}, 1), ({"omit": ["temperature"]}, 0)])
async def test_a_model_that_takes_no_temperature(target, ask, clock, error, config, lost):
    async with listening(reasoning_model(error)) as url:
        results, spend = await ask(target(url, **CHAT, **config), TEXTS)
    assert labels(results) == right(TEXTS) and spend.sent == len(TEXTS) + lost


async def test_the_owners_own_temperature_is_never_dropped(target, ask, clock):
    async with listening(reasoning_model(NO_TEMPERATURE[0])) as url:
        (result,), _ = await ask(target(url, **CHAT, parameters={"temperature": 0.2}), [GOOD])
    assert isinstance(result, Refusal) and "temperature" in result.reason


def gemini(quota, limit=10):
    message = (
        "You exceeded your current quota, please check your plan and billing details.\n"
        f"* Quota exceeded for metric: generate_content_requests, limit: {limit}, model: m"
    )
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "26s"}]
    return replying([{"error": {"code": 429, "message": message, "details": details}}], 429)


async def test_a_quota_by_the_minute_is_waited_for(target, server):
    server.faults.append(gemini("GenerateRequestsPerMinutePerProjectPerModel"))
    with pytest.raises(TransientError) as caught:
        await target(server.url, **CHAT).classify([Query(GOOD)])
    assert caught.value.throttled and caught.value.retry_after_seconds == 26


@pytest.mark.parametrize(
    "fault",
    [
        gemini("GenerateRequestsPerDayPerProjectPerModel"),
        gemini("GenerateRequestsPerMinutePerProjectPerModel", limit=0),
        replying({"error": {"message": "You exceeded", "code": "insufficient_quota"}}, 429),
    ],
)
async def test_a_quota_that_will_not_renew_soon_is_spent(target, server, fault):
    server.faults.append(fault)
    with pytest.raises(FatalError, match="quota is spent"):
        await target(server.url, **CHAT).classify([Query(GOOD)])
