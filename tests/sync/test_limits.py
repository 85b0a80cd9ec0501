"""What a remote holds costs bounded memory and time. The rounds here run under caps on both."""

import os
import pickle
import resource
import traceback
from contextlib import nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from memd.sync import tasks
from memd.sync.git import limits, remote
from memd.sync.jobs import CodeJob, ReadJob
from tests.harness import git
from tests.sync.forged import FILE, FOLDER, MIB, Forge, blob_id, id_of
from tests.sync.histories import address_of
from tests.sync.members import TOKEN, numbered
from tests.sync.servers import serving, sshd

pytestmark = [
    pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux's caps"),
    pytest.mark.filterwarnings("ignore:.*use of fork"),
]

TEXT = b"a line of text.\n" * (MIB // 16)
BLOCK = TEXT[: 2**16]
LARGE = 80  # MiB, which is more than a round here has room for
START = {"a.md": "a\n", "b.md": "b\n"}


def capped(work, megabytes=64, seconds=20):
    """Does the work in a copy of this process that may grow and compute only so much."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + megabytes * MIB, -1))
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, -1))
            with open(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        result = pipe.read()
    assert os.waitpid(child, 0)[1] == 0
    return pickle.loads(result)


def sync(member, upkeep=False, **caps):
    def work():
        member.sync()
        if upkeep:
            member.upkeep()
        return member.outcome

    return capped(work, **caps)


@pytest.fixture
def url(request, team, root, monkeypatch):
    """The caps are for memd, so git's own processes shed them."""
    team.start(START, size=1)
    team.git("config", "pack.window", "0")  # git seeks no deltas, and sends those that it has
    if request.param != "ssh":
        with address_of(team, request.param) as url:
            yield url
        return
    ssh = f"ssh -F {root}/ssh/config -i {root}/ssh/key"
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ulimit -v unlimited; {ssh}")
    with sshd(root / "ssh"):
        yield f"forge:{team.remote}"


def over(*protocols):
    return pytest.mark.parametrize("url", protocols, indirect=True)


@over("path", "http", "ssh")
def test_oversized_files_are_skipped_and_named_while_the_rest_syncs(team, url):
    ana, forge = team.join(url), Forge(team)
    ana.sync()
    large = forge.blob(*[TEXT] * LARGE)
    # Its id is made up, since nobody can wait for that of 64 GiB.
    endless = forge.repeated(block := forge.blob(BLOCK), len(BLOCK), 2**20, id=b"e" * 20)
    files = {b"a.md": large, b"video.bin": large, b"endless.md": endless, b"c.md": block}
    forge.push({name: (FILE, id) for name, id in files.items()})
    ana.put("a.md", f"ours {TOKEN}\n"), ana.put("MEMORY.md", "- [a](a.md)\n")

    for number in range(2):
        ana.put("b.md", f"edit {number}\n")
        outcome = sync(ana, upkeep=True)
        assert outcome.error is None and outcome.summary.held.keys() == {"a.md", "endless.md"}
        assert "4 MiB" in outcome.summary.held["a.md"]
        assert team.git("show", "main:b.md") == f"edit {number}\n"
    assert ana.files()["c.md"] == BLOCK.decode() and ana.files()["a.md"].startswith("ours")
    assert team.git("rev-parse", "main:a.md", "main:endless.md").split() == [
        large.hex(),
        endless.hex(),
    ]
    assert sum(path.stat().st_size for path in ana.state.glob("repo.git/objects/*/*")) < 50_000
    assert tasks.perform(ReadJob(ana.target, [large.hex().encode()]), ana, nullcontext) == [None]


@over("path", "http")
def test_a_record_that_is_a_delta_of_an_oversized_one_arrives(team, url):
    ana, forge = team.join(url), Forge(team)
    block, times = forge.blob(BLOCK), LARGE * 16
    large = forge.repeated(block, len(BLOCK), times, blob_id(*[BLOCK] * times))
    small = forge.repeated(large, LARGE * MIB, 2, blob_id(BLOCK * 2))
    forge.push({b"log.md": (FILE, large), b"block": (FILE, block)})
    assert "log.md" in sync(ana, upkeep=True).summary.held

    forge.push({b"log.md": (FILE, small)})
    for member in (ana, team.join(url)):
        outcome = sync(member, upkeep=True)
        assert outcome.error is None and not outcome.summary.held
        assert member.files()["log.md"] == BLOCK.decode() * 2


@over("path", "http")
def test_a_commit_with_a_huge_message_counts_as_any_other(team, url):
    ana, forge = team.join(url), Forge(team)
    forge.push({b"c.md": (FILE, forge.blob(b"c\n"))}, message=[TEXT] * LARGE)
    for number in range(2):
        ana.put("b.md", f"edit {number}\n")
        assert sync(ana, upkeep=True).error is None
    assert ana.files()["c.md"] == "c\n" and team.git("show", "main:b.md") == "edit 1\n"


def repeating(forge):
    return forge.nested(forge.tree([(FILE, b"x.md", forge.blob(b"x\n"))]), width=10, depth=12)


def flat(forge):
    blob = forge.blob(b"x\n")
    return forge.tree((FILE, b"%07d.md" % number, blob) for number in range(1_000_000))


def long_names(forge):
    return forge.nested(forge.tree([(FILE, b"x" * MIB, forge.blob(b"x\n"))]), width=10, depth=4)


@pytest.mark.parametrize(
    ("url", "tree"),
    [("path", repeating), ("http", repeating), ("ssh", long_names), ("http", flat)],
    indirect=["url"],
)
def test_too_many_paths_are_refused_once_and_sync_goes_on_when_they_are_gone(
    team, url, tree, monkeypatch
):
    ana, forge = team.join(url), Forge(team)
    ana.sync()
    forge.push({b"many": (FOLDER, tree(forge)), b"a.md": None})
    ana.put("b.md", "ours\n")
    tip, outcome = team.tip(), sync(ana)
    assert "500,000 paths" in outcome.error and outcome.summary.unpushed == ["b.md"]
    with monkeypatch.context() as patched:
        patched.delattr(remote.Remote, "fetch")
        assert sync(ana).error == outcome.error
    assert ana.files() == START | {"b.md": "ours\n"} and team.tip() == tip

    forge.push({b"many": None})
    for member in (ana, team.join(url)):
        assert sync(member, upkeep=True).error is None and member.files() == {"b.md": "ours\n"}


@over("http")
def test_sync_goes_on_after_an_oversized_tree_that_came_as_a_delta(team, url):
    ana, forge = team.join(url), Forge(team)
    ana.sync()
    block = b"100644 %s\0%s" % (b"x" * (len(BLOCK) - 28), forge.blob(b"x\n"))
    base, times = forge.whole(b"tree", block), 33 * 16
    large = forge.repeated(base, len(block), times, id_of(b"tree", [block] * times))
    forge.push({b"many": (FOLDER, large), b"base": (FOLDER, base)})
    small = forge.tree([(FILE, b"c.md", forge.blob(b"c\n"))])
    forge.push({b"many": (FOLDER, small), b"base": None})
    for member in (ana, team.join(url)):
        assert sync(member, upkeep=True).error is None
        assert member.files() == START | {"many/c.md": "c\n"}


@over("path")
def test_what_is_hidden_or_nested_too_deeply_costs_only_its_objects(team, url):
    ana, forge = team.join(url), Forge(team)
    deep = forge.nested(forge.tree([(FILE, b"x.md", forge.blob(b"x\n"))]), width=1, depth=1500)
    forge.push({b".hidden": (FOLDER, repeating(forge)), b"deep": (FOLDER, deep)})
    assert sync(ana, upkeep=True).error is None and ana.files() == START


@over("http")
def test_a_glance_at_a_branch_is_bounded_too(team, url):
    forge, ana = Forge(team), team.join(url)
    forge.push({b"large.md": (FILE, forge.blob(*[TEXT] * LARGE))})
    job = CodeJob(url, "main", None, False, 60)
    assert capped(lambda: tasks.perform(job, ana, nullcontext)) is False


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (b".gitattributes", TEXT * 5, "256 KiB"),
        (b".gitattributes", b"*a*a*a*b filter=crypt\n", "3 wildcards"),
        (b"x.md", TEXT * 4, "2 GiB"),
    ],
    ids=["attributes", "pattern", "records"],
)
def test_small_files_that_would_cost_much_are_refused(team, name, content, cause):
    [ana], forge = team.start(START, size=1), Forge(team)
    leaf = forge.tree([(FILE, name, forge.blob(content))])
    forge.push({b"many": (FOLDER, forge.nested(leaf, width=10, depth=3))})
    assert cause in sync(ana).error and ana.files() == START


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MIN_CPU_SECONDS", 0.1, "0.1 seconds"), ("MAX_MEMORY_BYTES", 8 * MIB, "8 MiB of memory")],
)
def test_a_cost_that_no_limit_foresees_is_cut_off(team, monkeypatch, limit, value, cause):
    def endless(*_):
        held = []
        while True:
            held.append(bytearray(b"x" * 1000))
            sum(range(1000))

    [ana] = team.start(START, size=1)
    ana.configure(timeout_seconds=0.01)
    Forge(team).push({b"a.md": None})
    monkeypatch.setattr(limits, limit, value)
    monkeypatch.setattr(remote, "history_objects", endless)
    outcome = sync(ana)
    assert cause in outcome.error and outcome.pause_seconds and ana.files() == START


def test_a_server_that_only_hands_out_files_is_read_within_the_limit_of_memory(team, monkeypatch):
    team.start(START, size=1), team.git("update-server-info")
    handler = partial(SimpleHTTPRequestHandler, directory=team.root)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as port:
        ana, forge = team.join(f"http://127.0.0.1:{port}/remote.git"), Forge(team)
        assert sync(ana).error is None and ana.files() == START
        forge.push({b"large.md": (FILE, forge.blob(*[TEXT] * LARGE))})
        team.git("update-server-info")
        monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 32 * MIB)
        assert "32 MiB of memory" in sync(ana, megabytes=1000).error and ana.files() == START


def test_memd_itself_never_takes_a_branch_past_the_limit(team, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PATHS", 10)
    ana, bo = team.start(numbered(8))
    ana.put("deep/x.md", "x\n"), ana.put("y.md", "y\n"), bo.put("n0.md", "theirs\n"), bo.sync()
    assert "would pass the limit" in ana.sync().stopped and ana.files()["n0.md"] == "theirs\n"
    assert len(team.shared()) == 8
    ana.remove("y.md")
    assert not ana.sync().stopped and "deep/x.md" in team.converge()


def test_a_remote_that_git_has_packed_or_that_borrows_its_objects_is_read(team):
    [ana] = team.start({"a.md": TEXT[:20_000].decode()}, size=1)
    for number in range(5):
        ana.put("a.md", f"{ana.files()['a.md']}line {number}\n"), ana.sync()
    team.git("gc", "-q")
    git(team.root, "clone", "-q", "--bare", "--shared", team.remote, "borrower.git")
    bo = team.join(team.root / "borrower.git")
    bo.sync()
    assert bo.files() == ana.files()
    git(bo.state / "repo.git", "fsck", "--strict")
