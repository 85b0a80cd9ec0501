"""Keeps `SSH_AUTH_SOCK` pointing at a live agent. Sync hands the environment to each job."""

import os
from pathlib import Path

from memd.api.daemon import SshAgent
from memd.paths import Paths
from memd.service import ssh_agent, ssh_hint
from memd.stores.open_stores import OpenStores


class SshAgentFinder:
    def __init__(self, paths: Paths, stores: OpenStores) -> None:
        self._paths, self._stores = paths, stores
        self._inherited = dict(os.environ)
        self._with_keys: Path | None = None

    def find(self) -> SshAgent:
        found = ssh_agent.choose(ssh_agent.candidates(self._paths, self._inherited))
        self._with_keys = None
        if found is None:
            return {"socket": None, "keys": 0}
        place, keys = found
        os.environ[ssh_hint.VARIABLE] = str(place)
        if keys:
            self._with_keys = place
        return {"socket": str(place), "keys": keys}

    def check(self) -> None:
        # Some agents ask to be unlocked when they are asked for their keys, so ask rarely.
        is_needed = any(store.spec.sync.remote for store in self._stores.all())
        if is_needed and not (self._with_keys and ssh_agent.is_listening(self._with_keys)):
            self.find()
