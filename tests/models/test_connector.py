import shutil
from pathlib import Path

import pytest
import torch
import transformers

from auditor.connectors import connect
from auditor.connectors.base import Answer, Options, Query, Refusal, SetupError
from auditor.inference import int8, precision
from auditor.inference.batches import GPU_TOKENS, Batcher
from tests.models import tiny

QUERIES = [Query(text) for text in tiny.TEXTS]
TOXICITY = {
    "problem_type": "multi_label_classification",
    "id2label": {0: "insult", 1: "toxic", 2: "threat"},
}
needs_int8 = pytest.mark.skipif(not int8.available(), reason="no 8-bit kernel on this processor")


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setattr("auditor.inference.devices.find", lambda _: torch.device("cpu"))


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("bert"))


@pytest.mark.parametrize("kind", tiny.KINDS)
async def test_every_architecture_answers_as_transformers_does_in_any_batch(
    kind, tmp_path, monkeypatch
):
    monkeypatch.setattr(precision, "CLOSE_CALL_STEP", 1e-4)
    monkeypatch.setattr(precision, "CLOSE_CALL_ERRORS", 0.01)  # Hardly a call is close.
    folder = tiny.save(tmp_path, kind, num_labels=3)
    target = connect(f"hf:{folder}")
    assert target.facts.approximate == int8.available()
    queries = [*QUERIES, Query("bad film", "the good film")]
    fast, exact = await target.classify(queries), await target.confirm(queries)
    assert (fast != exact) == int8.available()
    for at, texts in ((1, ["the bad film!"]), (-1, ["the good film", "bad film"])):
        expected = tiny.logits(folder, *texts).softmax(0).tolist()
        assert list(exact[at].scores.values()) == pytest.approx(expected, abs=1e-6)
        assert list(fast[at].scores.values()) == pytest.approx(expected, abs=0.03)
    assert [(await target.classify([query]))[0] for query in queries] == fast
    assert await target.classify(queries[::-1]) == fast[::-1]


@pytest.mark.parametrize("kind", tiny.KINDS)
async def test_the_gpus_padding_and_half_precision_with_a_cpu_standing_in(
    kind, tmp_path, monkeypatch
):
    def lower(model, pad_id, _):
        half = precision._twin(model).half()
        return precision.Runner(half, Batcher(model.device, GPU_TOKENS, pad_id), "float16")

    monkeypatch.setattr(precision, "_lower", lower)
    monkeypatch.setattr(precision, "CLOSE_CALL_STEP", 1e-4)
    folder = tiny.save(tmp_path, kind)
    target = connect(f"hf:{folder}")
    fast, exact = await target.classify(QUERIES), await target.confirm(QUERIES)
    assert fast != exact
    for a, b in zip(fast, exact, strict=True):
        assert a.scores == pytest.approx(b.scores, abs=0.005)
    expected = tiny.logits(folder, QUERIES[0].text).softmax(0).tolist()
    assert list(exact[0].scores.values()) == pytest.approx(expected, abs=1e-6)


@needs_int8
async def test_only_close_calls_are_redone_in_the_models_own_precision(tmp_path):
    def threshold_at(probability):
        config = {"label": "LABEL_1", "threshold": probability}
        return connect(f"hf:{folder}", Options(config=config))

    folder = tiny.save(tmp_path)
    score = float(tiny.logits(folder, "good film").softmax(0)[1])
    near, far = threshold_at(score - 1e-5), threshold_at(0.001)
    assert await near.classify(QUERIES[:1]) == await near.confirm(QUERIES[:1])
    assert (await near.classify(QUERIES[:1]))[0].borderline
    assert await far.classify(QUERIES[:1]) != await far.confirm(QUERIES[:1])


@needs_int8
def test_lucky_probes_do_not_narrow_the_close_calls_of_8_bits(bert, monkeypatch):
    monkeypatch.setattr(precision, "CLOSE_CALL_ERRORS", 0)
    assert connect(f"hf:{bert}").facts.details["close_call"] == "1.25"


@pytest.mark.parametrize(
    "change", [(int8, "available", lambda: False), (precision, "MAX_CLOSE_CALL", 1e-9)]
)
async def test_own_precision_is_kept_without_a_kernel_or_with_a_large_error(
    bert, monkeypatch, change
):
    monkeypatch.setattr(*change)
    target = connect(f"hf:{bert}")
    assert not target.facts.approximate
    assert await target.classify(QUERIES) == await target.confirm(QUERIES)


def test_the_identity_follows_the_weights_and_the_tokenizer_but_not_the_folder(bert, tmp_path):
    identity = connect(f"hf:{bert}").facts.identity
    copy = shutil.copytree(bert, tmp_path / "copy")
    assert connect(f"hf:{copy}").facts.identity == identity
    transformers.AutoTokenizer.from_pretrained(copy, do_lower_case=False).save_pretrained(copy)
    assert connect(f"hf:{copy}").facts.identity != identity
    assert connect(f"hf:{tiny.save(copy, seed=1)}").facts.identity != identity


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize("context", [None, "the film " * 5])
async def test_visible_chars_end_where_the_model_stops_reading(kind, context, tmp_path):
    target = connect(f"hf:{tiny.save(tmp_path, kind)}")
    text = "the film " * 100
    seen = target.visible_chars(Query(text, context))
    last = text.rindex(" ", 0, seen)
    texts = [text, text[:seen] + " bad" * 200, text[:last] + " bad" + text[seen:]]
    whole, changed_after, changed_before = await target.confirm([Query(t, context) for t in texts])
    assert whole == changed_after != changed_before
    assert target.visible_chars(Query("good film  ", context)) == len("good film  ")


async def test_a_tokenizer_without_offsets_has_the_same_visible_chars(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "copy")
    (folder / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("\n".join(tiny.PIECES))
    slow = transformers.BertJapaneseTokenizer(str(tmp_path / "vocab.txt"))
    slow.save_pretrained(folder)
    query = Query("good " * 100)
    seen = connect(f"hf:{folder}").visible_chars(query)
    assert query.text[:seen].split() == ["good"] * (tiny.POSITIONS - 2)


async def test_one_unreadable_text_spoils_no_other(bert):
    results = await connect(f"hf:{bert}").classify([Query("bad \ud800"), Query(""), QUERIES[0]])
    assert [type(result) for result in results] == [Refusal, Answer, Answer]


async def test_scores_that_are_not_numbers_are_refused(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "copy")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(bert)
    model.get_input_embeddings().weight.data[tiny.PIECES.index("~")] = torch.nan
    model.save_pretrained(folder)
    results = await connect(f"hf:{folder}").classify([Query("good ~"), Query("good film")])
    assert [type(result) for result in results] == [Refusal, Answer]


@pytest.mark.parametrize(
    ("config", "options", "labels", "index"),
    [
        (TOXICITY, Options(data_labels=("not_toxic", "toxic")), ("not_toxic", "toxic"), 1),
        (TOXICITY, Options(data_labels=("fine", "Threat")), ("fine", "Threat"), 2),
        (TOXICITY, Options(config={"label": "Insult"}), ("not insult", "insult"), 0),
        ({"num_labels": 1}, Options(), ("negative", "positive"), 0),
    ],
)
async def test_a_multi_label_head_is_one_labels_sigmoid(tmp_path, config, options, labels, index):
    folder = tiny.save(tmp_path, **config)
    target = connect(f"hf:{folder}", options)
    (answer,) = await target.confirm(QUERIES[:1])
    score = float(tiny.logits(folder, "good film")[index].sigmoid())
    assert target.facts.labels == labels
    assert answer.label == labels[score >= 0.5]
    assert answer.scores[labels[1]] == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize(
    ("saved", "config", "message"),
    [
        ({"head": "AutoModel"}, {}, "no trained classification head"),
        ({"problem_type": "regression", "num_labels": 1}, {}, "python:MODULE:FUNCTION"),
        ({"problem_type": "multi_label_classification"}, {}, "--label NAME"),
        (TOXICITY, {}, r"\(insult, toxic, threat\).*--label NAME"),
        (TOXICITY, {"label": "spam"}, "It has: insult, toxic, threat"),
        (TOXICITY, {"treshold": 0.3}, 'Did you mean "threshold"'),
    ],
)
def test_a_model_that_cannot_be_audited_says_why(tmp_path, saved, config, message):
    with pytest.raises(SetupError, match=message):
        connect(f"hf:{tiny.save(tmp_path, **saved)}", Options(config=config))


@pytest.mark.parametrize("lost", ["*", "config.json", "model.safetensors", "tokenizer*"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"{")])
def test_a_damaged_folder_gives_one_line(bert, tmp_path, lost, harm):
    folder = shutil.copytree(bert, tmp_path / "copy")
    for path in folder.glob(lost):
        harm(path)
    with pytest.raises(SetupError, match=r"^[^\n]*cannot be loaded[^\n]*save_pretrained[^\n]*$"):
        connect(f"hf:{folder}")


def test_code_in_a_models_folder_is_never_run(tmp_path):
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}'
    )
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(SetupError, match="custom code"):
        connect(f"hf:{tmp_path}")
    assert not (tmp_path / "ran").exists()


def test_loading_prints_nothing_and_leaves_the_callers_logging_as_it_was(bert, capfd):
    before = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    connect(f"hf:{bert}").visible_chars(Query("good " * 1000))
    assert capfd.readouterr() == ("", "")
    assert transformers.logging.get_verbosity() == before[0]
    assert transformers.logging.is_progress_bar_enabled() == before[1]
