"""How a part of the product plugs into the daemon."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec

from memd.daemon.store import Store
from memd.protocol import Json

if TYPE_CHECKING:
    from memd.daemon.core import Core

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Params(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A method's parameters. They are validated before its handler runs."""


class Scoped(Params, kw_only=True):
    """The parameters that say which stores a call covers."""

    stores: list[str] | str | None = None
    cwd: str | None = None
    store_dir: str | None = None
    all: bool = False


def method(name: str) -> Callable[[Handler], Handler]:
    """Offers a feature's `handler(self, params)` on the socket. It runs on a thread of its own."""

    def mark(handler: Handler) -> Handler:
        handler.method_name = name  # type: ignore[attr-defined]
        return handler

    return mark


class Edit(NamedTuple):
    """A change to one file of a store. `None` stands for no file."""

    store: Store
    file: str
    old: bytes | None
    new: bytes | None


class ReviewItem(NamedTuple):
    key: str  # unique in its source, and different once the content is
    kind: str  # "write", "incoming" or "pattern"
    store: str
    file: str
    author: str | None
    old: bytes | None
    new: bytes | None


class ReviewSource(Protocol):
    """Something that holds changes back for `memd review`. An unknown key raises `NotFound`."""

    def pending(self) -> Sequence[ReviewItem]: ...

    def approve(self, key: str) -> None: ...

    def reject(self, key: str) -> None: ...


class AgentEvent(Params, kw_only=True):
    """Something that happened in an agent's conversation, in no agent's own format."""

    kind: Literal["start", "prompt", "tool_succeeded", "tool_failed", "reply", "end"]
    conversation: str
    agent: str = ""
    cwd: str | None = None
    store_dir: str | None = None
    source: str = ""  # of a start: startup, resume, clear, compact or fork
    text: str = ""  # the prompt, the tool's output or error, or the agent's reply
    tool: str = ""
    command: str | None = None  # of a shell tool
    file: str | None = None  # of a tool that edits a file
    interrupted: bool = False


class Feature:
    """Every hook is optional. Keep `__init__` and `start` quick: the socket opens after them."""

    def __init__(self, core: "Core") -> None:
        self.core = core

    def start(self) -> None:
        """All features exist, and the stores are open."""

    def stop(self) -> None:
        """The daemon is ending. The stores are still open."""

    def settle(self) -> None:
        """Returns once all that is on disk now is in this feature's indexes."""

    def configured(self) -> None:
        """The config or the set of stores may have changed. It also runs once, before `start`."""

    def store_closing(self, store: Store) -> None:
        """The store has left the config. Its files stay."""

    def store_changed(self, store: Store, changed: list[str], removed: list[str]) -> None:
        """Runs on the indexing thread, with its lock held: take note, and do the work elsewhere."""

    def store_status(self, store: Store) -> Json:
        """Keys to add to a store's part of `status`."""
        return {}

    def status(self) -> Json:
        """Keys to add to `status`."""
        return {}

    def agent_event(self, event: AgentEvent) -> str | None:
        """May give text for the agent's context. The agent is waiting, so be quick."""
        return None

    def hold(self, edit: Edit) -> str | None:
        """May keep an agent's edit for review instead of letting it happen: returns its id."""
        return None

    def edited(self, edit: Edit) -> Json:
        """An edit that was asked for has been made. Gives keys to add to the reply."""
        return {}
