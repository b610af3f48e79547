"""The arithmetic behind the published ratios, and the searches that only the benchmarks have."""

import pytest

from auditor.engine.request import Claim
from auditor.languages import language
from auditor.languages.passage import Passage
from auditor.reports.record import CheckResult, Outcome
from benchmarks.curves import at_every_limit, at_limit, cheapest, on_examples_of
from benchmarks.paper_searches import SEARCHES, Bugs
from benchmarks.runs import Result
from benchmarks.tables import fill
from tests.searches.planted import PlantedTrial, make_space


def result(queries, trails):
    outcomes = [Outcome(example=e, flipped=e in trails, queries=n) for e, n in queries.items()]
    check = CheckResult(tested=0, flipped=0, rate=None, interval=(0, 1), outcomes=outcomes)
    return Result(check=check, trails=trails, accuracy=None, spent=0, cpu_seconds=0)


RESULT = result(
    {"early": 30, "late": 80, "never": 100},
    {"early": [(2, 0.7, 0.3), (20, 0.9, 0.1)], "late": [(60, 0.8, 0.2), (70, 0.81, 0.2)]},
)


def test_a_lower_limit_counts_failures_and_only_what_was_found_by_then():
    assert at_limit([RESULT], 10) == (10, 3, 1 / 3, 11, 0.7, 0.3)
    assert at_limit([RESULT], 60) == pytest.approx((60, 3, 2 / 3, 51, 0.85, 0.15))
    assert at_limit([RESULT], 1).rate == 0


def test_matching_needs_the_rate_the_similarity_and_the_words_changed():
    points, goal = at_every_limit([RESULT], 100), at_limit([RESULT], 100)
    assert cheapest(points, goal).limit == 60
    assert cheapest(points, goal._replace(similarity=0.863)).limit == 70
    for harder in ({"rate": 0.7}, {"similarity": 0.87}, {"changed": 0.13}):
        assert cheapest(points, goal._replace(**harder)) is None


def test_runs_are_compared_on_the_examples_that_both_tested():
    cut = on_examples_of([RESULT], [result({"late": 1, "never": 1, "other": 1}, {})])
    assert at_limit(cut, 100) == (100, 2, 0.5, 91, 0.81, 0.2)


def test_filling_a_page_replaces_its_tables_and_keeps_its_prose(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("a\n<!-- one -->\nold\n<!-- end -->\nb\n<!-- two -->\n<!-- end -->\n")
    fill(page, {"one": "1", "two": "2"})
    assert (
        page.read_text() == "a\n<!-- one -->\n1\n<!-- end -->\nb\n<!-- two -->\n2\n<!-- end -->\n"
    )


@pytest.mark.usefixtures("planted_closeness")
@pytest.mark.parametrize("name", SEARCHES)
def test_the_papers_searches_find_two_words_that_flip_only_together(name):
    weights = {f"{word}{n}": 0.5 for word in ("bravo", "golf") for n in range(2, 8)}
    trial = PlantedTrial(make_space(), weights)
    trial.drive(trial.run(SEARCHES[name], Claim()))
    assert trial.ended_itself
    assert {"bravo", "golf"} <= {word[:-1] for word in trial.best_words}


def test_textbugger_has_four_typos_and_five_synonyms_a_word():
    [slot] = Bugs().space(Passage("It was terrible.", language())).slots
    assert [edit.kind for edit in slot.options] == ["bug"] * 4 + ["synonym"] * 5
