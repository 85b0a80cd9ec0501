"""Telling the daemon of a shell's ssh agent, through a link in the state folder.

Without pathlib, since a hook does so at each conversation's start.
"""

import os
from contextlib import suppress

VARIABLE = "SSH_AUTH_SOCK"
LINK = "ssh-agent"


def leave_hint(state: str | os.PathLike[str]) -> None:
    agent, link = os.environ.get(VARIABLE, ""), os.path.join(state, LINK)
    if os.path.isabs(agent) and os.path.exists(agent):
        with suppress(OSError):
            os.makedirs(state, mode=0o700, exist_ok=True)
            if os.path.lexists(link):
                os.unlink(link)
            os.symlink(agent, link)
