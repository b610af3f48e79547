"""The docs' examples run, and their links and flags exist."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from auditor.cli import main
from auditor.cli.arguments import parse

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES += sorted(ROOT.glob("benchmarks/*.md"))


def test_the_api_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1], {})
    assert "→" in capsys.readouterr().out and (tmp_path / "audit-report/index.html").is_file()


def test_the_pytest_example_passes(tmp_path):
    example = runpy.run_path(str(ROOT / "examples/test_robustness.py"))
    example["test_typos_rarely_change_the_answer"](tmp_path)
    assert (tmp_path / "junit.xml").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_ci_snippets_call_the_command_rightly(name):
    call = re.search(r">-\s+audit (.*\n.*)", (ROOT / "examples" / name).read_text())[1]
    command, arguments = parse(call.split())
    assert command == "run" and arguments["budget"] and arguments["max_flip_rate"]


def test_the_bundled_rewordings_cover_the_sample_and_find_a_flip():
    from auditor import audit
    from tests.counting import Model, rows

    file = Path(__file__).parents[2] / "examples" / "sample-rewordings.jsonl"
    report = audit(Model(), rows(240), checks="paraphrases", rewordings=file, budget=300)
    [target] = report.targets
    assert target.findings and not target.set_aside
    assert not any("dropped" in note.lower() for note in target.notes)


def test_the_manuals_own_checks_appear_in_every_output(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/checks.md").read_text().partition("## Your own checks")[2]
    code, table, command = re.findall(r"```\w+\n(.*?)```", page, re.S)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_checks.py").write_text(code)
    Path("audit.toml").write_text(f'{table}[targets.staging]\ntarget = "python:staged.py:f"')
    Path("staged.py").write_text(
        "f = lambda ts: [str('Acme' in t or 'SPAM' in t or '7' in t) for t in ts]"
    )
    Path("mails.csv").write_text("\n".join(["text", *(f"Mail {n} is here." for n in range(60))]))
    assert main(command.split()[1:]) == 1
    outputs = [Path("audit-report", name).read_text() for name in ("index.html", "junit.xml")]
    for output in (capsys.readouterr().out, *outputs):
        assert "house_style" in output and "mail gateway" in output
