"""The design's promises, against a server that counts."""

import asyncio
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from auditor import audit, audit_async
from auditor.reports import read_report
from tests.counting import Model, found, rows, serving

TYPOS = {"checks": "typos", "budget": 300}


@pytest.mark.parametrize("search", ["guided", "tde"])
@pytest.mark.parametrize("budget", [1, 2, 7, 40, 153])
def test_the_budget_is_never_passed(search, budget):
    with serving() as server:
        report = audit(server.url, rows(), checks="typos", budget=budget, search=search)
    assert len(server.texts) == report.targets[0].budget.sent <= budget
    assert report.status == "complete"


@pytest.mark.parametrize("budget", range(90, 330, 23))
def test_without_faults_the_plan_is_never_cut_short(budget):
    [target] = audit(Model(), rows(), checks="typos", budget=budget, target_version="1").targets
    assert target.notes == [] and all(finding.minimal for finding in target.findings)


@pytest.mark.parametrize("batch_size", [1, 8])
def test_faults_stay_within_the_budget_and_every_finding_is_true(batch_size):
    with serving(faults=0.2) as server:
        report = audit(server.url, rows(), batch_size=batch_size, **TYPOS)
    [target] = report.targets
    assert len(server.texts) == target.budget.sent <= 300
    assert target.budget.failed > 20
    assert report.exit_code == 0 and target.findings
    for finding in target.findings:
        assert server.model.label(finding.original) == finding.label
        assert server.model.label(finding.edited) == finding.new_label != finding.label


@pytest.mark.parametrize("search", ["guided", "tde"])
def test_latency_concurrency_batches_and_cache_change_no_finding(search, tmp_path):
    results = []
    for state, latency, options in [
        ("a", 0, {"concurrency": 1}),
        ("b", 0.03, {"concurrency": 50}),
        ("c", 0.01, {"batch_size": 7}),
    ]:
        with serving(latency=latency) as server:
            options |= {"search": search, "state_dir": tmp_path / state, "per_example": 12, **TYPOS}
            results.append(found(audit(server.url, rows(), **options)))
            if state == "c":
                results.append(found(audit(server.url, rows()[::-1], **options)))
    assert results[0] and all(result == results[0] for result in results)


def test_a_repeated_audit_of_a_pinned_model_sends_nothing():
    with serving() as server:
        first = audit(server.url, rows(), target_version="1", **TYPOS)
        server.texts.clear()
        again = audit(server.url, rows(), target_version="1", **TYPOS)
        assert server.texts == []
        audit(server.url, rows(), target_version="2", **TYPOS)
    assert found(again) == found(first)
    assert again.targets[0].budget.cached == first.targets[0].budget.sent == len(server.texts)


def test_a_gate_on_an_unpinned_model_asks_afresh():
    with serving() as server:
        first = audit(server.url, rows(), **TYPOS)
        gated = audit(server.url, rows(), max_flip_rate=0.99, **TYPOS)
    assert gated.targets[0].budget.cached == 0
    assert len(server.texts) == 2 * first.targets[0].budget.sent


def test_a_flip_that_does_not_repeat_is_unstable_and_no_finding():
    truth, seen = dict(rows()), Counter()

    def moody(texts):
        seen.update(texts)
        wrong = {"positive": "negative", "negative": "positive"}
        near = [max(truth, key=lambda known: len({*known.split()} & {*t.split()})) for t in texts]
        return [
            wrong[truth[known]] if text not in truth and seen[text] == 1 else truth[known]
            for text, known in zip(texts, near, strict=True)
        ]

    [target] = audit(moody, rows(), max_flip_rate=0.5, **TYPOS).targets
    check = target.checks["typos"]
    assert target.findings == [] and check.tested > 0
    assert check.tested <= check.unstable <= check.tested + check.further_rows
    assert target.gates[0].result == "inconclusive"


def test_every_sampled_example_is_tested_or_counted_apart():
    data = [*rows(40), *((f"{n} {n} ...", None) for n in range(5))]
    data[:4] = [(text, "positive" if was == "negative" else "negative") for text, was in data[:4]]
    [target] = audit(Model(), data, checks="typos", budget=600).targets
    check = target.checks["typos"]
    assert check.tested + sum(check.untested.values()) == len(target.sample) == 45
    assert check.untested["misclassified"] >= 4 and check.untested["nothing to edit"] >= 1
    assert check.min_effort >= 1
    assert all(o.flipped or o.queries >= check.min_effort for o in check.outcomes)
    assert check.interval[0] < check.rate == len(target.findings) / check.tested < check.interval[1]


def test_the_state_folder_is_private_and_holds_no_text(tmp_path):
    state = tmp_path / "state"
    audit(Model(), rows(), state_dir=state, **TYPOS)
    assert all(path.stat().st_mode & 0o077 == 0 for path in [state, *state.iterdir()])
    with sqlite3.connect(state / "state.sqlite") as db:
        dump = "\n".join(db.iterdump())
    assert "positive" in dump and not any(text[:20] in dump for text, _ in rows())


def test_a_fatal_error_leaves_a_partial_report_and_the_audit_resumes(tmp_path):
    with serving() as server:
        whole = audit(server.url, rows(), state_dir=tmp_path / "other", target_version="1", **TYPOS)
        server.texts.clear()
        server.on_request = lambda: setattr(server, "status", 401 * (len(server.texts) > 200))
        options = {"out": tmp_path / "out", "target_version": "1", "concurrency": 1, **TYPOS}
        stopped = audit(server.url, rows(), **options)
        assert len(server.texts) == 201
        assert (stopped.status, stopped.exit_code) == ("stopped", 3) and "401" in stopped.reason
        assert read_report(tmp_path / "out").status == "stopped"
        server.on_request, server.status = lambda: None, None
        resumed = audit(server.url, rows(), **options)
    assert resumed.status == "complete"
    assert len(server.texts) == resumed.targets[0].budget.sent <= 300
    assert len(set(found(resumed)) ^ set(found(whole))) <= 1


async def test_a_cancelled_audit_writes_a_partial_report(tmp_path):
    with serving(latency=0.01) as server:
        task = asyncio.create_task(audit_async(server.url, rows(), out=tmp_path, **TYPOS))
        loop = asyncio.get_running_loop()
        server.on_request = lambda: (
            len(server.texts) == 150 and loop.call_soon_threadsafe(task.cancel)
        )
        with pytest.raises(asyncio.CancelledError):
            await task
    report = read_report(Path(tmp_path))
    assert report.status == "stopped" and "Interrupted" in report.reason
    assert report.targets[0].budget.sent == len(server.texts) < 300


async def test_the_plain_call_works_inside_a_running_loop():
    assert audit(Model(), rows(), checks="typos", budget=60).status == "complete"
