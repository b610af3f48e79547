"""The one place that loads the audit's own language models."""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from auditor.connectors.base import SetupError
from auditor.errors import InputError
from auditor.inference import devices, names

if TYPE_CHECKING:
    import torch

T = TypeVar("T")

_device: str | None = None
"""The latest audit's choice. It outlasts the audit, whose threads may still be working."""


@contextmanager
def on_device(name: str | None) -> Iterator[None]:
    """Run the audit's own models, and the `hf:` targets opened inside, on the named device."""
    global _device
    if name is not None:
        try:
            devices.find(name)
        except SetupError as error:
            raise InputError(f"--device is wrong: {error}") from None
    _device = name
    before = devices.for_targets.set(name)
    try:
        yield
    finally:
        devices.for_targets.reset(before)


@dataclass(frozen=True)
class Loaded:
    """Call the model under `torch.inference_mode()`, with inputs on `device`, in a turn there."""

    tokenizer: Any
    model: Any
    device: "torch.device"
    exact: bool = False
    """Padding changes no result."""

    def token_ids(self, texts: Sequence[str], *, special: bool = False) -> list[list[int]]:
        """Unpadded and uncut. `special` adds the model's start and end tokens."""
        # The tokenizer rejects lone surrogates, which JSON can carry.
        clean = [text.encode(errors="replace").decode() for text in texts]
        rows = self.tokenizer.backend_tokenizer.encode_batch_fast(clean, add_special_tokens=special)
        return [row.ids for row in rows]


def load(name: str, auto_class: str = "AutoModel", **options: Any) -> Loaded:
    """A hub model on the chosen device, with 8-bit linear layers on a CPU that has them."""
    import torch

    from auditor.inference import int8, pretrained
    from auditor.inference.attention import ignore_padding

    revision = names.REVISIONS.get(name)
    try:
        tokenizer, model, _ = pretrained.load(name, auto_class, revision=revision, **options)
    except SetupError as error:
        raise InputError(str(error)) from error
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.no_truncation()
    device = devices.find(_device)
    if device.type == "cpu" and int8.available():
        exact = ignore_padding(model.float())
        int8.quantize(model, lambda: model(**tokenizer(int8.SAMPLE, return_tensors="pt")))
        # While one tensor points into the mapped file, all of the file stays in memory.
        for tensor in (*model.parameters(), *model.buffers()):
            tensor.data = tensor.data.clone()
        return Loaded(tokenizer, model, device, exact)
    with devices.turn(device):
        return Loaded(tokenizer, devices.move(model, device, torch.float32), device)


class Lazy(Generic[T]):
    """A value made on the first call, once among all threads, and anew for another device."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._value: T | None = None
        self._device = _device
        self._lock = threading.Lock()

    def __call__(self) -> T:
        with self._lock:
            if self._value is None or self._device != _device:
                self._device, self._value = _device, None
                self._value = self._make()
                return_memory()
            return self._value

    def release(self) -> None:
        """Free the memory. The next call makes the value again."""
        with self._lock:
            self._value = None
        gc.collect()
        devices.free_unused()
        return_memory()


def return_memory() -> None:
    """glibc keeps the hundreds of megabytes that loading a model frees, until it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
