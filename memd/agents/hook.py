"""`memd hook`: one event in, one request to the daemon, one reply out.

The agent waits for it on every prompt and command. So it imports little, and whatever goes wrong,
it prints nothing and exits 0 in time.
"""

import json
import os
import signal
import sys
import time
import warnings
from contextlib import suppress

from memd.agents import events
from memd.client import Client

_PATIENCE_SECONDS = 0.75  # with Python's own start, under a second
_DELIVERY_SECONDS = 0.05


def run_hook() -> int:
    # A socket's time-out would cover neither an input that never ends nor the daemon's start.
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE_SECONDS)
    deadline = time.time() + _PATIENCE_SECONDS - _DELIVERY_SECONDS
    warnings.simplefilter("ignore")
    with suppress(Exception, KeyboardInterrupt):
        answer = _answer(sys.stdin.buffer.read(), _agent(sys.argv[2:]), deadline)
        signal.setitimer(signal.ITIMER_REAL, 0)  # half a reply would show as an error
        sys.stdout.write(answer)
        sys.stdout.flush()
    os._exit(0)  # the interpreter's own exit takes milliseconds, and fails on a closed pipe


def _answer(data: bytes, agent: str, deadline: float) -> str:
    payload = json.loads(data.decode(json.detect_encoding(data), "replace"))
    event = events.translate(payload, agent)
    if event is None or _has_own_hook(events.guest_of(payload, agent)):
        return ""
    if event["kind"] == "start":
        from memd.paths import Paths
        from memd.service.ssh_agent import leave_hint

        leave_hint(Paths.from_environment())
    heard = events.takes_context(payload)
    event["cwd"] = event["cwd"] or os.getcwd()
    # A conversation's end is no reason to start a daemon.
    client = Client(autostart=False if event["kind"] == "end" else None)
    text = client.agent_event(**event, deadline=deadline if heard else 0)["text"]
    return json.dumps(events.reply(payload, text)) + "\n" if text and heard else ""


def _has_own_hook(guest: str | None) -> bool:
    """If so, that hook gets the same event, and two answers would say everything twice."""
    if guest:
        path = os.path.expanduser(f"~/{events.HOOK_FILES[guest]}")
        with suppress(OSError), open(path, "rb") as file:
            return f" hook {guest}".encode() in file.read()
    return False


def _agent(words: list[str]) -> str:
    return words[0] if words and not words[0].startswith("-") else "claude-code"
