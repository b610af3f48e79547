"""Attention that takes each text of a padded batch at its exact length.

A masked position changes how attention's sums round, and 8-bit layers magnify the difference.
Without it, a text's result is the same in any batch, so texts of all lengths can share one.
"""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_NAME = "unpadded"
_BERT_LIKE = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}


def ignore_padding(model: Any) -> bool:
    """Give the model this attention if it is a plain encoder, and say whether it is one."""
    from transformers import AttentionInterface, AttentionMaskInterface

    if model.config.model_type not in _BERT_LIKE or getattr(model.config, "is_decoder", False):
        return False
    AttentionInterface.register(_NAME, _attend)
    AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
    model.set_attn_implementation(_NAME)
    return True


def _attend(
    _: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    texts, heads, width, size = query.shape
    lengths = [width] * texts if mask is None else mask[:, 0, 0].sum(1).tolist()
    out, first = torch.zeros(texts, width, heads, size, dtype=query.dtype), 0
    for length, same in groupby(lengths):
        rows = slice(first, first := first + len(list(same)))
        asked, keys, values = (part[rows, :, :length] for part in (query, key, value))
        attended = scaled_dot_product_attention(asked, keys, values, scale=options.get("scaling"))
        out[rows, :length] = attended.transpose(1, 2)
    return out, None
