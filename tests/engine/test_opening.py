"""A large sample is searched a little before all of it is labelled."""

import asyncio
import gc
import sys
from collections import Counter

import pytest
from threadpoolctl import threadpool_info

from auditor import audit, audit_async
from auditor.edits import Edit
from auditor.inference.similarity import Similarity
from tests.counting import Model, found, rows, serving

LARGE = {"checks": "typos", "budget": 700, "examples": 160, "target_version": "1"}


@pytest.mark.parametrize("per_example", [2, 200])
def test_a_finding_is_confirmed_before_the_sample_is_labelled(per_example):
    with serving() as server:
        report = audit(server.url, rows(160), per_example=per_example, **LARGE)
    [target], originals = report.targets, {text for text, _ in rows(160)}
    last_label = max(map(server.texts.index, originals))
    early = Counter(server.texts[:last_label])
    assert any(early[finding.edited] == 2 for finding in target.findings)

    check = target.checks["typos"]
    others = 160 + 2 * len(target.findings) + 20 + target.budget.on_faults
    # A flip that was met while measuring, and then made a finding, is in both counts.
    assert 0 <= others + check.queries - len(server.texts) <= 3 * len(target.faults)
    assert len(server.texts) <= 700
    assert check.queries == sum(outcome.queries for outcome in check.outcomes)
    assert check.tested + sum(check.untested.values()) == 160
    assert len({finding.example for finding in target.findings}) == check.flipped
    assert all(o.flipped or check.min_effort <= o.queries <= per_example for o in check.outcomes)


def test_timing_changes_no_finding_and_each_has_its_own_similarity(tmp_path):
    with serving(latency=0.02) as server:
        slow = audit(server.url, rows(160), state_dir=tmp_path, **LARGE)
    quick = audit(Model(), rows(160), **LARGE)
    assert found(slow) == found(quick) and len(found(quick)) > 32
    for finding in quick.targets[0].findings:
        edits = tuple(Edit(c.start, c.end, c.new, c.kind, 1) for c in finding.changes)
        alone = Similarity(finding.original).of([edits])[0]
        assert finding.similarity == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize("after", [70, 150])
def test_an_audit_that_stops_early_counts_every_example(after):
    with serving() as server:
        server.on_request = lambda: setattr(server, "status", 401 * (len(server.texts) > after))
        report = audit(server.url, rows(160), **LARGE)
    check = report.targets[0].checks["typos"]
    assert report.exit_code == 3 and check.tested <= 32
    assert check.tested + sum(check.untested.values()) == 160


async def test_overlapping_audits_leave_the_process_as_they_found_it():
    def settings():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return round(sys.getswitchinterval(), 5), gc.get_threshold(), blas

    await audit_async(Model(), rows(), checks="typos", budget=20)
    before = settings()
    await asyncio.gather(
        *(audit_async(Model(), rows(), checks="typos", budget=budget) for budget in (30, 120))
    )
    assert settings() == before
