"""The daemon"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import Method, NoParams, PlaceParams
from memd.api.code import CodeRootStatus
from memd.api.stores import StoreStatus
from memd.api.sync import Unsent

ModelState = Literal["off", "downloading", "loading", "ready", "failed"]


class ModelStatus(TypedDict):
    state: ModelState
    name: str
    detail: str | None
    pending: int


class Status(TypedDict):
    version: str
    protocol: int
    pid: int
    stores: list[StoreStatus]
    model: ModelStatus
    problems: list[str]
    config_problem: str | None  # the one of `problems` that says the config cannot be read
    questions: NotRequired[list[str]]  # those of `problems` that ask whose a store is
    code: list[CodeRootStatus]
    review: NotRequired[int]
    conflicts: NotRequired[int]
    held: NotRequired[int]
    invitation: NotRequired[str]


STATUS = Method(
    "status",
    PlaceParams,
    Status,
    "Describes the daemon, its stores and their problems. `review`, `conflicts` and `held` count "
    "what waits for a person. `invitation` tells of team memory at `cwd` that is not joined.",
)
SETTLE = Method(
    "settle",
    NoParams,
    type(None),
    "Returns once all that was on disk at the call is in every index and catalog, vectors "
    "included, unless the model has failed.",
)


class Stopped(TypedDict):
    pid: int
    unsent: NotRequired[list[Unsent]]


STOP = Method(
    "stop",
    NoParams,
    Stopped,
    "Tells the daemon to end. It first sends the last edits, for up to eight seconds.",
)


class SshAgent(TypedDict):
    socket: str | None
    keys: int


SSH_AGENT = Method(
    "ssh.agent", NoParams, SshAgent, "Looks for an ssh agent again, and says which is in use."
)
