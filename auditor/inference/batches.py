"""Run a model over tokenised texts in batches of like length."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from auditor.inference.cores import spread

Encoded = Mapping[str, Sequence[Sequence[int]]]
"""A tokenizer's output, unpadded: for `input_ids` and its like, one row for each text."""

# On a CPU a batch is fastest while its activations fit the cache; a GPU wants to be filled.
CPU_TOKENS = 384
GPU_TOKENS = 32_768


@dataclass
class Batcher:
    """Without `pad_id`, a batch holds texts of one exact length: padding cannot move a result."""

    device: torch.device
    max_tokens: int
    pad_id: int | None = None

    @classmethod
    def on(cls, device: torch.device, pad_id: int | None, *, exact: bool = False) -> "Batcher":
        """On a CPU only an `exact` model, whose results padding cannot move, is given any."""
        if device.type == "cpu":
            return cls(device, CPU_TOKENS, pad_id if exact else None)
        return cls(device, GPU_TOKENS, pad_id)

    def run(self, forward: Callable[[dict[str, Tensor]], Tensor], encoded: Encoded) -> Tensor:
        """One row of `forward`'s output for each text, in order, on the CPU."""
        lengths = [len(ids) for ids in encoded["input_ids"]]
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)

        def batches(rows: list[int]) -> Iterator[list[int]]:
            done = 0
            while done < len(rows):
                width = lengths[rows[done]]
                batch = rows[done : done + max(1, self.max_tokens // width)]
                if self.pad_id is None:
                    batch = [row for row in batch if lengths[row] == width]
                yield batch
                done += len(batch)

        @torch.inference_mode()
        def output(rows: list[int]) -> Tensor:
            tokens = len(rows) * lengths[rows[0]]
            try:
                if len(rows) == 1 or tokens <= self.max_tokens:
                    return forward(self._tensors(encoded, rows)).float().cpu()
            except RuntimeError as error:
                if len(rows) == 1 or not _out_of_memory(error):
                    raise
                self.max_tokens = tokens // 2
            return torch.cat([output(batch) for batch in batches(rows)])

        outputs = spread(self.device, output, list(batches(order)))
        return torch.cat(outputs)[torch.tensor(order).argsort()]

    def _tensors(self, encoded: Encoded, rows: list[int]) -> dict[str, Tensor]:
        lengths = np.array([len(encoded["input_ids"][row]) for row in rows])
        mask = np.arange(lengths[0]) < lengths[:, None]
        arrays = {"attention_mask": mask.astype(np.int64)}
        for key, column in encoded.items():
            fill = self.pad_id if key == "input_ids" else None
            arrays[key] = np.full(mask.shape, fill or 0, dtype=np.int64)
            arrays[key][mask] = [value for row in rows for value in column[row]]
        return {key: torch.from_numpy(array).to(self.device) for key, array in arrays.items()}


def select(encoded: Encoded, rows: list[int]) -> Encoded:
    return {key: [column[row] for row in rows] for key, column in encoded.items()}


def _out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA has a type for it. The other two messages are those of MPS and of the CPU.
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return said or isinstance(error, torch.OutOfMemoryError)
