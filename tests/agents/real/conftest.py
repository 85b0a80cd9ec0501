import os

import pytest

from tests.agents.real import sandbox, shop
from tests.agents.real.drivers import DRIVERS

# Read before the fixtures clear memd's variables. An agent on PATH is somebody's own.
FOLDER = os.environ.get("MEMD_TEST_AGENTS")


@pytest.fixture
def make_agent(name):
    """Makes the agent that the test's parameter `name` names, in a project with records."""
    if not FOLDER:
        pytest.skip("MEMD_TEST_AGENTS names no folder of agents; see docs/development.md")
    obstacle = sandbox.obstacle()
    assert not obstacle, f"The agents run only in namespaces of their own: {obstacle}"

    def make(home):
        driver = DRIVERS[name](os.path.abspath(FOLDER), home, shop.make(home))
        driver.configure()
        home.start().settle()
        return driver

    return make


@pytest.fixture
def unconnected(make_agent, home):
    return make_agent(home)


@pytest.fixture
def agent(unconnected):
    return unconnected.connect()
