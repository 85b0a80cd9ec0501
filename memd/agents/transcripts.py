"""What an agent leaves out of an event, and has written to its transcript."""

import mmap
import os
import time
from collections.abc import Iterator
from contextlib import suppress

from memd.agents.payloads import as_object, first
from memd.api import Json

_TAIL_BYTES = 8 * 2**20  # one line holds a command's whole output
_WRITE_SECONDS = 0.3
_POLL_SECONDS = 0.01
_FORK_SLACK_SECONDS = 10


def codex_exit_status(transcript: str, call: str) -> int | None:
    if not call or not os.path.isfile(transcript):
        return None
    for _ in _while_it_is_written():
        for entry in _last_entries(transcript, call):
            item = as_object(as_object(entry.get("payload")).get("item"))
            if item.get("id") == call and isinstance(status := item.get("exit_code"), int):
                return status
            if entry.get("type") == "response_item":  # an older Codex, which writes no status
                return None
    return None


def codex_origin(transcript: str) -> tuple[str, str]:
    """The thread whose history this one starts with, and the name of its task, if it has them."""
    try:
        with open(transcript, "rb") as file:
            opening = as_object(file.readline(_TAIL_BYTES).decode(errors="replace"))
    except (OSError, ValueError):
        return "", ""
    about = as_object(opening.get("payload"))
    return first(about, "forked_from_id"), first(about, "agent_path").rpartition("/")[2]


def last_copilot_reply(transcript: str) -> str:
    """Until the transcript tells of the hook that is running, its last reply is an earlier one."""
    for _ in _while_it_is_written():
        if _last_copilot_data(transcript, "hook.start").get("hookType") == "agentStop":
            return first(_last_copilot_data(transcript, "assistant.message"), "content")
    return ""


def forked_from(payload: Json, agent: str) -> str:
    """The conversation that a fork goes on from, or nothing if that cannot be told."""
    transcript = first(payload, "transcript_path")
    if agent == "codex":
        return codex_origin(transcript)[0]
    if agent == "opencode":
        return first(payload, "forked_from")
    with suppress(OSError, ValueError, OverflowError):
        if isinstance(seconds := payload.get("seconds_since_last_response"), int | float):
            return _answered_last_at(time.time() - seconds, transcript)
    return ""


def _while_it_is_written() -> Iterator[None]:
    """A turn for each look at a transcript. Agents write theirs in the background."""
    deadline = time.monotonic() + _WRITE_SECONDS
    yield
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        yield


def _last_copilot_data(transcript: str, kind: str) -> Json:
    for entry in _last_entries(transcript, f'"{kind}"'):
        if entry.get("type") == kind:
            return as_object(entry.get("data"))
    return {}


def _answered_last_at(moment: float, fork: str) -> str:
    """Claude Code names no parent, but it says when the parent last answered."""
    distances = {}
    for file in os.scandir(os.path.dirname(fork)):
        conversation, extension = os.path.splitext(file.name)
        if extension != ".jsonl" or file.path == fork:
            continue
        if file.stat().st_mtime > moment - _FORK_SLACK_SECONDS:
            distances[conversation] = abs(_last_answer_time(file.path) - moment)
    near = [each for each, distance in distances.items() if distance < _FORK_SLACK_SECONDS]
    return min(near, key=lambda each: distances[each], default="")


def _last_answer_time(transcript: str) -> float:
    from datetime import datetime

    for entry in _last_entries(transcript, '"assistant"'):
        if entry.get("type") == "assistant":
            return datetime.fromisoformat(first(entry, "timestamp")).timestamp()
    return 0


def _last_entries(transcript: str, word: str) -> Iterator[Json]:
    """The lines near the end that hold a word, the last first. Only those are parsed."""
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start, end = max(0, len(data) - _TAIL_BYTES), len(data)
        while (found := data.rfind(word.encode(), start, end)) >= 0:
            end = data.rfind(b"\n", 0, found) + 1
            data.seek(end)
            yield as_object(data.readline().decode(errors="replace"))
