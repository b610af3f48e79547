import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from auditor.connectors import connect
from auditor.connectors.base import Options, Price, Query, SetupError
from tests.connectors.model import GOOD
from tests.connectors.servers import replying

URL = "https://example.test/predict"
PAGE = (Path(__file__).parents[2] / "docs" / "targets.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize(
    ("modules", "unused"),
    [
        (["registry"], {"aiohttp", "pydantic"}),
        (["allen", "fast_text", "function", "google_cloud"], {"aiohttp", "jmespath", "torch"}),
    ],
)
def test_a_connector_imports_only_what_it_uses(modules, unused):
    names = ", ".join(f"auditor.connectors.{module}" for module in modules)
    check = f"import sys, {names}; print({unused} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


async def test_a_table_names_and_configures_a_target(target):
    facts = target("mine", target="google:moderate", rate=2, price=0.25, batch_size=9).facts
    assert (facts.name, facts.details["target"]) == ("mine", "google:moderate")
    assert (facts.rate, facts.price, facts.batch_size) == (2, Price(0.25, 100), 1)
    assert facts.identity == target("google:moderate").facts.identity


def test_the_flag_outranks_the_table():
    assert connect(URL, Options(batch_size=3, config={"batch_size": 9})).facts.batch_size == 3


@pytest.mark.parametrize(
    ("spec", "config", "message"),
    [
        ("gogle", {}, "Did you mean google"),
        ("localhost:8000", {}, "http://"),
        ("google:entities", {}, "google:classify"),
        ("aliyun:en", {}, "aliyun:zh"),
        ("python:predict", {}, "python:MODULE:FUNCTION"),
        ("python:absent_module:f", {}, "no module absent_module"),
        ("mine", {"url": URL, "target": "google"}, "Keep one"),
        ("mine", {"url": "example.test"}, "not a URL"),
        ("mine", {"ulr": URL}, '"target" or "url"'),
        (URL, {"treshold": 0.5}, 'Did you mean "threshold"'),
        (URL, {"batchsize": 2}, 'Did you mean "batch_size"'),
        (URL, {"preset": "chat", "modle": "m", "labels": ["a", "b"]}, 'Did you mean "model"'),
        (URL, {"daily_caps": 5}, 'Did you mean "daily_cap"'),
        (URL, {"rate": 0}, "rate = 0"),
        (URL, {"rate": float("nan")}, "rate = nan"),
        (URL, {"preset": "kserve"}, "kserve-v1"),
        (URL, {"preset": "chat", "model": "m"}, "labels"),
        (URL, {"preset": "chat", "model": "m", "labels": ["a", "b"], "label": "a"}, "no threshold"),
        (URL, {"threshold": 50}, "between 0 and 1"),
        (URL, {"threshold": 0.5, "classes": ["a"]}, "2 different"),
        (URL, {"margin": 0.5}, "always be borderline"),
        (URL, {"body": {"q": "text"}}, "{text}"),
        (URL, {"body": '{"q": {text}}'}, "not JSON"),
        (URL, {"label_path": "a..b"}, "JMESPath"),
        (URL, {"headers": {"X-Key": "${UNSET_IN_TESTS}"}}, "UNSET_IN_TESTS"),
        (URL, {"headers": {"X-Key": "a\r\nb"}}, "HTTP forbids"),
        ("google:moderate", {"label": "Rude"}, "Toxic; Insult"),
        ("aliyun", {"labels": ["a", "b"]}, "its own labels"),
    ],
)
def test_a_mistake_gets_one_line_with_the_fix(spec, config, message):
    with pytest.raises(SetupError, match=re.escape(message)) as caught:
        connect(spec, Options(config=config))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("extra", "module"), [("fasttext", "fasttext"), ("google", "google.cloud.language_v2")]
)
def test_a_missing_extra_gives_the_install_command(monkeypatch, extra, module):
    monkeypatch.delitem(sys.modules, "auditor.connectors.fast_text", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SetupError, match=re.escape(f"pip install '.[{extra}]'")):
        connect(extra)


def test_the_documented_tables_are_valid(monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", PAGE):
        monkeypatch.setenv(name, "value")
    tables = {}
    for block in blocks("toml"):
        tables |= tomllib.loads(block).get("targets", {})
    assert len(tables) >= 4
    for name, table in tables.items():
        config = {k: v for k, v in table.items() if k != "version" and not k.endswith("_cap")}
        assert connect(name, Options(config=config)).facts.name == name


async def test_the_documented_connector_works(target, server, tmp_path, monkeypatch):
    source = (Path(__file__).parents[2] / "examples" / "acme_audit.py").read_text()
    (project,) = (tomllib.loads(block)["project"] for block in blocks("toml") if "entry" in block)
    ((group, points),) = project["entry-points"].items()
    ((name, value),) = points.items()
    (tmp_path / f"{value.partition(':')[0]}.py").write_text(source)
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info" / "entry_points.txt").write_text(f"[{group}]\n{name}={value}\n")
    monkeypatch.syspath_prepend(tmp_path)
    server.faults.append(replying({"verdict": "fine"}))
    connector = target(f"{name}:{server.url.removeprefix('http://')}", rate=3)
    assert (await connector.classify([Query(GOOD)]))[0].label == "fine"
    assert connector.facts.rate == 3
