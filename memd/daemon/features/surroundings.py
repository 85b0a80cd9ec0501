"""What can change around a daemon that runs for weeks: its socket, and the user's ssh agent."""

import os
from pathlib import Path

import structlog

from memd.daemon.feature import Feature, Params, method
from memd.protocol import Json
from memd.service import ssh_agent

log = structlog.get_logger()

_SOCKET_SECONDS = 3
_AGENT_SECONDS = 30


class SocketGuard(Feature):
    """Ends a daemon that nobody can reach, since its lock would keep the next one from starting.

    That happens when someone deletes the socket, or systemd puts its own in the place.
    """

    def start(self) -> None:
        self._ours = self._identity()
        if self._ours is not None:
            self.core.every(_SOCKET_SECONDS, self._check)

    def _check(self) -> None:
        if self._identity() != self._ours:
            log.warning("the socket is gone or replaced, so the daemon ends")
            self.core.stopping.set()

    def _identity(self) -> int | None:
        try:
            return self.core.paths.socket.stat().st_ino
        except FileNotFoundError:
            return None


class SshAgent(Feature):
    """Keeps `SSH_AUTH_SOCK` pointing at a live agent. Sync hands the environment to each job."""

    def start(self) -> None:
        self._inherited = dict(os.environ)
        self._agent: tuple[Path, int] | None = None
        self._find()
        self.core.every(_AGENT_SECONDS, self._check)

    @method("ssh.agent")
    def report(self, params: Params) -> Json:
        """Looks again, and says which agent is in use."""
        self._find()
        place, keys = self._agent or (None, 0)
        return {"socket": place and str(place), "keys": keys}

    def _check(self) -> None:
        # Some agents ask to be unlocked when they are asked for their keys, so ask rarely.
        if any(store.spec.sync.remote for store in self.core.stores.values()):
            place, keys = self._agent or (None, 0)
            if not (place and keys and ssh_agent.is_listening(place)):
                self._find()

    def _find(self) -> None:
        self._agent = ssh_agent.choose(ssh_agent.candidates(self.core.paths, self._inherited))
        if self._agent:
            os.environ[ssh_agent.VARIABLE] = str(self._agent[0])
