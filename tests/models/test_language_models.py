"""Against the real models, with transformers' own full-precision result as the reference."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.edits import Edit, apply
from auditor.errors import InputError
from auditor.inference import fluency, gpt2, int8, loading, pretrained, similarity, word_embeddings
from auditor.inference.batches import Batcher
from auditor.inference.names import REVISIONS

SENTENCE = "The acting was really good, but the story felt slow to me."
LONG = " ".join(f"On day {day} we walked to the old harbour and ate fish." for day in range(80))


def edit(text, old, new, at=0):
    start = text.index(old, at)
    return Edit(start, start + len(old), new, "synonym", 1.0)


EDITS = [
    edit(SENTENCE, "good", "great"),
    edit(SENTENCE, "good", "photosynthesis"),
    edit(SENTENCE, "The", "Of"),
    edit(SENTENCE, "really ", ""),
    edit(SENTENCE, "felt slow", "seemed a bit slow"),
    edit(SENTENCE, "me", "my"),
]


@pytest.fixture(scope="module")
def log_likelihood():
    tokenizer, model, _ = pretrained.load(
        gpt2.MODEL, "AutoModelForCausalLM", revision=REVISIONS[gpt2.MODEL]
    )

    def per_token(text):
        ids = torch.tensor([tokenizer.bos_token_id, *tokenizer(text).input_ids])
        return model(ids[None]).logits[0, :-1].log_softmax(1).gather(1, ids[1:, None])

    return per_token


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["word ", "end. ", "\n", " ", "好", "。", "x" * 30]), max_size=400))
def test_passages_cover_the_text_and_stay_short(pieces):
    text = "".join(pieces)
    spans = similarity.passages(text)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(a[1] == b[0] for a, b in pairwise(spans))
    assert all(len(re.findall(r"[好。]|[a-z]+", text[a:b])) <= 360 for a, b in spans)


def test_passages_end_with_sentences():
    assert similarity.passages(SENTENCE) == [(0, len(SENTENCE))]
    assert all(LONG[:end].rstrip().endswith(".") for _, end in similarity.passages(LONG))


def test_similarity_is_that_of_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    reference = SentenceTransformer(
        similarity.MODEL, device="cpu", revision=REVISIONS[similarity.MODEL]
    )
    original, *edited = reference.encode([SENTENCE, *(apply(SENTENCE, [e]) for e in EDITS)])
    measured = similarity.Similarity(SENTENCE).of([(e,) for e in EDITS])
    assert measured == pytest.approx([float(original @ row) for row in edited], abs=0.01)


def test_similarity_does_not_depend_on_what_else_is_asked():
    if not similarity.encoder().exact:
        pytest.skip("floating-point kernels round by the size of the batch")
    together = similarity.Similarity(SENTENCE).of([(), *((e,) for e in EDITS)])
    assert together == [1.0, *(similarity.Similarity(SENTENCE).of([(e,)])[0] for e in EDITS)]


def test_an_edit_anywhere_in_a_long_text_is_seen_and_costs_one_passage(monkeypatch):
    embedded, embed = [], similarity.embed
    monkeypatch.setattr(
        similarity, "embed", lambda texts, _: embedded.extend(texts) or embed(texts)
    )
    first, last = edit(LONG, "harbour", "prison"), edit(LONG, "fish", "glass", len(LONG) - 9)
    a, b, both = similarity.Similarity(LONG).of([(first,), (last,), (first, last)])
    assert 0.98 < a < 0.9999
    assert 0.98 < b < 0.9999
    assert both == pytest.approx(a + b - 1)
    assert len(embedded) == 4


def test_an_edit_may_cross_from_one_passage_to_the_next(monkeypatch):
    embedded, embed = [], similarity.embed
    monkeypatch.setattr(
        similarity, "embed", lambda texts, _: embedded.extend(texts) or embed(texts)
    )
    edits = (edit(LONG, "old", "new"), edit(LONG, "fish. On day 3", "eels on day 3"))
    edits += (edit(LONG, "walked", "ran", edits[1].end),)
    assert similarity.Similarity(LONG).of([edits])[0] < 1
    before, after = embedded
    assert after == apply(before, edits)


def test_word_vectors_are_unit_rows_that_carry_meaning():
    good, great, awful, terrible, phrase, blank = word_embeddings.vectors(
        ["good", "great", "awful", "terrible", "very gooood", " "]
    )
    assert np.linalg.norm([good, phrase, blank], axis=1) == pytest.approx([1, 1, 0], abs=1e-5)
    assert awful @ terrible > awful @ great
    assert great @ good > great @ terrible


def test_perplexity_is_gpt2s(log_likelihood):
    texts = [SENTENCE, "slow the me to but good felt", "Thanks!"]
    expected = [math.exp(-log_likelihood(text).mean()) for text in texts]
    assert fluency.perplexities(texts) == pytest.approx(expected, rel=0.15)


def test_perplexity_reads_past_the_window(monkeypatch):
    text = f"{SENTENCE} {LONG[:150]}"
    (whole,) = fluency.perplexities([text])
    monkeypatch.setattr(gpt2, "WINDOW", 32)
    monkeypatch.setattr(gpt2, "OVERLAP", 24)
    parts, spoiled = fluency.perplexities([text, text + " zq xv kj"])
    assert parts == pytest.approx(whole, rel=0.25)
    assert spoiled > 1.5 * parts


def test_edit_gains_are_the_change_in_log_likelihood(log_likelihood, monkeypatch):
    before = log_likelihood(SENTENCE).sum()
    expected = [float(log_likelihood(apply(SENTENCE, [e])).sum() - before) for e in EDITS]
    assert np.corrcoef(fluency.edit_gains(SENTENCE, EDITS), expected)[0, 1] > 0.95
    monkeypatch.setattr(fluency, "FOLLOWING_TOKENS", 20)
    monkeypatch.setattr(gpt2, "TREE_NODES", 20)
    assert fluency.edit_gains(SENTENCE, EDITS) == pytest.approx(expected, abs=2)


def test_edit_gains_deep_in_a_long_text():
    edits = [edit(LONG, "walked", new, len(LONG) - 60) for new in ("went", "purple", "walked")]
    fitting, unfitting, same = fluency.edit_gains(LONG, edits)
    assert unfitting < fitting - 3
    assert same == 0


def test_without_8_bits_and_with_padding_as_on_a_gpu(log_likelihood, monkeypatch):
    monkeypatch.setattr(int8, "available", lambda: False)
    monkeypatch.setattr(Batcher, "on", lambda device, pad_id, **_: Batcher(device, 999, pad_id))
    monkeypatch.setattr(fluency, "language_model", loading.Lazy(gpt2.Gpt2))
    texts = [SENTENCE, "Thanks!"]
    expected = [math.exp(-log_likelihood(text).mean()) for text in texts]
    assert fluency.perplexities(texts) == pytest.approx(expected, rel=1e-3)
    fitting, unfitting = fluency.edit_gains(SENTENCE, EDITS[:2])
    assert unfitting < fitting - 5


def test_in_32_bits_with_all_tokens_the_prefix_tree_is_exact(log_likelihood, monkeypatch):
    monkeypatch.setattr(int8, "available", lambda: False)
    monkeypatch.setattr(gpt2, "COMMON_TOKENS", 50_257)
    monkeypatch.setattr(fluency, "FOLLOWING_TOKENS", 20)
    monkeypatch.setattr(fluency, "language_model", loading.Lazy(gpt2.Gpt2))
    before = log_likelihood(SENTENCE).sum()
    expected = [float(log_likelihood(apply(SENTENCE, [e])).sum() - before) for e in EDITS]
    assert fluency.edit_gains(SENTENCE, EDITS) == pytest.approx(expected, abs=0.01)


def test_odd_texts_get_numbers():
    odd = ["", " ", "a \ud800", "😀"]
    assert np.isfinite(fluency.perplexities(odd)).all()
    assert np.isfinite(similarity.embed(odd)).all()
    for text in odd:
        edits = [Edit(0, len(text), new, "case", 1.0) for new in ("", "so")]
        assert np.isfinite(fluency.edit_gains(text, edits)).all()
        assert np.isfinite(similarity.Similarity(text).of([(e,) for e in edits])).all()


def test_a_lazy_value_is_made_once_among_threads_and_again_after_release():
    lazy = loading.Lazy(object)
    with ThreadPoolExecutor(4) as pool:
        (first,) = set(pool.map(lambda _: lazy(), range(16)))
    lazy.release()
    assert lazy() is not first


def test_a_missing_model_is_a_one_line_input_error(tmp_path):
    with pytest.raises(InputError, match=r"^[^\n]*no such folder[^\n]*$"):
        loading.load(str(tmp_path / "absent"))
