"""What is Codex's own: commands that outlast their call, its sandbox, and its transcripts."""

import pytest

from tests.agents.real.drivers import edited
from tests.agents.real.shop import CHORE
from tests.harness import MEMD

pytestmark = pytest.mark.parametrize("name", ["codex"])

ERROR = "ModuleNotFoundError: No module named 'walrus_feeder'"


def test_a_failure_that_the_model_waits_for_brings_its_known_fix(agent):
    agent.home.client.learn(ERROR, "Buy herring", cwd=agent.project)
    requests = agent.ask(CHORE, [agent.slow_shell("sleep 1; python3 app.py")])
    assert ["Buy herring" in request for request in requests] == [False, True]


def test_a_command_in_the_sandbox_is_sent_to_the_mcp_tools(unconnected):
    report = f"env MEMD_HOME={unconnected.home.dir} {MEMD} fix --worked notes:walrus"
    assert "use memd's MCP tools" in unconnected.ask(CHORE, [unconnected.shell(report)])[-1]


def test_a_later_conversation_has_the_tools_at_once_though_codex_does_not_wait(agent):
    agent.wait_for_servers()
    agent.ask(CHORE)  # its host ends with its namespace
    with edited(agent.home.root / ".codex/config.toml") as config:
        del config["mcp_servers"]["memd"]["required"]
    assert "mcp__memd" in agent.ask(CHORE)[0]


def test_a_fix_is_learned_from_a_past_transcript(unconnected):
    codex, home = unconnected, unconnected.home
    run = codex.shell("python3 app.py")
    edit = codex.edit("app.py", "import walrus_feeder", "import fractions")
    codex.ask(CHORE, [run], [edit], [run])
    home.ok("learn", "--from", home.root / ".codex", cwd=codex.project)
    assert "import fractions" in home.settle().ok("fix", ERROR, cwd=codex.project)
