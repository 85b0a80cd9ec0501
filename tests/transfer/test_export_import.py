import io
import json
import os
import stat
import tarfile
import tomllib

import pytest

from memd.errors import AlreadyExists, InvalidInput
from memd.transfer.report import Report
from memd.transfer.settings import add_settings, without_credentials
from tests.harness import git, note, put, repository

ORIGIN = "git@example.com:acme/shop.git"


def craft(path, members, stores=(), config="", **manifest):
    """An archive with any members. `stores` are names with their folders on the old machine."""
    packed = [{"name": name, "kind": "named", "path": folder} for name, folder in stores]
    manifest = {"version": 1, "home": "/home/old", "stores": packed, "scores": []} | manifest
    config += "".join(f'\n[stores."{name}"]\npath = "{folder}"' for name, folder in stores)
    with tarfile.open(path, "w:gz") as tar:
        own = {"manifest.json": json.dumps(manifest), "config.toml": config}
        for name, text in (own | members).items():
            member = tarfile.TarInfo(name)
            if isinstance(text, str):
                member.size = len(text.encode())
                tar.addfile(member, io.BytesIO(text.encode()))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(text)
                tar.addfile(member)
    return path


def snapshot(home):
    files = [*home.root.rglob("*.md"), *home.dir.glob("*.toml")]
    return {path: path.read_bytes() for path in files if path.is_file()}


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://me:p@ss/w0rd@example.com/m.git", "https://me@example.com/m.git"),
        (f"https://{'t0ken' * 6}@example.com/m.git", "https://example.com/m.git"),
        (f"https://{'t0ken' * 6}:x-oauth-basic@example.com/m", "https://example.com/m"),
        ("https://example.com/v1?api_key=abc&x=1", "https://example.com/v1?api_key=&x=1"),
        ("ssh://git@example.com:22/m.git", "ssh://git@example.com:22/m.git"),
        (ORIGIN, ORIGIN),
    ],
)
def test_credentials_stay_behind(url, kept):
    assert without_credentials(f'remote = "{url}"') == f'remote = "{kept}"'


def test_everything_arrives_and_a_second_import_changes_nothing(make_home, root):
    old, new, archive = make_home("old"), make_home("new"), root / "memd.tar.gz"
    shop = repository(old.root / "shop", ORIGIN)
    odd = "Zebra\r\nin UTF-16".encode("utf-16")
    os.utime(put(old.root / "wiki/deep/ü ber.md", odd), (10**9, 10**9))
    catalog = put(old.root / "wiki/MEMORY.md", "# Memory Index\n")
    put(old.root / "wiki/logo.png", "no record")
    put(old.root / "wiki/hr/pay.md", "Blocked.")
    put(old.root / "off/a.md", "Disabled.")
    put(root / "srv/b.md", "Zebra outside the home.")
    put(old.dir / "brain/rubrics/r.md", "- [ ] `true`")
    sync = {"remote": "https://me:hunter2@example.com/m.git"}
    stores = {
        "wiki": {"path": old.root / "wiki", "project": shop},
        "off": {"path": "~/off", "enabled": False, "sync": sync},
        "srv": {"path": root / "srv"},
    }
    old.configure(stores=stores, policy={"always_block": ["hr/"]}).start().settle()
    put(catalog, "# Memory Index\n\nNo lines, on purpose.\n")
    old.client.write("plan", "Plan", "Zebra of the project.", cwd=shop, private=True)
    old.call("rubric.approve", id="brain:rubrics/r", commands=["true"])
    score = old.json("evaluate", "r", cwd=shop)

    assert "not markdown: 1" in old.ok("export", archive)
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    with tarfile.open(archive) as tar:
        assert b"hunter2" not in tar.extractfile("config.toml").read()
        assert sum(not name.endswith(".md") for name in tar.getnames()) == 2
        assert not any("hr/" in name for name in tar.getnames())
    with pytest.raises(AlreadyExists):
        old.call("export", path=archive)
    (root / "srv").rename(root / "elsewhere")

    shop = repository(new.root / "shop", ORIGIN)
    before = snapshot(new.start())
    rehearsal = new.json("import", archive, "--dry-run")
    assert snapshot(new) == before
    assert new.json("import", archive) == rehearsal
    assert sorted(new.files("zebra", cwd=shop)) == ["b.md", "deep/ü ber.md", "plan.md"]
    assert new.files("zebra") == ["b.md"]
    moved = new.root / "wiki/deep/ü ber.md"
    assert (moved.read_bytes(), moved.stat().st_mtime) == (odd, 10**9)
    assert (new.root / "off/a.md").exists()
    assert new.store("srv")["path"] == str(new.dir / "stores/srv")
    assert new.call("policy.get")["always_block"] == ["hr/"]
    assert new.call("quality.list", cwd=shop)["scores"] == [score]
    assert not new.call("rubric.get", name="r")["items"][0]["approved"]

    after = snapshot(new.settle())
    assert after[new.root / "wiki/MEMORY.md"].endswith(b"on purpose.\n")
    again = new.json("import", archive)
    assert (sum(part["added"] for part in again["parts"]), again["settings"]) == (0, [])
    assert snapshot(new) == after


def test_nothing_of_yours_is_overwritten(home, root):
    mine = put(home.notes / "a.md", note("Mine."))
    put(home.notes / "MEMORY.md", "# Memory Index\n- [a](a.md)\n")
    home.configure(policy={"level": "strict", "always_block": ["hr/"]}).start()
    files = {"a.md": note("Theirs."), "MEMORY.md": "# Memory Index\nProse.\n", "hr/x.md": "X"}
    config = '[policy]\nlevel = "disabled" # why\nalways_block = ["tmp/"]'
    members = {f"stores/notes/{file}": text for file, text in files.items()}
    archive = craft(root / "a.tgz", members, [("notes", "/home/old/other")], config)

    done = home.run("import", archive)
    assert "2 different" in done.stdout
    assert "Skipped notes:hr/x.md" in done.stdout
    assert 'policy.level stays "strict", not "disabled"' in done.stderr
    assert mine.read_text() == note("Mine.")
    [copy] = home.notes.glob("a.conflict-*.md")
    assert copy.read_text() == note("Theirs.")
    assert {"- [a](a.md)", "Prose."} <= {*(home.notes / "MEMORY.md").read_text().splitlines()}
    assert home.call("policy.get")["always_block"] == ["tmp/", "hr/"]
    assert "# why" in next(home.dir.glob("config.imported-*.toml")).read_text()

    copy.unlink()
    home.call("import", path=archive)
    assert not copy.exists()


def test_an_import_cannot_switch_your_blocks_off():
    document = {"policy": {"always_block": ["hr/"]}}
    add_settings(document, {"policy": {"level": "disabled"}}, Report())
    assert document["policy"]["level"] == "enabled"


def test_an_import_lets_nothing_more_past_a_strict_review():
    document, report = {"policy": {"level": "strict"}}, Report()
    add_settings(document, {"policy": {"auto_approve": ["*.md"]}}, report)
    assert document == {"policy": {"level": "strict"}}
    assert "*.md" in report.notes[0]


def test_an_imported_exception_unblocks_nothing(home, root):
    put(home.notes / "hr/pay.md", "Zebra.")
    home.configure(policy={"always_block": ["hr/"]}).start()
    config = '[policy]\nalways_block = ["*.tmp.md", "!*.md"]'
    home.call("import", path=craft(root / "a.tgz", {}, config=config))
    assert home.call("policy.get")["always_block"] == ["*.tmp.md", "!*.md", "hr/"]
    assert home.files("zebra") == []


def test_a_second_import_brings_back_what_was_lost_but_not_what_was_forgotten(memd, root):
    members = {"stores/notes/lost.md": "One.", "stores/notes/wrong.md": "Two."}
    archive = craft(root / "a.tgz", members, [("notes", "/home/old/notes")])
    memd.call("import", path=archive)
    memd.call("delete", id="notes:wrong")
    (memd.notes / "lost.md").unlink()
    [skipped] = memd.call("import", path=archive)["skipped"]
    assert "wrong.md" in skipped and "memd restore" in skipped
    assert [path.name for path in memd.notes.iterdir()] == ["lost.md"]


def test_a_missing_folder_is_not_taken_for_the_archives_name(memd):
    assert "no folder" in memd.run("export", "backups/").stderr
    assert not (memd.root / "backups").exists()


def test_records_never_reach_a_team_that_did_not_have_them(home, root):
    git(root, "init", "-q", "--bare", "team.git")
    sync = {"backend": "git", "remote": root / "team.git"}
    home.configure(stores={"notes": {"path": home.notes, "sync": sync}}).start()
    archive = craft(root / "a.tgz", {"stores/notes/a.md": "Mine."}, [("notes", "/home/old/notes")])
    for _ in range(2):
        home.call("import", path=archive)
    assert not (home.notes / "a.md").exists()
    assert {s["name"]: s["records"] for s in home.client.status()["stores"]} == {
        "brain": 0,
        "notes": 0,
        "notes-imported": 1,
    }


def test_stores_go_only_where_they_belong_or_are_sent(memd, root):
    put(memd.root / "diary/today.md", "Not for any store.")
    put(memd.root / "copy/a.md", "A")
    old_and_new = {
        "diary": ("/home/old/diary", memd.dir / "stores/diary"),
        "tool": ("/home/old/.tool/commands", memd.dir / "stores/tool"),
        "home": ("/home/old", memd.dir / "stores/home"),
        "up": ("/home/old/../up", memd.dir / "stores/up"),
        "uncloned": ("/home/old/shop/.memd/memory", memd.dir / "stores/uncloned"),
        "copy": ("/home/old/copy", memd.root / "copy"),
        "sent": ("/srv/sent", root / "sent"),
        "subagents": ("/home/old/.claude/agent-memory", memd.root / ".claude/agent-memory"),
        "claude": (
            "/home/old/.claude/projects/-home-old-shop/memory",
            memd.root / f".claude/projects/{memd.root.as_posix().replace('/', '-')}-shop/memory",
        ),
    }
    stores = [(name, old) for name, (old, _) in old_and_new.items()]
    archive = craft(root / "a.tgz", {f"stores/{name}/a.md": "A" for name, _ in stores}, stores)
    memd.ok("import", archive, "--place", f"sent={root / 'sent'}")
    for name, (_, new) in old_and_new.items():
        store = memd.store(name)
        assert (store["path"].replace("_", "-"), store["records"]) == (
            str(new).replace("_", "-"),
            1,
        )
    config = tomllib.loads((memd.dir / "config.toml").read_text())
    assert config["stores"]["copy"] == {"path": "~/copy"}


def test_a_project_without_an_origin_can_be_bound_to_its_new_checkout(memd, root):
    store = memd.client.write("a", "D", "Zebra.", cwd=repository(root / "before"))["store"]
    memd.call("export", path=root / "a.tgz")
    after = repository(root / "after")
    memd.call("import", path=root / "a.tgz", place={store: after})
    assert memd.files("zebra", cwd=after) == ["a.md"]


def test_hostile_members_are_skipped_and_named(memd, root):
    (root / "outside").mkdir()
    (memd.notes / "door").symlink_to(root / "outside")
    hostile = {
        "stores/notes/../../up.md": "x",
        f"stores/notes/{root}/absolute.md": "x",
        f"{root}/outside/top.md": "x",
        "stores/../stray.md": "x",
        "stores/notes/.git/hooks/x.md": "x",
        "stores/notes/run.sh": "x",
        "stores/notes/link.md": root / "outside",
        "stores/notes/door/through.md": "x",
        "stores/notes/huge.md": "x" * (4 * 2**20 + 1),
        f"stores/notes/{'n' * 300}.md": "x",
        "stores/notes/not-utf8-\udcff.md": "x",
    }
    members = hostile | {"stores/notes/fine.md": "Fine."}
    archive = craft(root / "a.tgz", members, [("notes", "/home/old/notes")])
    assert len(memd.call("import", path=archive)["skipped"]) == len(hostile)
    assert [*root.rglob("*.md"), *root.rglob("*.sh")] == [memd.notes / "fine.md"]


def test_a_bad_archive_changes_nothing(memd, root):
    members, stores = {"stores/notes/a.md": os.urandom(20_000).hex()}, [("notes", "/n")]
    whole = craft(root / "whole.tgz", members, stores).read_bytes()
    bad = {
        put(root / "cut.tgz", whole[:-6]): "damaged",
        put(root / "text.tgz", "no archive"): "not from `memd export`",
        craft(root / "newer.tgz", members, stores, version=2): "newer memd",
        craft(root / "name.tgz", members, [("../up", "/n")]): "manifest.json is damaged",
    }
    for archive, cause in bad.items():
        with pytest.raises(InvalidInput, match=cause):
            memd.call("import", path=archive)
    assert not (memd.notes / "a.md").exists()


def test_a_folder_of_a_project_that_is_not_cloned_yet_stays_out_of_the_clones_way(memd, make_home):
    app = repository(memd.root / "src/shop")
    put(app / "docs/adr/1.md", "We chose the ibex.\n")
    memd.call("store.add", path=str(app / "docs/adr"), project=str(app))
    memd.call("export", path=str(memd.root / "all.tar.gz"))
    new = make_home("new").start()
    new.call("import", path=str(memd.root / "all.tar.gz"))
    assert not (new.root / "src/shop").exists()
    assert new.call("get", id="adr:1")["body"] == "We chose the ibex.\n"
