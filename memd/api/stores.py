"""Stores"""

from typing import Literal, TypedDict

from memd.api.base import AbsolutePath, Method, Params, PlaceParams, StoreParams
from memd.api.sync import StoreSync

Catalog = Literal["auto", "index", "memory", "none"]


class StoreStatus(StoreSync):
    path: str
    project: str | None
    records: int
    indexing: int
    problems: list[str]
    watch_problem: str | None  # the one of `problems` that says the system has no watches left


class AddParams(PlaceParams):
    path: AbsolutePath
    name: str | None = None
    project: AbsolutePath | None = None
    remote: str | None = None
    branch: str | None = None
    catalog: Catalog | None = None


ADD = Method(
    "store.add",
    AddParams,
    StoreStatus,
    "Adds a folder, or changes its settings, and returns once it is keyword-searchable. A branch "
    "of code, such as that of the project at `cwd`, is refused.",
)


class RemoveParams(Params):
    name: str


class Removed(TypedDict):
    name: str
    path: str


REMOVE = Method(
    "store.remove", RemoveParams, Removed, "Takes a store out of the config. Its files stay."
)


class StoreSize(TypedDict):
    name: str
    records: int


class Reindexed(TypedDict):
    stores: list[StoreSize]


REINDEX = Method("reindex", StoreParams, Reindexed, "Builds the index again from the files.")


class AdoptParams(PlaceParams):
    # These come from the client: a service's daemon lacks the shell's variables.
    claude_config_dir: AbsolutePath | None = None
    bee_store_dir: AbsolutePath | None = None
    infer_variables: dict[str, str] | None = None
    dry_run: bool = False


AdoptAction = Literal["adopted", "present", "skipped", "failed"]


class FoundFolder(TypedDict):
    tool: str
    path: str
    project: str | None
    store: str | None
    records: int | None
    action: AdoptAction
    notes: list[str]


class Adopted(TypedDict):
    folders: list[FoundFolder]


ADOPT = Method(
    "adopt", AdoptParams, Adopted, "Makes stores of other tools' memory folders, where they are."
)
