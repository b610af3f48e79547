from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qs

import pytest

from auditor.checks.triggers.quality import Grammar, composite, word_frequency
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.errors import InputError


@pytest.fixture
def language_tool():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            server.seen.append((self.path, form))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.reply)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.reply = [], b'{"matches": [{}, {}]}'
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_errors_are_counted_offline():
    grammar = Grammar()
    assert grammar.errors("This is a test.") == 0
    assert grammar.errors("This is an test of the the checker.") == 2


@pytest.mark.parametrize("ending", ["", "/", "/v2", "/v2/check"])
def test_a_language_tool_server_is_asked(language_tool, ending):
    assert Grammar(language_tool.url + ending).errors("Salt & pepper.") == 2
    form = {"text": ["Salt & pepper."], "language": ["en-US"]}
    assert language_tool.seen == [("/v2/check", form)]


@pytest.mark.parametrize("reply", [b"<html>", b"[]", b"{}"])
def test_a_reply_of_another_shape_is_not_zero_errors(language_tool, reply):
    language_tool.reply = reply
    with pytest.raises(OSError, match="not LanguageTool"):
        Grammar(language_tool.url).errors("Hello.")


def test_an_address_needs_its_scheme():
    with pytest.raises(InputError, match="http://localhost:8081"):
        Grammar("localhost:8081")


def test_word_frequency_is_relative_to_the_commonest_word():
    vocabulary = Vocabulary(["the cat and the dog"])
    assert word_frequency("The", vocabulary) == 1
    assert word_frequency("The zebra", vocabulary) == 0.5


def test_q_weighs_its_four_terms_alike():
    assert composite(1, 1, 0, 1) == 0.5
    assert composite(0, 0, 3, 1e9) == -0.5
    assert composite(0.8, 0.5, 0.1, 100) == pytest.approx((0.8 + 0.5 - 0.1 - 0.4) / 4)
