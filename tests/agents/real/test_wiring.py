"""What the agents make of memd's wiring: Codex's trust, permissions, and hooks of other origins."""

import json

import pytest

from tests.agents.real.drivers import edited
from tests.agents.real.shop import ASK_KEYS, CHORE, KEYS, RULE
from tests.harness import MEMD, put


@pytest.mark.parametrize("name", ["codex"])
def test_memd_and_codex_agree_on_which_hooks_are_trusted(unconnected):
    codex, home = unconnected, unconnected.home
    assert "not trusted yet" in home.ok("connect", "codex")
    assert {hook["trustStatus"] for hook in codex.hooks()} == {"untrusted"}
    assert RULE not in codex.ask(CHORE)[0]

    with edited(home.root / ".codex/hooks.json") as file:
        file["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "true"}]})
    codex.follow_advice()
    assert "does not run" not in home.ok("connect", "codex")
    home.ok("disconnect", "codex")
    assert [hook["trustStatus"] for hook in codex.hooks()] == ["trusted"]


@pytest.mark.parametrize(
    ("name", "advice"), [("claude-code", "permissions.allow"), ("gemini", '"trust": true')]
)
def test_connect_leaves_it_to_the_user_to_allow_memds_tools(unconnected, advice):
    assert advice in unconnected.home.ok("connect", unconnected.name)
    steps = unconnected.use("search", query="signing keys")
    requests = unconnected.ask(CHORE, *steps)
    assert len(requests) == len(steps) + 1 and KEYS not in requests[-1]


@pytest.mark.parametrize("name", ["copilot"])
def test_copilot_is_answered_by_the_hooks_of_vscode_if_it_has_none(unconnected):
    unconnected.home.ok("connect", "vscode")
    [request] = unconnected.ask(ASK_KEYS)
    assert (request.count(RULE), request.count(KEYS)) == (1, 1)


@pytest.mark.parametrize("name", ["copilot"])
def test_copilot_is_answered_by_the_hook_that_the_first_release_wrote_for_vscode(unconnected):
    home = unconnected.home
    handler = {"type": "command", "command": f"env MEMD_HOME={home.dir} {MEMD} hook vscode"}
    put(home.root / ".copilot/hooks/memd.json", json.dumps({"hooks": {"SessionStart": [handler]}}))
    assert unconnected.ask(CHORE)[0].count(RULE) == 1
