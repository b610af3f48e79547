"""Each part of the package imports only from parts below it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "auditor"
LAYERS = [
    {"__main__"},
    {"cli", "api", "__init__"},
    {"audits"},
    {"checks"},
    {"searches"},
    {"engine", "surrogate"},
    {"oracle"},
    {"languages", "data"},
    {"validation", "stats"},
    {"inference"},
    {"errors", "edits"},
    {"connectors", "budgets", "reports"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
ALLOWED = {("cli", "__init__"), ("__init__", "api")}
"""The version, and the package's two functions."""


def part_of(name):
    return name.removesuffix(".py")


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        names = [alias.name for alias in getattr(node, "names", ()) if isinstance(alias, ast.alias)]
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names = [f"{node.module}.{name}" for name in names]
        for name in names:
            if name.startswith("auditor."):
                part = name.split(".")[1]
                yield part if part in DEPTH else "__init__"


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(PACKAGE.iterdir()) if p.suffix == ".py" or any(p.glob("*.py"))],
    ids=lambda path: path.name,
)
def test_no_import_runs_back_up(path):
    own = part_of(path.name)
    upward = {
        f"{file.name} imports {other}"
        for file in ([path] if path.is_file() else path.rglob("*.py"))
        for other in imported_parts(file)
        if other != own and DEPTH[other] <= DEPTH[own] and (own, other) not in ALLOWED
    }
    assert not upward
