"""Claude Code's and Codex's transcripts as events. Their formats change: the unknown is skipped."""

import io
import json
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from memd.errors import InvalidInput, NotFound, Unavailable
from memd.fixes.learning import Event
from memd.records.diffs import diff_lines
from memd.records.times import parse_time
from memd.shell import script_in

_SUFFIXES = (".jsonl", ".jsonl.zst")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NEVER_RAN = re.compile(
    r"The user doesn't want|\[Request interrupted|<tool_use_error>|Permission (?:to use|for this)"
    r"|.*(?:requested permissions|requires approval|rejected by user|hook (?:error|blocked))"
)
_EXIT_STATUS = re.compile(r"^(?:Process exited with code|Exit code:?) (-?\d+)", re.MULTILINE)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_IN_BACKGROUND = re.compile(r"Command .{0,80}background.{0,20}\bID: ")
# The group takes the escapes that only look like one: an escaped backslash, and a whole pair.
_LONE_SURROGATE = re.compile(r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")
_NOT_TYPED_MARKS = ("isSidechain", "isMeta", "isCompactSummary", "toolUseResult", "sourceToolUseID")
# What agents put into a user's message: files of instructions, skills, and summaries.
_INJECTED = re.compile(
    r"\s*(?:<(?:INSTRUCTIONS|skill|teammate-message|[a-z_ ]+instructions)\b|# AGENTS\.md"
    r"|Base directory for this skill|This session is being continued|Caveat: The messages below"
    r"|Another language model started|Contents of \S+\.md)"
)


class Prompt(NamedTuple):
    text: str
    cwd: str | None
    id: str  # of the message, if it has one


def transcripts_in(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(
            f for f in path.rglob("*.jsonl*") if f.name.endswith(_SUFFIXES) and f.is_file()
        )
    if not path.is_file():
        raise NotFound(f"There is no file or folder {path}. Try ~/.claude/projects or ~/.codex.")
    return [path]


@contextmanager
def _decompressed(path: Path) -> Iterator[Any]:
    if sys.version_info >= (3, 14):
        try:
            from compression import zstd
        except ImportError as error:
            raise Unavailable("This Python was built without zstd. Unpack the file.") from error
    else:
        from backports import zstd

    try:
        with suppress(EOFError), zstd.open(path) as file:  # one that is cut off is read to there
            yield file
    except zstd.ZstdError as error:
        raise InvalidInput(f"The file is damaged: {error}") from error


class Transcript:
    def __init__(self, path: Path) -> None:
        self.conversation = path.name.partition(".")[0]  # until a line names it
        self.unreadable_lines = 0
        self.prompts: list[Prompt] = []  # what a person typed, among the events read so far
        self._is_subagent = False
        self._prompt_forms: set[str] = set()  # in which Codex has written the last prompt
        self._path = path
        self._cwd: str | None = None
        self._time = path.stat().st_mtime
        self._calls: dict[str, tuple[str, Any]] = {}

    def events(self) -> Iterator[Event]:
        opened = _decompressed(self._path) if self._path.suffix == ".zst" else self._path.open("rb")
        with opened as file:
            is_wide = file.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff")
            with io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig", "replace") as text:
                for line in filter(str.strip, text):
                    yield from self._events_of(line)

    def _events_of(self, line: str) -> list[Event]:
        try:
            entry = _loads(line)
            with suppress(KeyError, ValueError, AttributeError):
                self._time = parse_time(entry["timestamp"])
            if "payload" in entry:
                return list(self._codex(entry.get("type"), entry["payload"]))
            return list(self._claude(entry) if "message" in entry else ())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self.unreadable_lines += 1
            return []

    def _claude(self, entry: Any) -> Iterator[Event]:
        self._locate(entry.get("sessionId"), entry.get("cwd"))
        content = entry["message"]["content"]
        is_agent = "assistant" in (entry.get("type"), entry["message"].get("role"))
        if isinstance(content, str):
            content = [{"type": "text", "text": content}]
        if _is_typed(entry, content):
            self._note_prompt(content, _text(entry.get("uuid")))
        for block in content:
            kind = block.get("type")
            if kind == "text" and is_agent:
                yield self._event("said", "", _text(block["text"]))
            elif kind == "tool_use":
                self._calls[block["id"]] = block["name"], block["input"]
            elif kind == "tool_result":
                tool, given = self._calls.pop(block["tool_use_id"], ("", {}))
                details = entry.get("toolUseResult")
                yield from self._claude_result(
                    tool, given, block, details if isinstance(details, dict) else {}
                )

    def _claude_result(self, tool: str, given: Any, block: Any, details: Any) -> Iterator[Event]:
        output, failed = _text(block.get("content")), block.get("is_error")
        if tool in _EDIT_TOOLS and not failed:
            file = given.get("file_path") or given["notebook_path"]
            yield self._event("edited", file, _claude_change(given, details))
        if tool != "Bash" or (failed and _NEVER_RAN.match(output)):
            return
        is_unfinished = (
            given.get("run_in_background")
            or details.get("backgroundTaskId")
            or details.get("interrupted")
            or _IN_BACKGROUND.match(output)
        )
        if not is_unfinished:
            yield self._event("failed" if failed else "passed", given["command"], output)

    def _codex(self, line_type: str, item: Any) -> Iterator[Event]:
        kind = item.get("type")
        if line_type in ("session_meta", "turn_context"):
            self._locate(item.get("id") if line_type == "session_meta" else None, item.get("cwd"))
            self._is_subagent |= (
                isinstance(source := item.get("source"), dict) and "subagent" in source
            )
        elif kind == "user_message":
            self._note_codex_prompt(kind, [{"text": item["message"]}])
        elif kind == "message" and item.get("role") == "user":
            self._note_codex_prompt(kind, item["content"])
        elif kind == "item_completed" and item["item"]["type"] == "UserMessage":
            self._note_codex_prompt(kind, item["item"].get("content") or [])
        elif kind == "message" and item.get("role") == "assistant":
            yield self._event("said", "", _text(item["content"]))
        elif kind == "item_completed":
            yield from self._codex_item(item["item"])
        elif kind == "function_call":
            self._calls[item["call_id"]] = item["name"], _loads(item["arguments"])
        elif kind == "local_shell_call":
            self._calls[item["call_id"]] = "shell", item["action"]
        elif kind == "custom_tool_call":
            self._calls[item["call_id"]] = item["name"], {"input": item["input"]}
        elif kind in ("function_call_output", "custom_tool_call_output"):
            tool, given = self._calls.pop(item["call_id"], ("", {}))
            status, output = _outcome(item["output"])
            command = _command(given.get("cmd") or given.get("command"))
            patch = given.get("input", "") if tool == "apply_patch" else command
            if _PATCHED.search(patch):
                if status == 0 or "Success" in output:
                    _, *pieces = _PATCHED.split(patch)
                    for file, change in zip(pieces[::2], pieces[1::2], strict=True):
                        yield self._event("edited", file.strip(), change)
            elif command and status is not None:
                yield self._event("failed" if status else "passed", command, output)

    def _codex_item(self, item: Any) -> Iterator[Event]:
        """What Codex did. Where the model calls its tools from JavaScript, only these tell."""
        if item["type"] not in ("CommandExecution", "FileChange"):
            return
        self._calls.pop(item["id"], None)  # so that the output of a plain call is not read too
        if item.get("status") == "declined":
            return
        if item["type"] == "CommandExecution" and item.get("exit_code") is not None:
            kind = "failed" if item["exit_code"] else "passed"
            event = self._event(
                kind, _command(item["command"]), _text(item.get("aggregated_output"))
            )
            cwd = unquote(_text(item.get("cwd")).removeprefix("file://"))
            yield event._replace(cwd=cwd) if _is_folder(cwd) else event
        elif item["type"] == "FileChange" and item.get("status") == "completed":
            for file, change in sorted(item["changes"].items()):
                added = _diff("", change["content"]) if change["type"] == "add" else ""
                yield self._event("edited", file, _text(change.get("unified_diff")) or added)

    def _note_prompt(self, content: Any, id: str = "") -> None:
        if text := _typed_text(content):
            self.prompts.append(Prompt(text, self._cwd, id))

    def _note_codex_prompt(self, form: str, content: Any) -> None:
        """Codex writes one prompt in up to three forms."""
        text = _typed_text(content)
        if self._is_subagent or not text:
            return
        if form in self._prompt_forms or not self.prompts or self.prompts[-1].text != text:
            self._prompt_forms.clear()
            self._note_prompt(content)
        self._prompt_forms.add(form)

    def _locate(self, conversation: object, cwd: object) -> None:
        if isinstance(conversation, str) and conversation:
            self.conversation = conversation
        if isinstance(cwd, str) and _is_folder(cwd):
            self._cwd = cwd

    def _event(self, kind: Any, subject: object, text: str = "") -> Event:
        if not isinstance(subject, str):
            raise TypeError("a command or a file is text")
        return Event(kind, subject, text, self._cwd, self._time)


def _loads(text: str) -> Any:
    """An agent that cuts text may halve an emoji, and that half could not be stored."""
    return json.loads(_LONE_SURROGATE.sub(r"\1", text))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(block.get("text")) for block in content)
    return content if isinstance(content, str) else ""


def _is_typed(entry: Any, content: Any) -> bool:
    """Claude Code files much under the user's name that no person wrote."""
    if "user" not in (entry.get("type"), entry["message"].get("role")):
        return False
    origin = entry.get("origin")
    if isinstance(origin, dict) and origin.get("kind", "human") != "human":
        return False
    has_result = any(block.get("type") == "tool_result" for block in content)
    return not has_result and not any(entry.get(mark) for mark in _NOT_TYPED_MARKS)


def _typed_text(content: Any) -> str:
    texts = [content] if isinstance(content, str) else [_text(b.get("text")) for b in content]
    return "\n".join(text for text in texts if not _INJECTED.match(text)).strip()


def _is_folder(path: str) -> bool:
    return path.startswith("/") and "\0" not in path


def _claude_change(given: Any, details: Any) -> str:
    if hunks := details.get("structuredPatch"):
        return "\n".join(line for hunk in hunks for line in hunk["lines"])
    diffs = []
    for edit in given.get("edits") or [given]:
        new = edit.get("new_string") or edit.get("content") or edit.get("new_source")
        diffs.append(_diff(_text(edit.get("old_string")), _text(new)))
    return "\n".join(diffs)


def _diff(old: str, new: str) -> str:
    lines = diff_lines("", "", old.splitlines(), new.splitlines())
    return "\n".join(lines[2:])  # without the files' names


def _command(given: Any) -> str:
    if not isinstance(given, list):
        return _text(given)
    return script_in(given) or shlex.join(given)


def _outcome(output: Any) -> tuple[int | None, str]:
    """The exit status and the output of a Codex call: JSON at first, and later under a header."""
    text = _text(output.get("content") if isinstance(output, dict) else output)
    with suppress(ValueError, LookupError, TypeError, OverflowError):
        wrapped = _loads(text)
        return int(wrapped["metadata"]["exit_code"]), _text(wrapped["output"])
    head, separator, body = text.partition("\nOutput:")
    status = _EXIT_STATUS.search(head[:1000])
    if status is None:
        return None, text
    return int(status[1]), body.lstrip("\n") if separator else text[status.end() :]
