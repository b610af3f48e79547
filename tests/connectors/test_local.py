"""Targets that run on this machine: Python functions, fastText and the AllenNLP worker."""

import asyncio
import sys
import tarfile
from enum import Enum

import fasttext
import numpy as np
import pytest

from auditor.connectors.base import (
    Answer,
    FatalError,
    Options,
    Query,
    Refusal,
    RefusedError,
    SetupError,
    TransientError,
)
from auditor.connectors.function import FunctionConnector
from tests.connectors.model import BAD, GOOD, train_fasttext

TWO = [Query("first"), Query("second")]
Mood = Enum("Mood", ["glad"])


async def call(function, queries=TWO):
    connector = FunctionConnector(function, "f", Options())
    try:
        return await connector.classify(queries)
    finally:
        await connector.close()


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (np.array(["a", "a"]), Answer("a")),
        (np.array([1, 1]), Answer("1")),
        (np.array([[1], [1]]), Answer("1")),
        ((np.True_, True), Answer("true")),
        ([Mood.glad] * 2, Answer("glad")),
        (iter("aa"), Answer("a")),
        ([("a", np.float32(0.75))] * 2, Answer("a", {"a": 0.75})),
        ([(np.int64(1), 0.75)] * 2, Answer("1", {"1": 0.75})),
        ([(False, 0.75)] * 2, Answer("false", {"false": 0.75})),
        ([(0.75, 0.25)] * 2, Answer("0", {"0": 0.75, "1": 0.25})),
        (np.array([[0.25, 0.75]] * 2, np.float32), Answer("1", {"0": 0.25, "1": 0.75})),
        ([{np.str_("a"): np.float32(0.25), "b": 0.75}] * 2, Answer("b", {"a": 0.25, "b": 0.75})),
        ([None, None], Refusal("the function returned None")),
    ],
)
async def test_what_a_function_may_return(result, answer):
    assert await call(lambda texts: result) == [answer, answer]


async def test_async_functions_and_pairs():
    async def classify(pairs):
        await asyncio.sleep(0)
        return [f"{premise} so {hypothesis}" for premise, hypothesis in pairs]

    assert await call(classify, [Query("b", context="a")]) == [Answer("a so b")]


@pytest.mark.parametrize(
    "function",
    [
        lambda text: text.lower(),
        lambda text: "pos" if "good" in text else "neg",
        lambda text: {"label": "pos", "score": 0.9},
        lambda premise, hypothesis: "entailment",
    ],
)
async def test_a_function_for_one_text_is_explained(function):
    with pytest.raises(SetupError, match="must take a list of texts"):
        await call(function, TWO[:1])


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (ValueError("cannot read second"), RefusedError),
        (StopIteration(), RefusedError),
        (TimeoutError(), TransientError),
        (FileNotFoundError("weights"), FatalError),
        (ImportError("torch"), FatalError),
        (SystemExit(1), FatalError),
        (TransientError("mine"), TransientError),
    ],
)
async def test_exceptions(error, kind):
    def classify(texts):
        raise error

    with pytest.raises(kind) as caught:
        await call(classify)
    assert "second" not in str(caught.value)


async def test_a_bad_item_costs_only_its_own_text():
    first, second = await call(lambda texts: [[0.25, 0.75], [np.nan, np.nan]])
    assert (first.label, type(second)) == ("1", Refusal)


@pytest.mark.parametrize("shape", [(2,), (2, 1)])
async def test_bare_scores_need_a_threshold(shape):
    with pytest.raises(SetupError, match="threshold"):
        await call(lambda texts: np.array([1.0, 0.7]).reshape(shape))


async def test_a_text_that_a_function_gives_back_is_in_no_message():
    with pytest.raises(SetupError, match=r"keys \{\*\*\*\}"):
        await call(lambda texts: dict.fromkeys(texts, "a"))
    _, refusal = await call(lambda texts: ["a", {texts[1]: "a"}])
    assert "keys {***}" in refusal.reason


async def test_modules_are_found_by_name_or_path(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "owners_model.py").write_text(
        "import sqlite3\n"
        "database = sqlite3.connect(':memory:')  # Usable only on the thread that opened it.\n"
        "def predict(texts): return [database.execute('select 7').fetchone()[0] for _ in texts]\n"
    )
    for module in ("owners_model", tmp_path / "owners_model.py"):
        assert await target(f"python:{module}:predict").classify(TWO) == [Answer("7")] * 2
    with pytest.raises(SetupError, match="it has: predict"):
        target("python:owners_model:classify")
    del sys.modules["owners_model"]


async def test_editing_the_function_changes_the_identity(target, tmp_path):
    identities = set()
    for label in ("a", "bb"):
        (tmp_path / "m.py").write_text(f"def predict(texts): return ['{label}'] * len(texts)")
        identities.add(target(f"python:{tmp_path / 'm.py'}:predict").facts.identity)
    assert len(identities) == 2


async def test_fasttext_files(target, tmp_path):
    path = train_fasttext(tmp_path, wordNgrams=2, bucket=300)
    model = fasttext.load_model(str(path))
    model.quantize()
    model.save_model(str(tmp_path / "model.ftz"))
    full, small = target(f"fasttext:{path}"), target(f"fasttext:{tmp_path / 'model.ftz'}")
    assert (await small.classify([Query(GOOD)]))[0].label == "positive"
    assert full.facts.identity != small.facts.identity
    assert full.visible_chars(Query("a</s> b </s> c")) == 8
    one_label = target(f"fasttext:{path}", label="negative", threshold=0.8)
    answers = await one_label.classify([Query(BAD), Query(GOOD)])
    assert [answer.label for answer in answers] == ["negative", "not negative"]


async def test_fasttext_scores_the_labels_that_hierarchical_softmax_prunes(target, tmp_path):
    rows = [(f"word{number}", f"class{number}") for number in range(30)]
    path = train_fasttext(tmp_path, rows * 20, loss="hs", epoch=50, lr=1.0)
    answers = await target(f"fasttext:{path}", label="class3").classify([Query(t) for t, _ in rows])
    assert [n for n, answer in enumerate(answers) if answer.label == "class3"] == [3]


@pytest.mark.parametrize("qnorm", [False, True])
async def test_fasttext_with_a_quantised_output(target, tmp_path, qnorm):
    rows = [(f"word{number}", number) for number in range(300)]
    model = fasttext.load_model(str(train_fasttext(tmp_path, rows)))
    model.quantize(qout=True, qnorm=qnorm)
    model.save_model(str(tmp_path / "model.ftz"))
    assert len(target(f"fasttext:{tmp_path / 'model.ftz'}").facts.labels) == 300


async def test_a_cut_fasttext_file_is_refused(target, tmp_path):
    path = train_fasttext(tmp_path)
    whole = path.read_bytes()
    for length in (100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(SetupError, match="cut short"):
            target(f"fasttext:{path}")


@pytest.mark.parametrize("kind", ["fasttext", "allennlp"])
async def test_a_file_that_is_no_model(target, tmp_path, kind):
    (tmp_path / "notes.txt").write_text("not a model")
    with pytest.raises(SetupError, match="is not a"):
        target(f"{kind}:{tmp_path / 'notes.txt'}")
    with pytest.raises(SetupError, match="cannot be read"):
        target(f"{kind}:{tmp_path}")


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as file:
        file.add(tmp_path / "config.json", "config.json")
    return f"allennlp:{tmp_path / 'model.tar.gz'}"


async def test_a_worker_that_cannot_run_says_why(target, archive, tmp_path):
    with pytest.raises(SetupError, match="allen_setup"):
        target(archive, python=str(tmp_path / "nothing"))
    with pytest.raises(SetupError, match="No module named 'allennlp'"):
        await target(archive, python=sys.executable).classify(TWO)
    with pytest.raises(FatalError, match="status 1"):
        await target(archive, python="false").classify(TWO)
