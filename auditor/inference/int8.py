"""8-bit linear layers whose answer for a token depends on that token alone.

Torch's own dynamic quantisation takes one scale for a whole batch, so a text's scores change with
its neighbours. Here each token has its own scale and the sums are integers, which makes a result
the same in any batch and with any number of threads. benchmarks/libraries.md compares libraries.
"""

import os
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn

# AVX2 adds pairs of products in 16 bits: 2 * 255 * 63 fits, and a wider weight would saturate.
WEIGHT_LEVELS = 63
INPUT_LEVELS = 255
MIN_WIDTH = 32
MIN_SAMPLE_ROWS = 16
BLOCK_ROWS = 256  # Converting a vocabulary's worth at once would double peak memory.
TINY = 1e-12

SAMPLE = (
    "The parcel came two days late, and honestly the box looked awful. Still, I love this little "
    "radio! @sam did you see the match?? lol #friday Shares of the company fell 4.5% on Monday "
    "after officials said that talks had failed. A warm, funny film, though its ending isn't "
    "earned. We waited an hour for cold soup; never again. Two children are playing near a lake."
)
"""Mixed prose that shows a layer which of its inputs run large."""


class Int8Linear(nn.Module):
    """`x @ weight.T + bias`, fitted to a sample of the layer's inputs.

    A few input channels of a transformer are tens of times larger than the rest and would use up
    the 8 bits. Each channel is centred, and part of its range moves into the weights, as in
    SmoothQuant (Xiao et al., 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, sample: Tensor) -> None:
        super().__init__()
        # oneDNN reads this when first used. It would keep a kernel for every number of rows, and
        # those small, lasting allocations fragment the heap by up to a gigabyte.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
        # Order statistics, unlike sums, come out the same with any number of threads.
        ranked = sample.flatten(0, -2).T.contiguous().sort().values
        self.centre = ranked[:, ranked.shape[1] // 2].clone()
        spread = ranked[:, -1] - ranked[:, 0]
        spread = spread.clamp(min=max(float(spread.median()), TINY))
        reach = torch.maximum(weight.amax(0), -weight.amin(0)).float()
        self.shrink = (reach.clamp(min=max(float(reach.median()), TINY)) / spread).sqrt()

        levels = torch.empty(weight.shape, dtype=torch.int8)
        self.scale, self.sums, self.bias = torch.empty(3, len(weight))
        for first in range(0, len(weight), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            scaled = weight[block] / self.shrink
            self.scale[block] = scale = scaled.abs().amax(1).clamp_(min=TINY) / WEIGHT_LEVELS
            levels[block] = scaled.div_(scale[:, None]).round_()
            self.sums[block] = scaled.sum(1) * scale
            self.bias[block] = weight[block].double() @ self.centre.double()
        if bias is not None:
            self.bias += bias
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = (inputs.reshape(-1, inputs.shape[-1]) - self.centre).mul_(self.shrink)
        low = rows.amin(1, keepdim=True)
        step = rows.amax(1, keepdim=True).sub_(low).div_(INPUT_LEVELS).clamp_(min=TINY)
        levels = rows.sub_(low).div_(step).round_().to(torch.uint8)
        out: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scale, self.zeros, None, 1.0, 0, torch.float32,
            "none", [], "",
        )  # fmt: skip
        torch.addcmul(self.bias, out, step, out=out).addcmul_(low, self.sums)
        return out.view(*inputs.shape[:-1], -1)


class DoubleLinear(nn.Module):
    """A small layer in 64 bits, where the order of the sum does not reach a 32-bit result."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = weight.double()
        self.bias = None if bias is None else bias.double()

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs.double(), self.weight, self.bias).float()


class _Pending(nn.Module):
    """Converts a layer on its first call, so later layers are fitted to what they will get."""

    def __init__(self, parent: nn.Module, name: str, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.install = partial(parent.register_module, name)
        self.tensors = weight.detach(), None if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        weight, bias = self.tensors
        small = min(weight.shape) < MIN_WIDTH or inputs[..., 0].numel() < MIN_SAMPLE_ROWS
        layer = DoubleLinear(weight, bias) if small else Int8Linear(weight, bias, inputs)
        self.install(layer)
        out: Tensor = layer(inputs)
        return out


def quantize(model: nn.Module, run_sample: Callable[[], object]) -> None:
    """Convert a CPU model's linear layers in place, while `run_sample` feeds it `SAMPLE`."""
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is nn.Linear:
                parent.register_module(name, _Pending(parent, name, layer.weight, layer.bias))
            elif type(layer).__name__ == "Conv1D":  # GPT-2's linear layer, stored transposed.
                weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
                parent.register_module(name, _Pending(parent, name, weight.T, bias))
    with torch.inference_mode():
        run_sample()


@cache
def available() -> bool:
    """Whether this processor has a fast 8-bit kernel, and this release of torch calls it rightly.

    The kernel is private to torch and may change, so it is tried on a product of known value.
    """
    if torch.backends.cpu.get_cpu_capability() not in {"AVX2", "AVX512"}:
        return False
    weight = torch.arange(MIN_WIDTH**2.0).sin().view(MIN_WIDTH, -1)
    try:
        error = Int8Linear(weight, None, weight)(weight) - weight @ weight.T
    except (AttributeError, RuntimeError, TypeError):
        return False
    return bool(error.abs().max() < 0.5)  # The products reach 16.
