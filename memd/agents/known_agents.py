"""The agents that memd can be wired to: where each keeps its settings, and what goes there."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from memd.agents.codex_trust import CodexTrust
from memd.agents.guests import hook_file
from memd.agents.settings import JsonHooks, JsonServer, Plugin, Settings, TomlServer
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
    # Only the call that spawns a subagent has its task.
    matchers = {
        "PreToolUse": "Agent|Task",
        "PostToolUse": f"Read|{tools}",
        "PostToolUseFailure": tools,
    }
    events = ("SessionStart", "UserPromptSubmit", *matchers, "SubagentStart", "Stop", "SessionEnd")
    return Agent(
        _is_installed("claude", folder, state),
        [
            JsonServer(state, "mcpServers", {"type": "stdio", **_server()}),
            JsonHooks(folder / "settings.json", _grouped("claude-code", events, matchers)),
        ],
        "Claude Code asks before it uses memd's tools, and `claude -p` denies them. To allow "
        f'them, add "mcp__memd" to `permissions.allow` in {folder / "settings.json"}.',
    )


def _codex() -> Agent:
    folder = _moved("CODEX_HOME") or Path.home() / ".codex"
    matchers = {"PreToolUse": ".*spawn_agent", "PostToolUse": "Bash|apply_patch"}
    events = ("SessionStart", "UserPromptSubmit", *matchers, "SubagentStart", "Stop")
    return Agent(
        _is_installed("codex", folder),
        [
            TomlServer(folder / "config.toml", "mcp_servers", _server()),
            JsonHooks(folder / "hooks.json", _grouped("codex", events, matchers)),
        ],
        "Codex runs new hooks only once you have trusted them: type /hooks there.",
        trust=CodexTrust(folder / "hooks.json", folder / "config.toml"),
    )


def _copilot() -> Agent:
    settings = Path(hook_file("copilot"))
    servers = settings.with_name("mcp-config.json")
    # A subagent's task comes as its prompt, so no hook has to run before a tool.
    handler = _handler("copilot")
    events = ("SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd")
    hooks = dict.fromkeys(events, handler)
    hooks["PostToolUse"] = handler | {"matcher": "Bash|Read|Edit|Write"}
    return Agent(
        # The folder itself is no sign: it also holds VS Code's hooks.
        _is_installed("copilot", settings, servers, settings.with_name("config.json")),
        [
            JsonServer(servers, "mcpServers", {"type": "local", **_server()}),
            JsonHooks(settings, hooks),
        ],
        "Copilot CLI asks before memd's tools write, and `copilot -p` denies that. To allow it, "
        "start it with `--allow-tool memd`.",
    )


def _cursor() -> Agent:
    folder = Path.home() / ".cursor"
    handler = {"command": _hook_command("cursor"), "timeout": _HOOK_SECONDS}
    events = ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "preCompact")
    hooks = dict.fromkeys((*events, "sessionEnd"), handler)
    hooks["postToolUse"] = handler | {"matcher": "Shell|Read|Write"}
    hooks["postToolUseFailure"] = handler | {"matcher": "Shell|Write"}
    # Cursor starts a user's servers outside the project.
    server = {"type": "stdio", **_server("--project", "${workspaceFolder}")}
    return Agent(
        _is_installed("cursor", folder),
        [
            JsonServer(folder / "mcp.json", "mcpServers", server),
            JsonHooks(Path(hook_file("cursor")), hooks, {"version": 1}),
        ],
    )


def _gemini() -> Agent:
    folder = (_moved("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    tools = "run_shell_command|read_file|read_many_files|write_file|replace"
    # An automatic PreCompress is no sign that anything was compressed.
    matchers = {"BeforeTool": "invoke_agent", "AfterTool": tools, "PreCompress": "manual"}
    events = ("SessionStart", "BeforeAgent", *matchers, "AfterAgent", "SessionEnd")
    hooks = _grouped("gemini", events, matchers, timeout=_HOOK_SECONDS * 1000)
    file = folder / "settings.json"
    return Agent(
        _is_installed("gemini", folder),
        [JsonServer(file, "mcpServers", _server()), JsonHooks(file, hooks)],
        "Gemini CLI runs hooks and servers only in folders that you trust. It asks before it uses "
        "memd's tools, and `gemini -p` hides them. To allow them, add "
        f'`"trust": true` to `mcpServers.memd` in {file}.',
    )


def _opencode() -> Agent:
    folder = xdg_folder("XDG_CONFIG_HOME", ".config") / "opencode"
    # It reads both files, so the entry stays in the one that has it.
    config, commented = folder / "opencode.json", folder / "opencode.jsonc"
    is_wired = os.access(config, os.R_OK) and b'"memd"' in config.read_bytes()
    if commented.exists() and not is_wired:
        config = commented
    server = _server()
    command = [server["command"], *server["args"]]
    entry = {"type": "local", "command": command, "environment": server["env"]}
    template = Path(__file__).with_name("opencode_plugin.js")
    return Agent(
        _is_installed("opencode", folder),
        [
            JsonServer(config, "mcp", entry),
            Plugin(folder / "plugins/memd.js", template, _hook_command("opencode")),
        ],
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
    # VS Code starts a user's servers in the home folder.
    server = {"type": "stdio", **_server("--project", "${workspaceFolder}")}
    # It ignores matchers, so a hook before the spawning tool would run before every tool.
    events = ("SessionStart", "UserPromptSubmit", "PostToolUse", "SubagentStart", "PreCompact")
    # Any other build of VS Code still reads the workspace's file.
    files = [folder / "mcp.json" for folder in found or [Path.cwd() / ".vscode"]]
    return Agent(
        bool(found),
        [
            *(JsonServer(file, "servers", server) for file in files),
            JsonHooks(Path(hook_file("vscode")), dict.fromkeys(events, _handler("vscode"))),
        ],
        "" if found else "No VS Code profile was found, so only this folder is connected.",
    )


AGENTS: dict[str, Callable[[], Agent]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot": _copilot,
    "cursor": _cursor,
    "gemini": _gemini,
    "opencode": _opencode,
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


def _handler(agent: str, timeout: int = _HOOK_SECONDS) -> Json:
    return {"type": "command", "command": _hook_command(agent), "timeout": timeout}


def _grouped(
    agent: str, events: Iterable[str], matchers: dict[str, str], timeout: int = _HOOK_SECONDS
) -> dict[str, Json]:
    group: Json = {"hooks": [_handler(agent, timeout)]}
    return {e: {"matcher": matchers[e], **group} if e in matchers else group for e in events}


def _is_installed(program: str, *traces: Path) -> bool:
    return any(trace.exists() for trace in traces) or shutil.which(program) is not None


def _moved(variable: str) -> Path | None:
    return absolute(value) if (value := os.environ.get(variable)) else None
