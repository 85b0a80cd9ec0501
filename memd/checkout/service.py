"""Holding records against the reader's own checkout."""

from memd.api.base import PlaceParams, ScopeParams
from memd.api.checkout import Checked, CheckParams, Finding
from memd.paths import Paths
from memd.search.reader import Caveats, no_caveats
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.stores.workplace import Workplace
from memd.timers import Timers


class Checkouts:
    def __init__(self, paths: Paths, stores: OpenStores, timers: Timers) -> None:
        self._paths, self._stores, self._timers = paths, stores, timers

    def start(self) -> None: ...

    def settle(self) -> None: ...

    def stop(self) -> None: ...

    def follow_config(self) -> None: ...

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None: ...

    def check(self, params: CheckParams) -> Checked:
        raise NotImplementedError

    def outdated(self, params: ScopeParams) -> list[Finding]:
        """For `tidy`, which also runs outside a repository."""
        return []

    def caveats_at(self, place: Workplace) -> Caveats:
        """On a hook's path, so it answers from what is known already."""
        return no_caveats

    def branch_fields(self, place: PlaceParams, store: Store) -> dict[str, object]:
        """Header keys for a record that is written from here. `None` removes a key."""
        return {}
