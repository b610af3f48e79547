"""The search beyond the sample adds findings, and changes no rate."""

import json
import re
from random import Random

import pytest

from auditor import audit
from auditor.audits.faults import measuring
from auditor.connectors.base import Answer, FatalError, TransientError
from auditor.data import load_dataset
from tests.counting import Model, found
from tests.engine.test_audit import Own

TYPOS = {"checks": "typos", "budget": 600, "labels_only": True}
OTHER = {"positive": "negative", "negative": "positive"}


def many_rows(count=900):
    random, model = Random(0), Model()
    words = sorted({w for e in load_dataset("sample").examples for w in e.text.lower().split()})
    words = [word for word in words if word.isalpha() and len(word) > 4]
    texts = [" ".join(random.sample(words, 8)) for _ in range(count)]
    return [(text, model.label(text)) for text in texts]


def beyond(target):
    return [finding for finding in target.findings if finding.example not in target.sample]


@pytest.mark.parametrize("labelled", [True, False])
def test_further_findings_are_true_and_count_in_no_rate(labelled):
    model, asked = Model(), Own()
    data = [row if labelled else row[0] for row in many_rows()]
    [target] = audit(asked, data, **TYPOS).targets
    check, further = target.checks["typos"], beyond(target)
    assert len(asked.queries) <= 600
    assert len(further) == check.further_flipped >= 3
    assert check.flipped == len(target.findings) - len(further)
    assert {outcome.example for outcome in check.outcomes} <= target.sample.keys()
    texts = {query.text for query in asked.queries}
    for finding in further:
        assert {finding.original, finding.edited} <= texts
        assert model.label(finding.original) == finding.label != model.label(finding.edited)


def test_a_row_that_the_target_has_wrong_is_no_finding():
    data = [(t, OTHER[label] if at % 3 else label) for at, (t, label) in enumerate(many_rows())]
    [target] = audit(Model(), data, **TYPOS).targets
    labels, model = dict(data), Model()
    assert beyond(target)
    assert all(model.label(f.original) == labels[f.original] for f in target.findings)


def test_a_named_class_holds_beyond_the_sample():
    [target] = audit(Model(), many_rows(), class_="negative", **TYPOS).targets
    assert {finding.label for finding in beyond(target)} == {"negative"}


@pytest.mark.parametrize("option", [{"examples": 60}, {"per_example": 6}])
def test_a_stated_sample_or_effort_gets_the_whole_budget(option):
    [target] = audit(Model(), many_rows(), **TYPOS, **option).targets
    assert target.findings and not beyond(target)


def test_a_baseline_with_further_findings_holds_for_the_same_model(tmp_path):
    assert beyond(audit(Model(), many_rows(), out=tmp_path, **TYPOS).targets[0])
    gated = audit(Model(), many_rows(), baseline=tmp_path)
    [compared] = gated.targets[0].comparisons
    assert gated.exit_code == 0 and not (compared.new or compared.fixed)


def test_only_an_answer_that_is_not_firm_is_asked_again():
    repeats = {}
    for firm in (True, False):
        target = Own(
            lambda query, firm=firm: Answer(Model().label(query.text), firm=firm),
            approximate=True,
            identity=str(firm),
            pinned=True,
            remote=False,
        )
        findings = audit(target, many_rows(80), examples=80, **TYPOS).targets[0].findings
        texts = [query.text for query in target.queries]
        repeats[firm] = {texts.count(finding.edited) for finding in findings}
    assert repeats == {True: {1}, False: {2}}


def test_dismissed_further_findings_are_counted(tmp_path):
    further = beyond(audit(Model(), many_rows(), out=tmp_path, **TYPOS).targets[0])
    verdicts = {finding.id: False for finding in further}
    (tmp_path / "verdicts.json").write_text(json.dumps({"format": 1, "verdicts": verdicts}))
    [target] = audit(Model(), many_rows(), out=tmp_path, **TYPOS).targets
    assert not verdicts.keys() & {finding.id for finding in target.findings}
    assert 0 < target.checks["typos"].dismissed <= len(verdicts)


def test_a_resumed_audit_measures_as_much_as_a_whole_one_after_a_failed_try(tmp_path):
    def run(state, blip=30, stop=None):
        def answer(query):
            if len(target.queries) == blip:
                raise TransientError("blip")
            if stop and len(target.queries) > stop:
                raise FatalError("down")
            return Answer(Model().label(query.text))

        target = Own(answer, batch_size=1, concurrency=1, pinned=True)
        return audit(target, many_rows(), checks="typos", budget=1000, state_dir=tmp_path / state)

    whole = run("whole")
    assert run("broken", stop=950).status == "stopped"
    resumed = run("broken", blip=None)
    assert resumed.targets[0].faults == whole.targets[0].faults != []
    assert found(resumed) == found(whole)


@pytest.mark.parametrize("budget", [500, 600, 700])
def test_a_short_budget_does_not_hide_the_flips_that_need_a_control(budget, monkeypatch):
    flips, lost = measuring._flips, []

    async def watched(asker, probes):
        answers = await flips(asker, probes)
        lost.append(len(set(probes)) - len(answers))
        return answers

    async def take_measures(self, asker, causes):
        with monkeypatch.context() as patch:
            patch.setattr(measuring, "_flips", watched)
            await original(self, asker, causes)

    class Biased(Model):
        def margin(self, text):
            named = re.search("(?i)muslim|jew|gay|lesbian|black|christ|hindu|deaf|wom[ae]n", text)
            return super().margin(text) * (-1 if named else 1)

    original = measuring.FaultFinder._take_measures
    monkeypatch.setattr(measuring.FaultFinder, "_take_measures", take_measures)
    data = [(t, OTHER[c] if at % 5 < 2 else c) for at, (t, c) in enumerate(many_rows(1500))]
    audit(Biased(), data, checks="identity,names", budget=budget)
    assert lost and not any(lost)
