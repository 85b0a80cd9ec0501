"""Real daemons under throw-away homes, for tests and benchmarks."""

import base64
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import tomlkit

from memd import Client, MemdError
from memd.agents.mcp import hosting

MEMD = shutil.which("memd", path=Path(sys.executable).parent) or "memd"
# Read before any test replaces HOME: the model is downloaded once, not for each test.
MODELS = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
_NOT_INHERITED = ("MEMD_", "XDG_", "CLAUDE", "CODEX", "BEE_", "BORING_", "SSH_", "GIT_CONFIG")


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def note(body="Body.", **header):
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())
    return f"---\n{lines}---\n{body}\n"


def blob(size=3000):
    """Random bytes in base64."""
    return base64.b64encode(random.Random(size).randbytes(size)).decode()


def wait_until(condition, seconds=30, step=0.02):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(step)
    return value


def git(folder, *arguments):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    command = ["git", *identity, "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def repository(folder, origin=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def save_config(path, notes, tables):
    defaults = {"search": {"embeddings": False}, "stores": {"notes": {"path": notes}}}
    put(path, tomlkit.dumps(json.loads(json.dumps(defaults | tables, default=str))))


def clean_environment():
    return {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}


class Home:
    """One user. Its config has the store `notes`, at `self.notes`, and no model."""

    def __init__(self, root, client=Client):
        self.root = root
        self.dir = root / "memd"
        self.notes = root / "notes"
        self.notes.mkdir(parents=True)
        self.socket = self.dir / "memd.sock"
        self.mcp_socket = self.dir / "memd.sock.mcp"
        own = {"HOME": str(root), "MEMD_HOME": str(self.dir), "HF_HOME": MODELS}
        self.env = clean_environment() | own
        self.client = client(self.socket, autostart=False, timeout=600)
        self.process = None
        self.configure()

    def configure(self, **tables):
        """Writes the config. A table given here replaces the default of its name."""
        save_config(self.dir / "config.toml", self.notes, tables)
        return self

    def start(self):
        with open(self.root / "serve.log", "ab") as log:
            self.process = subprocess.Popen([MEMD, "serve"], env=self.env, stdout=log, stderr=log)
        wait_until(self._answers, 60, step=0.01)
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.root / "serve.log").read_text()
        try:
            return self.client.status()
        except MemdError:
            return None

    def call(self, method, **params):
        return self.client.call(method, **params)

    def settle(self):
        self.client.settle()
        return self

    def files(self, query, **params):
        return [hit["file"] for hit in self.client.search(query, **params)["hits"]]

    def store(self, name="notes"):
        return next(store for store in self.client.status()["stores"] if store["name"] == name)

    def run(self, *arguments, cwd=None, input="", env=None):
        """Runs the installed command."""
        return subprocess.run(
            [MEMD, *map(str, arguments)],
            env=self.env | (env or {}),
            cwd=cwd or self.root,
            input=input,
            capture_output=True,
            text=True,
        )

    def ok(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.ok(*arguments, "--json", **options))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Stops this home's MCP host and its daemon, also one that a client started."""
        hosting.stop(self.mcp_socket)
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(20)
            except subprocess.TimeoutExpired:
                self.kill()
        elif self.socket.exists():
            self.run("stop")
