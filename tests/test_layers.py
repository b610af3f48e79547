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
    {"connectors", "budgets", "reports"},
    {"inference"},
    {"errors", "edits"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
ALLOWED = {("cli", "__init__"), ("__init__", "api")}
"""The version, and the package's two functions."""
ALLOWED_NAMES = {
    ("inference", "auditor.connectors.base.SetupError"),
    ("errors", "auditor.connectors.redaction.redact_message"),
}
"""Their two modules import nothing else of the package, so no cycle can form."""


def part_of(name):
    return name.removesuffix(".py")


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        names = [alias.name for alias in getattr(node, "names", ()) if isinstance(alias, ast.alias)]
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names = [f"{node.module}.{name}" for name in names]
        yield from (name for name in names if name.startswith("auditor."))


def imported_parts(file, own):
    for name in imported_names(file):
        if (own, name) not in ALLOWED_NAMES:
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
        for other in imported_parts(file, own)
        if other != own and DEPTH[other] <= DEPTH[own] and (own, other) not in ALLOWED
    }
    assert not upward


@pytest.mark.parametrize("module", ["base", "redaction"])
def test_what_lower_parts_take_from_the_connectors_needs_nothing_else(module):
    names = imported_names(PACKAGE / "connectors" / f"{module}.py")
    assert all(name.startswith("auditor.connectors.base.") for name in names)
