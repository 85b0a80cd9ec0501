"""Hands-off shared memory for teams that work with coding agents."""

from memd.client import Client
from memd.errors import MemdError
from memd.protocol import VERSION as __version__

__all__ = ["Client", "MemdError", "__version__"]
