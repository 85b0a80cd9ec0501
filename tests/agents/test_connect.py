import json
import os
import tomllib

import pytest

from memd.agents import jsonc, wiring
from memd.agents.known_agents import AGENTS
from memd.errors import StaleRevision, StorageError
from memd.paths import Paths
from tests.harness import MEMD, put

THEIR_HOOK = {"hooks": [{"type": "command", "command": "memd hook | tee log"}]}
FILES = {
    ".claude.json": '{\n  "name": "Zoë",\n  "mcpServers": {}\n}',
    ".claude/settings.json": json.dumps({"hooks": {"SessionStart": [THEIR_HOOK]}}, indent=4),
    ".codex/config.toml": '# me\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db"\n\n# ui\n[tui]\n',
    ".copilot/settings.json": '{"theme": "dark"}',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "model": "x"\n}\n',
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": {"db": {"command": "db"}}\r\n}',
    ".gemini/settings.json": '{\n  "theme": "dark", // mine\n}\n',
    ".config/Code/User/mcp.json": "",
    "Library/Application Support/Code/User/mcp.json": "",
}


@pytest.fixture
def user(home):
    home.env["PATH"] = os.devnull  # no agent that this machine has counts as installed
    return home


@pytest.fixture
def equipped(user):
    for file, text in FILES.items():
        put(user.root / file, text)
    return user


def snapshot(home):
    files = (f for f in home.root.rglob("*") if f.is_file() and not f.is_relative_to(home.dir))
    return {file: file.read_bytes() for file in files}


def read(home, file):
    text = (home.root / file).read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if file.endswith(".toml") else jsonc.loads(text)


def test_connect_wires_all_agents_once_and_disconnect_undoes_it_to_the_byte(equipped):
    before = snapshot(equipped)
    assert "+" in equipped.ok("connect", "--dry-run")
    assert snapshot(equipped) == before

    agents = equipped.json("connect")["agents"]
    assert [a["agent"] for a in agents] == [*AGENTS]
    for file in (file for agent in agents for file in agent["files"] if file["backup"]):
        with open(file["backup"], "rb") as backup:
            assert backup.read() == before[equipped.root / file["path"]]
    for file, key in (
        (".claude.json", "mcpServers"),
        (".codex/config.toml", "mcp_servers"),
        (".copilot/mcp-config.json", "mcpServers"),
        (".cursor/mcp.json", "mcpServers"),
        (".gemini/settings.json", "mcpServers"),
        (agents[-1]["files"][0]["path"], "servers"),
    ):
        server = read(equipped, file)[key]["memd"]
        assert (server["command"], server["args"][0]) == (MEMD, "mcp")
        assert server["env"]["MEMD_SOCKET"] == str(equipped.socket)
    assert server["args"] == ["mcp", "--project", "${workspaceFolder}"]
    server = read(equipped, ".config/opencode/opencode.jsonc")["mcp"]["memd"]
    assert server["command"] == [MEMD, "mcp"] and "MEMD_SOCKET" in server["environment"]
    hooks = read(equipped, ".claude/settings.json")["hooks"]
    assert hooks["SessionStart"][0] == THEIR_HOOK
    assert hooks.keys() >= {"UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"}
    assert read(equipped, ".cursor/hooks.json")["version"] == 1

    connected = snapshot(equipped)
    assert equipped.ok("connect").count("already connected") == len(AGENTS)
    assert snapshot(equipped) == connected
    equipped.ok("disconnect")
    assert snapshot(equipped) == before
    assert not equipped.socket.exists()


def test_disconnect_keeps_what_was_changed_since(equipped):
    equipped.ok("connect")
    changes = {
        ".codex/config.toml": ('"x"', '"y"'),
        ".gemini/settings.json": ("dark", "light"),
        ".claude/settings.json": ("tee log", "tee other"),
    }
    for file, change in changes.items():
        put(equipped.root / file, (equipped.root / file).read_text().replace(*change))
    equipped.ok("disconnect")
    for file, change in changes.items():
        assert (equipped.root / file).read_text().split() == FILES[file].replace(*change).split()


def test_an_old_installation_is_replaced_and_the_users_additions_stay(user):
    old = {"type": "command", "command": "'/old place/memd' hook"}
    shared_group = {"hooks": [old, *THEIR_HOOK["hooks"]]}
    put(user.root / ".claude/settings.json", json.dumps({"hooks": {"Stop": [shared_group]}}))
    entry = '[mcp_servers.memd]\ncommand = "/old/memd"\ntool_timeout_sec = 9\nenv = {A = "1"}\n'
    put(user.root / ".codex/config.toml", entry)
    user.ok("connect")
    theirs, ours = read(user, ".claude/settings.json")["hooks"]["Stop"]
    assert theirs == THEIR_HOOK and ours["hooks"][0]["command"].endswith(f"{MEMD} hook claude-code")
    server = read(user, ".codex/config.toml")["mcp_servers"]["memd"]
    assert (server["command"], server["tool_timeout_sec"], server["env"]["A"]) == (MEMD, 9, "1")


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks": '),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "x"}}'),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("codex", ".codex/config.toml", "model = "),
    ],
)
def test_a_file_that_cannot_be_parsed_leaves_its_agent_alone(user, agent, file, text):
    put(user.root / file, text)
    before = snapshot(user)
    done = user.run("connect", agent, "gemini")
    assert done.returncode == 1 and file in done.stderr and "gemini: connected" in done.stdout
    assert snapshot(user).keys() - before.keys() == {user.root / ".gemini/settings.json"}
    assert (user.root / file).read_text() == text


@pytest.mark.parametrize(
    "text",
    ['mcp_servers = {db = {command = "db"}}\n', 'mcp_servers.db.command = "db"\nmodel = "x"\n'],
)
def test_other_spellings_of_toml_are_edited_or_refused_but_never_damaged(user, text):
    put(user.root / ".codex/config.toml", text)
    refused = user.run("connect", "codex").returncode
    edited = read(user, ".codex/config.toml")
    assert refused or edited["mcp_servers"].pop("memd")
    assert edited == tomllib.loads(text)


def test_a_table_is_added_after_all_else_and_with_the_files_line_ends(user):
    text = b'[mcp_servers.db]\r\ncommand = "db"\r\n\r\n# Colours\r\n[tui]\r\ntheme = "x"'
    config = put(user.root / ".codex/config.toml", text)
    user.ok("connect", "codex")
    assert config.read_bytes().startswith(text)
    assert b"\n" not in config.read_bytes().replace(b"\r\n", b"")
    put(config, config.read_bytes().replace(b'"x"', b'"y"'))
    user.ok("disconnect")
    assert config.read_bytes().strip() == text.replace(b'"x"', b'"y"')


def test_a_file_of_comments_alone_is_connected_and_keeps_them(user):
    servers = put(user.root / ".cursor/mcp.json", '// {"mcpServers": {}}')
    user.ok("connect", "cursor")
    assert servers.read_text().startswith('// {"mcpServers": {}}\n{')
    assert "memd" in read(user, ".cursor/mcp.json")["mcpServers"]
    user.ok("disconnect")
    assert servers.read_text() == '// {"mcpServers": {}}'


def test_another_server_named_memd_is_neither_replaced_nor_removed(user):
    put(user.root / ".claude.json", '{"mcpServers": {"memd": {"url": "http://example.com"}}}')
    put(user.root / ".codex/config.toml", '[mcp_servers.memd]\ncommand = "my-wrapper"\n')
    before = snapshot(user)
    done = user.run("connect")
    assert done.returncode == 1 and done.stderr.count("runs something else") == 2
    user.ok("disconnect")
    assert snapshot(user) == before


def test_an_older_plugin_is_replaced_and_another_of_its_name_is_left_alone(user):
    plugin = put(user.root / ".config/opencode/plugins/memd.js", "export const Mine = 1\n")
    assert "another plugin" in user.run("connect", "opencode").stderr
    user.ok("disconnect")
    assert snapshot(user) == {plugin: b"export const Mine = 1\n"}

    put(plugin, 'const HOOK = "/old/memd hook opencode"\n')
    user.ok("connect", "opencode")
    assert f'{MEMD} hook opencode"' in plugin.read_text()
    user.ok("disconnect")
    assert snapshot(user) == {}


def test_opencodes_entry_is_removed_although_a_second_config_has_appeared(user):
    user.ok("connect", "opencode")
    second = put(user.root / ".config/opencode/opencode.jsonc", "{}")
    user.ok("disconnect", "opencode")
    assert snapshot(user) == {second: b"{}"}


def test_links_modes_and_encodings_stay(user):
    real = put(user.root / "dotfiles/settings.json", '{"a": "é"}'.encode("utf-16"))
    real.chmod(0o640)
    link = user.root / "elsewhere/settings.json"
    link.parent.mkdir()
    link.symlink_to(real)
    user.ok("connect", env={"CLAUDE_CONFIG_DIR": str(link.parent)})
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert json.loads(real.read_text("utf-16")).keys() == {"a", "hooks"}
    assert (link.parent / ".claude.json").exists()


def test_a_file_that_cannot_be_written_is_named(root):
    settings = put(root / "no-folder", "") / "settings.json"
    with pytest.raises(StorageError, match=f"Cannot write {settings}"):
        wiring.apply(wiring.SettingsChange(settings, None, b"{}"), Paths.from_environment())


def test_a_file_that_was_saved_meanwhile_stays(root):
    settings = put(root / "settings.json", '{"saved": "later"}')
    for new in (b'{"memd": 1}', None):
        with pytest.raises(StaleRevision):
            wiring.apply(wiring.SettingsChange(settings, b"{}", new), Paths.from_environment())
    assert settings.read_text() == '{"saved": "later"}'


def test_claude_codes_state_may_be_larger_than_a_record(user):
    text = json.dumps({"history": "pasted text " * 400_000})
    state = put(user.root / ".claude.json", text)
    user.ok("connect")
    assert "memd" in json.loads(state.read_text())["mcpServers"]
    user.ok("disconnect")
    assert state.read_text() == text


def test_no_agent_and_an_unknown_one_are_explained(user):
    assert "No coding agent" in user.run("connect").stderr
    assert user.run("connect", "emacs").returncode == 2
