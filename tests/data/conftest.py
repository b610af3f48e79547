import gzip

import pytest

from auditor.data import load_dataset


@pytest.fixture
def load(tmp_path):
    def load(name, content, **columns):
        content = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return load_dataset(path, **columns)

    return load
