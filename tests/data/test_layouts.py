"""Files as people, spreadsheets and labelling tools save them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.data import Example, load_dataset
from auditor.errors import InputError

TEXTS = [f"The {thing} came on time." for thing in ("lamp", "desk", "sofa", "bed", "rug", "fan")]
ROWS = list(zip(TEXTS, ["positive", "negative"] * 3, strict=True))
EXAMPLES = [Example(text, None, label) for text, label in ROWS]
BY_NUMBER = {"text_column": "1", "label_column": "2"}


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\r\n" for row in rows)


@pytest.mark.parametrize("plain_rows", [2, 30_000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "It’s £5 at the café"),
        ("cp1252", "Die Lieferung war zu spät"),
        ("cp1250", "Przesyłka dotarła późno, ale była cała"),
        ("cp1251", "Доставка пришла вовремя и всё работает"),
        ("gbk", "房间很干净，服务也很好，下次还会再来"),
        ("utf-16", "It’s £5 at the café 😀"),
    ],
)
def test_encodings_give_the_right_text(load, encoding, text, plain_rows):
    rows = [*((f"plain words {n}", "a") for n in range(plain_rows)), (text, "b")]
    dataset = load("a.txt", lines("{}\t{}", [("text", "label"), *rows]).encode(encoding))
    assert dataset.examples == [Example(text, None, label) for text, label in rows]


def test_one_bad_byte_far_down_in_utf8_costs_its_row_only(load):
    texts = [f"né à Paris {n}" for n in range(300)]
    dataset = load("a.csv", "\n".join(["text", *texts, ""]).encode() + b"caf\xe9\n")
    assert dataset.examples == list(map(Example, texts))
    assert (dataset.set_aside, dataset.notes) == ({"invalid Unicode": 1}, ())


def test_one_bad_byte_in_utf8_costs_its_row_only(load):
    dataset = load("a.csv", "text\nné à Paris\n".encode() + b"caf\xe9\n")
    assert dataset.examples == [Example("né à Paris")]
    assert dataset.set_aside == {"invalid Unicode": 1}


TRAPS = ["\x1b[0m", "~{ab~}", "+AGE-", '<meta charset="windows-1251">', "coding: cp1252", "ID3"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8", min_codepoint=1))),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_valid_unicode_is_never_taken_for_a_code_page(tmp_path_factory, pieces, encoding):
    text, path = "x" + "".join(pieces), tmp_path_factory.getbasetemp() / "unicode.json"
    path.write_bytes(json.dumps([text], ensure_ascii=False, indent=0).encode(encoding))
    dataset = load_dataset(path)
    assert (dataset.examples, dataset.notes) == ([Example(text)], ())


def test_utf8_at_the_end_of_one_very_long_line(load):
    texts = [*(f"plain words {n}" for n in range(30_000)), "né à Paris"]
    assert load("a.json", json.dumps(texts, ensure_ascii=False)).examples[-1].text == texts[-1]


@pytest.mark.parametrize("flags", [{}, {"label_column": "2"}])
@pytest.mark.parametrize(
    "form", ["{0}@{1}", "{1} {0}", "{0} {1}", "{1}: {0}", "{0} ||| {1}", "{0} __label__{1}"]
)
def test_labels_come_out_of_lines(load, form, flags):
    assert load("a.txt", lines(form), **flags).examples == EXAMPLES


@pytest.mark.parametrize("labels", ["010101", [f"LOC:{kind}" for kind in "abcdef"]])
def test_numbers_and_codes_before_a_text_are_labels(load, labels):
    rows = [(text.lower(), label) for text, label in zip(TEXTS, labels, strict=True)]
    dataset = load("a.txt", lines("{1} {0}", rows))
    assert dataset.examples == [Example(text, None, label) for text, label in rows]


@pytest.mark.parametrize("form", ["{0}", "{1} {0}", "{0} ask @user{1}", "Well, {0} Fine, {1}"])
def test_lines_without_labels_stay_whole(load, form):
    texts = [form.format(text, n) for n, text in enumerate(TEXTS)]
    assert load("a.txt", "\n".join(texts)).examples == list(map(Example, texts))


@pytest.mark.parametrize("at", [0, 2, 5])
@pytest.mark.parametrize("word", ["feedback", "review", "category"])
def test_a_label_is_not_taken_for_a_header(load, word, at):
    rows = [(text, word if n == at else "bug") for n, text in enumerate(TEXTS)]
    with pytest.raises(InputError, match="--text-column 1 --label-column 2"):
        load("a.csv", lines("{},{}", rows))
    assert len(load("a.csv", lines("{},{}", rows), **BY_NUMBER).examples) == 6


@pytest.mark.parametrize("at", range(6))
def test_rows_above_the_header_are_read_or_counted(load, at):
    dataset = load("a.csv", lines("{},{}", [*ROWS[:at], ("text", "label"), *ROWS[at:]]))
    # A row above the header is read if its label also occurs below.
    assert dataset.examples == (EXAMPLES if at < 5 else EXAMPLES[1::2])
    assert dataset.set_aside == ({} if at < 5 else {"above the header": 3})


@pytest.mark.parametrize("header", [("v2", "v1"), ("Meinung", "Klasse"), ("Free answer", "Code")])
def test_unknown_names_are_a_header_too(load, header):
    assert load("a.csv", lines("{},{}", [header, *ROWS]), **BY_NUMBER).examples == EXAMPLES


def test_a_spreadsheets_total_is_not_a_text(load):
    dataset = load("a.csv", lines("{},{}", [("text", "label"), *ROWS, ("Total", 6)]))
    assert (dataset.examples, dataset.set_aside) == (EXAMPLES, {"total": 1})


def test_bare_quotes_in_tab_separated_pairs_are_text(load):
    rows = [('"Come in.', 'He said so."', "1"), ('"Hello."', "A greeting.", "0")]
    dataset = load("a.tsv", lines("{}\t{}\t{}", [("premise", "hypothesis", "label"), *rows]))
    assert dataset.examples == [Example(text, first, label) for first, text, label in rows]


@pytest.mark.parametrize(("others", "expected"), [([-1], None), ([1], "-1"), ([0, 1], "-1")])
def test_minus_one_alone_is_no_label(others, expected):
    assert load_dataset(zip(TEXTS, [-1, *others], strict=False)).examples[0].label == expected


@pytest.mark.parametrize("split", [ROWS, TEXTS, {"text": TEXTS}])
def test_splits_are_named(load, split):
    with pytest.raises(InputError, match=r"splits \(train, test\). Choose one"):
        load("a.json", json.dumps({"train": split, "test": split}))


def test_label_studio_tasks(load):
    def task(text, *answers):
        results = [{"result": [{"value": {"choices": [answer]}}]} for answer in answers]
        return {"id": 1, "data": {"text": text}, "annotations": results}

    tasks = [task("new"), task("agreed", "a", "a"), task("disputed", "a", "b")]
    dataset = load("a.json", json.dumps(tasks))
    assert dataset.examples == [Example("new"), Example("agreed", None, "a")]
    assert dataset.set_aside == {"conflicting labels": 2}


def test_one_folder_for_each_class(tmp_path):
    files = {"neg/1.txt": "Dull.\nSlow.\n", "pos/7": "Un café génial", "pos/.DS_Store": "x"}
    for name, text in files.items():
        path = tmp_path / "test" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("cp1252"))
    assert load_dataset(tmp_path / "test").examples == [
        Example("Dull.\nSlow.", None, "neg"),
        Example("Un café génial", None, "pos"),
    ]
    assert "test is read as Windows-125" in load_dataset(tmp_path / "test").notes[0]
    with pytest.raises(InputError, match=r"folders of folders \(test\)"):
        load_dataset(tmp_path)
