"""Load a transformers model quietly, from disk where it can, and never run code from the hub."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from auditor.connectors.base import SetupError

# Loading patches torch's globals, and transformers' lazy imports are not safe across threads.
_LOADING = threading.RLock()


class Pretrained(NamedTuple):
    tokenizer: Any
    model: Any
    untrained: list[str]
    """Parameters that the files lack, and that therefore hold random values."""


def load(name: str, auto_class: str, tokenizer_from: str = "", **options: Any) -> Pretrained:
    """A hub model or a folder, on the CPU, as it was saved.

    `auto_class` names a class such as `AutoModel`, whose `from_pretrained` gets the `options`.
    """
    read = partial(_read, name, auto_class, tokenizer_from or name, options)
    with _LOADING, quiet():
        try:
            try:
                return read(local_files_only=True)
            except (OSError, ValueError):
                return read(local_files_only=False)
        except Exception as error:  # Each file format's library raises types of its own.
            fix = (
                "Name a folder that save_pretrained wrote, for both model and tokenizer."
                if Path(name).exists() or _is_path(name)
                else "Check the name and the connection; a private model needs HF_TOKEN."
            )
            raise SetupError(
                f'The model "{name}" cannot be loaded: {reason(error)}. {fix}'
            ) from error


def reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".:") or type(error).__name__


def _is_path(name: str) -> bool:
    """It cannot be a hub name. The last two are Windows's."""
    return name.startswith((".", "/")) or "\\" in name or name[1:2] == ":"


def follow_hub(name: str) -> None:
    """Make `load` get the hub's latest revision, so that an old copy is not audited in its place.

    Where the hub cannot be reached, the copy on disk is used, as transformers itself does.
    """
    if Path(name).exists():
        return
    with quiet(), suppress(Exception):  # `load` reports whatever is wrong.
        from huggingface_hub import hf_hub_download

        hf_hub_download(name, "config.json")


def _read(
    name: str, auto_class: str, tokenizer_from: str, options: dict[str, Any], **where: bool
) -> Pretrained:
    import transformers

    if _is_path(name) and not Path(name).is_dir():
        raise OSError("there is no such folder")
    model, info = getattr(transformers, auto_class).from_pretrained(
        name, dtype="auto", trust_remote_code=False, output_loading_info=True, **options, **where
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        tokenizer_from, trust_remote_code=False, revision=options.get("revision"), **where
    )
    # Given no files, transformers builds a tokenizer that reads every word as unknown.
    if tokenizer.vocab_size <= len(tokenizer.all_special_ids) + 1:
        raise OSError("it has no tokenizer files (write them with tokenizer.save_pretrained)")
    untrained = [*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])]
    return Pretrained(tokenizer, model.eval().requires_grad_(False), sorted(untrained))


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
