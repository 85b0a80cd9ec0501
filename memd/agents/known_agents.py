"""The agents that memd can be wired to: where each keeps its settings, and what goes there."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from memd.agents.codex_trust import CodexTrust
from memd.agents.events import HOOK_FILES
from memd.agents.settings import JsonHooks, JsonServer, Settings, TomlServer
from memd.api import Json
from memd.paths import Paths, absolute, xdg_folder
from memd.service import invocation

_HOOK_SECONDS = 5


class Agent(NamedTuple):
    installed: bool
    settings: list[Settings]
    advice: str = ""  # what is left for the user to do
    trust: CodexTrust | None = None


def _claude_code() -> Agent:
    moved = _moved("CLAUDE_CONFIG_DIR")
    folder, state = moved or Path.home() / ".claude", (moved or Path.home()) / ".claude.json"
    tools = "Bash|Edit|MultiEdit|Write|NotebookEdit"
    matchers = {"PostToolUse": tools, "PostToolUseFailure": tools}
    events = ("SessionStart", "UserPromptSubmit", *matchers, "Stop", "SessionEnd")
    return Agent(
        _is_installed("claude", folder, state),
        [
            JsonServer(state, "mcpServers", {"type": "stdio", **_server()}),
            JsonHooks(folder / "settings.json", _grouped("claude-code", events, matchers)),
        ],
    )


def _codex() -> Agent:
    folder = _moved("CODEX_HOME") or Path.home() / ".codex"
    matchers = {"PostToolUse": "Bash|apply_patch"}
    events = ("SessionStart", "UserPromptSubmit", *matchers, "Stop")
    return Agent(
        _is_installed("codex", folder),
        [
            TomlServer(folder / "config.toml", "mcp_servers", _server()),
            JsonHooks(folder / "hooks.json", _grouped("codex", events, matchers)),
        ],
        "Codex runs new hooks only once you have trusted them: type /hooks there.",
        trust=CodexTrust(folder / "hooks.json", folder / "config.toml"),
    )


def _cursor() -> Agent:
    folder = Path.home() / ".cursor"
    handler = {"command": _hook_command("cursor"), "timeout": _HOOK_SECONDS}
    events = ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "preCompact")
    hooks = dict.fromkeys((*events, "sessionEnd"), handler)
    hooks |= dict.fromkeys(
        ("postToolUse", "postToolUseFailure"), handler | {"matcher": "Shell|Write"}
    )
    # Cursor starts a user's servers outside the project.
    server = {"type": "stdio", **_server("--project", "${workspaceFolder}")}
    return Agent(
        _is_installed("cursor", folder),
        [
            JsonServer(folder / "mcp.json", "mcpServers", server),
            JsonHooks(Path.home() / HOOK_FILES["cursor"], hooks, {"version": 1}),
        ],
    )


def _gemini() -> Agent:
    folder = (_moved("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    # An automatic PreCompress is no sign that anything was compressed.
    matchers = {"AfterTool": "run_shell_command|write_file|replace", "PreCompress": "manual"}
    events = ("SessionStart", "BeforeAgent", *matchers, "AfterAgent", "SessionEnd")
    hooks = _grouped("gemini", events, matchers, timeout=_HOOK_SECONDS * 1000)
    file = folder / "settings.json"
    return Agent(
        _is_installed("gemini", folder),
        [JsonServer(file, "mcpServers", _server()), JsonHooks(file, hooks)],
    )


def _vscode() -> Agent:
    home = Path.home()
    base = xdg_folder("XDG_CONFIG_HOME", ".config")
    if sys.platform == "darwin":
        base = home / "Library/Application Support"
    profiles = (
        base / "Code/User",
        base / "Code - Insiders/User",
        home / ".vscode-server/data/User",
    )
    found = [profile for profile in profiles if profile.is_dir()]
    server = {"type": "stdio", **_server()}
    handler = {"type": "command", "command": _hook_command("vscode"), "timeout": _HOOK_SECONDS}
    # Any other build of VS Code still reads the workspace's file.
    files = [folder / "mcp.json" for folder in found or [Path.cwd() / ".vscode"]]
    return Agent(
        bool(found),
        [
            *(JsonServer(file, "servers", server) for file in files),
            JsonHooks(home / HOOK_FILES["vscode"], {"SessionStart": handler}),
        ],
        "" if found else "No VS Code profile was found, so only this folder is connected.",
    )


AGENTS: dict[str, Callable[[], Agent]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "cursor": _cursor,
    "gemini": _gemini,
    "vscode": _vscode,
}


def _server(*options: str) -> Json:
    """Some agents strip the environment, so the entry spells out all that memd needs."""
    command, *arguments = invocation.program()
    variables = invocation.location_variables() | {
        "MEMD_SOCKET": str(Paths.from_environment().socket)
    }
    return {"command": command, "args": [*arguments, "mcp", *options], "env": variables}


def _hook_command(agent: str) -> str:
    variables = [f"{name}={value}" for name, value in invocation.location_variables().items()]
    prefix = ["env", *variables] if variables else []
    return shlex.join([*prefix, *invocation.program(), "hook", agent])


def _grouped(
    agent: str, events: Iterable[str], matchers: dict[str, str], timeout: int = _HOOK_SECONDS
) -> dict[str, Json]:
    group: Json = {
        "hooks": [{"type": "command", "command": _hook_command(agent), "timeout": timeout}]
    }
    return {e: {"matcher": matchers[e], **group} if e in matchers else group for e in events}


def _is_installed(program: str, *traces: Path) -> bool:
    return any(trace.exists() for trace in traces) or shutil.which(program) is not None


def _moved(variable: str) -> Path | None:
    return absolute(value) if (value := os.environ.get(variable)) else None
