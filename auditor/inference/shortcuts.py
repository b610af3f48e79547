"""Ways to run a classifier on a CPU that save time and keep its precision."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from auditor.inference.int8 import Int8Linear

_BEFORE_ATTENTION = {"query", "key", "value", "q_lin", "k_lin", "v_lin"}


def use_onednn(model: nn.Module) -> None:
    """Torch's usual library for 32-bit products has half this one's speed on AMD processors."""
    for layer in model.modules():
        if type(layer) is nn.Linear and layer.weight.dtype == torch.float32:
            layer.forward = partial(_onednn_linear, layer.weight, layer.bias)  # type: ignore[method-assign]


def end_with_first_token(model: Any) -> None:
    """A BERT-like classifier reads only its last block's first token, so skip the other tokens."""
    base = model.base_model
    block = (getattr(base, "encoder", None) or base.transformer).layer[-1]
    for name, layer in block.named_modules():
        if isinstance(layer, Int8Linear) and name.rpartition(".")[2] not in _BEFORE_ATTENTION:
            layer.forward = partial(_first_token, layer.forward)  # type: ignore[method-assign]


def _onednn_linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    return nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()


def _first_token(forward: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    """The block adds the result to every token, and all but the first are then ignored."""
    return forward(inputs[:, :1])
