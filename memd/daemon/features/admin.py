"""The daemon itself: how it is doing, waiting for it, and ending it."""

import os

from memd.daemon.feature import Feature, Params, method
from memd.daemon.store import Store
from memd.protocol import PROTOCOL, VERSION, Json


class Admin(Feature):
    @method("status")
    def report(self, params: Params) -> Json:
        core = self.core
        problems = [*filter(None, [core.config_file.problem]), *core.store_problems]
        status = {
            "version": VERSION,
            "protocol": PROTOCOL,
            "pid": os.getpid(),
            "stores": [self.describe(store) for store in core.stores.values()],
            "model": core.embedder.status(),
            "problems": problems,
        }
        for feature in core.features:
            status |= feature.status()
        return status

    @method("settle")
    def wait_for_indexes(self, params: Params) -> None:
        self.core.rearrange()
        for store in self.core.stores.values():
            store.indexer.caught_up.wait()
            store.recover_late_words()
            store.reconcile()
        for feature in self.core.features:
            feature.settle()
        self.core.embedder.settle()

    @method("stop")
    def shut_down(self, params: Params) -> Json:
        self.core.stopping.set()
        return {"pid": os.getpid()}

    def describe(self, store: Store) -> Json:
        status = {
            "name": store.name,
            "path": str(store.path),
            "project": store.spec.project,
            "records": len(store.index.by_file),
            "indexing": store.indexer.backlog,
            "problems": store.problems(),
        }
        for feature in self.core.features:
            status |= feature.store_status(store)
        return status
