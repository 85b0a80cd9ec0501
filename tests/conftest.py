import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, settings

from memd import Client
from memd.daemon.schemas import schema_of
from tests.api.generate import methods
from tests.harness import MODELS, Home, clean_environment
from tests.local import Local
from tests.sync.members import Team

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_METHODS = methods()


class CheckedClient(Client):
    """Holds each result against its declaration, so that no key goes undeclared."""

    def call(self, method, /, **params):
        result = super().call(method, **params)
        if result != {}:
            msgspec.convert(result, schema_of(_METHODS[method].result))
        return result


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    if exitstatus and (seed := config.getoption("randomly_seed", None)):
        terminalreporter.write_line(f"--randomly-seed={seed} repeats this order of tests.")


@pytest.fixture
def root():
    """A scratch folder with a path short enough for a socket, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory(
        prefix="memd-", dir="/tmp", ignore_cleanup_errors=True
    ) as path:
        yield Path(path).resolve()


@pytest.fixture(autouse=True)
def throwaway_home(root, monkeypatch):
    """No test sees the real user's files, also when it runs memd's code in its own process."""
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(root / "tester"))
    monkeypatch.setenv("MEMD_HOME", str(root / "tester/memd"))
    monkeypatch.setenv("HF_HOME", MODELS)


@pytest.fixture
def make_home(root):
    """Makes users by name. Their daemons are stopped after the test."""
    with ExitStack() as stack:

        def make(name):
            home = Home(root / name, CheckedClient)
            stack.callback(home.stop)
            return home

        yield make


@pytest.fixture
def home(make_home):
    """A user whose daemon has not been started."""
    return make_home("home")


@pytest.fixture
def memd(home):
    """A user with a running daemon."""
    return home.start()


@pytest.fixture
def local(root):
    """Open stores in the test's own process, for a service that is tried without a daemon."""
    local = Local(root / "notes")
    yield local
    local.close()


@pytest.fixture
def team(root):
    """Teammates who sync through one remote, each without a daemon."""
    return Team(root)
