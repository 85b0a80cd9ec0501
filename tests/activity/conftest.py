from tests.sync.conftest import daemon  # noqa: F401
