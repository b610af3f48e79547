"""The hub is a stand-in here: these tests show what is asked of it, not that it answers."""

from collections import Counter

import huggingface_hub
import pyarrow
import pyarrow.parquet
import pytest

from auditor.data import Example, load_dataset
from auditor.errors import InputError


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.delenv("AUDIT_DATA_DIR", raising=False)

    def serve(columns):
        calls = []

        def download(repository, filename, *, repo_type, revision):
            calls.append(f"{repository}/{filename}")
            if columns is None:
                raise FileNotFoundError(filename)
            pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "blob")
            return str(tmp_path / "blob")

        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        return calls

    return serve


def test_the_sample_is_balanced_and_whole():
    dataset = load_dataset("sample")
    labels = Counter(example.label for example in dataset.examples)
    assert labels == {"negative": 120, "positive": 120}
    assert not dataset.set_aside
    assert all(10 <= len(example.text.split()) <= 30 for example in dataset.examples)


def test_the_data_folder_comes_before_the_hub(hub, monkeypatch, tmp_path):
    calls = hub(None)
    (tmp_path / "mr").mkdir()
    (tmp_path / "mr" / "test.jsonl").write_text('{"text": "fine", "label": "positive"}\n')
    monkeypatch.setenv("AUDIT_DATA_DIR", str(tmp_path))
    dataset = load_dataset("mr")
    assert (dataset.name, dataset.examples) == ("mr", [Example("fine", None, "positive")])
    assert not calls
    with pytest.raises(InputError, match=r"\$AUDIT_DATA_DIR/imdb/test.jsonl"):
        load_dataset("imdb")


@pytest.mark.parametrize(
    ("name", "row", "file", "expected"),
    [
        ("sst2", {"idx": 0, "sentence": "a", "label": 1}, "validation", ("a", None, "positive")),
        ("cola", {"sentence": "a", "label": 0}, "cola/validation", ("a", None, "unacceptable")),
        ("yelp", {"text": "a", "label": 1}, "plain_text/test", ("a", None, "positive")),
        ("ag_news", {"text": "a", "label": 3}, "test", ("a", None, "sci_tech")),
        ("amazon", {"label": 0, "title": "t", "content": "a"}, "test", ("a", None, "negative")),
        ("toxic", {"text": "a", "label": 1, "label_text": "x"}, "test", ("a", None, "toxic")),
        ("snli", {"premise": "p", "hypothesis": "h", "label": -1}, "test", ("h", "p", None)),
        (
            "mnli",
            {"premise": "p", "hypothesis": "h", "label": 2},
            "validation_matched",
            ("h", "p", "contradiction"),
        ),
    ],
)
def test_a_hub_set_gives_a_labelled_split_with_class_names(hub, name, row, file, expected):
    calls = hub({column: [cell] for column, cell in row.items()})
    assert load_dataset(name).examples == [Example(*expected)]
    assert calls[-1].endswith(f"/{file}/0000.parquet")


def test_any_folder_in_the_data_folder_has_a_name(monkeypatch, tmp_path):
    (tmp_path / "intents").mkdir()
    (tmp_path / "intents" / "test.jsonl").write_text('{"text": "my card", "label": "card"}\n')
    monkeypatch.setenv("AUDIT_DATA_DIR", str(tmp_path))
    dataset = load_dataset("intents")
    assert (dataset.name, dataset.examples) == ("intents", [Example("my card", None, "card")])


def test_a_cached_set_needs_no_network(monkeypatch, tmp_path):
    monkeypatch.delenv("AUDIT_DATA_DIR", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    cache, commit = tmp_path / "datasets--cardiffnlp--tweet_eval", "0" * 40
    (branch := cache / "refs/refs/convert").mkdir(parents=True)
    (branch / "parquet").write_text(commit)
    (split := cache / "snapshots" / commit / "sentiment/test").mkdir(parents=True)
    table = pyarrow.table({"text": ["a"], "label": [1]})
    pyarrow.parquet.write_table(table, split / "0000.parquet")
    assert load_dataset("tweets").examples == [Example("a", None, "neutral")]
