"""How the benchmark of planted defects scores a report, and what it lets its peer spend."""

import pytest

from auditor.reports.record import Budget, Fault, Finding, Target
from benchmarks.defects.peer import spread
from benchmarks.defects.scoring import score


def without(defect):
    """A model that gives the original label back where the text holds the defect's letter."""
    return lambda texts: ["good" if defect in text else "bad" for text in texts]


def scored(*faults):
    """Each fault is the edited texts of its findings, with spaces between them."""
    common = {"example": "", "check": "format", "original": "", "changes": [], "queries": 1}
    common |= {"label": "good", "new_label": "bad", "similarity": 1, "changed": 0, "confidence": 1}
    findings = [Finding(id=text, edited=text, **common) for text in " ".join(faults).split()]
    rate = {"tested": 20, "flipped": 10, "rate": 0.5, "interval": (0.3, 0.7), "floor": 0.2}
    target = Target(
        name="model",
        budget=Budget(limit=None, sent=0, cached=0),
        findings=findings,
        faults=[Fault(title="", check="", advice="", findings=f.split(), **rate) for f in faults],
    )
    return score(target, [without("a"), without("b"), without("c")])


@pytest.mark.parametrize(
    ("fault", "named", "run_into"),
    [
        ("b1 b2", [2], [2]),
        ("a1", [], [1]),
        ("a1 x1", [], [1]),
        ("a1 a2 x1 x2", [1], [1]),
        ("a1 a2 x1 x2 x3", [], [1]),
        ("a1 a2 c1 c2", [1, 3], [1, 3]),
        ("x1 x2", [], []),
    ],
)
def test_a_fault_names_a_defect_behind_half_of_its_findings_and_two(fault, named, run_into):
    result = scored(fault)
    assert (result.named, result.run_into) == (named, run_into)


def test_only_the_first_ten_faults_name_defects():
    result = scored(*[f"x{number}" for number in range(9)], "a1 a2", "b1 b2")
    assert (result.named, result.run_into) == ([1], [1, 2])


def test_the_peer_takes_turns_and_pays_for_first_labels():
    texts = ["a", "b", "c"]
    edits = {"upper": ["A", "B", "C"], "rare": ["a", "b", "c!"]}
    turns = [("a", "A"), ("c", "c!"), ("b", "B"), ("c", "C")]
    for budget, count in enumerate([0, 0, 1, 1, 2, 2, 3, 4, 4]):
        assert spread(texts, edits, budget) == turns[:count]
