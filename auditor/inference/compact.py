"""Make a CPU model small and fast, in place."""

from typing import Any

import torch
from torch import Tensor, nn

from auditor.inference import int8
from auditor.inference.packing import pack


class HalfEmbedding(nn.Module):
    """The word table is most of what remains of a model once its linear layers have 8 bits."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = weight.detach().to(torch.float16, copy=True)

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight[ids].float()


def compact(model: Any, sample: dict[str, Tensor]) -> bool:
    """Returns whether the model was packed."""
    model.set_input_embeddings(HalfEmbedding(model.get_input_embeddings().weight))
    packed = pack(model) is not None
    int8.quantize(model.float(), lambda: model(**sample))
    # While one tensor points into the mapped file, all of the file stays in memory.
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = tensor.data.clone()
    return packed
