"""A host that refuses some records, or every push."""

import pytest

from memd.records.verdicts import Verdict, new_file
from memd.sync.ledger import LEDGER_FILE
from memd.sync.schedule import PUSHES_A_MINUTE
from tests.harness import put
from tests.sync.members import TOKEN, numbered
from tests.sync.servers import UNAUTHORIZED, http_server

SECRET = "quokka-7Hq2"  # memd's own detector passes over it
FINDS = f"git grep -q {SECRET} $new"
SILENT = f"if {FINDS}; then echo 'GH013: push cannot contain secrets'; exit 1; fi"
# As on GitHub, the paths stand in the middle of a long text.
NAMING = f"""if {FINDS}; then
  printf 'GH013: Repository rule violations found. %.0s' $(seq 20); echo
  git grep -n {SECRET} $new | sed 's/^[0-9a-f]*:/path: /'
  printf 'Remove the secret from the commit. %.0s' $(seq 20); exit 1
fi"""
FROZEN = "echo 'Frozen today'; exit 1"
LISTING = "git log -1 --name-only $new; exit 1"


class Host:
    def __init__(self, team):
        self._team, self._log = team, put(team.root / "pushes", "")

    def judges(self, script):
        text = f"#!/bin/sh\nread old new ref\necho $new >>{self._log}\n{script}\n"
        put(self._team.remote / "hooks/pre-receive", text).chmod(0o755)

    def pushes(self):
        """Since it was last asked."""
        count = len(self._log.read_text().split())
        put(self._log, "")
        return count


@pytest.fixture
def host(team):
    return Host(team)


@pytest.fixture
def ana(team):
    return team.start({"old.md": "old\n"}, size=1)[0]


def write(member, count, *with_secret):
    for file, text in numbered(count).items():
        member.put(file, f"{text}{SECRET}\n" if file in with_secret else text)
    return {"old.md", *numbered(count)}.difference(with_secret)


def test_a_record_that_the_host_names_is_found_in_three_pushes(team, host, ana):
    host.judges(NAMING)
    others = write(ana, 40, "n17.md")
    summary = ana.sync()
    assert host.pushes() == 3 and team.shared() == others and ana.outcome.error is None
    assert list(summary.held) == ["n17.md"] and summary.unpushed == []
    assert "Remove the secret" in summary.held["n17.md"] and "--allow" in summary.held["n17.md"]
    assert SECRET not in team.everything_ever_sent()
    assert team.git("rev-list", "--count", "main") == "2\n"


@pytest.mark.parametrize("script", [SILENT, NAMING], ids=["silent", "naming"])
@pytest.mark.parametrize("bad", [["n0.md"], ["n9.md"], ["n0.md", "n21.md", "n22.md"]])
def test_records_are_found_in_few_pushes_at_a_time(team, host, ana, script, bad):
    host.judges(script)
    others, total = write(ana, 32, *bad), 0
    while True:
        summary, pushes = ana.sync(), host.pushes()
        total += pushes
        assert 0 < pushes <= PUSHES_A_MINUTE and total <= 10 * len(bad)
        if not ana.outcome.error:
            break
        assert "finding out which" in ana.outcome.error and ana.outcome.pause_seconds >= 60
        assert ana.outcome.fetched and summary.unpushed
    assert team.shared() == others and sorted(summary.held) == bad
    assert SECRET not in team.everything_ever_sent()


def test_a_refused_version_is_not_pushed_again_until_it_changes_or_is_allowed(team, host, ana):
    host.judges(SILENT)
    write(ana, 1, "n0.md")
    assert "n0.md" in ana.sync().held and host.pushes() == 3
    assert "n0.md" in ana.sync().held and host.pushes() == 0 and not ana.outcome.pushes
    ana.put("b.md", "b\n")
    assert "n0.md" in ana.sync().held and host.pushes() == 1 and "b.md" in team.shared()

    ana.edit("n0.md", "note", "a note")
    assert "n0.md" in ana.sync().held and host.pushes() == 1
    assert "n0.md" in ana.sync(allow=("n0.md",)).held and host.pushes() == 1
    host.judges("")
    assert "n0.md" in ana.sync().held
    assert ana.sync(allow=("n0.md",)).held == {} and "n0.md" in team.shared()


def test_a_mended_record_goes_out_and_its_refusal_is_forgotten(team, host, ana):
    host.judges(SILENT)
    write(ana, 3, "n0.md", "n1.md")
    ana.sync(), ana.sync()
    ana.edit("n0.md", SECRET, "none"), ana.remove("n1.md")
    assert ana.sync().held == {} and team.shared() == {"old.md", "n0.md", "n2.md"}
    assert b"GH013" not in (ana.state / LEDGER_FILE).read_bytes()


def test_the_first_push_to_an_empty_remote(team, host):
    host.judges(SILENT)
    ana = team.join()
    write(ana, 1, "n0.md")
    assert list(ana.sync().held) == ["n0.md"]
    ana.put("b.md", "b\n"), ana.sync()
    assert team.shared() == {"b.md"}
    team.git("fsck", "--strict")


@pytest.mark.parametrize("count", [1, 2, 50])
@pytest.mark.parametrize("script", [FROZEN, LISTING], ids=["frozen", "listing"])
def test_a_host_that_refuses_everything_holds_nothing_and_may_relent(
    team, host, ana, script, count
):
    host.judges(script)
    everything = write(ana, count)
    for most in (4, 1, 1, 1):
        summary = ana.sync()
        assert 0 < host.pushes() <= most and "refused the push" in ana.outcome.error
        assert summary.held == {} and len(summary.unpushed) == count and ana.outcome.pushes
    host.judges("")
    ana.sync()
    assert host.pushes() == 1 and team.shared() == everything and ana.outcome.error is None
    assert team.git("rev-list", "--count", "main") == "2\n"


def test_a_host_that_takes_only_empty_commits_is_soon_seen_to_refuse_everything(team, host, ana):
    host.judges("git diff --quiet $old $new")
    everything = write(ana, 20)
    for _ in range(5):
        ana.sync()
    host.pushes()
    for _ in range(8):
        assert ana.sync().held == {} and "refused the push" in ana.outcome.error
    assert host.pushes() <= 10
    host.judges("")
    assert ana.sync().held == {} and team.shared() == everything


def test_a_cause_that_is_no_file_starts_no_search(host, ana):
    host.judges("echo 'GH006: Protected branch update failed'; exit 1")
    write(ana, 5)
    assert ana.sync().held == {} and host.pushes() == 1 and ana.outcome.error


def test_a_host_that_relents_except_for_one_record(team, host, ana):
    host.judges(FROZEN)
    others = write(ana, 3, "n1.md")
    ana.sync()
    host.judges(SILENT)
    for _ in range(10):
        summary = ana.sync()
    assert team.shared() == others and list(summary.held) == ["n1.md"]


def test_a_hook_that_fails_once_holds_nothing(team, host, ana):
    host.judges(f"test -e {team.root}/failed || {{ touch {team.root}/failed; exit 1; }}")
    everything = write(ana, 1)
    assert ana.sync().held == {} and team.shared() == everything


def test_a_rename_goes_whole_or_not_at_all(team, host):
    text = "".join(f"line {number}\n" for number in range(9))
    [ana] = team.start({"old.md": text}, size=1)
    host.judges(SILENT)
    ana.remove("old.md"), ana.put("new.md", text + SECRET), ana.put("b.md", "b\n")
    assert list(ana.sync().held) == ["new.md"] and team.shared() == {"old.md", "b.md"}


def test_a_refused_side_of_a_clash_stays_here_as_a_conflict_copy(team, host):
    ana, bo = team.start({"a.md": "owner: nobody\n"})
    bo.edit("a.md", "nobody", "bo"), bo.sync()
    host.judges(SILENT)
    ana.edit("a.md", "nobody", SECRET)
    [copy] = ana.sync().held
    assert ana.files() == {"a.md": "owner: bo\n", copy: f"owner: {SECRET}\n"}
    host.pushes()
    assert list(ana.sync().held) == [copy] and host.pushes() == 0 and team.shared() == {"a.md"}


def test_a_refused_deletion_is_held(team, host):
    [ana] = team.start(numbered(4), size=1)
    host.judges("git cat-file -e $new:n1.md")
    ana.remove("n1.md"), ana.put("b.md", "b\n")
    assert "refuses its deletion" in ana.sync().held["n1.md"] and "b.md" in team.shared()
    assert "n1.md" in ana.sync().held and "n1.md" not in ana.files()


@pytest.mark.parametrize("script", [SILENT, NAMING], ids=["silent", "naming"])
def test_catalog_lines_and_verdicts_stay_back_with_the_record(team, host, ana, script):
    host.judges(script)
    write(ana, 3, "n1.md")
    ana.put("MEMORY.md", "".join(f"- [n{i}](n{i}.md) - about {i}\n" for i in range(3)))
    verdict = Verdict(1, "n1.md", ("0",), "helpful", "Ana", "person", "2026-01-01T00:00:00Z")
    ana.put(new_file(), verdict.encode())
    ana.sync(), ana.sync()
    assert team.shared() == {"old.md", "n0.md", "n2.md", "MEMORY.md"}
    sent = team.everything_ever_sent()
    assert "n1.md" not in sent and "about 0" in sent and "about 2" in sent
    ana.edit("n1.md", SECRET, ""), ana.sync()
    assert "about 1" in team.everything_ever_sent() and len(team.shared()) == 6


@pytest.mark.parametrize("rest", ["", "exit 1"])
def test_the_hosts_words_are_kept_without_the_secret(host, ana, rest):
    host.judges(f"if {FINDS}; then echo 'Found {SECRET} and {TOKEN} in it'; exit 1; fi\n{rest}")
    write(ana, 1, "n0.md")
    told = repr(ana.sync()) + str(ana.outcome.error)
    stored = (ana.state / LEDGER_FILE).read_bytes().decode(errors="replace")
    assert rest or "Found [redacted] and [redacted] in it" in told
    assert not any(secret in text for secret in (SECRET, TOKEN) for text in (told, stored))


@pytest.fixture(params=["403", "401", "500", "read-only key"])
def for_readers(request, team, monkeypatch):
    """The remote's address, at which every push fails while the file `closed` exists."""
    closed = put(team.root / "closed", "")
    if request.param == "read-only key":
        refuse = "echo 'ERROR: The key you are using is read only.' >&2; exit 1"
        check = f'case "$last" in *receive-pack*) test -e {closed} && {{ {refuse}; }};; esac'
        script = f'#!/bin/sh\nfor last; do :; done\n{check}\nexec sh -c "$last"\n'
        put(team.root / "forge", script).chmod(0o755)
        monkeypatch.setenv("GIT_SSH_COMMAND", str(team.root / "forge"))
        yield f"forge:{team.remote}"
        return
    answer = UNAUTHORIZED if request.param == "401" else (int(request.param), {}, "No.")

    def gate(request):
        return answer if "receive-pack" in request.path and closed.exists() else None

    with http_server(team.root, gate) as address:
        yield f"http://{address}/remote.git"


def test_pulling_goes_on_while_every_push_fails(team, for_readers):
    [bo] = team.start({"log.md": "log\n", "gone.md": "gone\n", "keep.md": "keep\n"}, size=1)
    ana = team.join(for_readers)
    ana.put("mine.md", "mine\n"), ana.sync(), ana.remove("gone.md")
    for number in range(3):
        bo.put("log.md", f"bo {number}\n{bo.files()['log.md']}"), bo.sync()
        ana.put("log.md", f"{ana.files()['log.md']}ana {number}\n")
        summary = ana.sync()
        assert ana.outcome.error and ana.outcome.fetched and summary.held == {}
        assert sorted(summary.unpushed) == ["gone.md", "log.md", "mine.md"]
        assert ana.files()["log.md"].startswith(bo.files()["log.md"])
        ana.upkeep()
    (team.root / "closed").unlink()
    ana.sync()
    log = "bo 2\nbo 1\nbo 0\nlog\nana 0\nana 1\nana 2\n"
    assert team.converge() == {"log.md": log, "mine.md": "mine\n", "keep.md": "keep\n"}
