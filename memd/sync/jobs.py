"""What the daemon and its worker say to each other: msgpack, each message after its length."""

from typing import IO, TYPE_CHECKING, Literal, Protocol

import msgspec
from msgspec import Struct, field

from memd.api.sync import Decision
from memd.config import SyncConfig
from memd.sync.addresses import masked
from memd.sync.ledger import Id, Seen, Summary
from memd.sync.schedule import PUSHES_A_MINUTE

if TYPE_CHECKING:  # it needs dulwich, which the daemon does without
    from memd.sync.git.failures import RemoteError

Restriction = Literal["ask", "block", "open"]  # open: a program is still writing to it


class Target(Struct, frozen=True):
    """A store, as far as the worker needs to know it."""

    state: str  # the folder of its ledger and its private repository
    root: str
    project: str | None
    remote: str
    config: SyncConfig
    inner_stores: frozenset[str] = frozenset()

    @property
    def address(self) -> str:
        """Tells one remote from another, whatever becomes of its password."""
        return f"{masked(self.remote)} {self.config.branch}"


class Decisions(Struct, frozen=True):
    deletions: Decision | None = None
    allow: tuple[str, ...] = ()  # files whose present secrets may go out
    verdicts: dict[str, bool] = {}


class RoundJob(Struct, tag=True):
    target: Target
    fetch: bool = True  # without it, the round goes by the last tip and sends nothing
    send: bool = True
    # Nothing changed on disk, so there is no work if this is the tip. Empty stands for no tip.
    unless_at: Id | None = None
    decisions: Decisions = Decisions()
    max_pushes: int = PUSHES_A_MINUTE  # in the search for a record that the host refuses


class Outcome(Struct):
    tip: Id | None = None
    error: str | None = None
    warning: str | None = None  # about its push, and true until the next one
    pause_seconds: float = 0.0  # as in `RemoteError`
    fetched: bool = False  # so an error is the push's
    pushes: int = 0  # whatever came of them
    history_follows: bool = False  # it only brought a first copy of the records
    skipped: bool = False  # by `unless_at`
    again: bool = False  # a file changed under the round
    untidy: bool = False  # the private repository wants its upkeep
    summary: Summary = field(default_factory=Summary)
    noticed: list[str] = []  # files whose content has changed since the last round, or by this one
    seen: dict[str, Seen | None] = {}  # what has changed of the ledger's `seen`
    is_partial: bool = False  # a first attempt has changed the ledger too

    @property
    def fetch_error(self) -> str | None:
        return None if self.fetched else self.error

    def note(self, failure: "RemoteError | None") -> None:
        """The first failure stands."""
        if failure and not self.error:
            self.error, self.pause_seconds = str(failure), failure.pause_seconds


class UpkeepJob(Struct, tag=True):
    target: Target


class CheckJob(Struct, tag=True):
    """Tries the remote, and changes nothing."""

    target: Target


class ReadJob(Struct, tag=True):
    target: Target
    blobs: list[Id]


class CodeJob(Struct, tag=True):
    """Asks whether a remote's branch holds code, before any store syncs with it."""

    remote: str
    branch: str
    project: str | None
    is_bound: bool  # else the project is merely where the user stands, perhaps in the memory itself
    timeout_seconds: float


Job = RoundJob | UpkeepJob | CheckJob | ReadJob | CodeJob


class Write(Struct, array_like=True):
    file: str
    old: Id | None
    new: bytes | None


class WriteReport(Struct):
    done: list[str] = []
    open: list[str] = []  # some program is writing to them
    failed: dict[str, str] = {}  # with the cause; a file that changed meanwhile is in none


class DaemonCallbacks(Protocol):
    """What a round asks of the daemon. Only the daemon writes to a store."""

    def restrictions(self, files: list[str]) -> dict[str, Restriction]: ...

    def requested(self, files: list[str], since_ns: int) -> list[str]:
        """Those of the files that memd was asked to delete, or to make what they are."""

    def write(self, groups: list[list[Write]]) -> WriteReport: ...


class Start(Struct):
    job: Job
    timeout_seconds: float
    environment: dict[bytes, bytes]


class AskRestrictions(Struct, tag=True):
    files: list[str]


class AskRequested(Struct, tag=True):
    files: list[str]
    since_ns: int


class AskWrite(Struct, tag=True):
    groups: list[list[Write]]


class Done(Struct, tag=True):
    result: msgspec.Raw
    retiring: bool = False  # the worker must get no other job


class Failed(Struct, tag=True):
    code: int
    message: str
    trace: str = ""
    retiring: bool = False


FromWorker = AskRestrictions | AskRequested | AskWrite | Done | Failed


def send(stream: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    stream.write(len(data).to_bytes(4, "big") + data)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    length = int.from_bytes(stream.read(4), "big")
    data = stream.read(length)
    if not length or len(data) < length:
        raise EOFError
    return data
