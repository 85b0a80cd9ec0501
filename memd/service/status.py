"""The daemon's status as seen from a folder."""

from memd.api.daemon import Status
from memd.client import Client
from memd.errors import InvalidInput


def status_at(cwd: str | None, timeout: float) -> Status:
    client = Client(timeout=timeout)
    try:
        return client.status(cwd=cwd)
    except InvalidInput:  # an older daemon, which may not be replaced, takes no `cwd`
        return client.status()
