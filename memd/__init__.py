"""Hands-off shared memory for teams that work with coding agents."""

from memd.api import VERSION as __version__
from memd.client import Client
from memd.errors import MemdError

__all__ = ["Client", "MemdError", "__version__"]
