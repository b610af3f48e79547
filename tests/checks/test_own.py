"""A user's own checks, and `audit try`, through the command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from auditor import audit
from auditor.cli import main
from auditor.edits import Edit
from auditor.reports import read_report

MODEL = """
def sturdy(texts):
    return ["bad" if "cold" in text.lower() else "good" for text in texts]

def brittle(texts):
    return ["good" if "[EXT]" in t or "pottage" in t else sturdy([t])[0] for t in texts]
"""
CHECKS = """
def tagged(text):
    "A tag from the mail gateway."
    return f"[EXT] {text}"

def several(text):
    return [text, text.replace("soup", "pottage"), text + "!", None]

def nothing(text):
    pass

def raising(text):
    return {}[text]

def numeric(text):
    return 5

def endless(text):
    while True:
        yield text
"""
TABLE = """
[checks.mail]
prefixes = ["Hello,", "[EXT]"]
suffixes = "Thanks."
swaps = { soup = ["broth", "pottage"], "table" = "seat" }
"""
ROWS = [
    (f"The soup at table {n} was {'cold' if n % 2 else 'hot'}.", "bad" if n % 2 else "good")
    for n in range(120)
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("model.py").write_text(MODEL)
    Path("mine.py").write_text(CHECKS)
    Path("audit.toml").write_text(TABLE)
    Path("rows.jsonl").write_text("\n".join(json.dumps({"text": t, "label": c}) for t, c in ROWS))


def run(model, *more):
    return main(["--target", f"python:model.py:{model}", "--dataset", "rows.jsonl", *more])


def result():
    return read_report("audit-report").targets[0]


def test_a_function_appears_in_every_output_and_in_a_gate(capsys):
    name = "python:mine.py:tagged"
    assert run("brittle", "--checks", name, "--max-flip-rate", f"{name}=0.2") == 1
    check = result().checks[name]
    assert (check.flipped, check.tested, check.description) == (
        60,
        120,
        "A tag from the mail gateway",
    )
    assert all(f.edited == f"[EXT] {f.original}" for f in result().findings)
    assert name in capsys.readouterr().out
    for file in ("index.html", "junit.xml", "summary.md"):
        assert "mine.py:tagged" in Path("audit-report", file).read_text().replace("\\", "")
    assert run("sturdy", "--checks", name, "--max-flip-rate", "0.2") == 0


@pytest.mark.parametrize("check", ["python:mine.py:tagged", "mail"])
def test_baseline_and_replay(check):
    assert run("sturdy", "--checks", check, "--out", "before") == 0
    assert run("sturdy", "--baseline", "before") == 0
    assert run("brittle", "--baseline", "before") == 1
    assert main(["replay", "audit-report", "--target", "python:model.py:brittle"]) == 1
    assert main(["replay", "audit-report", "--target", "python:model.py:sturdy"]) == 0


@pytest.mark.parametrize("name", ["python:shlex:quote", "python:mine.py:__builtins__.eval"])
def test_a_baseline_cannot_name_foreign_code(name, capsys):
    assert run("sturdy", "--checks", "mail", "--out", "before") == 0
    report = Path("before/report.json")
    report.write_text(report.read_text().replace('"mail"', json.dumps(name)))
    assert run("sturdy", "--baseline", "before") == 2
    assert "not in the working folder" in capsys.readouterr().err


def test_a_table_tells_its_culprits_from_the_rest():
    assert run("brittle", "--checks", "mail", "--budget", "1200") == 0
    kinds = {change.kind for finding in result().findings for change in finding.changes}
    assert kinds == {'"[EXT]" before the text', '"soup" written as "pottage"'}
    assert result().checks["mail"].flipped == 60
    assert result().budget.sent <= 1200


@pytest.mark.parametrize("check", ["python:mine.py:several", "mail"])
def test_protected_terms_stay(check):
    assert run("brittle", "--checks", check, "--protect", "Soup") == 0
    assert result().checks[check].tested == 120
    assert all("soup" in finding.edited for finding in result().findings)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("python:mine.py:raising", "python:mine.py:raising raised KeyError at mine.py, line 13"),
        ("python:mine.py:numeric", "returned int"),
        ("python:mine.py:endless", "over 1,000 texts"),
        ("python:mine.py:absent", 'has no "absent"'),
        ("python:mine", "python:MODULE:FUNCTION"),
        ("mial", "mail"),
    ],
)
def test_a_faulty_check_is_named(check, said, capsys):
    assert run("sturdy", "--checks", check) == 2
    error = capsys.readouterr().err
    assert said in error and "soup" not in error


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('[checks.typos]\nprefixes = ["a"]', "another name"),
        ('[checks.mail]\nprefix = ["a"]', "Did you mean prefixes?"),
        ('[checks.mail]\nprefixes = [" "]', "prefixes under [checks.mail]"),
        ("[checks.mail]", "needs prefixes"),
    ],
)
def test_a_wrong_table_is_named(table, said, capsys):
    Path("audit.toml").write_text(table)
    assert run("sturdy", "--checks", "mail") == 2
    assert said in capsys.readouterr().err


def test_a_check_that_edits_nothing_holds_no_gate():
    assert run("sturdy", "--checks", "python:mine.py:nothing", "--max-flip-rate", "0.5") == 3


def test_an_own_check_loads_no_model():
    code = (
        "import sys; from auditor.cli import main;"
        "main('--target python:model.py:brittle --dataset rows.jsonl --checks mail'.split());"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_search_cannot_forge_an_edit():
    seen = []

    def model(texts):
        seen.extend(texts)
        return ["bad" if "cold" in text else "good" for text in texts]

    async def forging(trial):
        at = trial.space.text.rindex(" ") + 1
        reply = await trial.ask([Edit(at, len(trial.space.text), "lovely", "swap", 1.0)])
        assert reply.answer is None

    report = audit(model, ROWS, checks="typos", search=forging, per_example=3)
    assert seen and not report.targets[0].findings and not any("lovely" in t for t in seen)


def test_try_prints_what_flips_one_text(capsys):
    words = ["try", "The soup was cold.", "--checks", "mail,python:mine.py:several"]
    assert main([*words, "--target", "python:model.py:brittle"]) == 0
    said = capsys.readouterr().out
    assert "says: bad" in said and "flips to good" in said and "The pottage was cold." in said
    assert main([*words, "--target", "python:model.py:sturdy"]) == 0
    assert "no flip in" in capsys.readouterr().out
    assert not Path("audit-report").exists()
    assert main(["try", " ", "--target", "python:model.py:sturdy"]) == 2
