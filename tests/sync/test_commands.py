from tests.harness import git, put, repository
from tests.sync.members import PRIVATE, TOKEN, numbered


def checkout(team, home):
    project = repository(home.root / "shop", origin=team.remote)
    put(project / "README.md", "The code's own.\n")
    git(project, "add", "-A"), git(project, "commit", "-qm", "Start")
    return project


def snapshot(project):
    return {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}


def test_teammates_share_a_project_with_one_command_each(team, make_home):
    ana, bo = make_home("ana").start(), make_home("bo").start()
    projects = {home: checkout(team, home) for home in (ana, bo)}
    git(projects[ana], "push", "-q", "origin", "main", "main:release")
    code, before = team.tip(), snapshot(projects[ana])
    for home, name in ((ana, "walrus"), (bo, "heron")):
        home.ok("remember", name, "--name", name, cwd=projects[home])
    ana.ok("remember", "quokka", "--private", cwd=projects[ana])

    asked = ana.run("share", cwd=projects[ana])
    assert asked.returncode == 1 and "--yes" in asked.stderr
    assert (
        "Everyone who can read" in asked.stdout and "1 private or personal record" in asked.stdout
    )
    for branch in ("main", "release"):
        refused = ana.run("share", "-y", "--branch", branch, cwd=projects[ana])
        assert "this project's code" in refused.stderr
    assert team.git("branch", "--format=%(refname:short)") == "main\nrelease\n"

    for home in (ana, bo):
        assert home.json("share", "--yes", cwd=projects[home])["sync"]["state"] == "synced"
    ana.ok("sync")
    for home in (ana, bo):
        assert len(home.files("walrus heron", cwd=projects[home])) == 2
    assert team.git("ls-tree", "--name-only", "memd").split() == ["heron.md", "walrus.md"]
    assert team.tip() == code and snapshot(projects[ana]) == before
    taken = ana.run("share", "-y", "--store", "notes", cwd=projects[ana])
    assert taken.returncode == 1 and "another --branch" in taken.stderr


def test_a_committed_choice_takes_effect_only_through_share(team, memd):
    project, elsewhere = checkout(team, memd), team.new_remote("memory.git")
    put(project / ".memd.toml", f'remote = "{elsewhere}"\nbranch = "notes/shop"\n')
    memd.ok("remember", "walrus", "--name", "a", cwd=project), memd.ok("sync")
    assert git(elsewhere, "branch") == ""
    assert ".memd.toml" in memd.ok("share", "--yes", cwd=project)
    assert git(elsewhere, "ls-tree", "--name-only", "notes/shop") == "a.md\n"

    put(project / ".memd.toml", "share_personal = true\n")
    assert "share_personal" in memd.run("share", "--yes", cwd=project).stderr
    assert "--store" in memd.run("share", "--yes").stderr
    assert "--remote" in memd.run("share", "--yes", "--store", "notes").stderr


def test_a_store_that_the_project_tracks_is_indexed_and_not_shared(team, memd):
    project = checkout(team, memd)
    folder = put(project / ".memd/memory/a.md", "walrus\n").parent
    git(project, "add", "-A")
    memd.ok("store", "add", folder)
    declined = memd.run("share", "--yes", cwd=project)
    assert declined.returncode == 1 and "rm -r --cached" in declined.stderr
    assert memd.files("walrus", cwd=project) == ["a.md"]
    git(project, "rm", "-qr", "--cached", folder)
    memd.ok("share", "--yes", cwd=project)
    assert team.git("ls-tree", "--name-only", "memd") == "a.md\n"


def test_a_conflict_is_shown_settled_for_all_and_kept_in_history(team, daemon):
    [pat], ana = team.start({"a.md": "owner: nobody\n"}, size=1), daemon("ana")
    ana.sync()
    pat.put("a.md", "owner: pat\n"), pat.sync()
    put(ana.notes / "a.md", "owner: \x1b[2Jana\n"), ana.sync()
    [conflict] = ana.json("conflicts")["conflicts"]
    assert conflict["id"] == "notes:a" and conflict["copy"].startswith("notes:a.conflict-")
    assert "-owner: pat\n+owner: <U+001B>[2Jana\n" in ana.ok("conflicts")
    assert "--keep" in ana.run("resolve", "notes:a").stderr
    ana.ok("resolve", "notes:a", "--keep", "copy"), ana.ok("sync"), pat.sync()
    assert pat.files() == {"a.md": "owner: \x1b[2Jana\n"} and ana.ok("conflicts") == ""

    versions = ana.json("history", "notes:a")["versions"]
    assert [v["action"] for v in versions] == ["changed", "changed", "added"]
    assert versions[0]["author"] == "ana" and "+owner: pat" in ana.ok("history", "a", "--diff")
    ana.ok("forget", "notes:a"), ana.sync()
    assert "deleted" in ana.ok("history", "a")
    assert "no one revision" in ana.run("restore", "notes:a", "--at", "zzzz").stderr
    ana.ok("restore", "notes:a", "--at", versions[1]["rev"][:7]), ana.sync(), pat.sync()
    assert pat.files() == {"a.md": "owner: pat\n"}


def test_sync_says_what_is_held_and_takes_the_decisions(team, daemon):
    team.start(numbered(10), size=1)
    ana = daemon("ana")
    put(ana.notes / "leak.md", TOKEN), put(ana.notes / "mine.md", PRIVATE)
    said = ana.run("sync").stderr
    assert "leak.md is held back" in said and TOKEN not in said and "mine.md" not in said
    ana.ok("sync", "--allow", "notes:leak")
    assert "leak.md" in team.shared()

    for flag, left in (("--restore-deleted", 11), ("--accept-deletions", 1)):
        for file in numbered(10):
            (ana.notes / file).unlink()
        assert "notes: held" in ana.ok("sync")
        assert "notes: synced" in ana.ok("sync", flag)
        assert len(team.shared()) == left == len(list(ana.notes.glob("*.md"))) - 1
    team.remote.rename(team.root / "away")
    assert ana.run("sync").returncode == 1


def test_a_held_catalog_can_be_allowed_by_the_name_that_is_shown(team, daemon):
    ana = daemon("ana")
    put(ana.notes / "MEMORY.md", f"Use {TOKEN}\n")
    assert "MEMORY.md is held back" in ana.run("sync").stderr
    ana.ok("sync", "--allow", "MEMORY.md")
    assert team.shared() == {"MEMORY.md"}
