"""The terminal, JUnit and Markdown."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml
from markdown_it import MarkdownIt

from auditor.reports import plain, terminal_summary, wording
from auditor.reports.junit import junit_xml
from auditor.reports.markdown import markdown_summary
from auditor.reports.plots import outlook, ticks
from auditor.reports.terminal import one_text_summary
from tests.reports import samples

RENDERERS = [terminal_summary, junit_xml, markdown_summary]
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


def parsed(report):
    return JUnitXml.fromstring(junit_xml(report, quote_texts=True).encode())


def results(report):
    return [type(result) for suite in parsed(report) for case in suite for result in case.result]


@pytest.mark.parametrize("render", RENDERERS)
def test_a_summary_gives_rates_cost_gaps_faults_and_gates(render):
    text = render(samples.three_targets(), quote_texts=False)
    for part in [
        "28 of 180 texts flipped (15.6%, 95% interval 11% to 21.6%)",
        "about 11 attempts on each",
        "4,812 queries sent of a budget of 5,000, $4.81",
        "1,000 rows outside the sample of 200",
        "in every check: 14 misclassified, 6 nothing to edit",
        "seen in 28 flipped texts",
        "max-flip-rate typos",
        "4 new, 1 fixed, 28 still there",
        wording.NO_PROOF,
    ]:
        assert part in text
    assert "a joy from start to finish" not in text
    assert wording.PAPER_RULES not in text
    assert text.isascii()


@pytest.mark.parametrize("render", RENDERERS)
def test_paper_rules_and_a_stop_are_flagged(render):
    report = samples.report(settings={"rules": "paper"}, status="stopped", reason="no quota")
    text = render(report, quote_texts=False)
    assert wording.PAPER_RULES in text
    assert "stopped early: no quota" in text


@pytest.mark.parametrize("render", RENDERERS)
@pytest.mark.parametrize(
    ("finding", "private"),
    [
        (samples.finding("Mrs Okafor liked the film", "film", "movie"), "Okafor"),
        (samples.finding("I met Okafor and left", "Okafor", "Okafr", check="typos"), "okaf"),
        (samples.finding("Splendid", "Splendid", "Superb"), "splendid"),
    ],
)
def test_texts_are_quoted_only_when_asked(render, finding, private):
    report = samples.report(samples.target(findings=[finding]))
    assert private.lower() not in render(report, quote_texts=False).lower()
    assert private.lower() in render(report, quote_texts=True).lower()


@pytest.mark.parametrize(
    ("gates", "trouble", "expected"),
    [
        ([], {}, []),
        (["holds"], {}, []),
        (["holds", "fails"], {}, [Failure]),
        (["inconclusive"], {}, [Error]),
        (["holds"], {"problem": "one label for everything"}, [Error]),
    ],
)
def test_junit_has_a_case_for_each_gate(gates, trouble, expected):
    report = samples.report(samples.target(gates=list(map(samples.gate, gates)), **trouble))
    assert results(report) == expected
    xml = parsed(report)
    counts = (1 + len(gates), expected.count(Failure), expected.count(Error))
    assert (xml.tests, xml.failures, xml.errors) == counts


@pytest.mark.parametrize("shape", samples.SHAPES)
def test_junit_is_green_exactly_when_the_exit_code_is(shape):
    report = samples.SHAPES[shape]()
    assert bool(results(report)) == bool(report.exit_code)


@pytest.mark.parametrize(
    ("shape", "ending"),
    [
        ("one", "Faults found"),
        ("three", "Gate failed"),
        ("clean", "No faults found"),
        ("stopped", "Stopped early"),
        ("unreached", "Inconclusive"),
    ],
)
def test_the_last_line_gives_the_result(shape, ending):
    assert terminal_summary(samples.SHAPES[shape]()).splitlines()[-1].startswith(ending)


def test_one_text_is_shown_as_edited_with_its_padding_cut():
    found = samples.finding("Le café 😀", "😀", "😀" + samples.PADDING, causes=["Padding"])
    said = one_text_summary(samples.report(samples.target(findings=[found])))
    assert "flips to negative (Padding)\n    > Le café 😀 The office" in said
    assert "more characters" in said and len(said) < 500


def test_foreign_text_cannot_steer_a_terminal_or_a_ci_log():
    lines = terminal_summary(samples.hostile(), quote_texts=True).split("\n")
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in lines)


def assert_inert(report):
    blocks = MARKDOWN.parse(markdown_summary(report, quote_texts=True))
    assert [block.type for block in blocks].count("html_block") == 1
    for token in (child for block in blocks for child in block.children or []):
        assert token.type in {"text", "code_inline", "strong_open", "strong_close"}
        if token.type == "text":
            assert not any(mark in token.content for mark in ("@", "#", "www.", "://", "`"))


def test_foreign_text_stays_text_in_markdown():
    assert_inert(samples.hostile())


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text() | st.text("`*_[]()<>!#@|\\&~ \na1.", max_size=12))
def test_any_text_is_safe_everywhere(text):
    found = samples.finding(f"{text} film", " film", text, label=text)
    report = samples.report(samples.target(f"t{text}", 0, findings=[found], notes=[text]))
    assert plain(text).isprintable()
    assert [suite.name for suite in parsed(report)] == [plain(f"t{text}")]
    assert_inert(report)


def test_plain_leaves_ordinary_text_alone():
    assert plain("naïve 好 שלום 😀") == "naïve 好 שלום 😀"
    assert plain("a\x1b[0m\u2066\nb") == r"a<U+001B>[0m<U+2066>\nb"


@pytest.mark.parametrize(
    ("share", "shown"),
    [(0, "0%"), (0.0004, "<0.1%"), (0.228, "22.8%"), (0.9996, ">99.9%"), (1, "100%")],
)
def test_rounding_never_makes_none_or_all(share, shown):
    assert wording.percent(share) == shown


def test_the_outlook_counts_the_last_quarter_of_the_queries():
    check = samples.check([], 10)
    check.curve = [(10, 1), (1500, 2), (1501, 3), (1990, 5)]
    assert outlook(check) == "3 of 5 flips came in the last 500 queries."
    check.queries = 4000
    assert outlook(check) == "No new flip in the last 1,000 queries."


def test_axes_end_on_round_numbers():
    assert [ticks(0), ticks(3), ticks(1830)] == [[0, 1], [0, 1, 2, 3], [0, 500, 1000, 1500, 2000]]
