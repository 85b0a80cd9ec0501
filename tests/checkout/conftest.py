import pytest

from tests.checkout.apps import App


@pytest.fixture
def app(memd, root):
    return App.new(memd, root / "shop")
