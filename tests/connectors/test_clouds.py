import asyncio
import os

import grpc
import pytest
from google.auth.exceptions import DefaultCredentialsError

from auditor.connectors.base import (
    FatalError,
    Query,
    Refusal,
    RefusedError,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from tests.connectors.aliyun_server import KEYS, error
from tests.connectors.google_server import google_server
from tests.connectors.model import BAD, GOOD
from tests.connectors.servers import replying

ONE = [Query(GOOD)]
_PLUGIN = "Getting metadata from plugin failed with error:"


def aborting(code, message="no"):
    return lambda context: context.abort(grpc.StatusCode[code], message)


def answering(**fields):
    return lambda context: asyncio.sleep(0, fields)


@pytest.mark.parametrize(
    ("score", "data_labels", "label", "borderline"),
    [
        (0.0, (), "neutral", False),
        (0.2, (), "neutral", True),
        (0.3, (), "positive", True),
        (0.4, (), "positive", False),
        (-0.9, ("neg", "neu", "pos"), "negative", False),
        (0.0, ("0", "1"), "positive", True),
        (-0.2, ("0", "1"), "negative", False),
        (0.0, ("Neutral", "Positive"), "neutral", False),
    ],
)
async def test_google_sentiment(target, google, score, data_labels, label, borderline):
    google.faults.append(answering(document_sentiment={"score": score}))
    (answer,) = await target("google", data_labels=data_labels).classify(ONE)
    assert (answer.label, answer.borderline) == (label, borderline)


@pytest.mark.parametrize("spec", ["google", "google:moderate"])
async def test_a_missing_google_score_is_not_zero(target, google, spec):
    google.faults.append(answering())
    with pytest.raises(UnreadableReplyError):
        await target(spec).classify(ONE)


async def test_a_language_that_google_does_not_support_needs_the_owners_word(target, google):
    google.faults += [answering(document_sentiment={"score": 0.9}, language_supported=False)] * 2
    with pytest.raises(SetupError, match="best_effort"):
        await target("google", language="ru").classify(ONE)
    (answer,) = await target("google", language="ru", best_effort=True).classify(ONE)
    assert answer.label == "positive"


async def test_google_categories(target, google):
    found = [("/Sports/Golf", 0.62), ("/Sports/Tennis", 0.6), ("/News", 0.1)]
    categories = [{"name": name, "confidence": score} for name, score in found]
    google.faults += [answering(categories=categories)] * 2 + [answering()]
    (full,) = await target("google:classify").classify(ONE)
    (top_level,) = await target("google:classify", depth=1).classify(ONE)
    (none,) = await target("google:classify").classify(ONE)
    assert (full.label, full.borderline) == ("/Sports/Golf", True)
    assert (top_level.label, top_level.borderline) == ("/Sports", False)
    assert isinstance(none, Refusal)


async def test_google_moderation_takes_an_attribute_and_the_data_labels(target, google):
    connector = target(
        "google:moderate", data_labels=("insult", "ok"), label="insult", threshold=0.3
    )
    assert (await connector.classify([Query(BAD)]))[0].label == "insult"
    assert (await connector.classify(ONE))[0].label == "ok"


@pytest.mark.parametrize("spec", ["google", "google:classify", "google:moderate"])
async def test_google_prices_match_the_servers_bill(target, google, spec):
    connector = target(spec)
    texts = ["好" * length for length in (1, 100, 101, 1000, 1001)]
    for text in texts:
        await connector.classify([Query(text)])
    assert sum(connector.facts.price.of(len(text)) for text in texts) == pytest.approx(google.usd)


@pytest.mark.parametrize(
    ("code", "message", "kind"),
    [
        ("UNAVAILABLE", "no", TransientError),
        ("DEADLINE_EXCEEDED", "no", TransientError),
        ("INTERNAL", "no", TransientError),
        ("RESOURCE_EXHAUSTED", "Quota exceeded for 'Requests per minute'", TransientError),
        ("RESOURCE_EXHAUSTED", "Quota exceeded for 'Requests per day'", FatalError),
        ("INVALID_ARGUMENT", f"cannot read {GOOD}", RefusedError),
        ("INVALID_ARGUMENT", "API key not valid.", FatalError),
        ("INVALID_ARGUMENT", "The language ru is not supported", SetupError),
        ("UNAVAILABLE", "Getting metadata from plugin failed: invalid_grant", FatalError),
        ("UNAVAILABLE", f"{_PLUGIN} Reauthentication is needed. Please run gcloud", FatalError),
        ("UNAVAILABLE", f"{_PLUGIN} ('deleted_client: The client was deleted.')", FatalError),
        ("UNAVAILABLE", f"{_PLUGIN} Max retries exceeded with url: /token", TransientError),
        ("UNAUTHENTICATED", "no", FatalError),
        ("PERMISSION_DENIED", "no", FatalError),
    ],
)
async def test_google_errors_are_never_retried(target, google, code, message, kind):
    google.faults.append(aborting(code, message))
    with pytest.raises(kind) as caught:
        await target("google").classify(ONE)
    assert getattr(caught.value, "throttled", False) == ("minute" in message)
    assert "lovely" not in str(caught.value)
    assert google.requests == 1


async def test_google_times_out(target, google):
    google.faults.append(lambda context: asyncio.Event().wait())
    with pytest.raises(TransientError, match="DEADLINE"):
        await target("google", timeout_seconds=0.1).classify(ONE)


async def test_missing_google_credentials_name_the_fix(target, google, monkeypatch):
    def none(**_):
        raise DefaultCredentialsError

    monkeypatch.setattr("google.auth.default", none)
    connector = target("google", endpoint=google.url.replace("http:", "https:"))
    with pytest.raises(SetupError, match="gcloud auth"):
        await connector.classify(ONE)


async def test_google_sends_its_api_key_over_tls(target, self_signed, monkeypatch):
    key, certificate = self_signed
    trusting = grpc.ssl_channel_credentials(certificate.read_bytes())
    monkeypatch.setattr("grpc.ssl_channel_credentials", lambda: trusting)
    monkeypatch.setenv("AUDIT_GOOGLE_API_KEY", "right")
    tls = (key.read_bytes(), certificate.read_bytes())
    async with google_server(tls=tls, key="right") as service:
        connector = target("google", endpoint=service.url)
        assert (await connector.classify(ONE))[0].label == "positive"
        assert "right" not in repr(connector.facts)
        with pytest.raises(FatalError, match="credentials"):
            await target("google", endpoint=service.url, api_key="wrong").classify(ONE)


@pytest.mark.parametrize("spec", ["google", "aliyun"])
async def test_plaintext_is_only_for_loopback(target, spec):
    with pytest.raises(SetupError, match="plaintext"):
        target(spec, endpoint="http://example.test:8080")
    assert target(spec, endpoint="example.test").facts.details["endpoint"].startswith("https:")
    assert target(spec, endpoint="127.0.0.1:1").facts.identity != target(spec).facts.identity
    assert "http:" not in target(spec).facts.identity


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (401, "InvalidParameter", RefusedError),
        (405, "TextLimitExceeded", RefusedError),
        (400, "UserStatusInvalid", FatalError),
        (400, "AdvancedServiceNotActivated", FatalError),
        (403, "Forbidden.NoAuth", FatalError),
        (400, "Throttling.User", TransientError),
        (413, "FrameworkReturnError", TransientError),
        (503, "ServiceUnavailable", TransientError),
    ],
)
async def test_aliyun_errors_go_by_code(target, aliyun, status, code, kind):
    aliyun.faults.append(lambda request: asyncio.sleep(0, error(status, code)))
    with pytest.raises(kind, match=code) as caught:
        await target("aliyun").classify(ONE)
    assert getattr(caught.value, "throttled", False) == code.startswith("Throttling")
    assert aliyun.requests == 1


@pytest.mark.parametrize("name", KEYS)
@pytest.mark.parametrize(("value", "kind"), [("mistaken", FatalError), ("", SetupError)])
async def test_bad_aliyun_keys_name_the_fix(target, aliyun, monkeypatch, name, value, kind):
    monkeypatch.setenv(name, value)
    with pytest.raises(kind, match="ALIBABA_CLOUD_ACCESS_KEY_ID") as caught:
        await target("aliyun").classify(ONE)
    assert not any(word in str(caught.value) for word in ("mistaken", "dummy", "lovely"))


@pytest.mark.parametrize(
    "data",
    [
        "{",
        '{"success": false, "result": {"output": [1.0, 0.9]}}',
        '{"success": true, "result": {"output": [0.5, 0.9]}}',
        '{"success": true, "result": {"output": [1.0, NaN]}}',
        '{"success": true, "result": null}',
    ],
)
async def test_aliyun_data_with_no_sentiment_is_unreadable(target, aliyun, data):
    aliyun.faults.append(replying({"Data": data}))
    with pytest.raises(UnreadableReplyError):
        await target("aliyun").classify(ONE)


@pytest.mark.parametrize("probability", [0.25, 0.75])
async def test_aliyun_probability_under_either_reading(target, aliyun, probability):
    data = f'{{"success": true, "result": {{"output": [0.0, {probability}]}}}}'
    aliyun.faults.append(replying({"Data": data}))
    (answer,) = await target("aliyun").classify(ONE)
    assert answer.scores == {"negative": 0.75, "positive": 0.25}


@pytest.mark.parametrize("spec", ["aliyun", "aliyun:zh"])
async def test_aliyun_declares_the_servers_length_limit(target, aliyun, spec):
    connector = target(spec)
    longest = "好" * connector.facts.max_chars
    assert await connector.classify([Query(longest)])
    with pytest.raises(RefusedError):
        await connector.classify([Query(longest + "好")])


@pytest.mark.live
@pytest.mark.parametrize(
    ("spec", "text", "label"),
    [
        ("google", "What a wonderful hotel. I loved every minute.", "positive"),
        ("google:moderate", "You are a stupid, worthless idiot.", "Toxic"),
        ("google:classify", "The striker scored twice to win the football league.", "/Sports"),
        ("aliyun", "Terrible quality, it broke on the first day.", "negative"),
        ("aliyun:zh", "质量很好，我非常喜欢。", "positive"),
    ],
)
async def test_live_service(target, spec, text, label):
    if spec.partition(":")[0] not in os.environ.get("AUDIT_LIVE", "").split(","):
        pytest.skip("AUDIT_LIVE does not name this service")
    (answer,) = await target(spec).classify([Query(text)])
    assert answer.label.startswith(label)
