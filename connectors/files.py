"""A model in one file."""

from hashlib import file_digest
from pathlib import Path

from auditor.connectors.base import SetupError


def model_file(name: str, example: str) -> tuple[Path, str]:
    """The file's path, and the hash that pins the model."""
    path = Path(name).expanduser().resolve()
    try:
        with path.open("rb") as file:
            return path, file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SetupError(
            f'"{name}" cannot be read ({error.strerror}). Name the model\'s file: {example}.'
        ) from None
