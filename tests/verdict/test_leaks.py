"""Secrets and users' texts stay out of messages, reports and the state folder."""

import json
import shlex
import signal
from pathlib import Path

import pytest

from auditor import audit
from auditor.cli import main
from auditor.connectors import redact
from auditor.connectors.base import Answer, Connector, Facts, FatalError, Refusal, RefusedError
from auditor.errors import InputError
from auditor.reports import read_report, write_report
from tests.counting import Model, rows, serving
from tests.reports import samples

URL = "http://ann:hunter2@HOST/p?key=opensesame"
RUN = ["--checks", "typos", "--budget", "80", "--no-perplexity"]
TEXTS = [f"Zelda Quimby of flat {n} wants her money back" for n in range(30)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("AUDIT_STATE_DIR", "state")
    monkeypatch.setattr(signal, "signal", lambda *_: None)


@pytest.fixture(scope="module")
def host():
    with serving() as server:
        yield server.url.split("/")[2]


def assert_hidden(said, *private):
    """Neither in what was said, nor in any file that the audit wrote."""
    files = [path for path in Path().glob("*/**/*") if path.is_file()]
    for content in [said.encode(), *(path.read_bytes() for path in files)]:
        assert not [word for word in private if word.lower().encode() in content.lower()]


@pytest.mark.parametrize("query", ["", "&v=1", "&fields=a,b==&also=x,typos"])
@pytest.mark.parametrize("form", ["target:{}=1", "typos,target:{}=100%", "target:{},typos=1"])
def test_a_gate_takes_a_url_as_typed(form, query, capsys):
    with serving() as server:
        url = URL.replace("HOST", server.url.split("/")[2]) + query
        gate = ["--max-flip-rate", form.format(url)]
        assert main(["--target", url, "--dataset", "sample", *RUN, *gate]) == 0
    report = read_report("audit-report")
    assert [gate.name for gate in report.targets[0].gates] == ["max-flip-rate typos"]
    assert form.format(redact(url)) in shlex.split(report.command)
    assert_hidden("".join(capsys.readouterr()), "hunter2", "opensesame")


@pytest.mark.parametrize(
    "more",
    [
        *(["--max-flip-rate", f.format(URL)] for f in ("target:{}", "{}=0.5", "target:{}=7")),
        ["--min-accuracy", f"target:{URL},tpyos=0.5"],
        ["--max-flip-rate", f"target:a,target:{URL}=0.5"],
        *([flag, URL] for flag in ("--dataset", "--budget", "--search", "--rules", "--checks")),
        *([flag, URL] for flag in ("--baseline", "--config", "--verdicts", "--text-column")),
        *([flag, URL] for flag in ("--label-map", "--triggers-from", "--synonyms", "--bogus")),
        [URL.replace("hunter2", "hunter2 opensesame")],
        [f"--resume={URL}"],
    ],
)
def test_a_url_in_the_wrong_place(more, host, capsys):
    write_report(samples.report(), "audit-report")
    argv = ["--target", URL, "--dataset", "sample", "--budget", "9", *more]
    assert main([word.replace("HOST", host) for word in argv]) == 2
    assert_hidden("".join(capsys.readouterr()), "hunter2", "opensesame")


@pytest.mark.parametrize(
    ("toml", "fix"),
    [
        ('[targets]\nsvc = "URL"', "[targets.NAME]"),
        ('[targets]\napi_key = "hunter2"', "[targets.NAME]"),
        ('[[targets]]\nurl = "URL"', "[targets.NAME]"),
        ('[[targets.svc]]\nurl = "URL"', "[targets.NAME]"),
        ('targets = "URL"', "[targets.NAME]"),
        ('gates = "URL"', "[gates]"),
        ('"URL" = 1', "no setting"),
        ('[targets."URL"]\n[targets."URL"]', "twice"),
        ('[targets.svc]\nurl = "URL"\ndaily_cap = "hunter2"', "daily_cap"),
        ('[targets.svc]\nurl = "URL"\nversion = ["URL"]', "version"),
        ('[targets.svc]\n"URL" = 1\nurl = "URL"', "no setting"),
        ('[gates]\nbaseline = ["URL"]', "baseline"),
        ('[gates]\nmax_flip_rate = {"target:URL" = 0.5}', "Use svc"),
    ],
)
def test_a_slip_in_the_configuration(toml, fix, host, capsys):
    known = '\n[targets.svc]\nurl = "URL"' if fix == "Use svc" else ""
    Path("audit.toml").write_text((toml + known).replace("URL", URL).replace("HOST", host))
    assert main(["--target", "svc", "--dataset", "sample", *RUN]) == 2
    said = "".join(capsys.readouterr())
    assert fix in said
    assert_hidden(said, "hunter2", "opensesame")


@pytest.mark.parametrize(
    ("name", "lines", "more"),
    [
        ("d.csv", [f"{text},{n % 2}" for n, text in enumerate(TEXTS)], []),
        ("d.csv", TEXTS, []),
        ("d.csv", ["Zelda Quimby,bad", "Nice,good", "Awful,bad"], []),
        ("d.csv", ["Zelda Quimby", "So nice"], []),
        ("d.tsv", ["泽尔达想要退回她的钱\t差", "很好\t好"], []),
        (
            "d.tsv",
            [f"{text}\tfeedback{n or ''}" for n, text in enumerate(TEXTS)],
            ["--label-column", "x"],
        ),
        ("d.csv", [f"{text},a" for text in TEXTS], ["--text-column", "body"]),
        ("d.json", [json.dumps(dict.fromkeys(TEXTS, "bad"))], []),
        ("d.json", [json.dumps({text: [1] * n for n, text in enumerate(TEXTS)})], []),
        ("d.csv", ["text,label", *(f"row {n},{text}" for n, text in enumerate(TEXTS))], []),
    ],
)
def test_a_data_file_is_refused_without_its_texts(name, lines, more, capsys):
    Path(name).write_text("\n".join(lines), "utf-8")
    assert main(["--target", "t", "--dataset", name, *RUN, *more, "--dry-run"]) == 2
    said = "".join(capsys.readouterr())
    assert name in said
    assert_hidden(said, "Quimby", "泽尔达")


def test_names_of_columns_are_still_shown(capsys):
    Path("d.csv").write_text(f"Customer remark,stars\n{TEXTS[0]},1\n")
    assert main(["--target", "t", "--dataset", "d.csv", *RUN]) == 2
    assert "found: Customer remark, stars" in capsys.readouterr().err


@pytest.mark.parametrize(
    "echo",
    [
        lambda text: f"positive: {text}",
        lambda text: text.upper(),
        lambda text: f"positive {text[:24]}",
        lambda text: [{"label": "positive", "score": 0.9}, {"label": text, "score": 0.1}],
    ],
)
def test_a_label_that_echoes_the_text_is_unreadable(echo, capsys):
    Path("d.txt").write_text("\n".join(TEXTS))
    with serving(lambda texts: list(map(echo, texts))) as server:
        assert main(["--target", server.url, "--dataset", "d.txt", *RUN]) == 2
    said = "".join(capsys.readouterr())
    assert "repeats the text" in said
    assert_hidden(said, "Quimby")


class Own(Connector):
    def __init__(self, reply, labels=None):
        self.reply = reply
        self.facts = Facts(name="own", identity="own", remote=False, labels=labels)

    async def classify(self, queries):
        return [self.reply(query.text) for query in queries]


def fail(error):
    raise error


@pytest.mark.parametrize(
    "odd",
    [
        lambda text: Answer(f"positive: {text}"),
        lambda text: Refusal(f"cannot read {text!r}"),
        lambda text: Refusal(f"a name: {text[:12]}"),
        lambda text: fail(RefusedError(f"cannot read {text}")),
        lambda text: fail(FatalError(f"died on {text}")),
    ],
)
def test_an_own_connector_that_echoes_some_texts(odd, monkeypatch):
    monkeypatch.setattr("auditor.oracle.sender._FIRST_WAIT_SECONDS", 0)
    echoed = []

    def reply(text):
        if text != TEXTS[0]:
            return Answer(Model().label(text))
        echoed.append(text)
        return odd(text)

    data = [TEXTS[0], *(text for text, _ in rows(9))]
    try:
        audit(
            Own(reply), data, examples=10, per_example=3, checks="typos", perplexity=False, out="o"
        )
        said = ""
    except InputError as error:
        said = str(error)
    assert echoed
    assert_hidden(said, "Quimby")


@pytest.mark.parametrize(
    ("label", "text", "declared"),
    [
        ("positive", "Positive", False),
        ("very positive", "very positive", False),
        ("not spam", "spam", False),
        ("card not working", "My card not working", False),
        ("lost_or_stolen_card", "lost or stolen card", False),
        ("I want a refund", "I want a refund", True),
    ],
)
def test_a_real_label_may_occur_in_the_text(label, text, declared):
    target = Own(lambda _: Answer(label), (label, "other") if declared else None)
    report = audit(target, [(text, label)], budget=20, checks="typos", perplexity=False)
    assert report.targets[0].accuracy.correct == 1
    assert report.targets[0].budget.failed == 0
