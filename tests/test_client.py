import errno
import socket

import pytest

from memd import Client
from memd.errors import SocketDenied
from memd.paths import Paths
from memd.service.doctor_checks import run_checks


@pytest.mark.parametrize("step", ["__init__", "connect"])
def test_a_denied_socket_is_explained_and_starts_no_daemon(monkeypatch, step):
    def deny(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(socket.socket, step, deny)
    with pytest.raises(SocketDenied, match=r"sandbox.*MCP tools"):
        Client(autostart=True).status()
    paths = Paths.from_environment()
    assert not paths.state.exists()
    check = next(check for check in run_checks(paths) if check.name == "socket")
    assert "terminal" in check.remedy
