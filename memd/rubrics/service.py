"""Finding rubrics, and approving their commands. The client runs a rubric's commands."""

import hashlib
import threading
from contextlib import suppress

from memd.api.base import ScopeParams
from memd.api.records import NameParams
from memd.api.rubrics import Rubric, RubricApproveParams, RubricItem, RubricListing
from memd.errors import InvalidInput, MemdError, NotFound
from memd.paths import Paths
from memd.records import state
from memd.records.files import is_record
from memd.records.names import fold, is_conflict_copy
from memd.records.record import stem_of
from memd.records.scan import scan
from memd.rubrics import checklists
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store

_APPROVALS_VERSION = 1


class Rubrics:
    def __init__(self, paths: Paths, stores: OpenStores) -> None:
        self._stores = stores
        self._approvals = paths.state / "approved-commands.json"
        self._approving = threading.Lock()

    def list_rubrics(self, params: ScopeParams) -> RubricListing:
        return {"rubrics": [rubric for _, _, rubric in self._rubrics(params)]}

    def get(self, params: NameParams) -> Rubric:
        if self._stores.is_id(params.name):
            return self._read(*self._stores.locate(params.name))
        known, wanted = self._rubrics(params), fold(params.name)
        named = [
            (store, rubric)
            for store, file, rubric in known
            if wanted in map(fold, (rubric["name"], *_spellings(file)))
        ]
        found = [r for store, r in named if not store.spec.is_global] or [r for _, r in named]
        if not found:
            ids = ", ".join(rubric["id"] for _, _, rubric in known[:20])
            remedy = f"There are: {ids}." if ids else "Put a checklist in a store's rubrics/."
            raise NotFound(f"There is no rubric {params.name!r} here. {remedy}")
        if len(found) > 1:
            ids = " or ".join(rubric["id"] for rubric in found)
            raise InvalidInput(f"{params.name!r} could be {ids}. Give the id.")
        return found[0]

    def approve(self, params: RubricApproveParams) -> None:
        """Lets a rubric run these commands, on this machine only."""
        with self._approving:
            new = {_fingerprint(params.id, command) for command in params.commands}
            state.save(self._approvals, _APPROVALS_VERSION, sorted(self._approved() | new))

    def _approved(self) -> set[str]:
        return state.load(self._approvals, _APPROVALS_VERSION, set[str]) or set()

    def _rubrics(self, params: ScopeParams) -> list[tuple[Store, str, Rubric]]:
        """From the disk, so that a rubric saved a moment ago is among them."""
        found = []
        for store in self._stores.scope(params):
            for file in sorted(scan(store.path, store.rules, checklists.FOLDER).files):
                if is_record(file) and not is_conflict_copy(file):
                    with suppress(MemdError, OSError):  # `status` names an unreadable record
                        found.append((store, file, self._read(store, file)))
        return found

    def _read(self, store: Store, file: str) -> Rubric:
        record, id = store.load(file)[1], store.index.id_of(file)
        if file in store.index.withheld:
            raise NotFound(f"The team has taken {id} back. `memd status` says more.")
        known = self._approved()
        items: list[RubricItem] = []
        for text, command, weight in checklists.items_in(record.body):
            approved = command is not None and _fingerprint(id, command) in known
            items.append({"text": text, "command": command, "weight": weight, "approved": approved})
        return {
            "id": id,
            "name": record.header.name,
            "description": record.header.description,
            "items": items,
        }


def _fingerprint(rubric: str, command: str) -> str:
    return hashlib.sha256(f"{rubric}\0{command}".encode()).hexdigest()


def _spellings(file: str) -> tuple[str, ...]:
    inner = file.removeprefix(f"{checklists.FOLDER}/")
    return file, inner, file.rpartition(".")[0], inner.rpartition(".")[0], stem_of(file)
