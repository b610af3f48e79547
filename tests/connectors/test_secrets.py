import json
import traceback
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.connectors import connect, redact
from auditor.connectors.base import ConnectorError, Options, Query, SetupError
from auditor.connectors.redaction import scrub
from tests.connectors.servers import replying

TOKEN = "Zq8xT3vLw91bKd7m"


def identity(spec, **config):
    return connect(spec, Options(config=config)).facts.identity


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("https://me:pw@example.test/a", "https://example.test/a"),
        ("https://me:p/w#@example.test/a", "https://example.test/a"),
        ("https://example.test/a?key=pw&model=b#pw", "https://example.test/a?key=***&model=***"),
        ("https://me:p?w@example.test/a", "https://example.test/a"),
        ("https://example.test?to=a@b&key=pw", "https://example.test?to=***&key=***"),
        ("http://[::1]:80/@team?to=a@b", "http://[::1]:80/@team?to=***"),
        ("https://example.test?pw", "https://example.test?***"),
        (f"https://example.test/{TOKEN}/predict", "https://example.test/***/predict"),
        ("https://example.test/sk-pw/predict", "https://example.test/***/predict"),
        ("https://example.test/token/pw", "https://example.test/token/***"),
        ("--target=allennlp:http://me:pw@example.test", "--target=allennlp:http://example.test"),
        ("example.test/a?key=pw", "example.test/a?key=***"),
        ("https://example.test:8/@team/v2/models/bert-base-sst2:predict", None),
        ("https://example.test/v1/models/distilbert-base-uncased/infer", None),
        ("hf:team/model-v2", None),
        ("python:models/a1b2c3.py:predict", None),
    ],
)
def test_redact(spec, shown):
    assert redact(spec).partition("#")[0] == (shown or spec)
    assert redact(redact(spec)) == redact(spec)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(":/@?#&=[]% ab1"))
def test_a_password_is_hidden_however_odd_the_rest_is(rest):
    assert TOKEN not in redact(f"https://me:{TOKEN}@{rest}")
    for start in ("https://example.test/", "https://example.test?", "https://example.test:80?"):
        assert TOKEN not in redact(f"{start}{rest}?key={TOKEN}")


@pytest.mark.parametrize("status", [200, 302, 400, 401, 404, 429, 500, None])
async def test_nothing_private_is_in_facts_or_errors(target, server, monkeypatch, status):
    private = ["wombat", "otter", "heron", TOKEN, "badger", "lemur", "gecko", "biopsy"]
    monkeypatch.setenv("TENANT", "badger")
    url = server.url.replace("//", "//wombat:otter@") + f"/{TOKEN}/?anything=heron"
    connector = target(
        url, headers={"X-A": "${TENANT}", "X-B": "lemur"}, body={"key": "gecko", "q": "{text}"}
    )
    echo = {"error": " ".join(private), **dict.fromkeys(private, "echo")}
    if status:
        server.faults.append(replying(echo, status, Location=url))
    else:
        server.faults.append(replying(b"not gzip", Content_Encoding="gzip"))
    with pytest.raises(ConnectorError) as caught:
        await connector.classify([Query(f"my {private[-1]} came back")])
    shown = repr(connector.facts) + "".join(traceback.format_exception(caught.value))
    assert [word for word in private if word in shown] == []


@pytest.mark.parametrize("start", ["htps://me:", "http://[me:", "http://example.test:x/?key="])
def test_a_malformed_url_is_not_echoed(start):
    with pytest.raises(SetupError) as caught:
        connect(f"{start}{TOKEN}@example.test:port/")
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize("echo", [str, str.upper, json.dumps, ascii, quote, lambda text: text[:17]])
def test_an_echo_is_scrubbed_in_any_spelling(echo):
    text = "Maria\nhas diabétes, 好"
    assert scrub(f"too long: {echo(text)}", [text]).replace('"', "").replace("'", "").split() == [
        *("too", "long:", "***")
    ]


def test_credentials_do_not_change_the_identity(monkeypatch):
    seen = set()
    for key in ("one", "two"):
        monkeypatch.setenv("MY_KEY", key)
        url = f"https://me:{key}@example.test/${{MY_KEY}}?api_key={key}"
        headers = {"Authorization": f"Bearer {key}", "X-Other": "${MY_KEY}"}
        seen.add(identity(url, headers=headers, body={"token": key, "q": "{text}"}))
    assert len(seen) == 1


def test_all_that_can_change_an_answer_changes_the_identity(monkeypatch):
    url = "https://example.test/"
    seen = [identity(url)]
    for value in ("a", "b"):
        monkeypatch.setenv("MODEL", value)
        seen += [
            identity(f"{url}?model={value}"),
            identity(f"{url}?model_key={value}"),
            identity(f"{url}{TOKEN}{value}"),
            identity(f"{url}m/${{MODEL}}"),
            identity(url, headers={"X-Route": value}),
            identity(url, body={"passage": "{text}", "keywords": value}),
            identity(url, body={"q": "{text}", "m": "${MODEL}"}),
            identity(url, label_path=value),
            identity(url, label=value),
            identity(url, labels=[value, "z"]),
            identity(url, threshold=0.3, classes=[value, "z"]),
            identity(url, threshold=ord(value) / 200),
            identity(url, preset="chat", model="m", labels=["x", "y"], prompt=value),
        ]
    assert len(set(seen)) == len(seen)
    assert identity(url, batch_size=8, rate=5, timeout_seconds=1, price=1) == seen[0]
    assert connect(f"{url}?model=a").facts.name == redact(f"{url}?model=a")
    assert redact(f"{url}?model=a") != redact(f"{url}?model=b")
