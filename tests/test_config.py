import re
import tomllib
from pathlib import Path

import pytest

from memd import config
from memd.errors import ConfigError
from memd.paths import Paths
from tests.harness import put

EXAMPLE = Path(__file__).parent.parent / "config.example.toml"
CLEAN = '[stores.team]\npath = "~/équipe"\n\n[stores.team.sync]\npull_seconds = 5\npush = false\n'


def load(path):
    return config.parse(config.read_text(path), path)


def test_the_example_loads_and_names_every_key():
    assert load(EXAMPLE).stores["team"].sync.backend == "git"
    text = EXAMPLE.read_text()
    sections = config._Section.__subclasses__()
    keys = {key for section in sections for key in section.__struct_fields__}
    assert {key for key in keys if not re.search(rf"\b{key}( =|\]|\.)", text)} == set()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("5", '"5"').replace("false", '"False"'),
    ],
)
def test_a_config_as_people_save_it(root, data):
    assert load(put(root / "a.toml", data)) == load(put(root / "b.toml", CLEAN))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[search]\nembedings = true", "did you mean `embeddings`"),
        ("[stores.a]\npath = '/a'\nremote = 'x'", "stores.a.*another heading"),
        ("[stores.a]\npath = '/a'\n[stores.a.sync]\npull_seconds = 0", "sync.pull_seconds"),
        ("[stores.a]\nenabled = true", "`path` is missing"),
        ("[stores.'a:b']\npath = '/a'", "name"),
        ("[search\n", "line 1"),
        ("[policy]\nlevel = 'Strict'", "`policy.level`; write one of .*strict"),
        ("[stores.a]\npath = '/a'\nguidance = ''", "one of all, confirmed"),
        ("[policy]\r\nlevel =\xa0'strict'", "line 2.*NO-BREAK SPACE"),
        ("[policy]\nlevel = “strict”", "LEFT DOUBLE QUOTATION MARK"),
        (f"```toml\n{CLEAN}```\n", "Remove the ``` lines"),
        (CLEAN.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
    ],
)
def test_a_bad_config_names_the_cause(root, text, cause):
    with pytest.raises(ConfigError, match=cause):
        load(put(root / "config.toml", text))


def test_an_edit_keeps_comments_and_a_link_to_dotfiles(root):
    real = put(root / "dotfiles/memd.toml", "# mine\n[search]\nembeddings = false # slow laptop\n")
    (root / "config.toml").symlink_to(real)
    config.edit(root / "config.toml", lambda d: config.table(d, "stores", "a").update(path="/a"))
    assert real.read_text().startswith("# mine\n[search]\nembeddings = false # slow laptop\n")
    assert tomllib.loads(real.read_text())["stores"] == {"a": {"path": "/a"}}


def test_paths_follow_xdg_unless_memd_home_is_set(root, monkeypatch):
    assert Paths.from_environment().socket == root / "tester/memd/memd.sock"
    monkeypatch.delenv("MEMD_HOME")
    monkeypatch.setenv("XDG_STATE_HOME", "/var/s")
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("MEMD_BRAIN_PATH", "~/b")
    paths = Paths.from_environment()
    assert paths.socket == Path("/var/s/memd/memd.sock")
    assert (paths.cache, paths.brain) == (root / "tester/.cache/memd", root / "tester/b")


def test_an_edit_keeps_the_files_line_endings(root):
    path = put(root / "config.toml", "# mine\r\n")
    config.edit(path, lambda document: config.table(document, "stores", "a").update(path="a"))
    text = path.read_bytes()
    assert text.count(b"\n") == text.count(b"\r\n") > 1


def test_a_stray_byte_in_a_comment_changes_no_glob(root):
    path = root / "config.toml"
    path.write_bytes('[policy]\nalways_block = ["gehälter*"]\n'.encode() + b"# Bob\x92s\n")
    assert config.parse(config.read_text(path), path).policy.always_block == ("gehälter*",)
