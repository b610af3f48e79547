from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.connectors import connect
from auditor.connectors.base import Options, Query
from auditor.inference import int8, loading
from auditor.inference.attention import ignore_padding
from auditor.inference.batches import Batcher
from auditor.inference.cores import spread
from tests.models import tiny

CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not int8.available(), reason="no 8-bit kernel on this processor")
token_rows = st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=9), min_size=1, max_size=20)


def with_outliers(rows):
    inputs = torch.randn(rows, 256)
    inputs[:, 3] = inputs[:, 3] * 20 + 200
    return inputs


def total(batch):
    return (batch["input_ids"] * batch["attention_mask"]).sum(1)


@needs_int8
def test_a_channel_that_runs_large_does_not_drown_the_others():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(300, 256), torch.randn(300), with_outliers(50)
    weight[:, 3] /= 20
    exact = inputs @ weight.T + bias
    error = int8.Int8Linear(weight, bias, with_outliers(64))(inputs) - exact
    assert error.std() < 0.025 * exact.std(0).mean()


@needs_int8
def test_the_largest_products_do_not_saturate():
    sample = torch.linspace(-1, 1, 33)[:, None].expand(-1, 256)
    inputs = torch.ones(1, 256)
    inputs[0, 0] = 0
    result = int8.Int8Linear(torch.ones(64, 256), None, sample)(inputs)
    assert result[0].tolist() == pytest.approx([255] * 64, abs=0.01)


@needs_int8
@pytest.mark.parametrize("threads", [1, 3, 5])
def test_a_rows_result_is_the_same_in_any_batch_and_with_any_threads(threads):
    torch.manual_seed(0)
    weight, sample, inputs = torch.randn(768, 256), with_outliers(64), with_outliers(201)
    alone = torch.stack([int8.Int8Linear(weight, None, sample)(row) for row in inputs[::50]])
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        together = int8.Int8Linear(weight, None, sample)(inputs)
    finally:
        torch.set_num_threads(before)
    assert torch.equal(together[::50], alone)


@pytest.mark.parametrize("kind", ["bert", "distilbert", "electra", "roberta"])
def test_ignoring_padding_changes_no_real_tokens_state(kind, tmp_path):
    folder = tiny.save(tmp_path, kind)
    model = transformers.AutoModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(tiny.TEXTS, padding=True, return_tensors="pt")
    real = batch["attention_mask"].bool()
    with torch.no_grad():
        before = model(**batch).last_hidden_state
        assert ignore_padding(model)
        assert torch.allclose(model(**batch).last_hidden_state[real], before[real], atol=1e-4)


def wrong_sums(levels, *_):
    return torch.ones(len(levels), int8.MIN_WIDTH)


@pytest.mark.parametrize(
    ("where", "name", "changed"),
    [
        (torch.backends.cpu, "get_cpu_capability", lambda: "SVE256"),
        (torch.ops, "onednn", None),
        (torch.ops.onednn, "qlinear_pointwise", torch.ops.aten.relu),
        (torch.ops.onednn, "qlinear_pointwise", wrong_sums),
    ],
    ids=["another processor", "kernel gone", "other arguments", "other results"],
)
async def test_without_a_sound_kernel_models_keep_32_bits(
    where, name, changed, tmp_path, monkeypatch
):
    monkeypatch.setattr(where, name, changed, raising=False)
    monkeypatch.setattr(int8, "available", int8.available.__wrapped__)
    folder = tiny.save(tmp_path)
    target = connect(f"hf:{folder}", Options(config={"device": "cpu"}))
    (answer,) = await target.classify([Query("good film")])
    expected = tiny.logits(folder, "good film").softmax(0).tolist()
    assert target.facts.details["precision"] == "float32"
    assert list(answer.scores.values()) == pytest.approx(expected, abs=1e-6)
    assert int8.Int8Linear not in map(type, loading.load(folder).model.modules())


def test_the_installed_torch_still_has_the_kernel_on_x86():
    assert int8.available() == (torch.backends.cpu.get_cpu_capability() in {"AVX2", "AVX512"})


@settings(derandomize=True, deadline=None, max_examples=50)
@given(token_rows, st.integers(1, 40), st.sampled_from([None, 0, 7]))
def test_batches_keep_the_order_and_the_limit(rows, max_tokens, pad_id):
    def forward(batch):
        assert batch["input_ids"].numel() <= max_tokens or len(batch["input_ids"]) == 1
        assert pad_id is not None or batch["attention_mask"].all()
        return total(batch)

    result = Batcher(CPU, max_tokens, pad_id).run(forward, {"input_ids": rows})
    assert result.tolist() == [sum(row) for row in rows]


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS out of memory")])
def test_batches_shrink_after_running_out_of_memory_and_stay_small(error):
    sizes = []

    def forward(batch):
        sizes.append(len(batch["input_ids"]))
        if batch["input_ids"].numel() > 8:
            raise error
        return total(batch)

    batcher = Batcher(CPU, 1000, 0)
    assert batcher.run(forward, {"input_ids": [[1, 2]] * 16}).tolist() == [3] * 16
    assert sizes == [16, 8, 4, 4, 4, 4]
    with pytest.raises(RuntimeError):
        batcher.run(forward, {"input_ids": [[1] * 9]})


def test_each_core_gets_one_batch_and_other_threads_keep_all_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        seen = spread(CPU, lambda item: (item, torch.get_num_threads()), range(7))
        with ThreadPoolExecutor(1) as later:
            assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
    assert seen == [(item, 1) for item in range(7)]
