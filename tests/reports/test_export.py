import csv
import json

import pytest

from auditor.data import load_dataset
from auditor.reports import ReportError, export_findings
from tests.reports import samples

FOUND = [
    samples.finding('A "fine" film,\nreally; 好', "film", "movie"),
    samples.finding("A dull film", "film", "movie", label="negative", new_label="positive"),
]


def report_of(*found, **fields):
    return samples.report(samples.target(findings=list(found), **fields))


def json_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv", "new/ROWS.CSV"])
@pytest.mark.parametrize("context", [None, "The premise."])
def test_an_export_is_a_data_set_in_the_datas_own_labels(name, context, tmp_path):
    found = [each.model_copy(update={"context": context}) for each in FOUND]
    report = report_of(*found, label_map={"0": "negative", "1": "positive"})
    assert export_findings(report, tmp_path / name) == 2
    assert load_dataset(str(tmp_path / name)).examples == [
        ('A "fine" movie,\nreally; 好', context, "1"),
        ("A dull movie", context, "0"),
    ]


@pytest.mark.parametrize(("own", "written"), [("1", 1), ("01", "01"), ("pos", "pos")])
def test_numbered_labels_are_numbers_in_json(own, written, tmp_path):
    export_findings(report_of(FOUND[0], label_map={own: "positive"}), tmp_path / "a.jsonl")
    assert [row["label"] for row in json_rows(tmp_path / "a.jsonl")] == [written]


def test_a_row_keeps_its_own_label_where_several_map_to_one(tmp_path):
    found = FOUND[0].model_copy(update={"data_label": "5"})
    report = report_of(found, label_map={"4": "positive", "5": "positive"})
    export_findings(report, tmp_path / "a.jsonl")
    assert [row["label"] for row in json_rows(tmp_path / "a.jsonl")] == [5]


def test_dismissed_and_repeated_findings_are_left_out(tmp_path):
    targets = [samples.target(name, findings=FOUND) for name in "ab"]
    report = samples.report(*targets, verdicts={FOUND[0].id: False})
    path = tmp_path / "rows.jsonl"
    assert export_findings(report, str(path)) == 1
    assert [row["finding"] for row in json_rows(path)] == [FOUND[1].id]


@pytest.mark.parametrize("start", ["=1+1", "+x", "-x", "@x", "\t=x", "\r=x", "  =x"])
def test_no_cell_is_a_formula(start, tmp_path):
    found = samples.finding(f"{start} film", "film", "movie", label="-1", context=start)
    export_findings(report_of(found), tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["context"], row["text"], row["label"]) == (f"'{start}", f"'{start} movie", "-1")


@pytest.mark.parametrize(
    ("name", "own_row"), [("a.csv", "mine,1\n"), ("a.jsonl", '{"text": "mine", "label": 1}\n')]
)
def test_only_an_earlier_export_is_replaced(name, own_row, tmp_path):
    path = tmp_path / name
    export_findings(report_of(*FOUND), path)
    assert export_findings(report_of(FOUND[1]), path) == 1
    for content in (path.read_text() + own_row, own_row):
        path.write_text(content)
        with pytest.raises(ReportError, match="holds other data"):
            export_findings(report_of(*FOUND), path)
        assert path.read_text() == content


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(ReportError, match=r"\.jsonl or \.csv"):
        export_findings(report_of(*FOUND), tmp_path / "report.json")
