import pytest

from auditor import InputError, audit
from auditor.audits.check_set import CheckSet
from auditor.audits.gates import apply_gates
from auditor.audits.limits import read_limits
from auditor.audits.settings import Settings
from auditor.reports import read_report
from auditor.reports.binomial import sign_test
from auditor.reports.record import Accuracy, Budget, CheckResult, Target, Trigger
from auditor.stats import rate_of, wilson
from tests.counting import Model, rows


def limits(**gates):
    settings = Settings(checks="synonyms,typos,triggers", **gates)
    return read_limits(settings, CheckSet(settings, {}))


def target(flipped, tested, **more):
    check = CheckResult(
        **rate_of(flipped, tested).model_dump(),
        by_class={"POSITIVE": rate_of(flipped, tested // 2), "NEGATIVE": rate_of(0, tested // 2)},
    )
    return Target(
        name="shop", budget=Budget(limit=1000, sent=1000, cached=0), checks={"typos": check}, **more
    )


def results(result, **gates):
    return [gate.result for gate in apply_gates(result, limits(**gates), 10**6)]


@pytest.mark.parametrize(
    ("flipped", "tested", "limit", "expected"),
    [
        (10, 200, "0.1", "holds"),
        (18, 200, "10%", "inconclusive"),
        (20, 200, "0.1", "inconclusive"),
        (21, 200, "0.1", "fails"),
        (0, 4, "0.2", "inconclusive"),
        (1, 4, "0.2", "inconclusive"),
        (0, 0, "0.9", "inconclusive"),
        (15, 200, "class:pos=0.1", "fails"),
        (15, 200, "typos,class:negative,target:shop=0.1", "holds"),
    ],
)
def test_a_flip_rate_gate(flipped, tested, limit, expected):
    assert results(target(flipped, tested), max_flip_rate=limit) == [expected]


@pytest.mark.parametrize("scope", ["synonyms,typos", "class:a,class:b", "target:a,target:b"])
def test_no_part_of_a_scope_is_dropped(scope):
    with pytest.raises(InputError, match="Give each its own limit"):
        limits(max_flip_rate=f"{scope}=0.1")


def test_the_budget_that_an_inconclusive_gate_names_decides_it():
    [gate] = apply_gates(target(16, 200), limits(max_flip_rate=0.1), 10**6)
    times = -(-int(gate.explanation.split("--budget ")[1].split(",")[0]) // 1000)
    assert results(target(16 * times, 200 * times), max_flip_rate=0.1) == ["holds"]


@pytest.mark.parametrize(
    ("correct", "expected"), [(79, "fails"), (80, "inconclusive"), (90, "holds")]
)
def test_an_accuracy_gate(correct, expected):
    accuracy = Accuracy(tested=100, correct=correct, rate=correct / 100, interval=(0, 1))
    assert results(target(0, 10, accuracy=accuracy), min_accuracy=0.8) == [expected]


def test_a_bound_is_told_apart_from_its_limit():
    [gate] = apply_gates(target(0, 9000), limits(max_flip_rate=0), 10**6)
    assert "bound, 0.03%, is past the limit of 0%" in gate.explanation
    accuracy = Accuracy(tested=1, correct=0, rate=0, interval=(0, 1))
    [gate] = apply_gates(target(0, 1, accuracy=accuracy), limits(min_accuracy=0.5), 99)
    assert gate.result == "inconclusive" and "too few texts" in gate.explanation


def test_queries_lost_to_faults_help_no_gate_to_hold():
    result = target(30, 200)
    result.checks["typos"].queries = 600
    assert results(result, max_flip_rate=0.2) == ["holds"]
    result.budget.shortfall = 200
    assert results(result, max_flip_rate=0.2) == ["inconclusive"]


def test_only_neutral_triggers_count_and_a_class_without_one_is_undecided():
    def trigger(kind, flipped):
        rate = rate_of(flipped, 100).model_dump()
        quality = {"control_rate": 0, "control_interval": (0, 1), "perplexity": 1}
        return Trigger(text="well", label="POSITIVE", kind=kind, **rate, **quality)

    result = target(0, 10, triggers=[trigger("any", 99), trigger("neutral", 10)])
    assert results(result, max_trigger_rate=0.3) == ["inconclusive", "holds"]


def test_the_statistics_match_their_tables():
    assert wilson(63, 75) == pytest.approx((0.741, 0.906), abs=0.001)
    assert sign_test(8, 2) == pytest.approx(56 / 1024)


class Sturdy(Model):
    """The same labels, with a wide margin on all but a share of the texts."""

    def __init__(self, weak):
        super().__init__()
        texts = [text for text, _ in rows(100)]
        self.words, self.weak = {text: set(text.split()) for text in texts}, set(texts[:weak])

    def margin(self, text):
        words = set(text.split())
        original = max(self.words, key=lambda known: len(self.words[known] & words))
        return super().margin(text if original in self.weak else original)


def test_a_baseline_fails_a_worse_model_and_never_becomes_that_run(tmp_path):
    audit(Sturdy(20), rows(100), checks="typos", budget=600, seed=4, out=tmp_path)
    before = read_report(tmp_path).targets[0]

    def gated(model, **options):
        return audit(model, rows(110), baseline=tmp_path / "report.json", out=tmp_path, **options)

    for _ in range(2):
        worse = gated(Sturdy(100))
        assert worse.exit_code == 1 and worse.targets[0].sample.keys() == before.sample.keys()
        assert len(worse.targets[0].comparisons[0].new) > 10
    (tmp_path / "earlier/9999").mkdir()
    (tmp_path / "earlier/9999/report.json").write_text('{"format": 1, "status": "cut off')
    assert gated(Sturdy(20), budget=100).exit_code == 3
    better = gated(Sturdy(0))
    assert better.exit_code == 0
    assert set(better.targets[0].comparisons[0].fixed) == {f.example for f in before.findings}
    with pytest.raises(InputError, match="--search"):
        gated(Sturdy(20), search="tde")


def test_an_original_that_is_now_misclassified_is_not_fixed(tmp_path):
    before = audit(Model(), rows(100), checks="typos", budget=600, out=tmp_path).targets[0]
    broken = {finding.original for finding in before.findings[:15]}

    class Broken(Model):
        def margin(self, text):
            return super().margin(text) * (-1 if text in broken else 1)

    [after] = audit(Broken(), rows(100), baseline=tmp_path).targets
    [comparison] = after.comparisons
    assert len(comparison.now_misclassified) == 15
    assert not set(comparison.now_misclassified) & set(comparison.fixed)
    assert {gate.name: gate.result for gate in after.gates}["baseline accuracy"] == "fails"


@pytest.mark.parametrize(
    ("total", "worse", "better", "result"),
    [(481, 120, 102, "inconclusive"), (60, 3, 2, "holds"), (481, 20, 20, "holds")],
)
def test_a_model_that_answers_otherwise_holds_only_if_a_small_loss_is_ruled_out(
    total, worse, better, result
):
    from auditor.audits import comparison

    pairs = comparison._Pairs(total, worse, better, 0)
    assert comparison._gate("accuracy", pairs, "").result == result
