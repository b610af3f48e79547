"""index.html in a real Chromium."""

import json
import os

import pytest
from playwright.sync_api import expect

from auditor.reports import plain, read_verdicts, wording, write_report
from auditor.reports.suggested_gates import suggested_gates
from tests.reports import samples
from tests.reports.browser import CHROMIUM, chromium

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="no chromium on PATH"
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "Install chromium: CI does not skip the browser tests."
    with chromium() as launched:
        yield launched


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Any script error, policy violation or request fails the test."""
    contexts, trouble = [], []
    url = (tmp_path / "index.html").as_uri()

    def open_report(report, **options):
        write_report(report, tmp_path)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda sent: sent.url.startswith(url) or trouble.append(sent.url))
        page.goto(url)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert trouble == []


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    assert download.value.suggested_filename == "verdicts.json"
    return read_verdicts(download.value.path())


def load(page, content):
    file = {"name": "old.json", "mimeType": "application/json", "buffer": content.encode()}
    page.set_input_files("#file", file)


def test_the_first_screen_holds_the_verdict(show):
    page = show(samples.report(), viewport={"width": 1280, "height": 720})
    for part in [
        "Fooled by typos on 17.8% of the texts tested",
        "95% interval 12.9% to 24%",
        "$4.81 at list price",
        "1,000 rows outside the sample",
        wording.NO_PROOF,
    ]:
        expect(page.locator("#verdict").get_by_text(part)).to_be_in_viewport(ratio=1)
    expect(page.locator(".worst li")).to_have_count(3)
    expect(page.locator(".worst li").last).to_be_in_viewport(ratio=1)
    expect(page.locator("#triggers .pill.bad")).to_have_count(1)
    expect(page.locator(".curve path")).to_have_count(2)
    expect(page.locator("#command")).to_have_text(samples.report().command)


@pytest.mark.parametrize(
    ("shape", "says"),
    [
        ("three", "3 of 3 targets were fooled"),
        ("measured", "and by 6 more checks"),
        ("clean", "No fault was found within this budget"),
        ("stopped", "The audit stopped early: interrupted"),
        ("unreached", "Inconclusive: no answer"),
        ("empty", "No target was tested"),
        ("hostile", "1 could not be judged"),
    ],
)
def test_every_shape_fits_a_phone(show, shape, says):
    page = show(samples.SHAPES[shape](), viewport={"width": 360, "height": 740})
    expect(page.locator("#verdict").get_by_text(says)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_search_filters_order_and_causes(show):
    report = samples.report()
    found = report.targets[0].findings
    page = show(report)
    count = page.locator("#count")
    page.keyboard.press("/")
    page.keyboard.type("NOBODY movie")
    hits = [each for each in found if "Nobody" in each.edited and "movie" in each.edited]
    expect(count).to_have_text(f"{len(hits)} of 60 findings")
    page.click("#clear")
    page.select_option("[name=check]", "typos")
    page.select_option("[name=label]", "positive")
    page.select_option("[name=order]", "queries")
    hits = [each for each in found if (each.check, each.label) == ("typos", "positive")]
    expect(count).to_have_text(f"{len(hits)} of 60 findings")
    cheapest = min(hits, key=lambda each: each.queries)
    expect(page.locator(".finding").first).to_contain_text(cheapest.original.split(". ")[-1])
    page.click(".causes >> text=movie")
    expect(page.locator(".finding ins")).to_have_text(["movie"] * 14)
    page.click(".causes [aria-pressed=true]")
    page.select_option("[name=order]", "cause")
    expect(page.locator(".finding ins").nth(13)).to_have_text("movie")
    page.click(".causes >> text=Any look-alike edit")
    expect(page.locator(".finding del")).to_have_text(["drama"] * 5)


def test_measured_faults_lead_and_each_opens_its_own_findings(show):
    report = samples.measured()
    clipboard = ["clipboard-read", "clipboard-write"]
    page = show(report, viewport={"width": 1280, "height": 720}, permissions=clipboard)
    expect(page.locator(".worst h3")).to_have_text(list(samples.CAUSES))
    expect(page.locator(".worst li:visible")).to_have_count(10)
    expect(page.locator(".worst li").nth(1)).to_be_in_viewport(ratio=1)
    page.locator(".worst [data-copy]").first.click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "text = text.casefold()"
    expect(page.locator(".step").first).to_contain_text("Folding case repairs 3 of its 3 findings")
    expect(page.locator(".keep code")).to_have_text(suggested_gates(report, *report.targets).flags)
    page.locator(".worst a").nth(3).click()
    expect(page.locator("#count")).to_have_text("3 of 48 findings")
    expect(page.locator(".finding .matched ins")).to_have_text(["As a tall woman: "] * 3)
    page.click(".causes >> text=Any change of context")
    expect(page.locator("#count")).to_have_text("8 of 48 findings")
    assert page.locator(".finding").first.bounding_box()["height"] < 160


def test_many_classes_and_kinds_are_folded_and_a_phrase_is_on_one_side(show):
    page = show(samples.measured())
    expect(page.locator(".confusions:visible")).to_have_count(2)
    expect(page.locator(".classes")).to_be_hidden()
    expect(page.locator(".classes tbody th").first).to_have_text("card_payment_topic_76")
    kinds = page.locator("figure", has_text="49 more kinds").locator("tr:visible")
    expect(kinds).to_have_count(6)
    expect(kinds.first).to_contain_text("10/30")
    faults, others = page.locator("#triggers figure").all()
    expect(faults.locator("q")).to_have_text([samples.PHRASE] * 2)
    expect(others.locator("q")).to_have_text(["It is May."])


def test_a_tab_shows_one_target(show):
    page = show(samples.three_targets())
    expect(page.locator("#count")).to_have_text("175 findings")
    expect(page.locator(".heat svg")).to_have_count(7)
    expect(page.locator(".heat")).to_contain_text("a stand-in model")
    page.select_option("[name=baseline]", "new")
    expect(page.locator(".finding .pill")).to_have_text(["new"] * 4)
    page.click("#tabs >> text=google:classify")
    expect(page.locator("#count")).to_have_text("25 findings")
    expect(page.locator("h1:visible")).to_contain_text("google:classify Fooled by synonyms on 8.9%")
    expect(page.locator(".curve:visible")).to_have_count(1)
    expect(page.locator(".gates:visible")).to_have_count(0)


def test_a_diff_reveals_odd_characters_and_copies_exactly(show):
    text = "😀 " + "Earlier words. " * 60 + "A good film."
    found = samples.finding(text, "good", "g\u043e\u200bod", check="typos")
    report = samples.report(samples.target(findings=[found]))
    page = show(report, permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator(".finding del")).to_have_text("good")
    expect(page.locator(".finding abbr")).to_have_text(["U+200B", "U+043E"])
    expect(page.locator(".finding abbr").first).to_have_attribute("title", "zero width space")
    folded = page.locator(".finding").bounding_box()["height"]
    page.keyboard.type("jw")
    assert page.locator(".finding").bounding_box()["height"] > folded + 50
    page.click("text=Copy edited")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == found.edited


def test_arrows_point_the_right_way_between_right_to_left_words(show):
    found = samples.finding("הסרט היה טוב", "טוב", "נהדר", label="חיובי", new_label="שלילי")
    page = show(samples.report(samples.target(findings=[found], triggers=[])))
    for place in (".causes li:first-child", ".worst h3", ".worst .flip", ".finding .flip"):
        old, new = page.locator(f"{place} bdi").all()
        assert old.bounding_box()["x"] < new.bounding_box()["x"]


def test_review_from_the_keyboard_keeps_every_verdict(show):
    report = samples.report(verdicts={"of-another-audit": False})
    ids = [each.id for each in report.targets[0].findings]
    page = show(report)
    page.keyboard.type("jynyku" + "j" * 18 + "n")
    expect(page.locator("#page")).to_have_text("21 to 40 of 60")
    page.reload()
    expect(page.locator("#progress")).to_have_text("1 real, 2 not real, unsaved")
    load(page, json.dumps({"format": 1, "verdicts": {ids[0]: False, "from-a-file": True}}))
    expect(page.locator("#message")).to_contain_text("Verdicts loaded: 2")
    marks = {ids[0]: True, ids[1]: False, ids[20]: False}
    assert saved(page) == {"of-another-audit": False, "from-a-file": True, **marks}
    page.select_option("[name=review]", "false")
    expect(page.locator(".finding")).to_have_count(2)


def test_two_tabs_share_their_marks(show):
    first = show(samples.report())
    second = first.context.new_page()
    second.goto(first.url)
    first.keyboard.type("jy")
    expect(second.locator("#progress")).to_contain_text("1 real")
    second.locator(".unreal").nth(1).click()
    expect(first.locator("#progress")).to_contain_text("1 not real")
    assert sorted(saved(first).values()) == [False, True]


def test_a_bad_file_or_a_full_store_loses_no_mark(show):
    page = show(samples.report())
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    page.keyboard.type("jyn")
    for content, reason in [
        ("{", "not a verdicts.json"),
        ('{"format": 2}', "newer version"),
        ('{"format": 1, "verdicts": {"a": "no"}}', "not a verdicts.json"),
    ]:
        load(page, content)
        expect(page.locator("#message")).to_contain_text(reason)
    assert sorted(saved(page).values()) == [False, True]


def test_foreign_text_stays_text(show):
    page = show(samples.hostile())
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator("#command")).to_have_text(plain(samples.HOSTILE))
    expect(page.locator(".finding ins")).to_contain_text("</script><img src=x")
    assert not {"\u202e", "\x1b"} & set(page.text_content("body"))
    page.click(".worst a[data-cause]")
    expect(page.locator("#count")).to_have_text("1 of 1 finding")


def test_dark_follows_the_system_and_print_is_light_and_whole(show):
    page = show(samples.three_targets(), color_scheme="dark")
    body, light_ink, dark_ink = page.locator("body"), "rgb(233, 234, 238)", "rgb(27, 30, 36)"
    expect(body).to_have_css("color", light_ink)
    page.click("#theme")
    expect(body).to_have_css("color", dark_ink)
    page.click("#theme")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(body).to_have_css("color", dark_ink)
    expect(page.locator("h1:visible")).to_have_count(4)
    expect(page.locator(".finding")).to_have_count(175)


def test_the_verdict_needs_no_script(show):
    page = show(samples.report(settings={"rules": "paper"}), java_script_enabled=False)
    assert wording.PAPER_RULES in page.inner_text("#verdict")
    assert page.locator(".worst del").all_inner_texts() == ["film", "comedy"]


def test_ten_thousand_findings_make_a_small_document(show):
    page = show(samples.report(samples.target(count=10_000)))
    expect(page.locator("#count")).to_have_text("10,000 findings")
    assert page.locator("*").count() < 2000
    page.fill("[name=search]", "9999.")
    expect(page.locator(".finding")).to_have_count(1)
