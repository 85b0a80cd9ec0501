"""Conversations"""

from typing import Literal, TypedDict

from memd.api.base import Count, EditParams, Method, PlaceParams
from memd.api.records import Written

TurnKind = Literal["prompt", "reply", "tool_succeeded", "tool_failed"]


class AgentEventParams(PlaceParams):
    # `tool_started` is a call whose outcome is not known: before it runs, or in the background.
    kind: Literal["start", TurnKind, "tool_started", "end"]
    conversation: str
    agent: str = ""
    source: str = ""  # of a start: startup, resume, clear, compact or fork
    text: str = ""  # the prompt, the tool's output or error, or the agent's reply
    tool: str = ""
    command: str | None = None  # of a shell tool
    file: str | None = None  # of a tool that edits a file
    interrupted: bool = False
    files: list[str] | None = None  # all that a tool reads or edits; `command` need not be repeated
    change: str = ""  # of an edit: the lines of a unified diff, without the files' names
    parent: str = ""  # of a fork's start: the conversation that it goes on from
    subagent: str = ""  # the id of the subagent that starts, or whose event this is
    subagent_type: str = ""  # of a subagent's start, and of the call that spawns it
    task: str = ""  # of the call that spawns a subagent
    deadline: float | None = None


class AgentAnswer(TypedDict):
    text: str


AGENT_EVENT = Method(
    "agent.event",
    AgentEventParams,
    AgentAnswer,
    "Tells of an event in an agent's conversation, and gives text for its context. Records that "
    "are ready only after `deadline`, a Unix time, do not count as given.",
)


class ConversationsParams(PlaceParams):
    all: bool = False
    limit: Count = 20


class ConversationEntry(TypedDict):
    id: str
    agent: str
    cwd: str | None
    project: str | None
    title: str
    started: str
    updated: str
    turns: int


class ConversationListing(TypedDict):
    conversations: list[ConversationEntry]
    total: int


LIST = Method(
    "conversations.list",
    ConversationsParams,
    ConversationListing,
    "Lists the logged conversations of the project at `cwd`, newest first.",
)


class ConversationParams(PlaceParams):
    id: str | None = None


class Digest(ConversationEntry):
    digest: str


RESUME = Method(
    "conversations.resume",
    ConversationParams,
    Digest,
    "Gives a digest from which an agent can pick the work up. The start of an id is enough; "
    "without one, it takes the latest at `cwd`.",
    positional=("id",),
)


Moment = Literal["start", "prompt", "file", "failure"]
OWN_TOOL = "memd"


class GivenRecord(TypedDict):
    id: str
    why: Moment


class LoggedEvent(TypedDict):
    time: str
    kind: TurnKind
    text: str
    tool: str
    command: str | None
    file: str | None
    given: list[GivenRecord]


class LoggedConversation(Digest):
    events: list[LoggedEvent]


SHOW = Method(
    "conversations.show",
    ConversationParams,
    LoggedConversation,
    "Gives all that is logged of a conversation. Records that were `given` at no turn, as at the "
    "start or when a file was read, make an event of the tool `memd`.",
    positional=("id",),
)


class ConversationSaveParams(ConversationParams, EditParams):
    name: str | None = None
    store: str | None = None
    overwrite: bool = False


SAVE = Method(
    "conversations.save",
    ConversationSaveParams,
    Written,
    "Saves a conversation's digest as a record.",
    positional=("id",),
)
