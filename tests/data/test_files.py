import csv
import gzip
import io
import json
import subprocess
import sys

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.data import Example, limits, load_dataset
from auditor.errors import InputError

ROWS = [
    ("A warm, funny film. ", "positive"),
    ('"Special" sauce; dull\tand cold', "negative"),
    ("Dear café,\nit isn't bad", "positive"),
    ("Slow staff", "negative"),
]
EXAMPLES = [Example(text, None, label) for text, label in ROWS]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
GOOD_BAD = [Example("good", None, "1"), Example("bad", None, "0")]


def delimited(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def parquet(table):
    out = io.BytesIO()
    pyarrow.parquet.write_table(table, out)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


TABLE = [("text", "label"), *ROWS]
COLUMNS = {"text": [text for text, _ in ROWS], "label": [label for _, label in ROWS]}
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
FORMS = {
    "plain.csv": delimited(TABLE),
    "UPPER.CSV": "\ufeff" + delimited([(" Review ", "SENTIMENT"), *ROWS]),
    "semicolons.csv": "sep=;\n" + delimited(TABLE, ";"),
    "titled.csv": "Reviews\nExported,today\n\n" + delimited([*TABLE, (), ("", "")]),
    "joined.csv": delimited([*TABLE[:3], TABLE[0], *TABLE[3:]]),
    "trailing.csv": delimited([TABLE[0], *[(*row, "") for row in ROWS]]),
    "plain.tsv": delimited(TABLE, "\t"),
    "table.txt": delimited(TABLE, "\t"),
    "list.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "labels": ["a"], "data": RECORDS}, indent=2),
    "columns.json": json.dumps(COLUMNS),
    "indexed.json": json.dumps({key: dict(enumerate(cells)) for key, cells in COLUMNS.items()}),
    "by_id.json": json.dumps(dict(enumerate(RECORDS))),
    "split.json": json.dumps({"columns": TABLE[0], "index": [0, 1, 2, 3], "data": ROWS}),
    "pairs.json": json.dumps(ROWS, indent=1),
    "compact_pairs.json": "[" + ",\n".join(map(json.dumps, TABLE)) + "\n]",
    "lines.json": JSON_LINES,
    "plain.jsonl": JSON_LINES + "\n",
    "list.jsonl": json.dumps(RECORDS, indent=2),
    "plain.parquet": parquet(pyarrow.table(COLUMNS)),
    "coded.parquet": parquet(
        pyarrow.table({key: pyarrow.array(c).dictionary_encode() for key, c in COLUMNS.items()})
    ),
    "plain.xlsx": workbook(About=[["Read me"]], Data=[["Our reviews"], [], *TABLE, []]),
}


@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_examples(load, name, packed):
    dataset = load(name + packed, FORMS[name])
    assert dataset.examples == EXAMPLES
    titles = {"semicolons.csv": 1, "titled.csv": 2, "plain.xlsx": 1}
    assert dataset.set_aside == ({"above the header": titles[name]} if name in titles else {})
    assert not dataset.notes


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.text(" ,;\"\n\r'é\u2028\\ab", max_size=12).map("x{}".format), min_size=1, unique=True
    ),
    st.sampled_from(",;\t"),
)
def test_texts_survive_byte_for_byte(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    rows = [("label", "text"), *(("1", text) for text in texts)]
    path.write_bytes(delimited(rows, separator).encode())
    assert [example.text for example in load_dataset(path).examples] == texts


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*'\n\n,,\t"[]{}:1x\0', "text", '"text"', "label", "\udcff"])),
    st.sampled_from(["csv", "json", "jsonl", "txt"]),
)
def test_any_file_loads_or_gets_one_line(tmp_path_factory, pieces, ending):
    path = tmp_path_factory.getbasetemp() / f"noise.{ending}"
    path.write_bytes("".join(pieces).encode(errors="surrogateescape"))
    try:
        assert all(example.id for example in load_dataset(path).examples)
    except InputError as error:
        assert "\n" not in str(error)
        assert error.__cause__ is None


@pytest.mark.parametrize(
    ("name", "odd", "reason"),
    [
        ("a.csv", b" ,1", "empty"),
        ("a.csv", "\u200b,1".encode(), "empty"),
        ("a.csv", b"one, two,1", "ragged"),
        ("a.csv", b"one, two,", "ragged"),
        ("a.csv", b"Exported today", "ragged"),
        ("a.csv", b"nul\0,1", "not text"),
        ("a.csv", b'"never closed,1', "unclosed quote"),
        ("a.csv", b"long " * 50_000 + b",1", "too long"),
        ("a.csv", b"good,1.0", "duplicate"),
        ("a.csv", b"good,", "duplicate"),
        ("a.jsonl", b'{"text": "cut', "broken JSON"),
        ("a.jsonl", b"[" * 100_000, "broken JSON"),
        ("a.jsonl", b'{"text": "\\ud83d"}', "invalid Unicode"),
        ("a.jsonl", b'{"text": 5}', "not text"),
        ("a.jsonl", b'{"text": NaN}', "empty"),
        ("a.jsonl", b'{"label": 1}', "empty"),
        ("a.jsonl", b"null", "not a record"),
        ("a.jsonl", b'{"text": "x", "label": {"a": 1}}', "unusable label"),
        ("a.jsonl", b'{"text": "x", "label": "\\ud83d"}', "unusable label"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_odd_row_is_counted(load, name, odd, reason):
    around = {
        "a.csv": b"text,label\ngood,1\n%b\nbad,0\n",
        "a.jsonl": b'{"text": "good", "label": 1}\n%b\n{"text": "bad", "label": 0}\n',
    }
    dataset = load(name, around[name] % odd)
    assert dataset.examples == GOOD_BAD
    assert dataset.set_aside == {reason: 1}


@pytest.mark.parametrize("first", ['{"text": "cut', "{", "[", "# exported"])
def test_a_broken_first_line_is_one_row(load, first):
    dataset = load("a.jsonl", f"{first}\n{JSON_LINES}")
    assert (dataset.examples, dataset.set_aside) == (EXAMPLES, {"broken JSON": 1})


@pytest.mark.parametrize("closer", ['"quoted, well",0', 'it is 12",0'])
def test_an_unclosed_quote_swallows_no_rows(load, closer):
    dataset = load("a.csv", f'text,label\n"stray,1\ngood,1\nunsure,\nbad,0\n{closer}\n')
    assert [example.text for example in dataset.examples[:3]] == ["good", "unsure", "bad"]
    assert len(dataset.examples) == 4
    assert dataset.set_aside == {"unclosed quote": 1}


def test_quotes_in_an_unquoted_file_are_text(load):
    texts = ['"Jaws" is fine', '"half open', "plain", 'half shut"']
    dataset = load("a.tsv", "sentence\tlabel\n" + "".join(f"{text}\t1\n" for text in texts))
    assert [example.text for example in dataset.examples] == texts


def test_spaces_after_separators_go_only_where_the_header_has_them(load):
    assert load("a.csv", 'label, text\n1, "a, b"\n').examples[0].text == "a, b"
    assert load("a.csv", "label,text\n1, a\n").examples[0].text == " a"


def test_a_single_column_keeps_its_commas(load):
    dataset = load("a.csv", 'text\nslow, cold\n"warm, quick"\n')
    assert dataset.examples == [Example("slow, cold"), Example("warm, quick")]


def test_plain_text_and_fasttext_lines(load):
    dataset = load("a.txt", 'Nice, review, this\r\n\n "Two\n__label__1 good\n__label__0\tbad')
    assert dataset.examples == [Example("Nice, review, this"), Example(' "Two'), *GOOD_BAD]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_file_without_a_header_needs_column_numbers(load, name, separator):
    rows = [(f"message {n}", ["feedback", "spam"][n % 2]) for n in range(10)]
    content = delimited(rows, separator)
    with pytest.raises(InputError, match="--text-column 1 --label-column 2"):
        load(name, content)
    dataset = load(name, content, text_column="1", label_column="2")
    assert dataset.examples == [Example(text, None, label) for text, label in rows]


def test_labels_that_begin_far_down_are_read(load):
    lines = [json.dumps({"text": f"text {n}"}) for n in range(500)]
    dataset = load("a.jsonl", "\n".join([*lines, '{"text": "last", "Label": "x"}']))
    assert dataset.examples[-1] == Example("last", None, "x")


def test_a_workbook_counts_columns_from_a_and_skips_hidden_sheets_and_errors(load):
    book = openpyxl.Workbook()
    for row in [None, "good", 1], [None, "bad", 0], [None, "one_x000D_\ntwo", "#DIV/0!"]:
        book.active.append(row)
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(out := io.BytesIO())
    dataset = load("a.xlsx", out.getvalue(), text_column="2", label_column="3")
    assert dataset.examples == [*GOOD_BAD, Example("one\r\ntwo")]


def test_parquet_labels_that_its_class_names_do_not_cover_are_kept(load):
    features = json.dumps({"info": {"features": {"label": {"names": ["neg", "pos"]}}}})
    table = pyarrow.table(COLUMNS, metadata={"huggingface": features})
    assert load("a.parquet", parquet(table)).examples == EXAMPLES


def test_parquet_class_names_and_an_invalid_text(load):
    features = {"info": {"features": {"label": {"names": ["neg", "pos"], "_type": "ClassLabel"}}}}
    texts = pyarrow.array([b"good", b"hidden", b"caf\xe9", None]).view(pyarrow.string())
    table = pyarrow.table(
        {"label": [1, -1, 0, 0], "text": texts}, metadata={"huggingface": json.dumps(features)}
    )
    dataset = load("a.parquet", parquet(table))
    assert dataset.examples == [Example("good", None, "pos"), Example("hidden")]
    assert dataset.set_aside == {"invalid Unicode": 1, "empty": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "has no rows"),
        ("a.csv", "text,label\n,1\n", r"No row .* \(empty: 1\)"),
        ("a.csv", bytes(100), "not UTF-8"),
        ("a.csv", FORMS["plain.xlsx"], "not UTF-8"),
        ("a.json", '[{"text": "a"},\n{"text": ', "not valid JSON .*line 2"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), "several lists.*train, test"),
        ("a.json", '{"text": ["a", "b"], "label": [1]}', "differ in length"),
        ("a.parquet", "text\nhi", "cannot be read as .parquet"),
        ("a.xlsx", "text\nhi", "cannot be read as .xlsx"),
        ("a.xlsx", workbook(Train=TABLE, Test=TABLE), "Several sheets.*Train, Test"),
        ("a.pdf", "hi", "unknown ending"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_file_names_the_cause(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_a_cut_archive_and_a_missing_file_are_refused(tmp_path):
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(FORMS["plain.csv"].encode())[:-12])
    with pytest.raises(InputError, match="Check that the file is whole"):
        load_dataset(path)
    for source in (tmp_path, "tweet", "a text " * 1000, "~nobody-here/a.csv"):
        with pytest.raises(InputError, match=r"neither a file nor.*tweets"):
            load_dataset(source)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.json", "a.parquet", "a.xlsx"])
def test_size_limits_hold_for_what_a_file_unpacks_to(load, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 20_000)
    texts = ["word " * 200] * 300
    content = {
        "a.json": json.dumps(texts[:30]),
        "a.parquet": parquet(pyarrow.table({"text": texts})),
        "a.xlsx": workbook(Data=[["text"], *([f"{n}{text}"] for n, text in enumerate(texts))]),
    }.get(name, "\n".join(["text", *texts]))
    with pytest.raises(InputError, match="more than the limit"):
        load(name, content)


def test_text_formats_import_no_heavy_library():
    code = (
        "import sys; from auditor.data import load_dataset; load_dataset('sample');"
        "print({'pyarrow', 'python_calamine', 'huggingface_hub', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_long_texts_with_a_comma_on_every_line_stay_whole(load):
    letter = "\n".join(["Dear sir,", *["well, again"] * 30, "bye"])
    rows = [(f"{n} {letter}", "complaint") for n in range(20)]
    dataset = load("a.csv", delimited([("text", "label"), *rows]))
    assert dataset.examples == [Example(text, None, label) for text, label in rows]


def test_a_text_of_thousands_of_lines_is_one_row(load):
    dataset = load("a.csv", delimited([["text"], ["a long line\n" * 3000], ["short"]]))
    assert (dataset.examples, dataset.set_aside) == ([Example("short")], {"too long": 1})


def test_quotes_that_never_pair_up_are_refused(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="do not pair up"):
        load("a.csv", "text,label\n" + 'x","y\n' * 500)
