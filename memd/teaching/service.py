"""Catching what a person teaches an agent."""

from collections.abc import Sequence

from memd.api.conversations import AgentEventParams
from memd.paths import Paths
from memd.search.model import Model
from memd.stores.consent import Consent
from memd.stores.open_stores import OpenStores
from memd.stores.records import Records
from memd.stores.review import ReviewItem
from memd.stores.store import Store
from memd.timers import Timers


class Teachings:
    def __init__(
        self,
        paths: Paths,
        stores: OpenStores,
        records: Records,
        model: Model,
        consent: Consent,
        timers: Timers,
    ) -> None: ...

    def start(self) -> None: ...

    def settle(self) -> None: ...

    def stop(self) -> None: ...

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None: ...

    def see_event(self, event: AgentEventParams) -> str | None:
        """Gives the line that asks the agent to save a rule."""
        return None

    def waiting(self) -> Sequence[ReviewItem]:
        return []

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        return {}
