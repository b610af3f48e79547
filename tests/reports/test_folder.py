import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import jsonschema
import pytest

from auditor.reports import ReportError, prepare_out, read_report, read_verdicts, write_report
from auditor.reports.folder import NAMES
from auditor.reports.schema import schema_text
from tests.reports import samples

SCHEMA = Path(__file__).parents[2] / "docs" / "report.schema.json"


def contents(folder):
    return {name: (folder / name).read_bytes() for name in NAMES}


def test_published_schema_is_current():
    fix = "Run: python -m auditor.reports.schema > docs/report.schema.json"
    assert json.loads(SCHEMA.read_text("utf-8")) == json.loads(schema_text()), fix


@pytest.mark.parametrize("shape", samples.SHAPES)
def test_every_shape_reads_back_and_fits_the_schema(shape, tmp_path):
    report = samples.SHAPES[shape]()
    write_report(report, str(tmp_path))
    assert read_report(str(tmp_path)) == read_report(tmp_path / "report.json") == report
    written = json.loads((tmp_path / "report.json").read_bytes())
    jsonschema.Draft202012Validator(json.loads(schema_text())).validate(written)
    prepare_out(tmp_path)


def test_a_lone_surrogate_does_not_cost_the_report(tmp_path):
    found = samples.finding("a cut emoji \ud83d in a film", "film", "movie")
    report = samples.report(samples.target(findings=[found]), command="audit caf\udce9.csv")
    write_report(report, tmp_path, quote_texts=True)
    assert read_report(tmp_path) == report


def test_a_measure_that_overflowed_is_written_as_null(tmp_path):
    found = samples.finding("a film", "film", "movie", perplexity_change=float("inf"))
    write_report(samples.report(samples.target(findings=[found])), tmp_path)
    assert read_report(tmp_path).targets[0].findings[0].perplexity_change is None


def test_earlier_reports_and_verdicts_survive(tmp_path):
    (tmp_path / "verdicts.json").write_text("mine")
    written = []
    for seconds in (1, 2, 3):
        write_report(samples.report(seconds=seconds), tmp_path)
        written.append(contents(tmp_path))
    shelves = sorted((tmp_path / "earlier").iterdir())
    assert [shelf.name for shelf in shelves] == ["2027-01-02-09-30-00", "2027-01-02-09-30-00_2"]
    assert [*map(contents, shelves), contents(tmp_path)] == written
    assert (tmp_path / "verdicts.json").read_text() == "mine"


def test_the_same_report_is_rendered_in_place(tmp_path):
    write_report(samples.report(), tmp_path)
    first = contents(tmp_path)
    write_report(read_report(tmp_path), tmp_path)
    assert contents(tmp_path) == first
    assert not (tmp_path / "earlier").exists()


@pytest.mark.parametrize("name", NAMES)
def test_a_users_file_is_refused_early_and_kept_late(name, tmp_path):
    write_report(samples.report(), tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(ReportError, match=f"{name} is not from an audit"):
        prepare_out(tmp_path)
    write_report(samples.report(), tmp_path)
    assert [path.read_text() for path in tmp_path.glob(f"earlier/*/{name}")] == ["mine"]


def test_a_cut_off_report_is_kept_and_does_not_block_the_next_audit(tmp_path):
    write_report(samples.report(), tmp_path)
    cut = (tmp_path / "report.json").read_bytes()[:500]
    (tmp_path / "report.json").write_bytes(cut)
    prepare_out(tmp_path)
    write_report(samples.report(), tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("earlier/*/report.json")] == [cut]


def test_a_reports_time_cannot_steer_where_it_is_kept(tmp_path):
    write_report(samples.report(started="../../elsewhere"), tmp_path)
    write_report(samples.report(), tmp_path)
    assert read_report(tmp_path / "earlier" / "undated").started == "../../elsewhere"


@pytest.mark.parametrize("inside", ["", "deeper"])
def test_a_folder_that_cannot_be_made_fails_early(inside, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(ReportError, match=r"Cannot write to .*--out"):
        prepare_out(tmp_path / "file" / inside)


def test_a_full_disk_leaves_the_earlier_report_in_place(tmp_path, monkeypatch):
    write_report(samples.report(), tmp_path)
    before = contents(tmp_path), sorted(tmp_path.iterdir())

    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ReportError, match="No space left"):
        write_report(samples.stopped(), tmp_path)
    assert (contents(tmp_path), sorted(tmp_path.iterdir())) == before


def test_two_processes_lose_and_mix_nothing(tmp_path):
    reports = [samples.report(samples.target(f"model-{n}", 3)) for n in range(12)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(write_report, reports, [tmp_path] * len(reports)))
    names = []
    for folder in [tmp_path, *(tmp_path / "earlier").iterdir()]:
        names.append(read_report(folder).targets[0].name)
        assert all(names[-1].encode() in text for text in contents(folder).values())
    assert sorted(names) == sorted(report.targets[0].name for report in reports)


@pytest.mark.parametrize("read", [read_report, read_verdicts])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"", "not valid JSON"),
        (b"<!doctype html>", "not valid JSON"),
        (b"\x80\x81", "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        (b'{"format": 1, "seconds": NaN}', "NaN is no number"),
        (b"[]", 'no "format"'),
        (b'{"format": 2}', "Upgrade text-auditor"),
        (b'{"format": 1}', "Field required"),
        (b'{"format": 1, "verdicts": {"a\\n": "no"}}', "is not a"),
    ],
)
def test_a_bad_file_gets_one_line(read, content, message, tmp_path):
    path = tmp_path / "some.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ReportError, match=message) as raised:
        read(path)
    assert "some.json" in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_verdicts_as_editors_save_them(encoding, tmp_path):
    path = tmp_path / "verdicts.json"
    path.write_text('{"format": 1,\r\n"verdicts": {"a": true, "b": false}}', encoding)
    assert read_verdicts(path) == {"a": True, "b": False}


def test_a_report_is_not_taken_for_verdicts(tmp_path):
    write_report(samples.report(), tmp_path)
    with pytest.raises(ReportError, match="not a verdict file"):
        read_verdicts(tmp_path / "report.json")


def test_the_record_imports_no_template_engine():
    code = "import sys, auditor.reports.record; print({'jinja2', 'filelock'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
