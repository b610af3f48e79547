"""Run a BERT-like encoder on texts of any lengths at once, with no work spent on padding.

The linear layers take the real tokens of all texts as one matrix, and attention takes each text
at its exact length. A text's result is therefore the same whatever it is packed with.
"""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

_BERT_LIKE = {"bert", "camembert", "electra", "roberta", "xlm-roberta"}


class _Layer(nn.Module):
    """One encoder layer, made of the original's parts."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention = layer.attention
        if hasattr(layer, "ffn"):  # DistilBERT
            parts = attention.q_lin, attention.k_lin, attention.v_lin
            self.mix, self.mix_norm = attention.out_lin, layer.sa_layer_norm
            self.feed = nn.Sequential(layer.ffn.lin1, layer.ffn.activation, layer.ffn.lin2)
            self.feed_norm = layer.output_layer_norm
        else:
            parts = attention.self.query, attention.self.key, attention.self.value
            self.mix, self.mix_norm = attention.output.dense, attention.output.LayerNorm
            self.feed = nn.Sequential(layer.intermediate, layer.output.dense)
            self.feed_norm = layer.output.LayerNorm
        self.project = nn.Linear(1, 1, device="meta")
        self.project.weight = nn.Parameter(torch.cat([part.weight for part in parts]))
        self.project.bias = nn.Parameter(torch.cat([part.bias for part in parts]))

    def forward(self, tokens: Tensor, lengths: list[int], heads: int, first_only: bool) -> Tensor:
        runs = [(len(list(same)), length) for length, same in groupby(lengths)]
        blocks = self.project(tokens).split([count * length for count, length in runs])
        attended = []
        for (count, length), block in zip(runs, blocks, strict=True):
            query, key, value = block.view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            out = nn.functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
            attended.append((out[:, :1] if first_only else out).reshape(-1, tokens.shape[1]))
        if first_only:
            tokens = tokens[torch.tensor([0, *lengths[:-1]]).cumsum(0)]
        tokens = self.mix_norm(self.mix(torch.cat(attended)).add_(tokens))
        result: Tensor = self.feed_norm(self.feed(tokens).add_(tokens))
        return result


class PackedLayers(nn.Module):
    """Stands in for all of an encoder's layers."""

    def __init__(self, layers: nn.ModuleList, heads: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(layer) for layer in layers)
        self.heads = heads
        self.first_only = False
        """Finish only each text's first token, which is all that a classification head reads."""

    def forward(self, states: Tensor, attention_mask: Tensor | None, *_: Any, **__: Any) -> Tensor:
        if attention_mask is None:
            real = torch.ones(states.shape[:2], dtype=torch.bool)
        else:  # Either boolean or additive.
            seen = attention_mask[:, 0, 0]
            real = seen if seen.dtype == torch.bool else seen == 0
        tokens, lengths = states[real], real.sum(1).tolist()
        for layer in self.layers:
            first_only = self.first_only and layer is self.layers[-1]
            tokens = layer(tokens, lengths, self.heads, first_only)
        if self.first_only:
            return tokens[:, None]
        return torch.zeros_like(states).index_put_((real,), tokens)


def pack(model: Any) -> PackedLayers | None:
    """Replace the model's layers, if it is of a known kind. Its embeddings and head stay."""
    config = model.config
    if config.model_type == "distilbert":
        stack = model.base_model.transformer
    elif config.model_type in _BERT_LIKE and not config.is_decoder:
        stack = model.base_model.encoder
    else:
        return None
    packed = PackedLayers(stack.layer, config.num_attention_heads)
    stack.layer = nn.ModuleList([packed.requires_grad_(False)])
    return packed
