import io
import json

import pyarrow
import pyarrow.parquet
import pytest

from auditor.cli import main
from auditor.data import load_dataset
from auditor.errors import InputError

ROWS = {"one": ["rude", "spam"], "two": ["spam"], "three": ["rude"], "four": ["ad", "spam"]}
SWITCHES = [
    {"text": text, "rude": int("rude" in tags), "spam": int("spam" in tags)}
    for text, tags in ROWS.items()
]


def cells(write):
    return "text,labels\n" + "".join(f'{text},"{write(tags)}"\n' for text, tags in ROWS.items())


def parquet(rows, **metadata):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, **metadata), out := io.BytesIO())
    return out.getvalue()


NAMES = ["ad", "rude", "spam"]
FEATURES = {"info": {"features": {"labels": {"feature": {"names": NAMES}}}}}
FORMS = {
    "lists.json": json.dumps([{"text": text, "labels": tags} for text, tags in ROWS.items()]),
    "tags.txt": "\n".join(f"__label__{' __label__'.join(t)} {x}" for x, t in ROWS.items()),
    "python.csv": cells(repr),
    "commas.csv": cells(", ".join),
    "bars.csv": cells("|".join),
    "columns.csv": "text,rude,spam\n"
    + "".join("{text},{rude},{spam}\n".format(**r) for r in SWITCHES),
    "columns.json": json.dumps(SWITCHES),
    "columns.parquet": parquet(SWITCHES),
    "numbers.parquet": parquet(
        [{"text": text, "labels": list(map(NAMES.index, tags))} for text, tags in ROWS.items()],
        metadata={"huggingface": json.dumps(FEATURES)},
    ),
}


def labels(dataset):
    return [example.label for example in dataset.examples]


@pytest.mark.parametrize("name", FORMS)
def test_the_named_label_is_audited_and_none_is_guessed(load, name):
    assert labels(load(name, FORMS[name], label="rude")) == ["rude", "not rude"] * 2
    assert labels(load(name, FORMS[name], label_column="none")) == [None] * 4
    for label in (None, "typo"):
        with pytest.raises(InputError, match=r"rude, spam.*--label NAME"):
            load(name, FORMS[name], label=label)


def test_an_empty_list_lacks_the_label_and_a_missing_one_is_unknown():
    dataset = load_dataset([("a", ["rude"]), ("b", []), ("c", None)], label="rude")
    assert labels(dataset) == ["rude", "not rude", None]


def test_rows_of_zeros_and_ones_are_read_by_position():
    assert labels(load_dataset([("a", [1, 0]), ("b", [1, 1])], label="1")) == ["not 1", "1"]


def test_lists_of_the_class_numbers_0_and_1_are_not_read_by_position():
    dataset = load_dataset([("a", [0]), ("b", [1]), ("c", [0, 1])], label="0")
    assert labels(dataset) == ["0", "not 0", "0"]


def test_single_labels_stay_as_they_are():
    dataset = load_dataset([("a", "rude"), ("b", "Arts, crafts")], label="rude")
    assert labels(dataset) == ["rude", "Arts, crafts"]


@pytest.mark.parametrize("setting", ['label = "typo"', ""])
def test_the_label_comes_from_the_flag_or_the_targets_table(tmp_path, capsys, setting):
    (tmp_path / "a.json").write_text(FORMS["lists.json"])
    (tmp_path / "audit.toml").write_text(f'[targets."python:m:f"]\n{setting}\n')
    files = ["--dataset", tmp_path / "a.json", "--config", tmp_path / "audit.toml"]
    flags = ["--out", str(tmp_path / "out"), *([] if setting else ["--label", "typo"])]
    assert main(["--target", "python:m:f", "--budget", "9", *map(str, files), *flags]) == 2
    assert "but not 'typo'" in capsys.readouterr().err
