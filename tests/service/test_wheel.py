"""A new user's first hour, with the built wheel and nothing of the checkout."""

import asyncio
import json
import subprocess
import sys
import sysconfig
from pathlib import Path

from mcp import Client, StdioServerParameters

import memd
from tests import harness
from tests.agents.talk import event, hook_until_heard, use
from tests.harness import git, put, repository
from tests.service.managers import StandIn


def install_wheel(root):
    """A new environment that borrows this one's libraries, but not its memd."""

    def python(*arguments):
        subprocess.run([sys.executable, *arguments], check=True, cwd=root)

    checkout = Path(__file__).parents[2]
    python("-m", "build", "--no-isolation", "--outdir", root / "dist", checkout)
    python("-m", "venv", "--without-pip", root / "venv")
    (wheel,) = (root / "dist").glob("*.whl")
    options = ("install", "--quiet", "--no-deps", "--no-index", "--no-compile")
    python("-m", "pip", "--python", root / "venv/bin/python", *options, wheel)
    (packages,) = (root / "venv/lib").glob("*/site-packages")
    put(packages / "libraries.pth", sysconfig.get_path("purelib"))
    return root / "venv/bin"


def test_three_commands_give_two_teammates_agents_one_memory(root, make_home, monkeypatch):
    programs = install_wheel(root)
    monkeypatch.setattr(harness, "MEMD", str(programs / "memd"))
    where = [programs / "python", "-c", "import memd; print(memd.__file__)"]
    assert subprocess.check_output(where, cwd=root, text=True).startswith(str(root / "venv"))

    other = make_home("other")
    other.ok("connect", "opencode")  # its plugin is the one file in the wheel that is not Python
    assert str(programs) in next(other.root.rglob("plugins/memd.js")).read_text()

    git(root, "init", "-q", "--bare", "-b", "main", "shop.git")
    one, two = make_home("one"), make_home("two")
    for home in (one, two):
        checkout = repository(home.root / "shop", root / "shop.git")
        (home.root / ".claude").mkdir()
        StandIn(home, "systemctl")
        StandIn(home, "launchctl", '"print gui/"*/*) exit 113;;')
        service = home.json("service", "install")
        assert service["program"] == str(programs / "memd") and service["files"]
        assert home.start().client.status()["version"] == memd.__version__  # the manager's part
        home.ok("connect")
        home.ok("share", "--yes", cwd=checkout)

    async def remember():
        entry = json.loads((one.root / ".claude.json").read_text())["mcpServers"]["memd"]
        server = {key: entry[key] for key in ("command", "args", "env")}
        async with Client(StdioServerParameters(**server, cwd=one.root / "shop")) as client:
            await use(client, "remember", name="deploy", description="Deploys", body="Use shipit.")

    asyncio.run(remember())
    one.ok("sync")
    two.ok("sync")
    assert "shipit" in two.ok("search", "deploys", cwd=two.root / "shop")
    hooks = json.loads((two.root / ".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    start = event("SessionStart", source="startup", cwd=str(two.root / "shop"))
    assert "Use shipit." in hook_until_heard(command, two, start)
