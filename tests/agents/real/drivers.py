"""How each agent is pointed at the mock model and run, and what its tools are called.

Each method for a tool returns the call that the model makes. `use` and `spawn` return steps.
"""

import json
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from memd.agents.known_agents import AGENTS
from tests.agents.real import codex_hooks, sandbox
from tests.agents.real.sandbox import URL
from tests.harness import put

KEY = "made-up"


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


@contextmanager
def edited(path):
    syntax = tomlkit if path.suffix == ".toml" else json
    settings = syntax.loads(path.read_text())
    yield settings
    put(path, syntax.dumps(settings))


class Driver:
    name = ""  # as in `memd connect`
    variables = ()

    def __init__(self, folder, home, project):
        self.programs, self.home, self.project = Path(folder, "node_modules/.bin"), home, project
        temporary = home.root / "tmp"
        temporary.mkdir(exist_ok=True)
        node = shutil.which("node")
        assert node, "the agents need Node.js"
        self.env = dict(self.variables) | {
            "HOME": str(home.root),
            "TMPDIR": str(temporary),
            "PATH": f"{self.programs}:{Path(node).parent}:/usr/bin:/bin",
            "PWD": str(project),
            "SHELL": "/bin/bash",
        }

    def configure(self):
        """The user's settings before `memd connect`."""

    def follow_advice(self):
        """What `memd connect` leaves to the user."""

    def wait_for_servers(self):
        """Has the agent ask the model only once the MCP servers are up. Most do anyway."""

    def connect(self):
        """All of them, since some agents also run another's hooks."""
        self.home.ok("connect", *AGENTS)
        self.follow_advice()
        return self

    def talk(self, prompt, *steps, options=(), subagents=()):
        """Runs the agent once. Returns the text of each request to the model, by prompt."""
        program, *arguments = self.command(prompt, options)
        command = [str(self.programs / program), *arguments]
        scripts = {prompt: steps, **dict(subagents)}
        return sandbox.run(command, self.env, self.project, scripts)[1]

    def ask(self, prompt, *steps, options=()):
        return self.talk(prompt, *steps, options=options)[prompt]


class ClaudeCode(Driver):
    name = "claude-code"
    variables = (
        ("ANTHROPIC_BASE_URL", URL),
        ("ANTHROPIC_API_KEY", KEY),
        ("DISABLE_TELEMETRY", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_ERROR_REPORTING", "1"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    )

    resume = ("--continue",)

    def fork(self, conversation):
        return "--resume", conversation, "--fork-session"

    def follow_advice(self):
        with edited(self.home.root / ".claude/settings.json") as settings:
            settings["permissions"] = {"allow": ["mcp__memd"]}

    def command(self, prompt, options):
        return ["claude", "-p", prompt, *options, "--allowedTools", "Bash,Edit,Read"]

    def shell(self, command):
        return call("Bash", command=command)

    def background(self, command):
        return call("Bash", command=command, run_in_background=True)

    def read(self, file):
        return call("Read", file_path=str(self.project / file))

    def edit(self, file, old, new):
        return call("Edit", file_path=str(self.project / file), old_string=old, new_string=new)

    def use(self, tool, **arguments):
        name = f"mcp__memd__{tool}"
        return [[call("ToolSearch", query=f"select:{name}")], [call(name, **arguments)]]

    def spawn(self, *tasks):
        options = {"description": "Look", "run_in_background": False}
        return [[call("Agent", prompt=task, **options) for task in tasks]]


class Codex(Driver):
    name = "codex"
    variables = (("MOCK_KEY", KEY),)
    resume = ("resume", "--last")

    def fork(self, conversation):
        return "fork", conversation

    def configure(self):
        provider = {"base_url": f"{URL}/v1", "env_key": "MOCK_KEY", "wire_api": "responses"}
        config = {
            "model_provider": "mock",
            "check_for_update_on_startup": False,
            "model_providers": {"mock": {"name": "mock", **provider}},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
        }
        put(self.home.root / ".codex/config.toml", tomlkit.dumps(config))

    def hooks(self):
        command = [sys.executable, codex_hooks.__file__, str(self.programs / "codex")]
        return json.loads(sandbox.run(command, self.env, self.project, {})[0])

    def follow_advice(self):
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        with edited(self.home.root / ".codex/config.toml") as config:
            config["hooks"] = {"state": state}

    def wait_for_servers(self):
        with edited(self.home.root / ".codex/config.toml") as config:
            config["mcp_servers"]["memd"]["required"] = True

    def command(self, prompt, options):
        return ["codex", "exec", "-s", "workspace-write", *options, prompt]

    def _script(self, tool, argument):
        return {"name": "exec", "input": f"text(await tools.{tool}({json.dumps(argument)}))"}

    def shell(self, command):
        return self._script("exec_command", {"cmd": command})

    def background(self, command):
        return self._script("exec_command", {"cmd": command, "yield_time_ms": 250})

    def slow_shell(self, command):
        """One that outlasts its call, so that the model has to wait for its end."""
        start = json.dumps({"cmd": command, "yield_time_ms": 250})
        script = (
            f"const {{ session_id }} = await tools.exec_command({start});"
            "text(await tools.write_stdin({ session_id, chars: '', yield_time_ms: 30000 }))"
        )
        return {"name": "exec", "input": script}

    def read(self, file):
        return self.shell(f"sed -n 1,200p {file}")  # it has no tool for that

    def edit(self, file, old, new):
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self._script("apply_patch", patch)

    def use(self, tool, **arguments):
        return [[self._script(f"mcp__memd__{tool}", arguments)]]

    def spawn(self, *tasks):
        group = {"namespace": "collaboration"}
        spawns = [
            call("spawn_agent", task_name=f"task_{number}", message=task, fork_turns="none") | group
            for number, task in enumerate(tasks)
        ]
        return [spawns, *([call("wait_agent", timeout_ms=10_000) | group] for _ in tasks)]


class Gemini(Driver):
    name = "gemini"
    variables = (
        ("GOOGLE_GEMINI_BASE_URL", URL),
        ("GEMINI_API_KEY", KEY),
        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
    )
    resume = ("--resume", "latest")

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
        }
        put(self.home.root / ".gemini/settings.json", json.dumps(settings))

    def follow_advice(self):
        with edited(self.home.root / ".gemini/settings.json") as settings:
            settings["mcpServers"]["memd"]["trust"] = True

    def command(self, prompt, options):
        allowed = ["--allowed-tools", "run_shell_command,invoke_agent", "--approval-mode=auto_edit"]
        return ["gemini", "-m", "gemini-2.5-pro", *allowed, *options, "-p", prompt]

    def shell(self, command):
        return call("run_shell_command", command=command)

    def background(self, command):
        return call("run_shell_command", command=command, is_background=True)

    def read(self, file):
        return call("read_file", file_path=file)

    def edit(self, file, old, new):
        return call("replace", file_path=file, instruction="Mend", old_string=old, new_string=new)

    def use(self, tool, **arguments):
        return [[call(f"mcp_memd_{tool}", **arguments)]]

    def spawn(self, *tasks):
        return [[call("invoke_agent", agent_name="generalist", prompt=task) for task in tasks]]


class Copilot(Driver):
    name = "copilot"
    variables = (
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_AUTO_UPDATE", "false"),
        ("COPILOT_PROVIDER_BASE_URL", f"{URL}/v1"),
        ("COPILOT_PROVIDER_API_KEY", KEY),
        ("COPILOT_MODEL", "mock"),
    )

    resume = ("--continue",)

    def command(self, prompt, options):
        quiet = ["--disable-client-telemetry", "--disable-builtin-mcps"]
        allowed = [f"--allow-tool={tool}" for tool in ("shell", "write", "memd")]
        return ["copilot", *quiet, *allowed, *options, "-p", prompt]

    def shell(self, command):
        return call("bash", command=command, description="Run")

    def background(self, command):
        return call("bash", command=command, description="Run", mode="async")

    def read(self, file):
        return call("view", path=str(self.project / file))

    def edit(self, file, old, new):
        return call("edit", path=str(self.project / file), old_str=old, new_str=new)

    def use(self, tool, **arguments):
        return [[call(f"memd-{tool}", **arguments)]]

    def spawn(self, *tasks):
        options = {"name": "look", "description": "Look", "agent_type": "general-purpose"}
        return [[call("task", prompt=task, mode="sync", **options) for task in tasks]]


class Opencode(Driver):
    name = "opencode"
    variables = (
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
        # Before it loads any plugin it installs a package, and would retry that for a minute.
        ("npm_config_offline", "true"),
    )
    resume = ("--continue",)

    def fork(self, conversation):
        return "--session", conversation, "--fork"

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"mock": {}},
        }
        settings = {"model": "mock/mock", "provider": {"mock": provider}}
        put(self.home.root / ".config/opencode/opencode.json", json.dumps(settings))

    def command(self, prompt, options):
        return ["opencode", "run", *options, *prompt.split()]  # it would put quotes around one word

    def shell(self, command):
        return call("bash", command=command)

    def read(self, file):
        return call("read", filePath=str(self.project / file))

    def edit(self, file, old, new):
        return call("edit", filePath=str(self.project / file), oldString=old, newString=new)

    def use(self, tool, **arguments):
        return [[call(f"memd_{tool}", **arguments)]]

    def spawn(self, *tasks):
        options = {"description": "Look", "subagent_type": "general"}
        return [[call("task", prompt=task, **options) for task in tasks]]


DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, Copilot, Gemini, Opencode)}
