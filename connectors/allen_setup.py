"""Create the environment in which AllenNLP archives run, with micromamba, mamba or conda."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_data_path

_CONDA_PACKAGES = ("python=3.10", "pytorch=1.12.*=cpu*", "torchvision=0.13.*=cpu*", "numpy<1.24")
# Left free, numpy resolves to 2, with which spaCy's compiled parts fail to import.
_PIP_PACKAGES = ("allennlp==2.10.1", "numpy==1.23.5")


def default_interpreter() -> Path:
    return _interpreter_in(_default_folder())


def _default_folder() -> Path:
    return user_data_path("text-auditor-allennlp")


def _interpreter_in(folder: Path) -> Path:
    """On Windows conda puts it at the top, where a venv has it under Scripts."""
    return folder / ("python.exe" if sys.platform == "win32" else "bin/python")


def main() -> None:
    default = _default_folder()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=default, help=f"default: {default}")
    folder = parser.parse_args().folder.absolute()
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        parser.error("this needs micromamba, mamba or conda on the PATH. Install one.")
    python = str(_interpreter_in(folder))
    create = [conda, "create", "-y", "-p", folder, "--override-channels", "-c", "conda-forge"]
    try:
        if not folder.exists() or not any(folder.iterdir()):
            subprocess.run([*create, *_CONDA_PACKAGES, "pip"], check=True)
        elif not (folder / "conda-meta").is_dir():  # conda would empty it.
            parser.error(f"{folder} holds other files. Name a new folder.")
        install = [python, "-m", "pip", "install", "--prefer-binary", *_PIP_PACKAGES]
        subprocess.run(install, check=True)
    except (subprocess.CalledProcessError, OSError):
        sys.exit(f"The installation failed, as shown above. Remove {folder} to start again.")
    print(
        "AllenNLP is ready." + ("" if folder == default else f" Set AUDIT_ALLENNLP_PYTHON={python}")
    )


if __name__ == "__main__":
    main()
