import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from auditor.budgets.ledger import Account, Order
from auditor.budgets.store import Store
from auditor.connectors import connect
from auditor.connectors.base import Options, Query
from auditor.oracle.oracle import Oracle, Question
from tests.connectors.aliyun_server import KEYS, aliyun_server
from tests.connectors.google_server import google_server
from tests.connectors.servers import model_server


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch):
    """No test but a live one sees the owner's keys, or Google's credential chain."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    if request.node.get_closest_marker("live"):
        return
    for name in list(os.environ):
        if name.startswith(("ALIYUN_", "ALIBABA_", "GOOGLE_", "AUDIT_GOOGLE", "AUDIT_ALIYUN")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("google.auth.default", lambda **_: pytest.fail("credentials were sought"))


@pytest.fixture
async def target():
    """`connect` with settings as keywords. What it opens is closed after the test."""
    opened = []

    def make(spec, *, data_labels=(), languages=(), **config):
        options = Options(data_labels=data_labels, languages=languages, config=config)
        opened.append(connect(spec, options))
        return opened[-1]

    yield make
    for connector in opened:
        await connector.close()


@pytest.fixture
async def server():
    async with model_server() as service:
        yield service


@pytest.fixture
async def google(monkeypatch):
    async with google_server() as service:
        monkeypatch.setenv("AUDIT_GOOGLE_ENDPOINT", service.url)
        yield service


@pytest.fixture
async def aliyun(monkeypatch):
    async with aliyun_server() as service:
        for name, value in {**KEYS, "AUDIT_ALIYUN_ENDPOINT": service.url}.items():
            monkeypatch.setenv(name, value)
        yield service


@pytest.fixture
def self_signed(tmp_path):
    """The files of a private key and its certificate for 127.0.0.1."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    return key, certificate


@pytest.fixture
async def clock(monkeypatch):
    """The time, which leaps to the next timer whenever nothing else is to be done."""
    loop, now = asyncio.get_running_loop(), 0.0
    select = loop._selector.select

    def leap(timeout):
        nonlocal now
        events = select(timeout and 0.001)
        if timeout and not events:
            now += timeout + 1e-9
        return events

    def time():
        return now

    with monkeypatch.context() as patch:
        patch.setattr(loop._selector, "select", leap)
        patch.setattr(loop, "time", time)
        patch.setattr("auditor.oracle.sender.monotonic", time)
        patch.setattr("auditor.budgets.pacing.monotonic", time)
        yield time


@pytest.fixture
def ask(tmp_path):
    """Put texts through the oracle, and return the results and the ledger's row."""

    async def through_oracle(connector, texts, context=None):
        order = Order(key=os.urandom(8), model=os.urandom(8), target="t", dataset="d", budget=None)
        with closing(await Account.open(store, order)) as account:
            oracle = Oracle(connector, connector.facts, account)
            return await oracle.ask([Question(Query(text, context)) for text in texts]), account.row

    with closing(Store(tmp_path / "state")) as store:
        yield through_oracle
