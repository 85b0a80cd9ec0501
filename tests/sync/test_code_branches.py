"""A branch of code is known by what it holds, whatever its address."""

from urllib.parse import quote

import pytest

from memd.sync.git.code_branch import Branch, holds_code
from tests.harness import git, put, repository
from tests.sync.members import numbered
from tests.sync.servers import PASSWORD, USER, git_daemon, http_server

CODE = {"README.md": "Shop\n", "app.py": "print(1)\n", "docs/a.md": "a\n", "docs/b.md": "b\n"}


def commit(folder, files, remote=None):
    for file, text in files.items():
        put(folder / file, text)
    git(folder, "add", "-A"), git(folder, "commit", "-qm", "Work")
    if remote:
        git(folder, "push", "-q", remote, "HEAD:main")
    return folder


@pytest.fixture
def upstream(team):
    """The team's remote holds code, which has moved on since a fork was made."""
    work = commit(repository(team.root / "work"), CODE, team.remote)
    git(team.root, "clone", "-q", "--bare", team.remote, "fork.git")
    for number in range(3):
        commit(work, {"app.py": f"print({number + 2})\n"}, team.remote)
    return team.remote


@pytest.mark.parametrize("route", ["fork", "shallow", "alias", ".memd.toml", "store add"])
def test_a_branch_of_code_is_refused_by_any_route(team, upstream, memd, route):
    project, tip = memd.root / "shop", team.tip()
    depth = ["--depth=1"] if route == "shallow" else []
    git(memd.root, "clone", "-q", *depth, f"file://{team.root}/fork.git", project)
    memd.ok("remember", "walrus", cwd=project)
    command = ["share", "--yes", "--remote", upstream]
    if route == "alias":
        put(memd.root / ".gitconfig", f'[url "{team.root}/"]\ninsteadOf = work:\n')
        command[-1] = "work:remote.git"
    elif route == ".memd.toml":
        put(project / ".memd.toml", f'remote = "{upstream}"\n')
        command = ["share", "--yes"]
    elif route == "store add":
        command = ["store", "add", put(memd.root / "more/a.md", "a\n").parent, "--remote", upstream]
    config = (memd.dir / "config.toml").read_text()
    refused = memd.run(*command, cwd=project)
    assert refused.returncode == 1 and "code" in refused.stderr and "--branch" in refused.stderr
    assert (memd.dir / "config.toml").read_text() == config

    memd.ok(*command, "--branch", "memd", cwd=project), memd.ok("sync")
    assert team.tip() == tip and team.git("ls-tree", "memd")


def test_code_is_known_over_a_network_and_outside_any_project(team, memd):
    sources = {f"src/m{number}.go": "package m\n" for number in range(4)}
    commit(repository(team.root / "work"), sources | {"README.md": "x\n"}, team.remote)
    with git_daemon(team.root) as address, http_server(team.root) as host:
        for base in (address, f"http://{USER}:{quote(PASSWORD, safe='')}@{host}"):
            arguments = ("--store", "notes", "--yes", "--remote", f"{base}/remote.git")
            assert "a branch of code" in memd.run("share", *arguments).stderr


@pytest.mark.parametrize(
    "files",
    [
        ["pyproject.toml", *(f"tools/t{number}.py" for number in range(20))],
        ["web/package.json", "web/a.ts", "web/b.ts", *numbered(6)],
        ["index.html", "style.css"],
    ],
)
def test_code_of_other_shapes_is_known_too(files):
    assert holds_code(Branch("main", files, (), is_by_memd=False), project=None)


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "Our memory\n", "LICENSE": "x\n", ".gitignore": "*.tmp\n", "install.sh": ""},
        numbered(5) | {"scripts/check.py": "", "lint.sh": "", "img/a.png": "", "package.json": ""},
    ],
)
def test_a_repository_of_memory_is_joined_on_main(team, memd, files):
    commit(repository(team.root / "memory"), files, team.remote)
    project = commit(repository(memd.root / "shop", origin=team.new_remote("shop.git")), CODE)
    memd.ok("remember", "walrus", "--name", "a", cwd=project)
    shared = memd.json("share", "--yes", "--remote", team.remote, cwd=project)
    assert (shared["branch"], shared["sync"]["state"]) == ("main", "synced")
    assert team.shared() == {*files, "a.md"}


def test_a_store_that_is_pointed_at_its_projects_code_is_held_until_it_moves(team, upstream, home):
    git(home.root, "clone", "-q", team.root / "fork.git", project := home.root / "shop")
    table = {"path": home.notes, "project": project, "sync": {"backend": "git", "remote": upstream}}
    put(home.notes / "mine.md", "walrus\n")
    home.configure(stores={"notes": table}).start()
    tip, done = team.tip(), home.run("sync")
    assert "notes: held" in done.stdout and "--branch memd" in done.stderr
    assert team.tip() == tip and [path.name for path in home.notes.rglob("*.md")] == ["mine.md"]
    assert "notes: synced" in home.ok("share", "--yes", "--store", "notes", "--branch", "memd")
    assert team.tip() == tip and team.git("ls-tree", "--name-only", "memd") == "mine.md\n"
