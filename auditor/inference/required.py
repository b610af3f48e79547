"""The language models that an audit needs, fetched before it spends."""

from collections.abc import Iterable
from pathlib import Path

from auditor.errors import InputError
from auditor.inference.names import REVISIONS

_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")


def require_models(models: Iterable[str]) -> None:
    """Loads nothing, and makes no request where all files are on disk. Raises InputError."""
    for model in models:
        for name in _FILES:
            model_file(model, name)


def model_file(model: str, name: str) -> str:
    """The path of a hub model's file, which is downloaded if it is missing or cut short."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = REVISIONS.get(model)
    cached = try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str) and _is_whole(Path(cached)):
        return cached

    from auditor.inference.pretrained import quiet

    try:
        with quiet():
            return hf_hub_download(
                model, name, revision=revision, force_download=isinstance(cached, str)
            )
    except Exception as error:  # The hub's client raises types of its own.
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"The language model {model} is not whole on disk, and its {name} cannot be "
            f"downloaded ({reason}). Allow a connection to the Hugging Face hub, or copy HF_HOME "
            "from a machine that has run these checks."
        ) from error


def _is_whole(path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    if path.suffix == ".json":
        # A file that was cut short lacks the brace that closes it, alone on its line or not.
        content = path.read_bytes().rstrip()
        return content.endswith(b"\n}" if content.startswith(b"{\n") else b"}")
    try:
        with safe_open(path, "numpy"):  # It compares the header with the file's length.
            return True
    except SafetensorError:
        return False
