import pytest


@pytest.fixture(autouse=True)
def _own_state(tmp_path_factory, monkeypatch):
    """No test touches the user's cache and ledger."""
    monkeypatch.setenv("AUDIT_STATE_DIR", str(tmp_path_factory.mktemp("state")))
