"""Standing caps, and a state file that is lost or damaged, through the command."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from auditor.budgets import store
from auditor.cli import main
from auditor.connectors.destination import endpoint_of
from tests.counting import rows, serving

STATE = Path("state/state.sqlite")
PAGE = 4096


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AUDIT_STATE_DIR", "state")
    lines = (json.dumps({"text": text, "label": label}) for text, label in rows())
    Path("data.jsonl").write_text("\n".join(lines))
    with serving() as running:
        running.url = running.url.rstrip("/") + "/predict"
        yield running


def run(target, *more):
    flags = ["--checks", "typos", "--search", "greedy", "--no-perplexity", "--budget", "40"]
    return main(["--target", target, "--dataset", "data.jsonl", *flags, *more])


def configure(**tables):
    Path("audit.toml").write_text("".join(f"[targets.{k}]\n{v}\n" for k, v in tables.items()))


def as_released(*spend):
    """A folder at the first schema, after one finished audit."""
    STATE.parent.mkdir()
    with closing(sqlite3.connect(STATE)) as db:
        db.executescript(f"{store._MIGRATIONS[0]} PRAGMA user_version = 1;")
        db.execute("INSERT INTO audits VALUES (1, x'00', 'old', 'data', 1, 9, 9, 0, 0, 0, 1, 2)")
        today = time.strftime("%Y-%m-%d", time.gmtime())
        db.executemany("INSERT INTO days VALUES (?, ?, ?, 0)", [(t, today, n) for t, n in spend])
        db.commit()
    Path("state/audit-1.lock").touch()


@pytest.mark.parametrize("cap", ["daily_cap = 3", "price = 1\nmonthly_cost_cap = 3"])
def test_a_cap_holds_for_every_name_of_its_endpoint(server, cap):
    url = server.url
    configure(shop=f'url = "{url}"\n{cap}', second=f'url = "{url}?key=abc"\nversion = "2"')
    names = [url, "shop", "second", f"{url}/", f"{url}?x=1", url.replace("//", "//me:pw@")]
    assert [run(name) for name in names] == [3] * len(names)
    assert len(server.texts) == 3


def test_models_at_one_url_keep_their_own_caps_and_the_bare_url_has_both(server):
    configure(
        a=f'url = "{server.url}?model=a"\ndaily_cap = 2',
        b=f'url = "{server.url}"\nheaders = {{ X-Model = "b" }}\ndaily_cap = 5',
    )
    sent = [run(name) and len(server.texts) for name in ("a", "b", server.url)]
    assert sent == [2, 7, 7]


def test_spend_that_was_recorded_by_name_still_counts(server):
    as_released(("shop", 1), ("second", 2), (f"{server.url}?key=***", 4), ("elsewhere", 50))
    configure(shop=f'url = "{server.url}"\ndaily_cap = 10', second=f'url = "{server.url}"')
    assert run(server.url) == 3
    assert len(server.texts) == 3


@pytest.mark.parametrize(
    ("spec", "table", "same"),
    [
        ("google", {"target": "google:sentiment", "language": "de"}, True),
        ("google", {"target": "google:moderate"}, False),
        ("https://a.example/p", {"url": "HTTPS://A.example:443//p/?version=2"}, True),
        ("https://a.example/p", {"url": "https://a.example/q"}, False),
        ("http://localhost:1/p", {"url": "http://127.0.0.1:1/p"}, True),
        ("http://localhost:1/p", {"url": "http://localhost:2/p"}, False),
        ("https://a.example/sk-one/p", {"url": "https://a.example/${UNSET_KEY}/p"}, True),
        ("https://a.example/models/a", {"url": "https://a.example/models/b"}, False),
        ("https://a.example/models/a/i", {"url": "https://a.example/models/a/versions/2/i"}, True),
        ("https://a.example?model=a", {"url": "https://a.example", "model": "a"}, True),
        ("https://a.example?model=a", {"url": "https://a.example", "body": {"model": "b"}}, False),
        ("allennlp:https://a.example", {"url": "https://a.example/predict"}, True),
        ("python:tests.counting:rows", {"target": "python:./tests/counting.py:rows"}, True),
    ],
)
def test_which_names_reach_one_endpoint(spec, table, same, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    assert endpoint_of(spec, {}).overlaps(endpoint_of("name", table)) is same


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_state_file_stops_until_the_owner_accepts_it(server, harm, released, capsys):
    configure(shop=f'url = "{server.url}"\ndaily_cap = 2')
    as_released() if released else run("shop")
    harm(STATE)
    server.texts.clear()
    capsys.readouterr()
    assert [run("shop"), run("shop"), main(["ledger"])] == [2, 2, 2]
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 3 and all("delete state/state.used" in line for line in lines)
    assert not server.texts
    Path("state/state.used").unlink()
    assert run("shop") == 3 and len(server.texts) == 2


def test_any_damaged_page_gives_one_line(server, capsys, caplog):
    assert run(server.url, "--target-version", "1") == 0
    whole = STATE.read_bytes()
    harmed = [whole[:at] + b"\xa5" * PAGE + whole[at + PAGE :] for at in range(0, len(whole), PAGE)]
    codes = set()
    for content in [*harmed, whole.replace(b'["', b"[?"), whole.replace(b'["', b"[\xff")]:
        for command in ("run", "ledger", "cache", f"cache --clear {server.url}"):
            STATE.write_bytes(content)
            capsys.readouterr()
            again = command == "run"
            code = run(server.url, "--target-version", "1") if again else main(command.split())
            lines = capsys.readouterr().err.splitlines()
            assert (code, len(lines)) in [(0, 0), (2, 1)], lines
            assert all("is damaged" in line for line in lines)
            codes.add(code)
    assert 2 in codes and not caplog.records


def test_a_disk_that_fills_during_an_audit_gives_one_line(server, monkeypatch, capsys, caplog):
    migrate = store.Store._migrate

    def with_no_room(self):
        migrate(self)
        self.db.execute("PRAGMA max_page_count = 1")

    monkeypatch.setattr(store.Store, "_migrate", with_no_room)
    assert run(server.url, "--budget", "300") == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "disk is full" in line and server.texts and not caplog.records


def test_finished_audits_leave_no_lock_files(server):
    as_released()
    assert run(server.url) == 0
    assert not list(STATE.parent.glob("audit-*"))
