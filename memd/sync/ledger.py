"""What memd remembers about a synced store between rounds. It is one file, replaced as a whole."""

import hashlib
from pathlib import Path
from types import ModuleType
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from memd.errors import StorageError
from memd.records.files import write_atomic

FORMAT = 1
LEDGER_FILE = "ledger"
PAUSED_FILE = "paused"  # beside a ledger whose folder was not followed for a while

Id = bytes  # of a git object, in hex
Mark = Literal["", "private", "personal", "generated"]


class Seen(Struct, frozen=True, array_like=True, gc=False):
    """A file as it was last read. While its stamp stays the same, it is not read again."""

    stamp: int
    id: Id
    mark: Mark = ""
    name: str = ""  # if it is not the file's
    secrets: dict[str, str] | None = None  # each kind by its fingerprint
    edit: tuple[str, int] | None = None  # who made this version and when, if history has it
    aliases: tuple[str, ...] = ()
    is_whole: bool = True  # so that the lack of a mark means something

    @property
    def names(self) -> tuple[str, ...]:
        """By which a catalog may link to it, beside its file's."""
        return (self.name, *self.aliases) if self.name else self.aliases


class FileChange(Struct, frozen=True, array_like=True, gc=False):
    """What a round does about one file. `None` stands for no file."""

    file: str
    ours: Id | None
    theirs: Id | None
    result: Id | None


class ChangeGroup(Struct, array_like=True):
    """The remote gets all of these changes or none, and the disk gets them in order."""

    changes: list[FileChange]
    sent: bool = False  # whether the round's commit holds it

    @property
    def outgoing(self) -> list[FileChange]:
        return [change for change in self.changes if change.result != change.theirs]

    @property
    def incoming(self) -> list[FileChange]:
        return [change for change in self.changes if change.result != change.ours]


class Intent(Struct):
    """A round that was begun, and of which it is not known yet how far it got."""

    commit: Id | None
    groups: list[ChangeGroup] = msgspec.field(name="moves")
    written: set[str] = set()


class Summary(Struct):
    """What the last round left undone."""

    unpushed: list[str] = []
    held: dict[str, str] = {}  # files that sync will not send, with the reason
    undecided: int = 0  # files in a hold, until --accept-deletions or --restore-deleted
    in_review: int = 0  # changes that wait in `memd review`
    warnings: list[str] = []
    open: list[str] = []  # files that a program has not finished writing
    withheld: list[str] = []  # files in a version that the remote has purged
    stopped: str = ""  # why nothing at all goes out
    attributes: dict[str, bytes] = {}  # the remote's `.gitattributes`, by folder


class Refused(Struct):
    id: Id | None  # the version; `None` for a deletion, and empty once the user has allowed it
    words: str  # the host's, without credentials


class Search(Struct):
    """How far the search for what the host refuses has got."""

    suspects: list[str] = []  # files that were refused together
    accused: list[str] = []  # files that must each be tried alone
    found: list[str] = []  # files that it has held
    misses: int = 0  # pushes that were refused
    has_sent: bool = False  # whether the host has taken any change


class Refusals(Struct):
    held: dict[str, Refused] = {}
    search: Search = msgspec.field(default_factory=Search)
    of_everything: int = 0  # pushes that the host has refused since it was seen to take no change


class Stored(Struct):
    format: int


class Ledger(Stored):
    format: int = FORMAT
    remote: str = ""  # the masked address and the branch; empty until the first fetch
    tip: Id | None = None
    forgets_since_ns: int = 0  # an earlier `memd forget` explains no absence
    serial: int = 0  # of the folder's bookmark
    judged: tuple[str, str | None, int] | None = None  # when the branch was last seen to be no code
    inspection: int = 0  # the version of the guards that made `seen`
    seen: dict[str, Seen] = {}
    marked: dict[str, tuple[Mark, tuple[str, ...]]] = {}  # private paths, with their names
    bases: dict[str, Id] = {}
    intent: Intent | None = None
    renames: dict[str, str] = {}  # ours that have not gone out, by their old name
    held_deletions: set[str] = set()  # and files that are held for going back
    went_back: dict[str, Id | None] = {}  # those of them that are there, with their true base
    meant: dict[str, Id] = {}  # old or empty versions that were asked for or accepted
    deliberate: set[str] = set()  # deletions that were asked for or accepted
    rewound: dict[str, Id | None] = {}  # held files, with their version where history forked
    owed: set[str] = set()  # acceptances that the next commit must record
    allowed: dict[str, set[str]] = {}  # by file: fingerprints of secrets and lines, and dead links
    hidden_lines: dict[str, str] = {}  # of catalogs, with the record that each is about
    verdicts: dict[str, bool] = {}  # on incoming changes, by their id
    purge: bool = False  # whether the private repository holds commits that the remote dropped
    is_joining: bool = False  # the bases are those of a first copy, which knew no history
    refusals: Refusals = msgspec.field(default_factory=Refusals)
    summary: Summary = msgspec.field(default_factory=Summary)

    def set_base(self, file: str, base: Id | None) -> None:
        """With `None`, the side that has the file seems to have just made it."""
        if base is None:
            self.bases.pop(file, None)
        else:
            self.bases[file] = base


_S = TypeVar("_S", bound=Stored)


def load(path: Path, kind: type[_S], codec: ModuleType = msgspec.msgpack) -> _S:
    """The stored value, or a fresh one if it is missing or broken. Sync recovers from that."""
    try:
        data = path.read_bytes()
        check_format(path, codec.decode(data, type=Stored).format)
        value: _S = codec.decode(data, type=kind)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeError):
        return kind(FORMAT)
    return value


def save(path: Path, value: Stored, codec: ModuleType = msgspec.msgpack) -> None:
    """Spares the disk if the file holds that value already."""
    data = codec.encode(value)
    if not path.exists() or path.read_bytes() != data:
        write_atomic(path, data, new_mode=0o600)


def check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise StorageError(
            f"{path} has format {found}, and this memd knows up to {FORMAT}. Upgrade memd."
        )


def blob_id(data: bytes) -> Id:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest().encode()


def id_of(data: bytes | None) -> Id | None:
    return None if data is None else blob_id(data)
