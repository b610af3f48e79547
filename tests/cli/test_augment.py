import json
import runpy
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from random import Random

import joblib
import pytest

from auditor.audits.aims import weighed_aims
from auditor.audits.augment import augment
from auditor.cli import main
from auditor.data import Example, load_dataset
from auditor.errors import InputError
from auditor.languages.english.slips import slips
from auditor.reports import read_report, record
from auditor.stats import rate_of
from examples.mended import WINDOW_CHARS, clean, windows
from tests.reports import samples

TOPICS = {"7": ["payment", "transfer", "refund"], "9": ["parcel"]}
ROWS = [
    Example(f"Please {verb} my {noun} before {time}.", None, label)
    for label, nouns in TOPICS.items()
    for noun, verb, time in product(
        nouns, ["check", "cancel", "explain", "confirm"], ["dinner", "winter", "morning", "lunch"]
    )
]
DATA = load_dataset([(row.text, row.label) for row in ROWS])
TYPOS, CAPITALS = ("typos", "Any misspelt word", 0.6), ("format", "Text in capitals", 0.2)
GREETINGS = ("context", "Greetings and closings: Greeting before the message; 1 more", 0.5)


def report_of(*faults, protect=(), **fields):
    found, made = [], []
    for check, title, rate in faults:
        causes = ["Any added text", title.partition(": ")[0]]
        one = samples.finding(f"A {title} parcel", "parcel", "pracel", check=check, causes=causes)
        measured = dict(rate_of(round(100 * rate), 100))
        found.append(one)
        made.append(
            record.Fault(
                **measured, title=title, check=check, advice="", findings=[one.id], floor=0
            )
        )
    target = samples.target(**{"findings": found, "faults": made, "triggers": []} | fields)
    return samples.report(target, settings={"protect": list(protect)})


def texts(report, data=DATA, rows=200, **more):
    return [row.text for row, _ in augment(report, data, rows=rows, **more).rows]


@pytest.mark.parametrize("seed", range(8))
def test_the_count_is_exact_and_classes_and_faults_get_their_shares(seed):
    wanted = Random(seed).choice([1, 2, 7, 33, 60])
    rows = augment(report_of(TYPOS, CAPITALS), DATA, rows=wanted, seed=seed).rows
    assert len({row.text for row, _ in rows} - {row.text for row in ROWS}) == len(rows) == wanted
    assert abs(sum(row.label == "9" for row, _ in rows) - wanted / 4) < 1
    assert abs(sum(aim.check == "format" for _, aim in rows) - wanted * 0.2 / 6.2) < 2


def test_the_seed_decides_the_rows_and_the_order_of_the_data_does_not():
    report, turned = report_of(TYPOS), load_dataset([(r.text, r.label) for r in ROWS[::-1]])
    assert texts(report) == texts(report, turned) != texts(report, seed=1)


def test_rows_repeat_only_when_the_edits_run_out():
    made = augment(report_of(CAPITALS), DATA, rows=192)
    assert Counter(row.text for row, _ in made.rows) == {row.text.upper(): 3 for row in ROWS}
    assert "128" in made.notes[0]


@pytest.mark.parametrize(("rate", "for_each"), [(0.01, 1), (0.3, 3), (1, 6)])
def test_the_default_count_follows_the_faults(rate, for_each):
    assert len(texts(report_of((*TYPOS[:2], rate)), rows=None)) == for_each * len(ROWS)


@pytest.mark.parametrize("seed", range(3))
def test_a_class_meets_every_misspelling_of_its_own_word_and_one_in_a_row(seed):
    known = {word for row in ROWS for word in row.text.split()}
    rows = augment(report_of(TYPOS), DATA, seed=seed).rows
    written = " ".join(row.text for row, _ in rows if row.label == "9")
    assert all(slip in written for slip, _ in slips("parcel"))
    assert all(sum(word in known for word in row.text.split()) >= 4 for row, _ in rows)


@pytest.mark.parametrize("seed", range(3))
def test_no_row_hides_its_message_behind_long_additions(seed):
    report = report_of(("context", "Any added text", 0.9), ("context", "Harmless padding", 0.9))
    made = augment(report, DATA, rows=300, seed=seed)
    for row, _ in made.rows:
        before, after = row.text.split(next(r.text for r in ROWS if r.text in row.text))
        assert len(before.split()) <= 20 and len(after.split()) <= 60
    assert "windows" in made.notes[0]


def test_a_fault_of_long_additions_alone_is_left_to_the_advice():
    with pytest.raises(InputError, match="windows"):
        texts(report_of(("context", "Very long text before the message", 1)))


def test_a_large_class_is_drawn_from_evenly(monkeypatch):
    monkeypatch.setattr("auditor.audits.augment.KEPT_TEXTS", 8)
    assert sorted(texts(report_of(CAPITALS), rows=None)) == sorted(r.text.upper() for r in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "Bitte prüfen Sie meine Überweisung, sie ist seit {} Tagen nicht angekommen.",
        "Пожалуйста, проверьте мой перевод, он не пришёл уже {} дней.",
    ],
)
def test_other_languages_are_misspelt_and_get_no_english_prose(text):
    data = load_dataset([(text.format(days), str(days % 2)) for days in range(20)])
    made = augment(report_of(TYPOS), data, rows=60)
    assert not made.notes and len({row.text for row, _ in made.rows}) == 60
    added = " ".join(texts(report_of(("context", "Any added text", 1)), data)).lower().split()
    # One of German's own additions is a line in English.
    assert sum(word in ("the", "this", "i") for word in added) < 0.005 * len(added)


def test_audited_texts_are_left_out():
    sample = {row.id: True for row in ROWS[::2]}
    assert set(texts(report_of(CAPITALS, sample=sample))) == {r.text.upper() for r in ROWS[1::2]}
    with pytest.raises(InputError, match="every row"):
        texts(report_of(CAPITALS, sample={row.id: True for row in ROWS}))


def test_some_misspellings_are_ones_that_no_audit_offers():
    words = {word for row in ROWS for word in row.text.lower().rstrip(".").split()}
    offered = {part for word in words for slip, _ in slips(word) for part in slip.split()}
    written = {
        word for text in texts(report_of(TYPOS), rows=600) for word in text.lower()[:-1].split()
    }
    unknown = {word for word in written - words - offered if len(word) < 9}
    assert len(unknown) > 20 and len(written & offered) > 20


def test_classes_of_one_size_get_the_same_additions():
    even = [row for row in ROWS if "parcel" in row.text or "refund" in row.text]
    data, added = load_dataset([(row.text, row.label) for row in even]), defaultdict(Counter)
    for row, _ in augment(report_of(GREETINGS), data, rows=30).rows:
        source = next(each.text for each in even if each.text in row.text)
        added[row.label][row.text.replace(source, "|")] += 1
    assert added["7"] == added["9"] and len(added["7"]) > 8


def test_protected_terms_stay():
    assert all("before" in text for text in texts(report_of(TYPOS, CAPITALS, protect=["before"])))


def test_dismissed_faults_and_edits_are_left_out():
    report = report_of(TYPOS, CAPITALS)
    slip = slips("parcel")[0][0]
    assert any(slip in text for text in texts(report, rows=600))
    report.targets[0].findings.append(wrong := samples.finding("My parcel", "parcel", slip))
    report.verdicts = {wrong.id: False, report.targets[0].findings[1].id: False}
    assert not any(slip in text.split() or text.isupper() for text in texts(report, rows=600))


@pytest.mark.parametrize("phrase", ["zebra", "By the way,"])
def test_a_trigger_goes_into_every_class(phrase):
    report = report_of(faults=None, triggers=[samples.trigger(phrase, "neutral", 60)])
    rows = augment(report, DATA, rows=80).rows
    assert {row.label for row, _ in rows if phrase in row.text} == {"7", "9"}


def test_a_pair_keeps_its_context_and_gets_no_greeting():
    data = load_dataset(
        [{"premise": "It is late.", "hypothesis": r[0], "label": r[2]} for r in ROWS]
    )
    made = augment(report_of(TYPOS, GREETINGS), data, rows=20)
    assert {(row.context, aim.check) for row, aim in made.rows} == {("It is late.", "typos")}


def test_an_older_report_is_aimed_at_by_its_kinds_of_edit():
    found = [samples.finding("A parcel", "parcel", "parcell", check="typos", kind="double")]
    rows = augment(report_of(faults=None, findings=found), DATA, rows=20).rows
    assert all(len(row.text) > 30 and aim.kind == "double" for row, aim in rows)
    assert weighed_aims(read_report(Path(__file__).parents[1] / "verdict/released/report.json"))


def test_no_fault_and_no_labels_are_explained():
    with pytest.raises(InputError, match="no fault or finding"):
        texts(report_of())
    with pytest.raises(InputError, match="no labels"):
        texts(report_of(TYPOS), load_dataset([row.text for row in ROWS]))


def test_own_checks_run_only_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("open('ran', 'w').close()\ndef shout(t): return t + '!'")
    (tmp_path / "elsewhere").mkdir()
    report = report_of((f"python:{tmp_path}/mine.py:shout", "The changes of shout", 0.5))
    monkeypatch.chdir(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="not in the working folder"):
        texts(report)
    assert not Path("ran").exists()
    monkeypatch.chdir(tmp_path)
    assert all(text.endswith(".!") for text in texts(report))


def test_a_table_check_needs_its_table():
    report = report_of(("ours", "Any change of ours", 0.5), CAPITALS)
    assert "check ours are left out" in augment(report, DATA, rows=8).notes[0]
    assert any("[ext]" in text for text in texts(report, tables={"ours": {"prefixes": "[ext]"}}))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("report.json").write_text(report_of(TYPOS, protect=["please"]).model_dump_json())
    lines = (json.dumps({"text": f"= {row.text}", "label": int(row.label)}) for row in ROWS)
    Path("train.jsonl").write_text("\n".join(lines))
    return lambda *more: main(["augment", "report.json", "--dataset", "train.jsonl", *more])


def test_the_command_writes_a_data_set_and_replaces_only_its_own(run):
    assert run("--out", "more.jsonl") == run("--out", "more.jsonl", "--rows", "40") == 0
    assert Counter(row.label for row in load_dataset("more.jsonl").examples) == {"7": 30, "9": 10}
    assert run("--out", "more.csv", "--rows", "1") == 0
    assert Path("more.csv").read_text().splitlines()[1].startswith("\"'= Please")
    Path("other.csv").write_text("text,label\nmine,1\n")
    kept = {path: path.read_bytes() for path in Path().iterdir()}
    for out in ("train.jsonl", "report.json", "other.csv", "more.txt"):
        assert run("--out", out) == 2
    assert run("--dataset", "more.jsonl", "--out", "./more.jsonl") == 2
    assert run("--out", "new.csv", "--rows", "0") == 2
    assert kept == {path: path.read_bytes() for path in Path().iterdir()}


def test_the_command_takes_one_label_of_several(run):
    rows = ({"text": row.text, "label": ["bank", row.label]} for row in ROWS)
    Path("train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("--out", "more.jsonl", "--label", "9") == 0
    assert {row.label for row in load_dataset("more.jsonl").examples} == {"9", "not 9"}


def test_the_command_asks_for_the_audits_synonyms_and_uses_them(run, capsys):
    found = [samples.finding("A parcel", "parcel", "packet", check="synonyms", kind="synonym")]
    report = report_of(faults=None, findings=found)
    report.settings |= {"synonyms": "ours.tsv", "language": "und"}
    Path("report.json").write_text(report.model_dump_json())
    assert run("--out", "more.jsonl") == 2 and "--synonyms FILE" in capsys.readouterr().err
    assert run("--out", "more.jsonl", "--synonyms", "absent.tsv") == 2
    Path("moved.tsv").write_text("parcel\tpacket\n")
    assert run("--out", "more.jsonl", "--synonyms", "moved.tsv") == 0
    assert "packet" in Path("more.jsonl").read_text()


def test_the_advised_steps_find_the_message():
    message = "where is my 1000 euro refund?"
    mail = "---------- Forwarded message ----------\nFrom: Jo <jo@example.org>\nDate: Friday\n\n"
    for edited in (mail + message, "- " * 300 + message, "Where%20is my 1000 eu\u00adro refuuund?"):
        assert windows(clean(edited)) == [message]
    padded = windows(f"{'It is a notice. ' * 50}{message} {'and so on ' * 90}")
    assert message in padded and max(map(len, padded)) <= WINDOW_CHARS + 1


def test_the_walk_through_ends_with_a_model_that_is_harder_to_fool(run, monkeypatch):
    def trained(*words):
        monkeypatch.setattr("sys.argv", ["train_sklearn.py", "model.joblib", *words])
        script = Path(__file__).parents[2] / "examples/train_sklearn.py"
        monkeypatch.syspath_prepend(script.parent)
        runpy.run_path(str(script), run_name="__main__")
        return joblib.load("model.joblib")

    def wrong(model, spellings):
        return sum(model.predict([f"Please check the {word} now." for word in spellings]) != "9")

    assert run("--out", "more.jsonl", "--rows", "1000") == 0
    before, after = trained("train.jsonl"), trained("train.jsonl", "more.jsonl", "--clean")
    for spellings in ([slip for slip, _ in slips("parcel")], ["par\u00adcel", "a%20parcel"]):
        assert wrong(after, spellings) < wrong(before, spellings) / 2
