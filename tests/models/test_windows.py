"""Windows's paths, on any system."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from auditor.connectors import allen_setup, connect
from auditor.connectors.base import SetupError


@pytest.mark.parametrize(("system", "python"), [("win32", "python.exe"), ("linux", "bin/python")])
def test_allennlp_is_installed_with_and_found_at_condas_python(
    system, python, tmp_path, monkeypatch
):
    commands = []
    monkeypatch.setattr(sys, "argv", ["allen_setup"])
    monkeypatch.setattr(allen_setup, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(allen_setup, "user_data_path", lambda _: tmp_path)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.run", lambda command, check: commands.append(command))
    allen_setup.main()
    create, install = commands
    assert tmp_path in create
    assert Path(install[0]) == allen_setup.default_interpreter() == tmp_path / python


@pytest.mark.parametrize("name", [r"C:\models\lost", "C:/models/lost", r"models\lost"])
def test_a_missing_folder_is_not_taken_for_a_hub_name(name):
    with pytest.raises(SetupError, match=r"no such folder.*save_pretrained"):
        connect(f"hf:{name}")
