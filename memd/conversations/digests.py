"""A conversation in a page, from which an agent can pick the work up."""

from collections.abc import Sequence

from memd.conversations.log import Conversation, Turn
from memd.records.times import format_time

_REQUESTS, _FILES, _COMMANDS, _FAILURES = 6, 30, 8, 5


def digest_of(conversation: Conversation, turns: Sequence[Turn]) -> str:
    prompts = [turn.text for turn in turns if turn.kind == "prompt" and turn.text]
    replies = [turn.text for turn in turns if turn.kind == "reply" and turn.text]
    edited = dict.fromkeys(t.file for t in turns if t.file and t.kind == "tool_succeeded")
    outcomes: dict[str, Turn] = {}  # each command's last, in the order of those
    for turn in turns:
        if turn.command:
            outcomes.pop(turn.command, None)
            outcomes[turn.command] = turn
    failing = {c: turn.text for c, turn in outcomes.items() if turn.kind == "tool_failed"}
    passing = [command for command in outcomes if command not in failing]
    sections = {
        "First request": [_quoted(text, 1500) for text in prompts[:1]],
        "Later requests": _listed(prompts[1:], _REQUESTS, 400),
        "Files edited": _listed(list(edited), _FILES, 150),
        "Commands that passed": _listed(passing, _COMMANDS, 150),
        "Commands that failed when last run": _listed(
            [f"{_short(command, 150)} → {error}" for command, error in failing.items()],
            _FAILURES,
            500,
        ),
        "Last reply": [_quoted(text, 2000) for text in replies[-1:]],
    }
    agent = f" with {conversation.agent}" if conversation.agent else ""
    place = f" in {conversation.cwd}" if conversation.cwd else ""
    period = f"from {format_time(conversation.started)} to {format_time(conversation.updated)}"
    parts = [f"A conversation{agent}{place}, {period}."]
    parts += [f"## {title}\n\n" + "\n".join(lines) for title, lines in sections.items() if lines]
    return "\n\n".join(parts) + "\n"


def _listed(items: Sequence[str], most: int, size: int) -> list[str]:
    left_out = [f"- ({len(items) - most} earlier ones are left out)"] if len(items) > most else []
    return left_out + [f"- {_short(item, size)}" for item in items[-most:]]


def _short(text: str, size: int) -> str:
    return _clipped(" ".join(text.split()), size)


def _clipped(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size - 1]}…"


def _quoted(text: str, size: int) -> str:
    return "\n".join(f"> {line}".rstrip() for line in _clipped(text, size).splitlines())
