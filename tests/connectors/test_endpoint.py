import asyncio
import gzip
import json
import ssl

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.connectors.base import (
    Answer,
    FatalError,
    Query,
    Refusal,
    RefusedError,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.connectors.chat import named_label
from auditor.connectors.templates import Template, Variables
from auditor.connectors.transport import MAX_REPLY_BYTES
from tests.connectors.model import GOOD
from tests.connectors.servers import listening, model_server, replying

ONE = [Query(GOOD)]
POS, NEG = {"label": "pos", "score": 0.75}, {"label": "neg", "score": 0.25}
BOTH = Answer("pos", {"pos": 0.75, "neg": 0.25})


def recording(seen, reply):
    async def handler(request):
        seen.append((request, await request.json()))
        return web.json_response(reply)

    return handler


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("pos", Answer("pos")),
        (["pos"], Answer("pos")),
        (1, Answer("1")),
        ([1.0], Answer("1")),
        ([True], Answer("true")),
        ({"label": "pos"}, Answer("pos")),
        ({"label": 0, "score": None}, Answer("0")),
        (POS, Answer("pos", {"pos": 0.75})),
        ([POS], Answer("pos", {"pos": 0.75})),
        ([NEG, POS], BOTH),
        ([[NEG, POS]], BOTH),
        ([[0.25, 0.75]], Answer("1", {"0": 0.25, "1": 0.75})),
        ({"label": "pos", "score": 97}, Answer("pos")),
        (" 正面\n", Answer("正面")),
    ],
)
async def test_reply_forms(target, server, reply, answer):
    server.faults.append(replying(reply))
    assert await target(server.url).classify(ONE) == [answer]


@pytest.mark.parametrize(
    "reply",
    [
        *(b"", b"<html>Sign in</html>", b'[{"label": "po', b"\xff\xfe\x00", b"null"),
        *(b'{"label": "pos", "score": NaN}', b"NaN", b'"\\ud83d"', b'"\\u001b[2J"'),
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b'{"label": "a", "score": 1' + b"0" * 400 + b"}", id="huge"),
        *([], [[]], [None], "", "x" * 201, 0.7, ["pos", "neg"], [POS, POS], [0, 1]),
        *({"error": "busy"}, {"status": 1}, {"label": ["a"]}, {"label": "a", "score": "high"}),
        *([{"status": 1}], [[{"status": 1}]]),
    ],
)
async def test_a_reply_with_no_answer_is_unreadable(target, server, reply):
    server.faults.append(replying(reply))
    with pytest.raises(UnreadableReplyError):
        await target(server.url).classify(ONE)


async def test_a_batch_needs_one_item_for_each_text(target, server):
    server.faults += [replying([POS]), replying(POS)]
    for _ in range(2):
        with pytest.raises(UnreadableReplyError, match="to 2 text"):
            await target(server.url, batch_size=2).classify(ONE * 2)


async def test_a_label_that_the_owner_did_not_list_is_no_answer(target, server):
    connector = target(server.url, labels=["neg", "pos"])
    server.faults += [replying("LABEL_1"), replying([[-1.0, 1.0]]), replying("try later")]
    assert await connector.classify(ONE) == [Answer("pos")]
    (from_logits,) = await connector.classify(ONE)
    assert from_logits.scores["pos"] == pytest.approx(0.8808, abs=1e-4)
    with pytest.raises(UnreadableReplyError, match="try later"):
        await connector.classify(ONE)


async def test_labels_that_are_numbers_do_not_name_class_numbers(target, server):
    connector = target(server.url, labels=[1, 2, 3], batch_size=2)
    server.faults += [replying([1, "LABEL_1"]), replying([0, 1])]
    assert await connector.classify(ONE * 2) == [Answer("1"), Answer("2")]
    with pytest.raises(SetupError, match="label_map"):
        await connector.classify(ONE * 2)


async def test_a_threshold_needs_its_score_in_every_reply(target, server):
    connector = target(server.url, label="pos", threshold=0.6)
    server.faults += [replying(POS), replying({"label": "neg", "score": 0.75})]
    assert (await connector.classify(ONE))[0].label == "pos"
    with pytest.raises(SetupError, match=r"scores only \{neg\}"):
        await connector.classify(ONE)


async def test_the_size_limit_counts_unpacked_bytes(target, server):
    packed = gzip.compress(b" " * MAX_REPLY_BYTES + b'"pos"')
    server.faults.append(replying(packed, Content_Encoding="gzip"))
    with pytest.raises(UnreadableReplyError, match="over 8 MB"):
        await target(server.url).classify(ONE)


@pytest.mark.parametrize(
    ("config", "query", "body"),
    [
        ({}, Query("a"), {"inputs": "a"}),
        ({"batch_size": 4}, Query("a"), {"inputs": ["a"]}),
        ({}, Query("second", "first"), {"inputs": {"text": "first", "text_pair": "second"}}),
        ({"preset": "tei"}, Query("second", "first"), {"inputs": [["first", "second"]]}),
        ({"body": '{"q": "{context} | {text}"}'}, Query("b", "a"), {"q": "a | b"}),
    ],
)
async def test_request_bodies(target, config, query, body):
    seen = []
    async with listening(recording(seen, ["pos"])) as url:
        connector = target(url, **config)
        await connector.classify([query])
    assert connector.facts.pairs
    assert seen[0][1] == body


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["{text}", "{count}", "${PATH}", "...", '"', "\\"]) | st.text()))
def test_a_text_stays_text_in_a_body(parts):
    text = "".join(parts)
    template = Template({"n": "{count}", "rows": [{"q": "<{text}>"}, "..."]}, Variables())
    body = json.loads(template.render([Query(text), Query("...")]))
    assert body == {"n": 2, "rows": [{"q": f"<{text}>"}, {"q": "<...>"}]}


async def test_paths_select_labels_and_scores(target, server):
    reply = {"rows": [{"class": "pos", "p": 0.75}, {"class": "neg", "p": 0.5}]}
    server.faults += [replying(reply), replying({"oops": 1})]
    connector = target(server.url, label_path="rows[*].class", score_path="rows[*].p", batch_size=2)
    answers = await connector.classify(ONE * 2)
    assert answers == [Answer("pos", {"pos": 0.75}), Answer("neg", {"neg": 0.5})]
    with pytest.raises(UnreadableReplyError, match="oops"):
        await connector.classify(ONE)


async def test_a_label_path_outranks_the_top_score(target, server):
    """A service's own threshold may pick a label that does not have the highest score."""
    server.faults.append(replying({"verdict": "block", "p": {"allow": 0.7, "block": 0.3}}))
    connector = target(server.url, label_path="verdict", score_path="p")
    assert await connector.classify(ONE) == [Answer("block")]


@pytest.mark.parametrize(
    ("status", "error"),
    [
        *((status, RefusedError) for status in (400, 413, 422)),
        *((status, FatalError) for status in (401, 402, 403)),
        *((status, SetupError) for status in (404, 405, 415)),
        *((status, TransientError) for status in (408, 424, 429, 500, 502, 503, 504)),
    ],
)
async def test_statuses(target, server, status, error):
    server.faults.append(replying({"error": "why"}, status))
    with pytest.raises(error, match=str(status)) as caught:
        await target(server.url).classify(ONE)
    assert getattr(caught.value, "throttled", False) == (status == 429)
    assert server.requests == 1


async def test_a_404_after_answers_is_a_passing_fault(target, server):
    connector = target(server.url)
    await connector.classify(ONE)
    server.faults.append(replying(b"", 404))
    with pytest.raises(TransientError):
        await connector.classify(ONE)


async def test_a_spent_quota_is_fatal(target, server):
    server.faults.append(replying({"error": {"code": "insufficient_quota"}}, 429))
    with pytest.raises(FatalError, match="quota is spent"):
        await target(server.url).classify(ONE)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        *(("7", 7), ("0.5", 0.5), ("soon", None), ("-1", None), ("nan", None)),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("Wed, 21 Oct 99999 07:00:00 GMT", None),
    ],
)
async def test_retry_after(target, server, value, seconds):
    server.faults.append(
        replying(b"", 429, Retry_After=value, Date="Wed, 21 Oct 2015 07:28:00 GMT")
    )
    with pytest.raises(TransientError) as caught:
        await target(server.url).classify(ONE)
    assert caught.value.retry_after_seconds == seconds


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_no_redirect_is_followed(target, server, status):
    async with model_server() as elsewhere:
        server.faults.append(replying(b"", status, Location=elsewhere.url))
        with pytest.raises(FatalError, match="redirect"):
            await target(server.url).classify(ONE)
    assert elsewhere.requests == 0


async def test_a_post_on_a_dropped_connection_is_not_sent_again(target, server):
    async def drop(request):
        request.transport.abort()
        return web.Response()

    connector = target(server.url)
    await connector.classify(ONE)  # aiohttp resends only on a connection that it has reused.
    server.faults.append(drop)
    with pytest.raises(TransientError):
        await connector.classify(ONE)
    assert server.requests == 2


async def test_a_silent_server_times_out(target, server):
    server.faults.append(lambda request: asyncio.Event().wait())
    with pytest.raises(TransientError, match="no reply in"):
        await target(server.url, timeout_seconds=0.05).classify(ONE)


async def test_connections_are_not_capped_and_are_kept(target):
    together, peers = asyncio.Barrier(120), set()

    async def handler(request):
        peers.add(request.transport.get_extra_info("peername"))
        await together.wait()
        return web.json_response("pos")

    async with listening(handler) as url:
        connector = target(url)
        for _ in range(2):
            await asyncio.gather(*(connector.classify(ONE) for _ in range(120)))
    assert len(peers) == 120


async def test_an_unverified_server_gets_no_text(target, self_signed):
    tls, seen = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    tls.load_cert_chain(*reversed(self_signed))
    async with listening(recording(seen, "pos"), tls) as url:
        with pytest.raises(FatalError, match="SSL_CERT_FILE"):
            await target(url).classify(ONE)
    assert seen == []


async def test_a_proxy_is_used_except_for_loopback(target, server, monkeypatch):
    seen = []
    async with listening(recording(seen, "pos")) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "other.invalid")
        await target(server.url).classify(ONE)
        await target("http://model.invalid/").classify(ONE)
    assert [request.host for request, _ in seen] == ["model.invalid"]


async def test_a_fault_of_the_proxy_names_the_proxy(target, server, monkeypatch):
    monkeypatch.setenv("no_proxy", "other.invalid")
    monkeypatch.setenv("https_proxy", server.url.removeprefix("http://"))
    with pytest.raises(SetupError, match="HTTPS_PROXY must start with"):
        target("https://model.invalid/")
    async with listening(replying(b"", 407)) as proxy:
        monkeypatch.setenv("https_proxy", proxy)
        with pytest.raises(TransientError, match="Check HTTPS_PROXY"):
            await target("https://model.invalid/").classify(ONE)


async def test_credentials_are_sent(target, monkeypatch):
    monkeypatch.setenv("REVIEWS_KEY", "hunter2\n")
    seen = []
    async with listening(recording(seen, "pos")) as url:
        url = url.replace("//", "//me:p%40ss@") + "/?key=${REVIEWS_KEY}"
        await target(url, headers={"X-Key": "Key ${REVIEWS_KEY}"}).classify(ONE)
    request = seen[0][0]
    assert request.headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert (request.headers["X-Key"], request.query["key"]) == ("Key hunter2", "hunter2")


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("Toxic", "toxic"),
        ("**Not toxic.**", "not_toxic"),
        ("Label: toxic", "toxic"),
        ("Toxic. It insults the reader.", "toxic"),
        ("not toxic\n\nIt is toxic to nobody.", "not_toxic"),
        ('```json\n{\n  "label": "toxic",\n  "why": "rude"\n}\n```', "toxic"),
        ("<think>not toxic?</think>\ntoxic", "toxic"),
        ("This is hardly toxic.", None),
        ("toxic or not toxic", None),
        ("I can't help with that.", None),
        ("", None),
    ],
)
def test_a_chat_reply_must_name_its_label_plainly(content, label):
    assert named_label(content, ["toxic", "not_toxic"]) == label


async def test_chat_takes_the_data_labels_and_the_owners_prompt(target):
    seen = []
    async with listening(recording(seen, {"choices": [{"message": {"content": None}}]})) as url:
        connector = target(url, data_labels=("a", "b"), preset="chat", model="m", prompt="{text}?")
        (item,) = await connector.classify([Query("why")])
    assert isinstance(item, Refusal)
    messages = [{"role": "user", "content": "why?"}]
    assert seen[0][1] == {"model": "m", "temperature": 0, "messages": messages}


async def test_kserve_v2_needs_to_know_which_output(target, server):
    outputs = [
        {"name": "label", "shape": [2, 1], "data": [["b"], ["a"]]},
        {"name": "probs", "shape": [2, 2], "data": [[0.25, 0.75], [1, 0]]},
    ]
    server.faults += [replying({"outputs": outputs})] * 3
    with pytest.raises(UnreadableReplyError, match="label, probs"):
        await target(server.url, preset="kserve-v2").classify(ONE * 2)
    for name in ("label", "probs"):
        connector = target(server.url, preset="kserve-v2", output_name=name, labels=["a", "b"])
        assert [answer.label for answer in await connector.classify(ONE * 2)] == ["b", "a"]


async def test_allennlp_serve_checks_the_order_of_labels(target, server):
    spec = f"allennlp:{server.url}/predict"
    (answer,) = await target(spec, labels=["positive", "negative"]).classify(ONE)
    assert answer.scores == server.model.scores(GOOD)
    with pytest.raises(SetupError, match="order"):
        await target(spec, labels=["negative", "positive"]).classify(ONE)
