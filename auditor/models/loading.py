"""The one place that loads the audit's own language models."""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from auditor.connectors.base import SetupError
from auditor.errors import InputError

if TYPE_CHECKING:
    import torch

T = TypeVar("T")


@dataclass(frozen=True)
class Loaded:
    """Call the model under `torch.inference_mode()`, with inputs on `device`."""

    tokenizer: Any
    model: Any
    device: "torch.device"
    packed: bool = False
    """Padding costs no time and changes no result."""

    def token_ids(self, texts: Sequence[str], *, special: bool = False) -> list[list[int]]:
        """Unpadded and uncut. `special` adds the model's start and end tokens."""
        # The tokenizer rejects lone surrogates, which JSON can carry.
        clean = [text.encode(errors="replace").decode() for text in texts]
        rows = self.tokenizer.backend_tokenizer.encode_batch_fast(clean, add_special_tokens=special)
        return [row.ids for row in rows]


def load(name: str, auto_class: str = "AutoModel") -> Loaded:
    """A hub model on the best device, with 8-bit linear layers on a CPU that has them."""
    from auditor.connectors import hf_loading, int8
    from auditor.models.compact import compact

    try:
        tokenizer, model, _ = hf_loading.load(name, auto_class)
    except SetupError as error:
        raise InputError(str(error)) from error
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.no_truncation()
    device = hf_loading.best_device()
    if device.type == "cpu" and int8.available():
        packed = compact(model, tokenizer(int8.SAMPLE, return_tensors="pt"))
        return Loaded(tokenizer, model, device, packed)
    return Loaded(tokenizer, model.to(device).float(), device)


class Lazy(Generic[T]):
    """A value that is made on the first call, once among all threads."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._value: T | None = None
        self._lock = threading.Lock()

    def __call__(self) -> T:
        with self._lock:
            if self._value is None:
                self._value = self._make()
                return_memory()
            return self._value

    def release(self) -> None:
        """Free the memory. The next call makes the value again."""
        with self._lock:
            self._value = None
        gc.collect()
        return_memory()


def return_memory() -> None:
    """glibc keeps the hundreds of megabytes that loading a model frees, until it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
