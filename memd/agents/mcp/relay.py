"""The process that an agent starts. It passes messages to the host, and runs the tools."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import NoReturn

from memd.agents.mcp.link import Link
from memd.agents.mcp.openings import Openings
from memd.api import Json
from memd.errors import InvalidRequest, MemdError
from memd.paths import Paths

_HOSTS_PER_REQUEST = 3
_FAREWELL_SECONDS = 5
_CHECK_SECONDS = 1
_HANDSHAKE_ID = "memd-relay-handshake"


def serve(folder: str, follow_roots: bool) -> NoReturn:
    """Runs until standard input closes.

    The tools use the stores of `folder`, or with `follow_roots` those of the client's own folder.
    """
    signal.signal(signal.SIGTERM, _end_at_once)
    with suppress(BrokenPipeError, KeyboardInterrupt):
        Relay(Paths.from_environment(), folder, follow_roots).run()
    os._exit(0)  # Python's own exit fails while a thread reads standard input


def _end_at_once(*_: object) -> NoReturn:
    # Codex waits up to 2 s for its server's process group to go, but reaps the server only after
    # that, and a zombie keeps its group alive. So the zombie must be in another group.
    with suppress(OSError):
        os.setpgid(0, os.getpgid(os.getppid()))
    os._exit(0)


class _Request:
    """One that the agent awaits an answer to."""

    def __init__(self, text: str, message: Json, question: str | None) -> None:
        self.text, self.message, self.question = text, message, question
        self.hosts_lost = 0
        self.has_run = False
        self.outcome: Json | None = None

    def as_handshake(self) -> str | None:
        """If it is `initialize`: the same under an id of the relay's own, for any host to hear."""
        if self.message["method"] != "initialize":
            return None
        return json.dumps(self.message | {"id": _HANDSHAKE_ID})


class Relay:
    """A new host is sent the handshake and the open requests again, but no tool runs twice.

    Other threads only add to `_steps`, so nothing needs a lock.
    """

    def __init__(self, paths: Paths, folder: str, follow_roots: bool) -> None:
        self._paths, self._folder, self._follow_roots = paths, folder, follow_roots
        self._openings = Openings(paths.cache)
        self._steps: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._open: dict[str, _Request] = {}
        self._handshake: str | None = None
        self._link: Link | None = None
        self._deadline: float | None = None

    def run(self) -> None:
        threading.Thread(target=self._read_input, daemon=True).start()
        while self._deadline is None:
            self._next_step()()
        with suppress(Empty):  # a script may close its end, and still read the answers
            while self._open:
                self._steps.get(timeout=max(0, self._deadline - time.monotonic()))()

    def _next_step(self) -> Callable[[], None]:
        while self._open and self._link:
            with suppress(Empty):
                return self._steps.get(timeout=_CHECK_SECONDS)
            self._link.end_if_stopped()
        return self._steps.get()

    def _read_input(self) -> None:
        try:
            for line in sys.stdin.buffer:
                self._steps.put(partial(self._from_agent, line.decode(errors="replace")))
        finally:
            self._steps.put(self._wind_up)

    def _wind_up(self) -> None:
        self._deadline = time.monotonic() + _FAREWELL_SECONDS

    def _from_agent(self, text: str) -> None:
        match message := _parsed(text):
            case {"method": str(), "id": id} if type(id) in (int, str):
                self._take(_Request(text, message, self._openings.question(message)))
                return
            case {"method": "notifications/cancelled", "params": {"requestId": id}}:
                self._open.pop(str(id), None)
        self._host().send("message", text=text)

    def _take(self, request: _Request) -> None:
        id = request.message["id"]
        if str(id) in self._open:
            _refuse(id, InvalidRequest("A request with this id is not answered yet."))
        elif request.question and (result := self._openings.recall(request.question)):
            _say(json.dumps({"jsonrpc": "2.0", "id": id, "result": result}) + "\n")
            host = self._host()  # it starts now, to be ready for the first call
            if handshake := request.as_handshake():
                self._handshake = handshake
                host.send("message", text=handshake)
        else:
            self._open[str(id)] = request
            self._host().send("message", text=request.text)

    def _host(self) -> Link:
        if self._link is None:
            self._link = Link(
                self._paths,
                self._follow_roots,
                lambda frame: self._steps.put(partial(self._from_host, frame)),
            )
            if self._handshake:
                self._link.send("message", text=self._handshake)
        return self._link

    def _from_host(self, frame: Json | None) -> None:
        if frame is None:
            self._replace_host()
        elif frame["kind"] == "message":
            self._pass_on(frame["text"])
        elif frame["kind"] == "run" and (request := self._open.get(frame["id"])):
            self._run(request, frame["roots"])

    def _replace_host(self) -> None:
        """With no open request, the next one will."""
        self._link = None
        for id, request in list(self._open.items()):
            request.hosts_lost += 1
            if request.hosts_lost < _HOSTS_PER_REQUEST:
                self._host().send("message", text=request.text)
                continue
            del self._open[id]
            effect = "It may have taken effect" if request.has_run else "Nothing was done"
            cause = f"memd's MCP host ended {request.hosts_lost} times during this request."
            _refuse(request.message["id"], MemdError(f"{cause} {effect}."))

    def _pass_on(self, text: str) -> None:
        message = _parsed(text)
        id = None if "method" in message else message.get("id")
        if id == _HANDSHAKE_ID:
            return
        _say(text)
        request = None if id is None else self._open.pop(str(id), None)
        if request and "result" in message:
            self._handshake = request.as_handshake() or self._handshake
            if request.question:
                self._openings.keep(request.question, message["result"])

    def _run(self, request: _Request, roots: list[str]) -> None:
        from memd.agents.mcp.calls import outcome_of

        def work() -> None:
            outcome = outcome_of(request.message["params"], self._folder, roots)
            self._steps.put(partial(self._report, request, outcome))

        if not request.has_run:
            request.has_run = True
            threading.Thread(target=work, daemon=True).start()
        elif request.outcome:
            self._report(request, request.outcome)

    def _report(self, request: _Request, outcome: Json) -> None:
        """A host that has not asked for the outcome yet drops it, and gets it when it asks."""
        request.outcome = outcome
        id = str(request.message["id"])
        if self._open.get(id) is request:
            self._host().send("outcome", id=id, **outcome)


def _parsed(text: str) -> Json:
    """It is for the SDK to answer what is no message."""
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _refuse(id: object, error: MemdError) -> None:
    reason = {"code": error.code, "message": str(error)}
    _say(json.dumps({"jsonrpc": "2.0", "id": id, "error": reason}) + "\n")


def _say(line: str) -> None:
    # With PYTHONUNBUFFERED, `sys.stdout.buffer` may write only a part.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        output.write(line.encode())
