"""What the oracle may assume of every connector."""

import asyncio
import os
from contextlib import AsyncExitStack
from functools import partial

import pytest

from auditor.connectors.allen_setup import default_interpreter
from auditor.connectors.base import Answer, Query, Refusal, RefusedError
from tests.connectors import programs
from tests.connectors.model import BAD, GOOD, ROWS, train_fasttext

LABELS = ["negative", "positive"]
ALLENNLP_PYTHON = os.environ.get("AUDIT_ALLENNLP_PYTHON") or str(default_interpreter())
ODD_TEXTS = [
    'say "great"\\ {text} {context} ${HOME} "}], "inputs": ["',
    "great\nfilm\r\n\ttwo lines",
    "好 😀 great +&=%20*~/ \u202e \x00",
    "__label__negative </s> [SEP]",
    "half a pair \ud83d",
    " ",
    "",
]
ENDPOINTS = {
    "bare": ("/", {}),
    "bare-batch": ("/", {"batch_size": 8}),
    "huggingface": ("/huggingface", {"preset": "huggingface"}),
    "tei": ("/predict", {"preset": "tei"}),
    "kserve-v1": ("/v1/models/reviews:predict", {"preset": "kserve-v1", "labels": LABELS}),
    "kserve-v2": ("/v2/models/reviews/infer", {"preset": "kserve-v2", "labels": LABELS}),
    "mlflow": ("/invocations", {"preset": "mlflow"}),
    "mlflow-column": ("/invocations", {"preset": "mlflow", "column": "review"}),
    "moderation": ("/v1/moderations", {"preset": "openai-moderation"}),
    "moderation-category": (
        "/v1/moderations",
        {"preset": "openai-moderation", "label": "harassment/threatening"},
    ),
    "chat": (
        "/v1/chat/completions",
        {"preset": "chat", "model": "m", "labels": LABELS, "parameters": {"logprobs": True}},
    ),
    "template": (
        "/analyse",
        {
            "body": {"document": {"body": "{text}"}, "options": {"language": "en"}},
            "score_path": "result.polarity",
            "score_range": [-1, 1],
            "threshold": 0,
        },
    ),
}
CLOUDS = ["google", "google:classify", "google:moderate", "aliyun", "aliyun:zh"]
REAL_PROGRAMS = {
    "real-allennlp-worker": ALLENNLP_PYTHON,
    "real-allennlp-serve": ALLENNLP_PYTHON,
    "real-mlflow": os.environ.get("AUDIT_MLFLOW_PYTHON"),
    "real-kserve-v1": os.environ.get("AUDIT_KSERVE_PYTHON"),
    "real-kserve-v2": os.environ.get("AUDIT_KSERVE_PYTHON"),
}
KINDS = [
    *ENDPOINTS,
    *CLOUDS,
    *(f"{spec} v1" for spec in CLOUDS[:3]),
    *("allennlp-url", "python", "fasttext", "hf"),
    *(pytest.param(kind, marks=pytest.mark.slow) for kind in REAL_PROGRAMS),
]
EXPECTED = {
    "moderation": ["not flagged", "flagged"],
    "moderation-category": ["not harassment/threatening", "harassment/threatening"],
    "google:classify": ["/Reviews/positive", "/Reviews/negative"],
    "google:moderate": ["not Toxic", "Toxic"],
}


def train_transformer(folder):
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    words = sorted({word for text, _ in ROWS for word in text.split()})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)})
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 1}
    config = BertConfig(
        vocab_size=len(vocabulary), num_hidden_layers=1, id2label=dict(enumerate(LABELS)), **sizes
    )
    model = BertForSequenceClassification(config)
    inputs = tokenizer([text for text, _ in ROWS], padding=True, return_tensors="pt")
    labels = torch.tensor([LABELS.index(label) for _, label in ROWS])
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    with torch.enable_grad():
        for _ in range(30):
            optimiser.zero_grad()
            model(**inputs, labels=labels).loss.backward()
            optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(params=KINDS)
async def case(request, target, server, google, aliyun, tmp_path):
    """How to connect, the labels of GOOD and BAD, and the server that counts, if any."""
    kind, _, version = request.param.partition(" ")
    service, config = None, {}
    async with AsyncExitStack() as stack:
        if kind in ENDPOINTS:
            path, config = ENDPOINTS[kind]
            spec, service = server.url + path, server
        elif kind in CLOUDS:
            spec, service = kind, google if kind.startswith("google") else aliyun
            config = {"api_version": version} if version else {}
        elif kind == "allennlp-url":
            spec, service = f"allennlp:{server.url}", server
        elif kind == "python":
            spec = "python:tests.connectors.model:predict"
        elif kind == "fasttext":
            spec = f"fasttext:{train_fasttext(tmp_path)}"
        elif kind == "hf":
            spec = f"hf:{train_transformer(tmp_path)}"
        else:
            spec, config = await real_program(kind, tmp_path, stack)
        yield partial(target, spec, **config), EXPECTED.get(kind, LABELS[::-1]), service


async def real_program(kind, folder, stack):
    python = REAL_PROGRAMS[kind]
    if not python or not os.access(python, os.X_OK):
        pytest.skip("its environment is missing: see CONTRIBUTING.md")

    def serve(*arguments):
        return stack.enter_async_context(programs.serving(python, folder, "-m", *arguments))

    if kind.startswith("real-kserve"):
        path, config = ENDPOINTS[kind.removeprefix("real-")]
        return await serve("tests.connectors.kserve_model") + path, config
    if kind == "real-mlflow":
        model = programs.train_mlflow(python, folder)
        url = await serve("mlflow", "models", "serve", "-m", model, "--env-manager", "local")
        return f"{url}/invocations", {"preset": "mlflow", "column": "review"}
    archive = programs.train_allennlp(python, folder)
    if kind == "real-allennlp-worker":
        return f"allennlp:{archive}", {}
    arguments = ("--archive-path", archive, "--predictor", "text_classifier")
    return f"allennlp:{await serve('allennlp', 'serve', *arguments)}", {}


async def ask(connector, texts):
    """In batches as the oracle makes them, all in flight together."""
    size = connector.facts.batch_size
    batches = [[Query(text) for text in texts[at : at + size]] for at in range(0, len(texts), size)]
    replies = await asyncio.gather(*map(connector.classify, batches))
    assert [len(reply) for reply in replies] == [len(batch) for batch in batches]
    return [item for reply in replies for item in reply], len(batches)


def check_answer(answer, facts):
    assert type(answer.label) is str
    assert facts.labels is None or answer.label in facts.labels
    if answer.scores is not None:
        assert all(type(score) is float and 0 <= score <= 1 for score in answer.scores.values())
        assert answer.scores[answer.label] == max(answer.scores.values())


async def test_contract(case):
    make, (good, bad), service = case
    connector = await asyncio.to_thread(make)
    facts = connector.facts
    assert make().facts == facts
    assert facts.batch_size <= (facts.max_batch_size or facts.batch_size)
    assert facts.pinned or facts.name.startswith("python:") or facts.remote
    assert connector.visible_chars(Query(GOOD)) == len(GOOD)
    assert service is None or service.requests == 0

    texts = [GOOD, BAD, BAD, GOOD, BAD]
    answers, requests = await ask(connector, texts)
    assert [answer.label for answer in answers] == [good, bad, bad, good, bad]
    for answer in answers:
        check_answer(answer, facts)
        assert not answer.borderline
    if service:
        assert (service.requests, sorted(service.texts)) == (requests, sorted(texts))
    # Two texts are the batch that a server can take for a pair.
    assert (await ask(connector, [GOOD, BAD]))[0] == answers[:2]
    assert (await ask(connector, [BAD]))[0] == [answers[1]]
    assert (await connector.confirm([Query(GOOD)]))[0].label == good

    for text in ODD_TEXTS:
        try:
            (item,) = await connector.classify([Query(text)])
        except RefusedError:
            assert text in ODD_TEXTS[-3:]
            continue
        assert isinstance(item, Answer | Refusal)
        if isinstance(item, Answer):
            check_answer(item, facts)
        assert service is None or service.texts[-1] == text
    assert (await ask(connector, [GOOD]))[0] == answers[:1]
    await connector.close()
