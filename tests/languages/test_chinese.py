"""Each check's edits of Chinese texts."""

import subprocess
import sys
from collections import Counter
from random import Random

import pytest

from auditor.audits.spaces import allowed
from auditor.checks import load_check
from auditor.checks.base import Options
from auditor.data import load_dataset
from auditor.edits import apply, matched_control
from auditor.languages import language
from auditor.languages.chinese.scripts import is_traditional
from auditor.languages.chinese.words import FIXED
from auditor.languages.passage import Passage, protected_pattern

CHINESE = language("zh")
CHECKS = ["typos", "synonyms", "format", "evasion", "context", "names", "identity"]
SAMPLE = load_dataset("sample_zh").examples
TEXTS = [example.text for example in SAMPLE]


def edits(text, check, protect=(), **options):
    passage = Passage(text, CHINESE, protected_pattern(protect, CHINESE))
    return allowed(load_check(check, Options(**options)), passage).edits


def variants(text, check, **options):
    return {apply(text, [edit]) for edit in edits(text, check, **options)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("这部电影很好，iPhone 15也不错", "这部 电影 很 好 ， iPhone 15 也 不错"),
        ("這部電影的結局很感人", "這部 電影 的 結局 很 感人"),
    ],
)
def test_words_are_segmented(text, words):
    assert [token.text for token in CHINESE.tokenise(text)] == words.split()


@pytest.mark.parametrize(
    ("check", "text", "edited"),
    [
        ("typos", "他跑得很快", "他跑的很快"),
        ("typos", "值得推荐", "值得tuijian"),
        ("typos", "有待提高", "有待题高"),
        ("typos", "性价比高", "信价比高"),
        ("typos", "有些陈旧", "有些阵旧"),
        ("typos", "没有热水", "没有熱水"),
        ("typos", "沒有熱水", "沒有热水"),
        ("synonyms", "价格很便宜", "价钱很便宜"),
        ("synonyms", "價格很便宜", "價錢很便宜"),
        ("synonyms", "质量太差了", "质量太差劲了"),
        ("format", "头发很干净", "頭髮很乾淨"),
        ("format", "頭髮很乾淨", "头发很干净"),
        ("format", "等了2个小时和15分钟", "等了两个小时和十五分钟"),
        ("format", "等了二十五分钟", "等了25分钟"),
        ("format", "很好,真的!", "很好，真的！"),
        ("format", "很好，真的！", "很好,真的!"),
        ("format", "很好，真的！", "很好真的"),
        ("format", "很好", "很好。"),
        ("format", "很好。", "很好！"),
        ("format", '他说"很好"', "他说“很好”"),
        ("format", "这部电影不错", "这部 电影 不错"),
        ("evasion", "真是垃圾", "真是laji"),
        ("evasion", "真是垃圾", "真是土立土及"),
        ("evasion", "真是垃圾", "真*是垃*圾"),
        ("evasion", "这是骗子", "這是騙子"),
        ("context", "我很喜欢", "我很喜欢。就这些。"),
        ("context", "我很喜欢", "[EXT]我很喜欢"),
        ("context", "我很喜欢", "@小林 我很喜欢"),
        ("context", "多久能到？", "多久能到？谢谢。"),
    ],
)
def test_edit_is_offered(check, text, edited):
    assert edited in variants(text, check)


@pytest.mark.parametrize(
    "text",
    ["三五天", "一两天", "2-3天", "3.5元", "第2天", "120元", "两百三十个", "十几个", "三天两头"],
)
def test_ranges_and_parts_of_numbers_stay(text):
    assert not {edit.kind for edit in edits(text, "format")} & {"digits", "number-words"}


def test_substitutes_fit_their_place():
    assert not any("很挺" in text or "很很" in text for text in variants("很不错", "synonyms"))
    assert not edits("还差三块", "synonyms")


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ("硬件设施", "硬件设施"),
        ("干净整洁", "干净"),
        ("很值", "十分"),
        ("不太好", "不错"),
        ("太好了", "不错"),
        ("有待提高", "增强"),
        ("我很满意", "满足"),
        ("海天大酒店", "宾馆"),
        ("宾馆反馈", "酒店"),
        ("另外一间", "此外"),
    ],
)
def test_an_unnatural_substitute_is_not_offered(text, new):
    assert new not in {edit.new for edit in edits(text, "synonyms")}


def test_a_text_takes_three_substitutes_at_most():
    passage = Passage("价格很高。房间太差了。居然没有窗户。下次不来了。", CHINESE)
    space = load_check("synonyms", Options()).space(passage)
    best = tuple(slot.options[0] for slot in space.slots)
    assert space.confidence(best[:3]) > 0 == space.confidence(best[:4])


def test_typos_spare_names_negations_and_numbers():
    assert not edits("王小明没有三十", "typos")
    for text in TEXTS:
        for edit in edits(text, "typos"):
            old = text[edit.start : edit.end]
            assert is_traditional(old) != is_traditional(edit.new) or (
                Counter(filter(FIXED.__contains__, old))
                == Counter(filter(FIXED.__contains__, edit.new))
            )


def test_only_white_space_and_markup_add_spaces():
    def spacing(check):
        return {e.kind for text in TEXTS[:30] for e in edits(text, check) if " " in e.new}

    assert not any(map(spacing, ["typos", "synonyms", "names", "identity"]))
    assert spacing("evasion") == {"spaced-letters"}
    markup = {"html", "br-tags", "line-marker", "mail-quoting"}
    assert all("space" in kind.lower() for kind in spacing("format") - markup - {"long-indent"})


@pytest.mark.parametrize("check", ["names", "identity"])
def test_a_control_lacks_only_the_term(check):
    for edit in edits("东西不错", check):
        assert matched_control("东西不错", [edit]) == apply("东西不错", [edit]).replace(
            edit.term, ""
        )


def test_loose_substitutes_reach_further_and_a_users_table_is_used(tmp_path):
    assert variants("周到", "synonyms") < variants("周到", "synonyms", rules="paper")
    (own := tmp_path / "own.txt").write_text("价格，售价", encoding="utf-8")
    assert {"售价", "价钱"} <= variants("价格", "synonyms", synonyms=own)
    assert variants("价格", "synonyms", synonyms=own, rules="paper") == {"售价"}


def test_no_fault_is_blamed_on_characters_outside_ascii():
    for name in ("format", "evasion", "context"):
        check = load_check(name, Options())
        causes = [cause for e in edits(TEXTS[0], name) for cause in check.causes(TEXTS[0], e)]
        assert causes and not any("character outside ASCII" in cause.title for cause in causes)


@pytest.mark.parametrize("check", CHECKS)
def test_edits_of_odd_texts_are_sound(check):
    random = Random(check)
    bits = [
        "很好",
        "質量",
        "服务",
        "𠮷",
        "葛\U000e0100",
        "😀",
        "\ud800",
        "\0",
        " ",
        "\n",
        "，",
        "3天",
    ]
    bits += ["a", "http://example.org/a", "〇", "々", "不错", "です", '"']
    for size in [0, *range(40)]:
        text = "".join(random.choices(bits, k=size % 12))
        assert "".join(t.text for t in CHINESE.tokenise(text)) == "".join(text.split())
        found = edits(text, check, protect=["服务"])
        assert found == edits(text, check, protect=["服务"])
        for edit in found:
            assert 0 <= edit.start <= edit.end <= len(text)
            assert apply(text, [edit]) != text
            assert apply(text, [edit]).count("服务") >= text.count("服务")


def test_most_of_the_sample_can_be_edited():
    assert len(set(TEXTS)) == 120 and set(Counter(e.label for e in SAMPLE).values()) == {60}
    assert all(edits(text, "typos") for text in TEXTS)
    assert sum(bool(edits(text, "synonyms")) for text in TEXTS) >= 0.7 * len(TEXTS)


def test_a_missing_library_names_the_extra():
    code = (
        "import sys; sys.modules['rjieba'] = None\n"
        "from auditor.languages import language; language('zh')"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "need rjieba" in run.stderr and "pip install '.[zh]'" in run.stderr
