"""Whole audits through the Python API."""

import json
import shlex
from dataclasses import replace

import pytest

from auditor import InputError, audit
from auditor.connectors.base import Answer, Connector, Facts, Price, Refusal, RefusedError
from auditor.data.labels import parse_label_map
from auditor.edits import Edit, apply
from tests.counting import Model, found, rows, serving

TYPOS = {"checks": "typos", "budget": 300}


class Own(Connector):
    def __init__(self, answer=None, **facts):
        self.facts = replace(Facts(name="own", identity="own", batch_size=8), **facts)
        self.answer = answer or (lambda query: Answer(Model().label(query.text)))
        self.queries = []

    async def classify(self, queries):
        self.queries += queries
        return [self.answer(query) for query in queries]


@pytest.mark.parametrize("search", ["guided", "tde", "hla"])
def test_findings_are_minimal_true_and_within_the_limit(search):
    model = Model()
    report = audit(model, rows(40), checks="synonyms,typos", search=search, per_example=15)
    [target] = report.targets
    assert {finding.check for finding in target.findings} == {"synonyms", "typos"}
    assert any(len(finding.changes) > 1 for finding in target.findings)
    confidences = [finding.confidence for finding in target.findings]
    assert confidences == sorted(confidences, reverse=True)
    for finding in target.findings:
        edits = [Edit(c.start, c.end, c.new, c.kind, 1) for c in finding.changes]
        assert apply(finding.original, edits) == finding.edited
        assert model.label(finding.edited) != finding.label and finding.minimal
        for dropped in edits:
            smaller = apply(finding.original, [edit for edit in edits if edit != dropped])
            assert model.label(smaller) == finding.label
    assert all(o.queries <= 15 for check in target.checks.values() for o in check.outcomes)


def test_a_label_that_the_target_never_gives_is_set_aside():
    data = [
        (text, "neutral" if i % 3 == 0 else label[:3]) for i, (text, label) in enumerate(rows())
    ]
    [target] = audit(Model(), data, **TYPOS).targets
    assert target.label_map == {"neg": "negative", "pos": "positive"}
    assert list(target.set_aside.values()) == [20]
    assert target.accuracy.rate == 1


def test_labels_that_cannot_be_matched_stop_within_a_few_queries():
    data = [(text, {"positive": "0", "negative": "1"}[label]) for text, label in rows(120)]
    with serving() as server:
        with pytest.raises(InputError, match="--label-map 0=positive,1=negative"):
            audit(server.url, data, **TYPOS)
        assert len(server.texts) <= 48
        report = audit(server.url, data, label_map="0=positive,1=negative", **TYPOS)
    assert report.targets[0].accuracy.rate == 1


@pytest.mark.parametrize("labelled", [True, False])
def test_one_label_for_everything_is_never_a_pass(labelled):
    data = rows() if labelled else [text for text, _ in rows()]
    report = audit(lambda texts: ["positive"] * len(texts), data, max_flip_rate=0.9, **TYPOS)
    assert report.exit_code == 3 and "one label" in report.targets[0].problem


def test_text_that_cannot_be_edited_is_inconclusive():
    report = audit(Model(), [f"😀 {n}" for n in range(30)], **TYPOS)
    assert report.exit_code == 3 and "Nothing could be edited" in report.targets[0].problem
    assert report.targets[0].checks["typos"].tested == 0


def test_one_poisonous_text_costs_only_itself():
    poison = rows()[3][0]

    def answer(query):
        if query.text == poison:
            raise RefusedError("bad text")
        return Answer(Model().label(query.text))

    report = audit(Own(answer), rows(20), **TYPOS)
    assert report.exit_code == 0
    assert report.targets[0].checks["typos"].untested == {"refused": 1}


def test_many_refusals_are_never_a_pass():
    known = dict(rows())
    target = Own(lambda q: Answer(known[q.text]) if q.text in known else Refusal("no"))
    report = audit(target, rows(), max_flip_rate=0.9, **TYPOS)
    assert report.exit_code == 3 and report.targets[0].checks["typos"].tested == 0


def test_a_borderline_answer_is_no_flip():
    target = Own(lambda query: Answer(Model().label(query.text), borderline=True))
    assert audit(target, rows(), **TYPOS).targets[0].findings == []


def test_only_the_hypothesis_of_a_pair_is_edited():
    data = [{"premise": f"Premise {i} here.", "hypothesis": t} for i, (t, _) in enumerate(rows(20))]
    target = Own(pairs=True)
    report = audit(target, data, **TYPOS)
    assert {query.context for query in target.queries} == {row["premise"] for row in data}
    assert all(finding.context.startswith("Premise") for finding in report.targets[0].findings)
    assert found(report)
    with pytest.raises(InputError, match="pairs"):
        audit(Own(), data, **TYPOS)


def test_rows_past_the_targets_limit_are_set_aside_and_never_sent():
    target = Own(max_chars=80)
    [result] = audit(target, rows(), **TYPOS).targets
    assert sum(result.set_aside.values()) == sum(len(text) > 80 for text, _ in rows()) > 0
    assert max(len(query.text) for query in target.queries) <= 80


def test_money_is_capped_and_counted():
    target = Own(price=Price(0.01))
    [result] = audit(target, rows(), max_cost=1.5, **TYPOS).targets
    assert result.budget.cost_usd == pytest.approx(len(target.queries) * 0.01)
    assert 1 < result.budget.cost_usd <= 1.5 and result.problem is None
    with pytest.raises(InputError, match="price"):
        audit(Own(), rows(), max_cost=1, **TYPOS)


def test_a_daily_cap_holds_across_audits(tmp_path):
    with serving() as server:
        config = tmp_path / "audit.toml"
        config.write_text(f'[targets.shop]\nurl = "{server.url}"\ndaily_cap = 400\n')
        reports = [audit("shop", rows(), config=config, seed=seed, **TYPOS) for seed in (1, 2, 3)]
    assert len(server.texts) == 400
    assert reports[0].status == "complete" and "daily_cap" in reports[2].reason


def test_a_dismissed_finding_does_not_come_back(tmp_path):
    first = audit(Model(), rows(), out=tmp_path, **TYPOS).targets[0].findings
    verdicts = {first[0].id: False, first[1].id: True}
    (tmp_path / "verdicts.json").write_text(json.dumps({"format": 1, "verdicts": verdicts}))
    [target] = audit(Model(), rows(), out=tmp_path, **TYPOS).targets
    assert first[0].id not in {finding.id for finding in target.findings}
    assert target.checks["typos"].dismissed == 1


def test_findings_are_tried_on_the_other_targets():
    twin = Own(name="twin")
    with serving() as server:
        report = audit([server.url, twin], rows(), **TYPOS)
    assert len(server.texts) <= 300 and len(twin.queries) <= 300
    assert {(row.target, row.kind, row.rate) for row in report.transfer} == {
        (server.url, "findings", 1.0),
        ("twin", "findings", 1.0),
    }


def test_a_dead_endpoint_costs_a_few_queries():
    with serving() as server:
        server.status = 500
        report = audit(server.url, rows(), max_flip_rate=0.9, **TYPOS)
    assert report.exit_code == 3 and "500" in report.reason and len(server.texts) <= 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--budget"),
        ({"budget": 0}, "greater than 0"),
        ({"budgett": 5}, "Did you mean budget"),
        ({"budget": 5, "checks": "typo"}, "'typo'"),
        ({"budget": 5, "search": "best"}, "guided"),
        ({"budget": 5, "rate": float("nan")}, "rate"),
        ({"budget": 5, "max_flip_rate": "20"}, "share from 0 to 1"),
        ({"budget": 5, "max_flip_rate": "class:happy=0.2"}, "happy"),
        ({"budget": 5, "max_flip_rate": "target:other=0.2"}, "other"),
        ({"budget": 5, "max_trigger_rate": 0.2, "checks": "typos"}, "triggers"),
        ({"budget": 5, "baseline": "missing.json"}, "missing.json"),
        ({"budget": 5, "config": "missing.toml"}, "missing.toml"),
        ({"budget": 5, "grammar_url": "nowhere"}, "nowhere"),
    ],
)
def test_wrong_input_is_refused_before_any_query(options, message):
    target = Own()
    with pytest.raises(InputError, match=message):
        audit(target, rows(), **options)
    assert target.queries == []


def test_a_baseline_brings_its_verdicts(tmp_path):
    first = audit(Model(), rows(), out=tmp_path, **TYPOS).targets[0].findings
    (tmp_path / "verdicts.json").write_text(
        json.dumps({"format": 1, "verdicts": {first[0].id: False}})
    )
    reviewed = audit(Model(), rows(), out=tmp_path, **TYPOS)
    (tmp_path / "verdicts.json").unlink()
    gated = audit(Model(), rows(), baseline=tmp_path)
    assert gated.verdicts == {first[0].id: False}
    assert found(gated, sampled=True) == found(reviewed, sampled=True)
    assert first[0].id not in {finding.id for finding in gated.targets[0].findings}


def test_a_few_refusals_of_everything_give_their_reason():
    [target] = audit(Own(lambda query: Refusal("no such key")), rows(5), **TYPOS).targets
    assert "no such key" in target.problem


def test_the_reports_command_keeps_a_label_map_whole():
    data = [(text, f"{label}, or =") for text, label in rows()]
    label_map = {f"{label}, or =": label for label in ("positive", "negative")}
    words = shlex.split(audit(Model(), data, label_map=label_map, **TYPOS).command)
    assert parse_label_map(words[words.index("--label-map") + 1]) == label_map
