import random

import pytest
import transformers

from auditor.connectors import connect
from auditor.connectors.base import Answer, FatalError, Options, Query, Refusal
from auditor.inference import precision
from auditor.inference.batches import GPU_TOKENS, Batcher
from tests.models import tiny

CPU = Options(config={"device": "cpu"})


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("kind", [*tiny.KINDS, *tiny.ENCODER_DECODERS])
async def test_texts_that_spell_special_tokens_get_transformers_own_answers(
    kind, padded, tmp_path, monkeypatch
):
    def as_on_a_gpu(model, pad_id, _):
        return precision.Runner(model, Batcher(model.device, GPU_TOKENS, pad_id), "float32")

    if padded:
        monkeypatch.setattr(precision, "_lower", as_on_a_gpu)
    monkeypatch.setattr(precision, "CLOSE_CALL_STEP", 1e-4)
    monkeypatch.setattr(precision, "CLOSE_CALL_ERRORS", 0.01)
    rng = random.Random(0)
    texts = ["good [SEP] film", "the bad film", "[SEP] [SEP] bad", "good film [PAD]"]
    texts += [" ".join(rng.choices(tiny.PIECES[:9], k=rng.randint(1, 4))) for _ in range(6)]
    folder = tiny.save(tmp_path, kind)
    answers = await connect(f"hf:{folder}", CPU).classify(list(map(Query, texts)))
    for text, answer in zip(texts, answers, strict=True):
        expected = tiny.logits(folder, text).softmax(0).tolist()
        assert list(answer.scores.values()) == pytest.approx(expected, abs=1e-5 if padded else 0.03)


async def test_a_special_token_that_the_model_lacks_spoils_no_other_text(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.save(tmp_path))
    tokenizer.add_tokens("<mask>", special_tokens=True)
    tokenizer.save_pretrained(tmp_path)
    results = await connect(f"hf:{tmp_path}", CPU).classify([Query("a <mask>"), Query("good")])
    assert [type(result) for result in results] == [Refusal, Answer]


async def test_a_tokenizer_that_never_gives_barts_end_token_ends_in_one_line(tmp_path):
    target = connect(f"hf:{tiny.save(tmp_path, 'bart', eos_token_id=4)}", CPU)
    with pytest.raises(FatalError, match="at least one <eos>"):
        await target.classify([Query("good")])
