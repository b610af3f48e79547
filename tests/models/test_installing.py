"""What the manual and the examples promise about what gets installed."""

import re
import tomllib
from pathlib import Path

import pytest

from auditor.inference import names

ROOT = Path(__file__).parents[2]


def read(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_ci_examples_install_the_cpu_build_of_torch_first(name):
    first, _ = re.findall(r"pip install (.*)", read(f"examples/{name}"))
    assert first == 'torch --index-url "${TORCH_CPU_INDEX:?}"'


def test_the_ray_extra_starts_where_the_manual_says_that_tokens_do():
    (ray,) = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]["ray"]
    assert f"asks for Ray {ray.removeprefix('ray>=')} or later" in read("docs/ray.md")


def test_the_manual_lists_every_model():
    manual = read("docs/local-models.md")
    listed = re.findall(r"^\| `(\S+)` \| \d+ MB \| \w", manual, re.MULTILINE)
    assert listed == list(names.REVISIONS)
