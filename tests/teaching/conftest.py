import pytest

from tests.harness import repository
from tests.teaching.talk import Talk


@pytest.fixture
def app(root):
    return repository(root / "app")


@pytest.fixture
def talk(memd, app):
    return Talk(memd, app)
