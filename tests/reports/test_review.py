"""A review as a user does it, over file://. With `-m slow`, the same steps run in Firefox."""

import json
import os

import pytest

from auditor import audit
from auditor.cli import main
from auditor.reports import read_report, read_verdicts, write_report
from auditor.reports import record as r
from tests.counting import Model, rows
from tests.reports import samples
from tests.reports.browser import CHROMIUM, chromium
from tests.reports.tabs import FIREFOX, GECKODRIVER, ChromiumTab, firefox, until
from tests.verdict.models import Tolerant

TYPOS = {"checks": "typos", "budget": 150, "perplexity": False}
FIRST = ".finding:first-child"
LIST_BULK = ".toolbar .bulk"


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def tab(request, tmp_path_factory):
    """All tests share one profile, as a user's reports do."""
    if request.param == "firefox":
        if not (FIREFOX and GECKODRIVER):
            pytest.skip("no firefox and geckodriver on PATH")
        with firefox(tmp_path_factory.mktemp("downloads")) as opened:
            yield opened
        return
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("no chromium on PATH")
    with chromium() as browser:
        page, errors = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: errors.append(error))
        yield ChromiumTab(page)
        assert errors == []


@pytest.fixture
def show(tab, tmp_path):
    def open_report(report=None, folder=tmp_path, width=1280):
        if report:
            write_report(report, folder)
        tab.resize(width)
        tab.open((folder / "index.html").as_uri())
        return [each.id for each in read_report(folder).targets[0].findings]

    return open_report


@pytest.fixture
def saved(tab, tmp_path):
    def save():
        tab.save(tmp_path / "verdicts.json")
        return read_verdicts(tmp_path / "verdicts.json")

    return save


def review(path, verdicts):
    path.write_text(json.dumps({"format": 1, "verdicts": verdicts}))
    return path


def of(*findings, **fields):
    return samples.report(samples.target(findings=list(findings), triggers=[], **fields))


def test_a_file_marks_a_finding_whose_mark_was_undone(tab, show, saved, tmp_path):
    ids = show(samples.report())
    tab.keys("jyyku")
    tab.load(review(tmp_path / "theirs.json", {ids[0]: False, ids[1]: False, ids[2]: False}))
    tab.expect_text("#progress", "1 real, 2 not real, unsaved")
    assert "Verdicts loaded: 3, with 1 disagreement." in tab.texts("#message")[0]
    tab.load(review(tmp_path / "more.json", {ids[2]: True}))
    tab.expect_text("#progress", "2 real, 1 not real, unsaved")
    assert saved() == {ids[0]: True, ids[1]: False, ids[2]: True}


def test_marks_outlast_the_next_audit_and_reach_no_other_report(tab, show, saved, tmp_path):
    ids = show(samples.report())
    tab.keys("jyn")
    write_report(samples.report(started="2027-02-01T00:00:00+00:00", command="audit"), tmp_path)
    tab.reload()
    tab.expect_text("#progress", "1 real, 1 not real, unsaved")
    show(samples.report(), tmp_path / "elsewhere")
    assert saved() == {}
    other = of(samples.finding("Other data", "data", "dtaa"))
    other.dataset.name = "other.csv"
    show(other)
    assert saved() == {}
    show(samples.report())
    assert saved() == {ids[0]: True, ids[1]: False}


@pytest.mark.parametrize("reloads", [True, False])
def test_an_undone_dismissal_wins_over_the_stored_one(tab, show, saved, tmp_path, reloads):
    ids = show(samples.report())
    tab.click(f"{FIRST} .unreal")
    assert saved() == {ids[0]: False} and main(["report", str(tmp_path)]) == 0
    if reloads:
        tab.reload()
    tab.click(f"{FIRST} .unreal")
    assert saved() == {ids[0]: None} and read_report(tmp_path).verdicts == {ids[0]: False}
    tab.reload()
    tab.expect_text("#progress", "0 real, 0 not real")
    assert main(["export", str(tmp_path), "--out", str(tmp_path / "rows.jsonl")]) == 0
    assert ids[0] in (tmp_path / "rows.jsonl").read_text()


def test_several_verdict_files_are_merged(tab, show, tmp_path, capsys):
    a, b, c, d, *_ = show(samples.report())
    one = review(tmp_path / "a.json", {a: True, b: False, c: False, d: None})
    two = review(tmp_path / "b.json", {a: False, b: False, d: False})
    assert main(["report", str(tmp_path), "--verdicts", str(one), "--verdicts", str(two)]) == 0
    assert "Merged 2 verdict files, with 1 disagreement." in capsys.readouterr().out
    assert read_report(tmp_path).verdicts == {a: True, b: False, c: False, d: False}
    tab.reload()
    tab.expect_text("#progress", "1 real, 3 not real")


def test_a_verdict_for_a_filter_spares_single_marks_and_can_be_undone(tab, show):
    report = samples.report(samples.target(count=3749))
    typos = sum(each.check == "typos" for each in report.targets[0].findings)
    show(report)
    tab.select("[name=check]", "typos")
    tab.click(f"{FIRST} .real")
    tab.double_click(f"{LIST_BULK} [value=false]")
    tab.expect_text("#progress", f"1 real, {typos - 1:,} not real, unsaved")
    tab.expect_text("#reviewed span", f"{typos:,} of 3,749 reviewed")
    tab.click(f"{LIST_BULK} [value=null]")
    tab.expect_text("#reviewed span", "0 of 3,749 reviewed")
    tab.click(f"{LIST_BULK} [value=undo]")
    tab.click(f"{LIST_BULK} [value=undo]")
    tab.expect_text("#progress", "1 real, 0 not real, unsaved")


def test_a_verdict_for_a_whole_fault(tab, show, saved):
    report = samples.measured()
    show(report)
    tab.click(".worst [value=false]")
    tab.expect_text(".worst .bulk small", "0 real, 3 not real.")
    tab.click(".worst [value=undo]")
    tab.click(".worst [value=true]")
    assert saved() == dict.fromkeys(report.targets[0].faults[0].findings, True)


def test_search_finds_the_word_that_is_edited_in_any_script(tab, show):
    show(
        of(
            samples.finding("I like it", "like", "lkie"),
            samples.finding("I enjoy it", "enjoy", "like"),
            samples.finding("I like this film", "film", "fi1m", kind="lookalike"),
            samples.finding("It is likely", "likely", "1ikely", kind="lookalike"),
            samples.finding("这家酒店很干净", "店", "馆"),
            samples.finding("酒店的早餐很好", "早餐", "早\u200b餐"),
            samples.finding("הסרט היה טוב", "טוב", "נהדר"),
        )
    )
    hits = {"like": 2, "lookalike": 2, "enj": 1, "(": 0, "酒店": 1, "早餐": 1, "很": 2, "טוב": 1}
    for query, count in hits.items():
        tab.fill("[name=search]", query)
        tab.expect_text("#count", f"{count} of 7 findings")
    tab.select("[name=scope]", "texts")
    tab.fill("[name=search]", "like")
    tab.expect_text("#count", "4 of 7 findings")


def test_an_edit_in_another_script_leaves_the_direction_of_a_text(tab, show):
    prefixed = samples.rewritten("הסרט היה טוב", [(0, 0, "Hello, ")], causes=['"טוב" reworded'])
    show(of(prefixed, samples.finding("这家酒店很干净", "店", "馆")))
    direction = "getComputedStyle(document.querySelector('{}')).direction".format
    tab.expect(direction(".finding .text"), "rtl")
    tab.expect(direction(".finding ins"), "ltr")
    assert tab.texts(".finding del") == ["店"]
    assert tab.texts(".causes bdi") == ["טוב", "店", "馆"]


def test_a_cause_opens_as_many_findings_as_its_count(tab, show, tmp_path):
    [target] = audit(Model(), rows(20), out=tmp_path, **TYPOS).targets
    show()
    counts = tab.js("""[...document.querySelectorAll(".causes button")].map((button) => {
        button.click();
        const texts = [button.querySelector("small"), document.getElementById("count")];
        return texts.map((each) => parseInt(each.textContent));
    })""")
    assert len(counts) > 10 and all(listed == opened for listed, opened in counts)
    joins = [(f, c) for f in target.findings for c in f.changes if c.old.replace(" ", "") == c.new]
    assert joins
    for finding, change in joins:
        assert {f'A typo in "{w}"' for w in change.old.lower().split()} <= set(finding.causes)


def test_a_reload_and_the_back_button_keep_the_tab_the_filters_and_the_place(tab, show):
    show(samples.three_targets())
    tab.click("#tabs button:last-child")
    tab.select("[name=check]", "typos")
    tab.select("[name=order]", "queries")
    tab.click("#next")
    tab.js("document.querySelector('.finding:nth-child(9)').scrollIntoView()")
    place = """[Math.round(scrollY / 20),
        ...["#tabs [aria-current=true]", "#count", "#page", "#list"]
        .map((selector) => document.querySelector(selector).textContent)]"""
    before = tab.js(place)
    assert before[1] == "fasttext:reviews.bin" and before[3].startswith("21 to")
    tab.reload()
    tab.expect(place, before)
    for link in ("#tabs button", "header a", "[data-view=target-2] .worst a[data-cause]"):
        tab.js(f"document.querySelector('{link}').click()")
        assert until(lambda: tab.js(place) != before)
        tab.back()
        tab.expect(place, before)


def test_slips_of_the_hand_do_no_harm(tab, show, tmp_path):
    show(samples.report())
    tab.keys("j")
    tab.js("scrollTo(0, 0)")
    tab.keys("n")
    tab.expect_text("#progress", "0 real, 0 not real")
    tab.keys("n")
    tab.expect_text("#progress", "0 real, 1 not real, unsaved")
    tab.keys("z")
    tab.double_click(f"{FIRST} .real")
    tab.expect_text("#progress", "1 real, 0 not real, unsaved")
    tab.load(tmp_path / "summary.md")
    plainly = "Nothing was loaded from summary.md: it is not a verdicts.json that a report saved."
    tab.expect_text("#message", plainly)


def test_a_dismissed_finding_is_seen_and_restored_on_a_later_page(tab, show, saved, tmp_path):
    first = audit(Model(), rows(20), out=tmp_path, **TYPOS).targets[0].findings[0]
    show()
    tab.keys("jn")
    assert saved() == {first.id: False}
    for _ in range(2):
        assert audit(Model(), rows(20), out=tmp_path, **TYPOS).dismissed == [first]
    assert first.id not in show()
    tab.click("a[data-group=dismissed]")
    tab.expect_text("#count", "1 finding")
    tab.click(f"{FIRST} .unreal")
    assert saved() == {first.id: None}
    again = audit(Model(), rows(20), out=tmp_path, **TYPOS)
    assert again.dismissed == [] and first.id in show()


def test_fixed_findings_are_texts_and_both_rates_are_on_the_first_screen(tab, show, tmp_path):
    [before] = audit(Model(), rows(20), out=tmp_path / "old", **TYPOS).targets
    [after] = audit(Tolerant(), rows(20), out=tmp_path, baseline=tmp_path / "old").targets
    [compared] = after.comparisons
    assert compared.rate_before.flipped == len(before.findings) > compared.rate_now.flipped
    show()
    assert "flipped before and" in tab.texts(".contrast li")[0]
    tab.expect("document.querySelector('.contrast').getBoundingClientRect().bottom < 500", True)
    tab.click("a[data-group=fixed]")
    tab.expect_text("#count", f"{len(compared.fixed)} findings")
    fixed = compared.former_findings[0]
    tab.fill("[name=search]", fixed.id)
    tab.expect_text("#count", f"1 of {len(compared.fixed)} findings")
    assert fixed.changes[0].old in tab.texts(".finding del")
    assert fixed.example not in tab.texts("main")[0]


def test_two_targets_and_long_names_fit_a_phone(tab, show):
    report = samples.measured(classes=3)
    name = "balance_not_updated_after_cheque_or_cash_deposit_or_bank_transfer"
    [target] = report.targets
    target.findings[0].confidence = 1
    target.findings[0].label = target.faults[0].towards = name
    target.confusions = [r.Confusion(label=name, answer=name, texts=3)]
    target.accuracy_by_class[name] = samples.accuracy(1, 30)
    report.targets.append(samples.target("hf:shop/a-second-model"))
    show(report, width=390)
    too_wide = """[...document.querySelectorAll("html, nav, .scroll, .panel")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"""
    broken = """[...document.querySelectorAll("main wbr")].map((each) => {
        const range = document.createRange();
        range.selectNode(each.previousSibling);
        const lines = new Set([...range.getClientRects()].map((box) => box.top));
        return /^\\w+_$/.test(range.toString()) && lines.size > 1 && range.toString();
    }).filter(Boolean)"""
    for view in ("all", "target-0"):
        tab.click(f"#tabs [data-show={view}]")
        assert tab.js("innerWidth") <= 500  # Firefox has no narrower window.
        assert tab.js(too_wide) == tab.js(broken) == []
        assert tab.js("document.querySelectorAll('.finding .flip wbr').length")
