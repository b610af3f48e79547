"""Faults, weak classes and the gates that a report suggests."""

import re
import shlex
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from auditor.audits.gates import apply_gates
from auditor.audits.limits import read_limits
from auditor.audits.settings import Settings
from auditor.reports import classes, faults, terminal_summary, wording
from auditor.reports.fault_lines import WITHHELD, fault_lines
from auditor.reports.page import html_page
from auditor.reports.repairs import best_repair
from auditor.reports.suggested_gates import suggested_gates
from auditor.stats import rate_of
from tests.reports import samples
from tests.reports.test_summaries import RENDERERS


def claims(report):
    return [line.claim for line in fault_lines(report, report.targets[0], quote_texts=False)]


@pytest.mark.parametrize("render", RENDERERS)
def test_a_summary_lists_the_ten_worst_faults_in_order_and_no_text(render):
    text = render(samples.measured(), quote_texts=False)
    places = [text.find(title) for title in samples.CAUSES]
    assert places[10:] == [-1, -1] and places[0] > 0 and places[:10] == sorted(places[:10])
    for part in ["2 more faults", "texts of any class", "Mixed up", wording.REWEIGHTED]:
        assert part in text
    assert "anna" not in text.lower()


def test_a_fault_is_given_with_all_that_was_measured():
    lines = claims(samples.measured())
    assert (
        lines[0] == "Text in capitals: flips 95% of texts (95% interval 83.5% to 98.6%, 40 tested)"
    )
    assert lines[2].endswith("; nearly all become card_payment_topic_1")
    assert lines[3].endswith("; hits card_payment_topic_0 hardest (100% of 20)")
    assert re.search("57.5% of texts by chance .* 83.3% when a search .* 180 tested", lines[5])
    assert "flips 27.5% of the 12% of texts that it applies to" in lines[9]


@pytest.mark.parametrize(
    ("texts", "shown"),
    [
        (["I met Okafor and left"], False),
        (["I met Okafor and left", "We saw Okafor at noon"], True),
        (["Okafor", "Okafor!"], False),
    ],
)
def test_a_title_quotes_the_data_only_where_it_is_a_small_part_of_two_texts(texts, shown):
    found = [samples.finding(text, "Okafor", new) for text in texts for new in ("Okafr", "Okfor")]
    fault = samples.fault('A typo in "okafor"', found, quotes_data=True)
    [claim] = claims(samples.report(samples.target(findings=found, faults=[fault])))
    assert claim.startswith(fault.title if shown else WITHHELD)


def test_a_fault_goes_with_its_last_finding():
    report = samples.measured()
    [target] = report.targets
    first, second, _, _, phrase = target.faults[:5]
    assert {each.text for each in faults.faulty_triggers(report, target)} == {samples.PHRASE}
    report.verdicts = dict.fromkeys(first.findings + second.findings[:2] + phrase.findings, False)
    worst = faults.worst_faults(report, target)[0]
    assert (worst.title, [each.id for each in worst.findings]) == (
        second.title,
        second.findings[2:],
    )
    assert faults.faulty_triggers(report, target) == []


def test_flips_without_a_measured_cause_are_not_called_faults():
    text = terminal_summary(samples.report(samples.target(faults=[])))
    assert wording.NO_CAUSE in text and "Flips found" in text
    assert "One neutral phrase" not in text and "Worst" not in text


def test_findings_without_causes_are_grouped_by_their_edits():
    found = [
        samples.finding("Film one", "Film", "Movie"),
        samples.finding("film two", "film", "movie"),
        samples.finding("good one", "good", "fine"),
        samples.finding("good two", "good", "goof", causes=["A typo"]),
    ]
    assert [(group.title, group.texts) for group in faults.by_cause(found)] == [
        ("Any synonym edit", 3),
        ('"film" -> "movie"', 2),
        ('"good" -> "fine"', 1),
        ("A typo", 1),
    ]


def test_without_measured_faults_a_neutral_trigger_that_beats_its_control_is_one():
    [fault] = faults.worst_faults(samples.report(), samples.target(findings=[]))
    assert fault.text == "as my neighbour said on Sunday"


@pytest.mark.parametrize(("flipped", "beats"), [(0, False), (14, False), (15, True), (100, True)])
def test_a_trigger_must_be_clearly_above_a_control_of_six_in_a_hundred(flipped, beats):
    assert faults.beats_control(samples.trigger("any words", "neutral", flipped)) == beats


def test_a_dismissed_finding_is_never_among_the_worst():
    found = [samples.finding(f"a {word} day", word, "fine") for word in ("good", "nice")]
    target = samples.target(findings=found, triggers=[])
    report = samples.report(target, verdicts={found[0].id: False})
    assert [fault.findings for fault in faults.worst_faults(report, target)] == [found[1:]]


def by_class(**counts):
    whole = rate_of(*map(sum, zip(*counts.values(), strict=True)))
    rates = {label: rate_of(*count) for label, count in counts.items()}
    check = samples.check([], 2).model_copy(update=whole.model_dump() | {"by_class": rates})
    return samples.target(count=0, checks={"any": check})


def test_the_verdict_names_a_class_that_the_overall_rate_hides():
    target = by_class(ham=(1, 190), spam=(6, 28))
    assert wording.verdict(samples.report(), target) == (
        "Fooled by any on 3.2% of the texts tested. Weakest class: spam, 21.4% flipped by any."
    )
    assert not classes.weaknesses(by_class(ham=(6, 190), spam=(1, 2)))


@pytest.mark.parametrize(("number", "size"), [(2, 100), (77, 4)])
def test_classes_that_are_alike_are_seldom_named(number, size):
    rng = Random(0)

    def draw():
        return {
            f"c{n}": (sum(rng.random() < 0.1 for _ in range(size)), size) for n in range(number)
        }

    assert sum(bool(classes.weaknesses(by_class(**draw()))) for _ in range(100)) <= 5


def test_a_class_that_is_mostly_wrong_is_the_weakest_though_it_never_flips():
    target = by_class(easy=(90, 90), lost=(0, 2))
    target.accuracy_by_class = {"easy": samples.accuracy(90, 90), "lost": samples.accuracy(2, 21)}
    assert classes.weakest_first(target) == ["lost", "easy"]
    assert wording.weak_classes(target)[0].startswith("lost, 9.5% right before any edit")


def test_the_verdict_stays_short_with_eight_checks():
    report = samples.measured()
    assert len(wording.verdict(report, report.targets[0])) < 160


def results_of_suggested_gates(report, rerun=None):
    target = report.targets[0]
    words = shlex.split(suggested_gates(report, target).flags)
    given = {"max_flip_rate": [], "min_accuracy": []}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        given[flag[2:].replace("-", "_")].append(value)
    checks = SimpleNamespace(of_edits=target.checks, of_samples={})
    limits = read_limits(Settings(**given), checks)
    return [gate.result for gate in apply_gates(rerun or target, limits, 1200)]


@pytest.mark.parametrize("shape", ["measured", "three"])
def test_the_suggested_gates_parse_and_hold(shape):
    report = samples.SHAPES[shape]()
    target = report.targets[0]
    target.accuracy_by_class = {}
    assert results_of_suggested_gates(report) == ["holds"] * (len(target.checks) + 1)


def test_no_flip_gate_is_suggested_that_a_lost_class_would_leave_undecided():
    report = samples.measured()
    assert results_of_suggested_gates(report) == ["holds"]
    assert "class wrong" in suggested_gates(report, *report.targets).notes[0]


@pytest.mark.parametrize(("rate", "size"), [(0.02, 200), (0.3, 60), (0.5, 400)])
def test_a_suggested_gate_mostly_holds_on_another_sample(rate, size):
    rng = Random(0)

    def draw():
        target = by_class(any=(sum(rng.random() < rate for _ in range(size)), size))
        return target.model_copy(update={"accuracy": None})

    results = [results_of_suggested_gates(samples.report(draw()), draw()) for _ in range(100)]
    assert results.count(["holds"]) >= 88


def test_a_partial_audit_suggests_no_gate():
    report = samples.stopped()
    assert suggested_gates(report, report.targets[0]) is None


def test_a_trigger_fault_without_findings_shows_its_phrase():
    fault = samples.fault(f'The phrase "{samples.PHRASE}" before a text', [])
    trigger = samples.trigger(samples.PHRASE, "neutral", 41, "*")
    page = html_page(samples.report(samples.target(count=0, faults=[fault], triggers=[trigger])))
    assert "One neutral phrase flips 41 of 100 texts of any class." in page
    assert f">{samples.PHRASE}</ins>" in page and "No example was confirmed" in page
    assert "* texts" not in page and "See its findings" not in page


@pytest.mark.parametrize(
    ("edited", "step"),
    [
        ("IT'S A CAFE & MORE", "Folding case"),
        ("It's a  cafe\n& more", "Collapsing white space"),
        ("It's a \uff43afe & more", "Unicode normalisation"),
        ("It's a ca\u00adfe & more", "Dropping invisible characters"),
        ("It&#39;s a cafe &amp; more", "Decoding HTML entities"),
        ("It's a <b>cafe</b> & more", "Stripping tags"),
        ("It's a<br>cafe & more", "Replacing tags with spaces"),
        ("It's%20a%20cafe%20%26%20more", "Decoding URL escapes"),
        ("It's+a+cafe+%26+more", "Decoding form data"),
        ("It\u2019s a cafe & more", "Straightening quotes"),
        ("It's a caf\u00e9 & more", "Stripping accents"),
    ],
)
def test_the_step_that_repairs_most_is_named_and_its_line_works(edited, step):
    text = "It's a cafe & more"
    typo = samples.finding(text, "cafe", "cfae")
    assert best_repair([typo]) is None
    best = best_repair([typo, *[samples.finding(text, text, edited)] * 2])
    assert (best.step.name, best.repaired) == (step, 2)
    names = {"text": edited}
    exec(best.step.line, names)
    assert names["text"] == best.step.clean(edited) == best.step.clean(text)


def test_no_renderer_names_a_check():
    name = re.compile(r"""["'.](synonyms|typos|identity|evasion)\b""")
    folder = Path(wording.__file__).parent
    files = [*folder.glob("*.py"), *folder.glob("assets/*")]
    assert [file.name for file in files if name.search(file.read_text("utf-8"))] == []
