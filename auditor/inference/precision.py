"""A faster copy of a classifier, in the lowest precision that its device and its weights bear."""

import copy
from collections import defaultdict
from contextlib import suppress
from math import ceil
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from auditor.inference import devices, int8, shortcuts
from auditor.inference.attention import ignore_padding
from auditor.inference.batches import Batcher, Encoded, select

PROBES = (
    "Not bad at all, really.",
    "The staff were rude and the room smelled of smoke.",
    "Ministers meet in Geneva on 3 May to discuss oil prices.",
    "omg best day ever!!!",
    "It does what it says, I suppose.",
    "Shut up and read the page first.",
    "going to the game tomorrow with my brother",
    "A slow, strange and quiet film.",
)
# Near the boundary, errors reach several times their mean on the probes.
CLOSE_CALL_ERRORS = 6
CLOSE_CALL_STEP = 0.125
MAX_CLOSE_CALL = 3.0
# In 8 bits the probes can all be lucky, while a margin near the boundary is off by over a logit.
MIN_8_BIT_STEPS = 10


class Runner(NamedTuple):
    """A model in one precision, with the way to batch for it."""

    model: Any
    batcher: Batcher
    precision: str
    close_call: float = 0.0
    """The margin, in logits, under which this precision is not trusted with the label."""

    def logits(self, encoded: Encoded) -> Tensor:
        """BART, T5 and their like take a batch only if its texts hold as many `</s>` each."""
        config = self.model.config
        if not config.is_encoder_decoder:
            return self.batcher.run(self._forward, encoded)
        groups = defaultdict(list)
        for row, ids in enumerate(encoded["input_ids"]):
            groups[ids.count(config.eos_token_id)].append(row)
        parts = [self.batcher.run(self._forward, select(encoded, rows)) for rows in groups.values()]
        order = torch.tensor([row for rows in groups.values() for row in rows])
        return torch.cat(parts)[order.argsort()]

    def _forward(self, batch: dict[str, Tensor]) -> Tensor:
        logits: Tensor = self.model(**batch, return_dict=True).logits
        return logits


def own_runner(model: Any, pad_id: int | None) -> Runner:
    """On a CPU it takes one text at a time: floating-point kernels round by the batch's size."""
    device = model.device
    batcher = Batcher(device, 1) if device.type == "cpu" else Batcher.on(device, pad_id)
    return Runner(model, batcher, str(model.dtype).removeprefix("torch."))


def fast_runner(own: Runner, pad_id: int | None, sample: Encoded, probes: Encoded) -> Runner:
    """A copy in lower precision, or `own` where none exists or its error is too large."""
    # Some architectures read their layers' weights directly, and cannot be converted.
    with suppress(AttributeError, RuntimeError, ValueError):
        if fast := _lower(own.model, pad_id, sample):
            errors = fast.logits(probes) - own.logits(probes)
            # A margin is the difference of two logits.
            margin = 2 * float(errors.abs().amax(1).mean()) * CLOSE_CALL_ERRORS
            if margin <= MAX_CLOSE_CALL:
                least = MIN_8_BIT_STEPS if fast.precision == "int8" else 1
                steps = max(least, ceil(margin / CLOSE_CALL_STEP))
                return fast._replace(close_call=steps * CLOSE_CALL_STEP)
    return own


def _lower(model: Any, pad_id: int | None, sample: Encoded) -> Runner | None:
    if model.device.type != "cpu":
        if model.dtype != torch.float32:
            return None
        half = devices.move(_twin(model), torch.float16)
        return Runner(half, Batcher.on(model.device, pad_id), "float16")
    if not int8.available():
        return None
    twin = _twin(model).float()
    bert_like = ignore_padding(twin)
    runner = Runner(twin, Batcher.on(model.device, pad_id, exact=bert_like), "int8")
    int8.quantize(twin, lambda: runner.logits(sample))
    if bert_like:
        shortcuts.end_with_first_token(twin)
        shortcuts.use_onednn(model)
    return runner


def _twin(model: Any) -> Any:
    """A copy whose parameters share the original's memory until they are converted."""
    shared = {id(old): nn.Parameter(old.data, requires_grad=False) for old in model.parameters()}
    return copy.deepcopy(model, shared)
