"""Sync, as the daemon schedules and offers it."""

from memd.daemon.feature import Feature
from memd.daemon.store import Store
from memd.protocol import Json


class Sync(Feature):
    def store_status(self, store: Store) -> Json:
        state: Json = {
            "state": "local",
            "error": None,
            "unpushed": 0,
            "last_success": None,
            "held": [],
        }
        return {"sync": state}


SYNC_FEATURES: tuple[type[Feature], ...] = (Sync,)
