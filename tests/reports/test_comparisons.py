"""Two targets in words, and what a report carries over from earlier ones."""

import json
from random import Random

import pytest

from auditor import audit
from auditor.reports import record as r
from auditor.reports import terminal_summary, write_report
from auditor.reports.markdown import markdown_summary
from auditor.reports.reviews import dismissed_findings
from auditor.reports.robustness import contrasts
from tests.counting import Model, rows
from tests.reports import samples


def target(name, correct=90, **flips):
    """For each check, whether each text flipped. None is a text that the target got wrong."""
    made = samples.target(name, 0, accuracy=samples.accuracy(correct, 100), checks={})
    for check, results in flips.items():
        made.checks[check] = samples.check([], 100)
        made.checks[check].outcomes = [
            r.Outcome(example=f"example-{n}", flipped=flipped, queries=1)
            for n, flipped in enumerate(results)
            if flipped is not None
        ]
    return made


def first(count):
    return [n < count for n in range(100)]


def said(*targets):
    [contrast] = contrasts(samples.report(*targets))
    return contrast


def test_the_more_robust_target_is_named_overall_and_by_check():
    one, other = target("A", x=first(40), y=first(9)), target("B", x=first(10), y=first(11))
    assert said(one, other).overall == said(other, one).overall == "B is more robust than A."
    assert said(one, other).by_check[:2] == [
        "X: B is more robust. Flipped: 40% for A, 10% for B.",
        "Y: within noise. Flipped: 9% for A, 11% for B.",
    ]


@pytest.mark.parametrize("render", [terminal_summary, markdown_summary])
def test_a_less_accurate_target_is_never_just_called_more_robust(render):
    report = samples.report(target("A", x=first(40)), target("B", 70, x=first(10)))
    lines = [line for line in render(report, quote_texts=False).splitlines() if "more rob" in line]
    assert len(lines) == 2 and all("less accurate (70% against 90%)" in line for line in lines)


def test_texts_that_one_target_gets_wrong_earn_it_nothing():
    contrast = said(target("A", x=first(40)), target("B", x=[None] * 40 + [False] * 60))
    assert "within noise" in contrast.overall and "60 texts" in contrast.by_check[-1]


def test_targets_that_are_alike_are_seldom_told_apart():
    rng = Random(0)

    def draw(name):
        flips = [rng.random() < 0.3 for _ in range(60)]
        return target(name, x=flips, y=flips, z=flips)

    assert sum("more robust" in said(draw("A"), draw("B")).overall for _ in range(100)) <= 7


def test_an_inconclusive_or_barely_tested_target_is_not_praised():
    weak, strong = target("A", x=first(40)), target("B", x=first(0))
    strong.budget.sent = 500
    assert "but it faced only 500 queries against 4,812" in said(weak, strong).overall
    strong.problem = "It gave one label."
    assert "cannot be compared" in said(weak, strong).overall


def test_dismissed_findings_of_other_data_are_not_carried_over(tmp_path):
    report = samples.report()
    ours, theirs, real, *_ = report.targets[0].findings
    write_report(report, tmp_path)
    verdicts = {ours.id: False, theirs.id: False, real.id: True}
    for folder, baseline in [(tmp_path, None), (None, report), (tmp_path, report)]:
        assert dismissed_findings(verdicts, folder, baseline, [ours.example, real.example]) == [
            ours
        ]


def test_an_audit_merges_verdict_files_and_notes_their_disagreements(tmp_path):
    files = [tmp_path / "a.json", tmp_path / "b.json"]
    for file, verdicts in zip(files, [{"x": True, "y": False}, {"x": False}], strict=True):
        file.write_text(json.dumps({"format": 1, "verdicts": verdicts}))
    report = audit(Model(), rows(20), checks="typos", budget=100, verdicts=files)
    assert report.verdicts == {"x": True, "y": False}
    assert any("1 disagreement" in note for note in report.targets[0].notes)
