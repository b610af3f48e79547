"""The docs' examples run, and their links and flags exist."""

import re
import runpy
from pathlib import Path

import pytest

from auditor.cli.arguments import parse

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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
