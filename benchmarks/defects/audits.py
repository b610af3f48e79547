"""Audit a model of this package as its owner would, with labels only and nothing cached."""

from tempfile import TemporaryDirectory

from auditor import audit, searches
from auditor.data.example import Example
from auditor.reports.record import Target
from benchmarks.defects.pipeline import Classifier, load_rows

BUDGET = 5000


def audit_model(
    model: Classifier,
    dataset: str,
    *,
    seed: int,
    budget: int,
    checks: str | None,
    search: str = searches.DEFAULT,
) -> Target:
    """Audit on the test rows. `checks` is a list with commas, or None for the default checks."""
    rows = [Example(row.text, label=row.label) for row in load_rows(dataset, "test")]
    with TemporaryDirectory() as state:
        report = audit(
            model,
            rows,
            budget=budget,
            seed=seed,
            search=search,
            labels_only=True,
            perplexity=False,
            state_dir=state,
            **({"checks": checks} if checks else {}),
        )
    [target] = report.targets
    if report.reason or target.problem:
        raise RuntimeError(f"The audit on {dataset} failed: {report.reason or target.problem}")
    return target
