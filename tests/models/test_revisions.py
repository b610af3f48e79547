import re
import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants

from auditor.errors import InputError
from auditor.inference import loading, names, required


def test_every_default_model_is_pinned_to_a_commit():
    models = {name for key, name in vars(names).items() if key.isupper() and isinstance(name, str)}
    assert set(names.REVISIONS) == models
    assert all(re.fullmatch("[0-9a-f]{40}", commit) for commit in names.REVISIONS.values())


def test_offline_the_pinned_commit_loads_and_a_later_one_never_does(tmp_path, monkeypatch):
    files = [Path(required.model_file(names.ENCODER, name)) for name in required._FILES]
    model = tmp_path / f"models--{names.ENCODER.replace('/', '--')}"
    later = model / "snapshots" / ("0" * 40)
    later.mkdir(parents=True)
    for file in files:
        (later / file.name).symlink_to(file)
    (model / "refs").mkdir()
    (model / "refs/main").write_text(later.name)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="not whole on disk"):
        required.require_models([names.ENCODER])
    with pytest.raises(InputError, match="cannot be loaded"):
        loading.load(names.ENCODER)

    shutil.move(later, later.with_name(names.REVISIONS[names.ENCODER]))
    required.require_models([names.ENCODER])
    assert loading.load(names.ENCODER).token_ids(["good"]) == [[2204]]
