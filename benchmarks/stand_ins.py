"""Models of the real shapes with random weights, for timing on a machine with no connection."""

import json
from itertools import permutations
from pathlib import Path
from random import Random
from typing import Any

import torch
import transformers as hf
import wordfreq
from tokenizers import ByteLevelBPETokenizer

from auditor.checks.triggers import gibbs
from auditor.data import load_dataset
from auditor.inference import devices, gpt2, similarity
from auditor.inference.names import REVISIONS
from auditor.inference.precision import CLOSE_CALL_STEP, MIN_8_BIT_STEPS
from auditor.inference.pretrained import quiet

MARGIN_SPREAD = 8
"""In logits; about that of a fine-tuned classifier."""
CLOSE_SHARE = 0.05
_END = "<|endoftext|>"


def texts(count: int) -> list[str]:
    """Two texts of the bundled sample each: about 36 tokens."""
    pairs = list(permutations([example.text for example in load_dataset("sample").examples], 2))
    return [" ".join(pair) for pair in Random(0).sample(pairs, count)]


def write_texts(path: Path, count: int) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts(count)))
    return path


def write_classifier(folder: Path, *, balanced: bool) -> Path:
    """BERT-base. Its head splits `texts` in halves, or else makes one in twenty a close call.

    Random weights tell texts apart by less than 8 bits resolve, so on a CPU the balanced one keeps
    its own precision.
    """
    torch.manual_seed(0)
    tokenizer = _word_pieces()
    config = hf.BertConfig(initializer_range=0.04 if balanced else 0.02)
    model = hf.BertForSequenceClassification(config).eval()
    with torch.no_grad():
        logits = model(**tokenizer(texts(40), padding=True, return_tensors="pt")).logits
        margins, head = logits[:, 1] - logits[:, 0], model.classifier
        if balanced:
            head.weight *= MARGIN_SPREAD / margins.std()
            head.bias[0] = margins.median() * MARGIN_SPREAD / margins.std()
        else:
            steps = MIN_8_BIT_STEPS if devices.find(None).type == "cpu" else 1
            head.bias[1] = steps * CLOSE_CALL_STEP - margins.quantile(CLOSE_SHARE)
    _save(folder, model, tokenizer)
    return folder


def write_language_models(cache: Path) -> Path:
    """The audit's own three, in a folder for `HF_HUB_CACHE`."""
    torch.manual_seed(0)
    small = {"hidden_size": 384, "intermediate_size": 1536}
    pieces = _word_pieces()
    for name, model, tokenizer in (
        (gpt2.MODEL, hf.GPT2Model(hf.GPT2Config()), _byte_pairs()),
        (similarity.MODEL, hf.BertModel(hf.BertConfig(num_hidden_layers=6, **small)), pieces),
        (gibbs.MODEL, hf.DistilBertForMaskedLM(hf.DistilBertConfig()), pieces),
    ):
        root = cache / f"models--{name.replace('/', '--')}"
        _save(root / "snapshots" / REVISIONS[name], model, tokenizer)
    return cache


def _save(folder: Path, model: Any, tokenizer: Any) -> None:
    with quiet():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def _word_pieces() -> Any:
    words = [word for word in wordfreq.top_n_list("en", 30_000) if word.isalpha()]
    marks = [start + chr(code) for code in range(33, 127) for start in ("", "##")]
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *marks, *words])
    return hf.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)})


def _byte_pairs() -> Any:
    words = wordfreq.top_n_list("en", 40_000)
    forms = [f" {word}{f'.{word.title()}' * (rank < 1000)}" for rank, word in enumerate(words)]
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(
        (form * (1 + 40_000 // (rank + 10)) for rank, form in enumerate(forms)),
        vocab_size=hf.GPT2Config().vocab_size,
        min_frequency=1,
        show_progress=False,
        special_tokens=[_END],
    )
    return hf.PreTrainedTokenizerFast(tokenizer_object=learner._tokenizer, bos_token=_END)
