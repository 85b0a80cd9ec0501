"""Connecting over older wiring, and what becomes of Codex's trust."""

import json
import tomllib

import pytest

from tests.harness import put

OLD = {"type": "command", "command": "/older/memd hook codex"}
FIRST, SECOND = ({"type": "command", "command": name} for name in ("first", "second"))


def groups(*handlers):
    return [{"hooks": group} for group in handlers]


def stop_hooks(home, entries):
    return put(home.root / ".codex/hooks.json", json.dumps({"hooks": {"Stop": entries}}))


def trust(file, entries):
    """Made-up hashes, by position."""
    return "".join(
        f'[hooks.state."{file}:stop:{position}"]\ntrusted_hash = "{value}"\n'
        for position, value in entries.items()
    )


def trusted(config):
    state = tomllib.loads(config.read_text())["hooks"]["state"]
    return {key.split(":stop:")[1]: entry["trusted_hash"] for key, entry in state.items()}


def test_an_older_hook_is_replaced_where_it_stands(home):
    hooks = stop_hooks(home, groups([FIRST], [OLD], [SECOND]))
    text = trust(hooks, {"0:0": "first", "1:0": "old", "2:0": "second"})
    config = put(home.root / ".codex/config.toml", text)
    assert "Stop (changed since you trusted them)" in home.ok("connect", "codex")
    first, ours, second = json.loads(hooks.read_text())["hooks"]["Stop"]
    assert [first, second] == groups([FIRST], [SECOND]) and ours != {"hooks": [OLD]}
    assert config.read_text().startswith(text)


@pytest.mark.parametrize(
    ("command", "entries", "before", "after"),
    [
        ("disconnect", groups([OLD], [FIRST], [SECOND]), "0:0 1:0 2:0", "2:0 0:0 1:0"),
        ("disconnect", groups([OLD, FIRST], [SECOND]), "0:0 0:1 1:0", "0:1 0:0 1:0"),
        ("connect", groups([OLD, FIRST], [SECOND]), "0:0 0:1 1:0", "0:1 0:0 1:0"),
        ("connect", groups([OLD], [OLD], [FIRST, SECOND]), "1:0 2:0 2:1", "2:0 1:0 1:1"),
    ],
)
def test_trust_follows_the_users_hooks(home, command, entries, before, after):
    names = ("old", "first", "second")
    hooks = stop_hooks(home, entries)
    text = trust(hooks, dict(zip(before.split(), names, strict=True)))
    config = put(home.root / ".codex/config.toml", text)
    home.ok(command, "codex")
    assert trusted(config) == dict(zip(after.split(), names, strict=True))


def test_only_the_keys_of_moved_hooks_change_and_an_untrusted_hook_inherits_nothing(home):
    hooks = stop_hooks(home, groups([OLD], [FIRST]))
    stays = f'# "{hooks}:stop:0:0" is mine\r\n' + trust("/project/hooks.json", {"0:0": "other"})
    moves = f"[hooks.state]\n'{hooks}:stop:0:0' = {{ trusted_hash = 'old' }} # it's old\n"
    config = put(home.root / ".codex/config.toml", stays + moves)
    home.ok("disconnect", "codex")
    assert config.read_bytes().decode() == stays + moves.replace(":0:0", ":1:0")


def test_trust_that_cannot_be_understood_leaves_codex_alone(home):
    hooks = stop_hooks(home, groups([OLD], [FIRST]))
    before = hooks.read_text()
    put(home.root / ".codex/config.toml", "hooks.state = 1\n")
    done = home.run("disconnect", "codex")
    assert done.returncode == 1 and "config.toml was left alone" in done.stderr
    assert hooks.read_text() == before


@pytest.mark.parametrize("again", [False, True])
def test_files_go_back_to_the_byte_also_from_older_wiring(home, again):
    original = '{ "hooks": {"Stop": []} }'
    hooks = put(home.root / ".codex/hooks.json", original)
    elsewhere = {"MEMD_CACHE_PATH": str(home.root / "older")}  # which the entries spell out
    home.ok("connect", "codex", env=elsewhere)
    if again:
        assert "codex: connected" in home.ok("connect", "codex")
    home.ok("disconnect", "codex")
    assert hooks.read_text() == original and not (home.root / ".codex/config.toml").exists()


def test_connect_says_what_is_left_to_do_also_when_nothing_changes(home):
    [planned] = home.json("connect", "codex", "--dry-run")["agents"]
    assert "not trusted yet" in planned["advice"] and "/hooks" in planned["advice"]
    assert planned["advice"] in home.ok("connect", "codex")
    assert f"already connected\n  {planned['advice']}" in home.ok("connect", "codex")
    assert "trusted_hash" not in (home.root / ".codex/config.toml").read_text()
    assert home.json("disconnect", "codex")["agents"][0]["advice"] is None
