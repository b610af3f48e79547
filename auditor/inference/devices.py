"""Which device local models run on, and whose turn it is there.

Two threads on Apple's MPS abort the process, and one batch at a time bounds any GPU's memory.
Torch is imported only where a device is named or used, since a dry run may need none.
"""

import re
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from auditor.connectors.base import SetupError

if TYPE_CHECKING:
    import torch

for_targets: ContextVar[str | None] = ContextVar("device", default=None)
"""The `--device` of the audit that is opening its targets. It overrides a target's table."""

_TURN = threading.RLock()
_unused: list[list["torch.Tensor"]] = []


def find(name: str | None) -> "torch.device":
    """The named device, or else the best. Raises SetupError where this machine lacks it."""
    import torch

    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda", *cards] if cards and torch.cuda.is_available() else []
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name is None or name in present:
        return torch.device(name or present[0])
    known = re.fullmatch(r"cuda(:\d+)?|mps", name)
    cause = (
        f"torch {torch.__version__} finds no {name} here" if known else "no device has that name"
    )
    raise SetupError(f"{cause}. The device can be: {', '.join(present)}.")


def takes_turns(device: "torch.device") -> bool:
    return device.type != "cpu"


@contextmanager
def turn(device: "torch.device") -> Iterator[None]:
    """Hold this for all that touches the device. Load no model and wait for no thread inside."""
    if not takes_turns(device):
        yield
        return
    with _TURN:
        free_unused()
        yield


def free_in_turn(owner: object, tensors: Iterable["torch.Tensor"]) -> None:
    """Python frees in whichever thread drops the owner, so keep its tensors until a turn."""
    if kept := [tensor for tensor in tensors if takes_turns(tensor.device)]:
        weakref.finalize(owner, _unused.append, kept)


def move(model: Any, *to: "torch.device | torch.dtype") -> Any:
    """`model.to`, for a model that is then freed in turn. Call it in a turn."""
    model.to(*to)
    free_in_turn(model, [*model.parameters(), *model.buffers()])
    return model


def free_unused() -> None:
    if not _unused:
        return
    import torch

    with _TURN, torch.inference_mode():
        while _unused:
            for tensor in _unused.pop():
                # Its memory goes now, even if the owner's remains still hold it.
                tensor.set_()  # type: ignore[call-overload]
