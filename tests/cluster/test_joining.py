"""What can be told without starting Ray."""

import importlib
import socket
import sys

import pytest

from auditor.errors import InputError


def test_without_ray_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "auditor.audits.cluster", raising=False)
    with pytest.raises(InputError, match=r"pip install '\.\[ray\]'"):
        importlib.import_module("auditor.audits.cluster")


@pytest.mark.parametrize("address", ["local", "", "127.0.0.1:port", "127.0.0.1:{closed}"])
def test_a_wrong_address_is_refused_before_ray_can_start_a_cluster(address, monkeypatch):
    ray = pytest.importorskip("ray")
    from auditor.audits.cluster import Cluster

    monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("Ray was started"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="ray start --head"):
            Cluster(address.format(closed=closed.getsockname()[1]))
