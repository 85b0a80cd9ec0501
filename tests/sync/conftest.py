import pytest

from tests.sync.members import Team


@pytest.fixture
def team(root):
    return Team(root)
