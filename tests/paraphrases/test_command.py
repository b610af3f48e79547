"""Through the command, with a loopback server as the writer and another as the target."""

import json
import signal
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web

from auditor.audits.settings import Settings, state_folder
from auditor.budgets import ledger
from auditor.budgets.store import Store
from auditor.checks import DEFAULT
from auditor.checks.paraphrases import prompts
from auditor.cli import main
from auditor.reports import read_report
from tests import counting

KEY = "sk-a-secret-of-the-writer"
BAD = "wrongly"
"""The stand-in judge rejects any text that holds this word."""
ROWS = counting.rows(40)


class Chat(counting.Server):
    def __init__(self, *_):
        super().__init__(None)
        self.written, self.judged, self.fail_after = [], [], None
        self.write = rewordings
        self.judge = lambda asked: json.dumps({"valid": BAD not in asked["reworded"]})

    async def handle(self, request):
        assert request.headers["Authorization"] == f"Bearer {KEY}"
        system, user = (message["content"] for message in (await request.json())["messages"])
        if self.fail_after is not None and len(self.written + self.judged) >= self.fail_after:
            return web.Response(status=402)
        writes = system == prompts.WRITE
        (self.written if writes else self.judged).append(asked := json.loads(user))
        content = (self.write if writes else self.judge)(asked)
        return web.json_response({"choices": [{"message": {"content": content}}]})


def rewordings(asked):
    words = [word for word in asked["text"].split() if word.isalpha() and word.islower()][:3]
    spans = [[word, [f"{more} {word}" for more in ("truly", "quite", BAD)]] for word in words]
    whole = [f"{more}: {asked['text']}" for more in ("frankly", "in short")]
    return json.dumps({"spans": [*spans, ["absent words", ["x"]]], "whole": whole})


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WRITER_KEY", KEY)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    lines = (json.dumps({"text": text, "label": label}) for text, label in ROWS)
    Path("data.jsonl").write_text("\n".join(lines))
    with counting.serving() as target:
        monkeypatch.setattr(counting, "Server", Chat)
        with counting.serving() as chat:
            table = (
                f'url = "{chat.url}"\nmodel = "m"\nprice = 0.01\n'
                'headers = { Authorization = "Bearer ${WRITER_KEY}" }\n'
            )
            Path("audit.toml").write_text(
                f'[targets.t]\nurl = "{target.url}"\n[targets.chat]\npreset = "chat"\n'
                f'labels = ["a", "b"]\n{table}[writers.w]\n{table}'
            )
            yield SimpleNamespace(target=target, chat=chat)


def audit(*more, out="out", budget=900):
    given = ["--target", "t", "--dataset", "data.jsonl", "--budget", str(budget), "--out", out]
    return main([*given, "--checks", "paraphrases", *more])


def reword(*more, writer="w"):
    return main(
        ["reword", "--dataset", "data.jsonl", "--writer", writer, "--out", "r.jsonl", *more]
    )


def add_to_table(line):
    Path("audit.toml").write_text(f"{Path('audit.toml').read_text()}{line}\n")


def result(out="out"):
    [target] = read_report(Path(out)).targets
    return target, target.checks["paraphrases"]


def test_either_flag_adds_the_check_to_the_default_ones():
    assert Settings().with_default_checks().checks == DEFAULT
    for given in {"writer": "w"}, {"rewordings": "r.jsonl"}:
        assert set(Settings(**given).with_default_checks().checks) == {*DEFAULT, "paraphrases"}
    assert Settings(writer="w", checks="typos").with_default_checks().checks == ("typos",)


def test_a_writer_writes_first_and_judges_and_its_file_alone_agrees(world, capsys):
    seen = set()
    world.target.on_request = lambda: seen.add(len(world.chat.written))
    assert audit("--writer", "w") == 0
    assert "Your texts go to it" in capsys.readouterr().out
    assert seen == {len(ROWS)}
    target, check = result()
    assert check.rejected and not check.unjudged and check.flipped == len(target.findings) > 5
    judged = [{"original": f.original, "reworded": f.edited} for f in target.findings]
    assert all(pair in world.chat.judged and BAD not in pair["reworded"] for pair in judged)
    assert target.faults
    assert {name for f in target.faults for name in f.findings} <= {f.id for f in target.findings}
    assert any("part not in the text: 40" in note for note in target.notes)

    sent = len(world.chat.written + world.chat.judged)
    spend = read_report(Path("out")).writer.budget
    assert (spend.sent, spend.cost_usd) == (sent, pytest.approx(sent / 100))
    with closing(Store(state_folder(None))) as store:
        assert [row.sent for row in ledger.rows(store) if row.target == "writer w"] == [sent]
    state = b"".join(p.read_bytes() for p in state_folder(None).rglob("*") if p.is_file())
    assert ROWS[0][0].encode() not in state and b"frankly" not in state
    assert not any(KEY in path.read_text() for path in Path("out").iterdir())

    assert audit("--rewordings", "out/rewordings.jsonl", out="again") == 0
    again, _ = result("again")
    assert (again.findings, again.faults) == (target.findings, target.faults)
    assert again.rewordings.hash == target.rewordings.hash
    assert len(world.chat.written + world.chat.judged) == sent


@pytest.mark.parametrize(("verdict", "code"), [('{"valid": false}', 0), ("Perhaps.", 3)])
def test_a_flip_that_is_not_accepted_is_nowhere(world, verdict, code):
    world.chat.judge = lambda _: verdict
    assert audit("--writer", "w", "--max-flip-rate", "1") == code
    target, check = result()
    assert not (target.findings or target.faults or check.flipped or check.unstable)
    assert [gate.result for gate in target.gates] == ["inconclusive" if code else "holds"]


def test_one_unjudged_flip_keeps_a_gate_from_holding(world):
    judge = world.chat.judge
    world.chat.judge = lambda asked: "?" if asked == world.chat.judged[0] else judge(asked)
    assert audit("--writer", "w", "--max-flip-rate", "1") == 3
    target, check = result()
    assert check.unjudged == 1 and target.findings and not target.problem


@pytest.mark.parametrize("fail_after", [15, 45])
def test_a_writer_that_fails_is_resumed_and_nothing_is_bought_twice(world, fail_after):
    world.chat.fail_after = fail_after
    assert audit("--writer", "w") == 3
    assert "The writer w stopped" in read_report(Path("out")).reason
    assert not read_report(Path("out")).targets[0].findings
    assert bool(world.target.texts) == (fail_after > len(ROWS))
    world.chat.fail_after = None
    assert audit("--writer", "w") == 0
    asked = list(map(json.dumps, world.chat.written + world.chat.judged))
    assert len(asked) == len(set(asked)) and result()[0].findings


def test_a_dry_run_sends_nothing_and_caps_hold(world, capsys):
    add_to_table("budget = 30")
    assert audit("--writer", "w", "--dry-run") == reword("--dry-run") == 0
    shown = capsys.readouterr().out
    assert shown.count("writer w: at most 30 requests, costing at most $0.30") == 2
    assert not (world.chat.written or Path("r.jsonl").exists() or Path("out").exists())
    assert reword("--budget", "5") == reword("--max-cost", "0.03") == 3
    assert len(world.chat.written) == len(Path("r.jsonl").read_text().splitlines()) == 8
    add_to_table("daily_cap = 10")
    assert reword() == 3 and len(world.chat.written) == 10


@pytest.mark.parametrize("search", ["guided", "tde"])
def test_a_file_alone_is_sampled_among_and_searched(world, search):
    assert reword("--examples", "12", "--protect", "the,absent", writer="chat") == 0
    assert {term.lower() for asked in world.chat.written for term in asked.get("keep", [])} == {
        "the"
    }
    assert audit("--rewordings", "r.jsonl", "--search", search, "--per-example", "15") == 0
    target, check = result()
    assert len(target.sample) == check.tested == 12 and check.flipped and not world.chat.judged
    assert any("the 12 of 40 rows" in note for note in target.notes)


def test_chinese_is_reworded_too(world):
    texts = [f"这家店的{dish}非常好吃，服务也很周到。" for dish in "鱼肉面饭汤菜虾蟹饼粥"]
    spans = [["非常好吃", ["味道绝佳", "没得挑", "可口"]], ["很周到", ["不差", "无微不至"]]]
    lines = [json.dumps({"text": text, "spans": spans}) for text in texts]
    for name in "data.jsonl", "r.jsonl":
        Path(name).write_text("\n".join(lines))
    assert audit("--rewordings", "r.jsonl", "--label-column", "none") == 0
    assert result()[1].tested == len(texts) and result()[1].flipped


def test_a_text_that_the_writer_fails_on_is_untested(world):
    world.chat.write = lambda asked: "No." if asked["text"] == ROWS[0][0] else rewordings(asked)
    assert audit("--writer", "w") == 0
    assert result()[1].untested == {"not in the rewordings file": 1}


def test_a_baseline_needs_the_same_rewordings(world, capsys):
    assert audit("--writer", "w") == 0
    file = Path("out/rewordings.jsonl")
    assert audit("--baseline", "out", "--rewordings", str(file), out="next") == 0
    [compared] = result("next")[0].comparisons
    assert compared.still_there and not (compared.new or compared.fixed)
    file.write_text(file.read_text().replace("frankly", "honestly", 1))
    world.target.texts.clear()
    assert audit("--baseline", "out", "--rewordings", str(file), out="last") == 2
    assert "1 of the baseline's 40 texts have other rewordings" in capsys.readouterr().err
    assert not world.target.texts


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "needs --rewordings FILE or --writer NAME"),
        (["--rewordings", "none.jsonl"], "There is no file none.jsonl"),
        (["--rewordings", "other.jsonl"], "has none of the texts"),
        (["--writer", "w", "--rewordings", "data.jsonl"], "Line 1 of data.jsonl has neither"),
        (["--writer", "t"], "has no writer t. Use w, chat"),
        (["--writer", "w"], "it gave nothing for 10 texts"),
    ],
)
def test_wrong_input_costs_the_target_nothing(world, capsys, more, message):
    Path("other.jsonl").write_text('{"text": "Another text.", "whole": ["One more text."]}')
    world.chat.write = lambda _: "I would rather not."
    assert audit(*more) == 2
    assert message in capsys.readouterr().err
    assert not world.target.texts and len(world.chat.written) < 20
