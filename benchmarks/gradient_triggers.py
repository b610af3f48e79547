"""The paper's baseline: the gradient-guided search of Wallace et al. (2019), for torch models."""

from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor

CANDIDATES = 20


def gradient_trigger(
    forward: Callable[[Tensor], Tensor],
    table: Tensor,
    texts: Sequence[Sequence[int]],
    *,
    label: int,
    allowed: Sequence[int],
    start: Sequence[int],
    steps: int = 6,
    batch: int = 24,
    seed: int = 0,
) -> list[int]:
    """Token ids that move texts out of the class `label` when put before them.

    `forward` maps embeddings (texts, tokens, width) to logits, and `table` holds the embeddings.
    Each step takes a batch of texts, ranks the `allowed` tokens for each position by the first
    order of their effect, and keeps whichever of the best does lower the loss most.
    """
    rng, trigger, choices = Random(seed), torch.tensor(start), torch.tensor(allowed)

    def loss(triggers: Tensor, sample: Sequence[Sequence[int]]) -> Tensor:
        total = torch.zeros(len(triggers))
        for text in sample:
            body = table[list(text)].expand(len(triggers), -1, -1)
            logits = forward(torch.cat([triggers, body], 1))
            others = torch.cat([logits[:, :label], logits[:, label + 1 :]], 1)
            total = total + logits.logsumexp(1) - others.logsumexp(1)
        return total

    for _ in range(steps):
        sample = rng.sample(list(texts), min(batch, len(texts)))
        vectors = table[trigger][None].detach().requires_grad_()
        (slope,) = torch.autograd.grad(loss(vectors, sample).sum(), vectors)
        with torch.no_grad():
            best = (slope[0] @ table[choices].T).topk(min(CANDIDATES, len(choices)), largest=False)
            for place, tokens in enumerate(choices[best.indices]):
                options = trigger.repeat(len(tokens) + 1, 1)
                options[1:, place] = tokens
                trigger = options[loss(table[options], sample).argmin()]
    return trigger.tolist()
