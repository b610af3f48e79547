"""The command, called in this process."""

import json
import signal

import pytest

from auditor.cli import main
from auditor.reports import read_report, write_report
from tests.counting import Model, rows, serving
from tests.reports import samples


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (json.dumps({"text": text, "label": label}) for text, label in rows())
    (tmp_path / "data.jsonl").write_text("\n".join(lines))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


def run(url, *more):
    return main(["--target", url, "--dataset", "data.jsonl", "--checks", "typos", *more])


def test_audit_then_report_export_replay_ledger_and_cache(tmp_path, capsys):
    with serving() as server:
        assert run(server.url, "--budget", "300") == 0
        shown = capsys.readouterr().out
        assert shown.startswith(f"{server.url}: at most 300 queries")
        report = json.loads((tmp_path / "audit-report/report.json").read_text())
        findings, sent = report["targets"][0]["findings"], len(server.texts)
        assert not any(finding["edited"] in shown for finding in findings)

        assert main(["report", "audit-report/report.json", "--out", "again"]) == 0
        assert (tmp_path / "again/index.html").is_file()
        assert main(["export", "audit-report/report.json", "--out", "rows.jsonl"]) == 0
        assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == len(findings)

        replay = ["replay", "audit-report/report.json", "--target", server.url]
        assert main(replay) == 1
        assert len(server.texts) == sent + 2 * len(findings)
        originals = {finding["edited"]: finding["original"] for finding in findings}
        server.model = lambda texts: Model()([originals.get(text, text) for text in texts])
        assert main(replay) == 0
        server.model = lambda texts: ["positive"] * len(texts)
        assert main(replay) == 3

    capsys.readouterr()
    assert main(["ledger", "--json"]) == 0
    assert sum(row["sent"] for row in json.loads(capsys.readouterr().out)) == len(server.texts)
    assert main(["ledger"]) == 0 and str(len(server.texts)) in capsys.readouterr().out
    assert main(["cache", "--clear", server.url]) == 0
    assert main(["cache"]) == 0 and "empty" in capsys.readouterr().out


def test_gates_from_the_file_and_the_flags(tmp_path):
    (tmp_path / "audit.toml").write_text("[gates]\nmax_flip_rate = { typos = 0.01 }\n")
    with serving() as server:
        assert run(server.url, "--budget", "300") == 1
        assert run(server.url, "--budget", "300", "--max-flip-rate", "0.99") == 0
        assert run(server.url, "--budget", "8", "--max-flip-rate", "0.5") == 3


def test_a_dry_run_sends_and_writes_nothing(tmp_path, capsys):
    with serving() as server:
        (tmp_path / "audit.toml").write_text(
            f'[targets.shop]\nurl = "{server.url}"\nprice = 0.002\nrate = 10\n'
        )
        assert run("shop", "--budget", "600", "--dry-run") == 0
    assert "$1.20, about 1.0 min" in capsys.readouterr().out
    assert server.texts == [] and not (tmp_path / "audit-report").exists()


def test_a_label_map_may_start_with_a_negative_number(tmp_path):
    signs = {"negative": -1, "positive": 1}
    lines = (json.dumps({"text": text, "label": signs[label]}) for text, label in rows())
    (tmp_path / "data.jsonl").write_text("\n".join(lines))
    with serving() as server:
        assert run(server.url, "--budget", "60", "--label-map", "-1=negative,1=positive") == 0
    assert read_report("audit-report").targets[0].label_map == {"-1": "negative", "1": "positive"}


def test_rendering_again_leaves_a_users_file_alone(tmp_path):
    write_report(samples.report(), "saved")
    (tmp_path / "index.html").write_text("mine")
    assert main(["report", "saved", "--out", "."]) == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def test_an_export_takes_the_latest_verdicts(tmp_path):
    target = samples.target(count=3)
    first, second, third = (finding.id for finding in target.findings)
    write_report(samples.report(target, verdicts={first: False, second: False}), "saved")
    review = {"format": 1, "verdicts": {first: True, third: False}}
    (tmp_path / "saved/verdicts.json").write_text(json.dumps(review))
    assert main(["export", "saved", "--out", "rows.jsonl"]) == 0
    assert json.loads((tmp_path / "rows.jsonl").read_text())["finding"] == first


def test_a_secret_in_the_url_reaches_no_file_or_screen(tmp_path, capsys):
    with serving() as server:
        url = server.url.replace("//", "//me:hunter2pass@") + "/?api_key=s3cr3tvalue"
        assert run(url, "--budget", "100", "--state-dir", "state") == 0
        main(["ledger", "--state-dir", "state"])
        assert main([url]) == 2
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    everything = b"".join([*written, "".join(capsys.readouterr()).encode()])
    assert b"hunter2pass" not in everything and b"s3cr3tvalue" not in everything


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--target", "gogle", "--dataset", "sample", "--budget", "5"],
        ["--target", "http://127.0.0.1:1", "--dataset", "missing.csv", "--budget", "5"],
        ["--target", "http://127.0.0.1:1", "--dataset", "sample", "--budget", "many"],
        [
            "--target",
            "http://127.0.0.1:1",
            "--dataset",
            "sample",
            "--budget",
            "5",
            "--out",
            "data.jsonl",
        ],
        ["replay", "data.jsonl", "--target", "http://127.0.0.1:1"],
        ["report", "x" * 300],
        ["cache", "--clear", "nobody"],
        ["ledger", "--state-dir", "data.jsonl"],
    ],
)
def test_wrong_input_gets_one_line_and_exit_2(arguments, capsys):
    assert main(arguments) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
