"""A faster copy of a classifier, in the lowest precision that its device and its weights bear."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from auditor.connectors import int8

# Encoders whose head reads the first token alone, and their list of layers.
_LAYERS = {
    "bert": "encoder.layer",
    "camembert": "encoder.layer",
    "distilbert": "transformer.layer",
    "electra": "encoder.layer",
    "roberta": "encoder.layer",
    "xlm-roberta": "encoder.layer",
}
_READ_EVERY_TOKEN = {"key", "value", "k_lin", "v_lin"}


class Lowered(NamedTuple):
    model: Any
    precision: str


def lower(model: Any, run_sample: Callable[[Any], object]) -> Lowered | None:
    """None where no lower precision is to be had. The model itself stays as it is."""
    if model.device.type != "cpu":
        return Lowered(_twin(model).half(), "float16") if model.dtype == torch.float32 else None
    if not int8.available():
        return None
    twin = _twin(model).float()
    int8.quantize(twin, lambda: run_sample(twin))
    if path := _LAYERS.get(model.config.model_type):
        for parent in list(twin.base_model.get_submodule(path)[-1].modules()):
            for name, layer in list(parent.named_children()):
                if isinstance(layer, int8.Int8Linear) and name not in _READ_EVERY_TOKEN:
                    parent.register_module(name, _FirstToken(layer))
    return Lowered(twin, "int8")


def _twin(model: Any) -> Any:
    """A copy whose parameters share the original's memory until they are converted."""
    shared = {id(old): nn.Parameter(old.data, requires_grad=False) for old in model.parameters()}
    return copy.deepcopy(model, shared)


class _FirstToken(nn.Module):
    """In the last layer only the first token's result is read, so it stands in for the rest."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, inputs: Tensor) -> Tensor:
        first: Tensor = self.layer(inputs[:, :1])
        return first.expand(-1, inputs.shape[1], -1)
