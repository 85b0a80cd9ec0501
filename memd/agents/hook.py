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

from memd.agents import events, guests
from memd.client import Client
from memd.environment import heard_mark, locations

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


def _answer(data: bytes, wired: str, deadline: float) -> str:
    payload = json.loads(data.decode(json.detect_encoding(data), "replace"))
    agent, name = guests.sender(payload, wired), events.name_of(payload)
    if agent != wired and guests.has_hook(agent, name):  # which gets the same event
        return ""
    event = events.translate(payload, agent)
    if event is None:
        return ""
    if agent == wired:
        _mark_heard(agent)
    if event["kind"] == "start" and "subagent" not in event:
        from memd.service.ssh_hint import leave_hint

        leave_hint(locations()["state"])
    is_shown = events.takes_context(payload)
    if name == "SessionStart" and _starts_with_prompt(agent, wired):
        is_shown = False
    event["cwd"] = event["cwd"] or os.getcwd()
    # A conversation's end is no reason to start a daemon.
    client = Client(autostart=False if event["kind"] == "end" else None)
    text = client.agent_event(**event, deadline=deadline if is_shown else 0)["text"]
    return json.dumps(events.reply(payload, agent, text)) + "\n" if text and is_shown else ""


def _starts_with_prompt(agent: str, wired: str) -> bool:
    """Whether the standing notes are left for the first prompt, where a resume keeps them.

    Copilot CLI drops a start's context then, and Gemini CLI drops the first prompt with it.
    """
    if agent == "copilot":  # older wiring for VS Code has only the start
        return wired == "copilot" or guests.has_hook(wired, "UserPromptSubmit")
    return agent == "gemini"


def _mark_heard(agent: str) -> None:
    state = locations()["state"]
    mark = heard_mark(state, agent)
    if agent.replace("-", "").isalnum() and not os.path.exists(mark):
        with suppress(OSError):
            os.makedirs(state, mode=0o700, exist_ok=True)
            os.makedirs(os.path.dirname(mark), exist_ok=True)
            open(mark, "wb").close()


def _agent(words: list[str]) -> str:
    return words[0] if words and not words[0].startswith("-") else "claude-code"
