"""What a model's answers mean, through the command."""

import asyncio
import random
from pathlib import Path

import pytest
from aiohttp import web

from auditor import audit
from auditor.cli import main
from auditor.connectors.base import Answer, SetupError
from auditor.connectors.replies import Reader, ReplySettings
from auditor.connectors.thresholds import softmax
from auditor.errors import InputError
from tests.connectors.servers import listening

THINGS = ["lamp", "chair", "table", "kettle", "window", "carpet", "mirror", "pillow"]
RUDE = [f"The {thing} is rubbish." for thing in THINGS]
CALM = [f"The {thing} arrived today." for thing in THINGS]
LATE = [f"My {thing} is overdue." for thing in THINGS]
UNLABELLED = [(text, None) for text in RUDE + CALM]
GATE = "--budget 300 --max-flip-rate 0.2"
SHAPES = {
    "scores": "{'rude': 0.9 if rude else 0.03, 'late': 0.8 if late else 0.002}",
    "one_by_chance": "{'rude': 0.96 if rude else 0.03, 'late': 0.04}",
    "zero_shot": "{'labels': ['rude', 'late'], 'scores': [0.9 if rude else 0.1, 0.7]}",
    "names": "['rude'] * rude + ['late'] * late",
    "flags": "{'rude': rude, 'late': late}",
    "row": "[int(rude), int(late)]",
    "truths": "[rude, late]",
    "row_of_scores": "[0.9 if rude else 0.3, 0.4]",
}
ROWS = ("row", "truths", "row_of_scores")


def function(answer):
    Path("m.py").write_text(
        f"def one(rude, late): return {answer}\n"
        "def f(texts): return [one('rubbish' in t, 'overdue' in t) for t in texts]\n"
    )
    return "python:m.py:f"


def refusal(capsys, target, texts, *flags):
    Path("texts.csv").write_text("\n".join(["text", *texts]))
    assert main(["--target", target, "--dataset", "texts.csv", "--checks", "typos", *flags]) == 2
    return capsys.readouterr().err


@pytest.mark.parametrize("shape", SHAPES)
def test_a_multi_label_function_is_audited_only_on_a_named_label(command, capsys, shape):
    target = function(SHAPES[shape])
    message = refusal(capsys, target, RUDE + CALM)
    assert "--label NAME" in message and ("column from 0" if shape in ROWS else "rude") in message
    label = "0" if shape in ROWS else "RUDE"
    code, result = command(target, UNLABELLED, f"{GATE} --label {label}")
    assert code == 1
    assert {(f.label, f.new_label) for f in result.findings} == {(label, f"not {label}")}
    assert main(["replay", "out", "--target", target, "--label", label]) == 1


def test_labels_names_the_columns_and_the_table_outranks_the_flag(command):
    table = f'target = "{function(SHAPES["row"])}"\nlabels = ["rude", "late"]\nlabel = "rude"'
    Path("audit.toml").write_text(f"[targets.mine]\n{table}")
    code, result = command("mine", UNLABELLED, f"{GATE} --label late")
    assert (code, result.labels) == (1, ["not rude", "rude"])


def test_scores_that_add_up_on_every_original_stop_the_audit_at_an_edit(command, capsys):
    assert "--label NAME" in refusal(capsys, function(SHAPES["row"]), RUDE + LATE)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (SHAPES["scores"], "one of {rude, late}"),
        (SHAPES["row"], '"labels"'),
        ("f'LABEL_{int(rude)}'", '"labels"'),
        ("{'label': 'rude' if rude else 'calm', 'score': 0.9}", "score every label"),
    ],
)
def test_a_label_that_cannot_be_read_is_refused(command, capsys, answer, said):
    assert said in refusal(capsys, function(answer), CALM + RUDE, "--label", "angry")


@pytest.mark.parametrize(
    "answer",
    [
        "'rude' if rude else 'late' if late else 'calm'",
        "{'rude': float(rude), 'late': float(late), 'calm': float(not (rude or late))}",
    ],
)
def test_one_class_against_the_rest(command, answer):
    rows = [(t, c) for texts, c in [(RUDE, "rude"), (CALM, "calm"), (LATE, "late")] for t in texts]
    _, result = command(function(answer), rows, "--budget 300 --label late")
    assert result.labels == ["late", "not late"]
    assert (result.accuracy.correct, result.accuracy.tested) == (24, 24)


def test_a_target_that_takes_no_label_says_so():
    rows = list(zip(RUDE, "abcabcab", strict=True))
    with pytest.raises(InputError, match="against the rest"):
        audit("google:classify", rows, label="a")


def test_an_outage_is_not_the_labels_absence():
    reader = Reader(ReplySettings(label="rude"), ())
    assert [reader.read(item).label for item in ("calm", "error")] == ["not rude", "error"]


@pytest.mark.parametrize("batch_size", [1, 16])
async def test_an_endpoint_that_lists_labels(batch_size):
    async def handler(request):
        texts = (await request.json())["inputs"]
        texts = [texts] if isinstance(texts, str) else texts
        return web.json_response([["rude", "loud"] * ("rubbish" in text) for text in texts])

    async with listening(handler) as url:

        def run(**more):
            return audit(
                url, RUDE + CALM, checks="typos", budget=200, batch_size=batch_size, **more
            )

        with pytest.raises(InputError, match="--label NAME"):
            await asyncio.to_thread(run)
        assert (await asyncio.to_thread(run, label="rude")).targets[0].findings


@pytest.mark.parametrize("classes", [2, 3, 5, 77])
@pytest.mark.parametrize("form", ["logits", "rounded", "top 1", "top 2", "top 5"])
def test_single_label_scores_are_never_taken_for_independent_ones(classes, form):
    rng = random.Random(classes)
    for _ in range(10):
        reader = Reader(ReplySettings(), ())
        for _ in range(40):
            logits = [rng.gauss(0.5, 2) for _ in range(classes)]
            item = logits if form == "logits" else [round(p, 2) for p in softmax(logits)]
            if form.startswith("top"):
                ranked = sorted(enumerate(item), key=lambda pair: -pair[1])[: int(form[-1])]
                item = [{"label": label, "score": score} for label, score in ranked]
            assert logits[int(reader.read(item).label)] > max(logits) - 0.5


def test_the_owner_may_say_that_the_top_label_counts():
    told, untold = Reader(ReplySettings(multi_label=False), ()), Reader(ReplySettings(), ())
    assert {told.read([0.9, 0.8]).label for _ in range(20)} == {"0"}
    assert told.read(["b", "a"]) == Answer("b")
    with pytest.raises(SetupError, match="multi_label = false"):
        for _ in range(20):
            untold.read([0.9, 0.8])


def test_a_zero_shot_pipeline(command):
    order = "['rude', 'calm'] if rude else ['calm', 'rude']"
    target = function(f"{{'sequence': '', 'labels': {order}, 'scores': [0.8, 0.2]}}")
    rows = [(text, "rude") for text in RUDE] + [(text, "calm") for text in CALM]
    assert command(target, rows, "--budget 200")[1].accuracy.correct == 16


def test_minus_one_is_audited_without_a_label(command):
    rows = [(text, 1) for text in RUDE] + [(text, 0) for text in CALM]
    rows += [("Utter rubbish again.", -1), (LATE[0], -1)]
    target = function("f'LABEL_{int(rude)}'")
    code, result = command(target, rows, "--budget 400 --min-accuracy 0.5")
    assert (code, len(result.sample), result.set_aside) == (0, 18, {})
    assert (result.accuracy.correct, result.accuracy.tested) == (16, 16)
    assert {f.data_label for f in result.findings} == {"1", None}


def test_a_few_refused_texts_have_their_cause_named_once(command, capsys):
    rows = [(f"{text} Order {n}.", None) for text in RUDE + CALM for n in range(3)]
    target = function("['calm', 'rude'][rude + 2 * late]")
    command(target, [*rows, (LATE[0], None)], "--budget 1500 --examples 49")
    assert capsys.readouterr().out.count("IndexError") == 1


def test_lists_of_class_numbers_are_not_read_as_rows(command, capsys):
    target = function("[0, 2] if rude else [1]")
    assert "lists of class numbers" in refusal(capsys, target, CALM + RUDE, "--label", "0")
