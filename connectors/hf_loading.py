"""Load a transformers model quietly, from disk where it can, and never run code from the hub."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch

from auditor.connectors.base import SetupError

# Loading patches torch's globals, and transformers' lazy imports are not safe across threads.
_LOADING = threading.RLock()


class Pretrained(NamedTuple):
    tokenizer: Any
    model: Any
    untrained: list[str]
    """Parameters that the files lack, and that therefore hold random values."""


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def load(name: str, auto_class: str) -> Pretrained:
    """A hub model or a folder, on the CPU, as it was saved.

    `auto_class` names a class such as `AutoModel`.
    """
    with _LOADING, quiet():
        try:
            try:
                return _read(name, auto_class, local_files_only=True)
            except (OSError, ValueError):
                return _read(name, auto_class, local_files_only=False)
        except Exception as error:  # Each file format's library raises types of its own.
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            fix = (
                "Name a folder that save_pretrained wrote, for both model and tokenizer."
                if Path(name).exists() or name.startswith((".", "/"))
                else "Check the name and the connection; a private model needs HF_TOKEN."
            )
            raise SetupError(
                f'The model "{name}" cannot be loaded: {reason.rstrip(".")}. {fix}'
            ) from error


def follow_hub(name: str) -> None:
    """Make `load` get the hub's latest revision, so that an old copy is not audited in its place.

    Where the hub cannot be reached, the copy on disk is used, as transformers itself does.
    """
    if Path(name).exists():
        return
    with quiet(), suppress(Exception):  # `load` reports whatever is wrong.
        from huggingface_hub import hf_hub_download

        hf_hub_download(name, "config.json")


def _read(name: str, auto_class: str, **where: bool) -> Pretrained:
    import transformers

    if name.startswith((".", "/")) and not Path(name).is_dir():
        raise OSError("there is no such folder")
    model, info = getattr(transformers, auto_class).from_pretrained(
        name, dtype="auto", trust_remote_code=False, output_loading_info=True, **where
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **where)
    # Given no files, transformers builds a tokenizer that reads every word as unknown.
    if tokenizer.vocab_size <= len(tokenizer.all_special_ids) + 1:
        raise OSError("it has no tokenizer files (write them with tokenizer.save_pretrained)")
    return Pretrained(tokenizer, model.eval().requires_grad_(False), sorted(info["missing_keys"]))


@contextmanager
def quiet() -> Iterator[None]:
    """Keep the hub's and transformers' bars and advice off the screen, then restore them."""
    with _LOADING, warnings.catch_warnings(action="ignore"):
        from huggingface_hub.utils import logging as hub_logging
        from transformers.utils import logging

        levels = {log: log.get_verbosity() for log in (logging, hub_logging)}
        bars = logging.is_progress_bar_enabled()
        for log in levels:
            log.set_verbosity(logging.CRITICAL)
        logging.disable_progress_bar()
        try:
            yield
        finally:
            for log, level in levels.items():
                log.set_verbosity(level)
            if bars:
                logging.enable_progress_bar()
