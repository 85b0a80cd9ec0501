import pytest
from dulwich.objects import Blob, Commit, Tree
from dulwich.repo import Repo

from memd.records.files import MAX_RECORD_BYTES
from memd.sync.bookmark import BOOKMARK_FILE
from tests.harness import put
from tests.sync.members import OTHER_TOKEN, PRIVATE, TOKEN

TEXT = "one\ntwo\nthree\nfour\nfive\n"


def test_a_credential_is_held_back_until_it_is_allowed_and_a_new_one_again(team):
    ana, bo = team.start({"fine.md": "fine\n"})
    ana.put("a.md", f"use {TOKEN}\n".encode("utf-16"))
    reason = ana.sync().held["a.md"]
    assert "GitHub token" in reason and TOKEN not in reason and team.shared() == {"fine.md"}

    ana.put("a.md", f"use {TOKEN}\n")
    assert not ana.sync(allow=("a.md",)).held
    bo.sync(), bo.put("a.md", f"use {TOKEN}\nmore\n")
    assert not bo.sync().held
    bo.put("a.md", f"use {TOKEN}\n{OTHER_TOKEN}\n")
    assert "npm token" in bo.sync().held["a.md"]
    assert OTHER_TOKEN not in team.everything_ever_sent()


@pytest.mark.parametrize(
    "header",
    [
        "---\nprivate: YES\n---",
        "---\nPrivate: 'on' # mine\n---",
        "---\nprivate:1\n---",
        "---\nname: [broken\nprivate: true\n---",
        "---\nprivate: true\nand no closing line",
        "\ufeff---\r\nprivate: y\r\n---",
        '---\n{"name": "a", "private": true}\n---',
        "---\nprivate = true\n---",
        '+++\ntags = ["ops", "personal"]\n+++',
        "—--\nprivate: true\n---",
        "name: a\nprivate: true\n---",
        "<!-- mine -->\n---\nprivate: true\n---",
        "---\ntags: [ops, Personal]\n---",
        "---\ntags: [ops]\nmetadata:\n  type: user\n---",
    ],
)
def test_private_and_personal_records_stay_home_unlisted(team, header):
    [ana] = team.start({"a.md": f"{header}\nquokka\n", "b.md": "b\n"}, size=1)
    summary = ana.sync()
    assert team.shared() == {"b.md"} and not summary.held and not summary.unpushed


def test_a_record_that_only_speaks_of_the_mark_is_shared(team):
    texts = [
        "```\n---\nprivate: true\n---\n```\n",
        "In package.json, set\n\nprivate: true\n\n---\n",
        "---\npriority: odd\n---\nprivate: true\n---\n",
        "+++\nprivate = false\n+++\n",
    ]
    team.start({f"{number}.md": text for number, text in enumerate(texts)}, size=1)
    assert len(team.shared()) == len(texts)


@pytest.mark.parametrize(
    ("base", "theirs"), [(TEXT, f"---\nname: a\n{TEXT}"), (PRIVATE + TEXT, TEXT)]
)
def test_a_teammates_edit_does_not_take_the_mark_off_our_words(team, base, theirs):
    [ana] = team.start({"b.md": "b\n"}, size=1)
    team.by_hand(lambda clone: put(clone / "a.md", base)), ana.sync()
    ana.put("a.md", ours := f"{PRIVATE}{TEXT}quokka\n")
    team.by_hand(lambda clone: put(clone / "a.md", theirs))
    assert set(team.converge().values()) == {"b\n", ours, theirs}
    assert "quokka" not in team.everything_ever_sent()


def test_share_personal_does_not_share_what_is_private(team):
    ana = team.join(share_personal=True)
    ana.put("me.md", "---\ntype: user\n---\n"), ana.put("mine.md", PRIVATE), ana.sync()
    assert team.shared() == {"me.md"}


@pytest.mark.parametrize("mark", [PRIVATE, f"{TOKEN}\n"])
@pytest.mark.parametrize("name", ["a.md", "renamed.md"])
def test_holding_a_file_back_keeps_the_teams_copy_and_takes_its_edits(team, mark, name):
    ana, bo = team.start({"a.md": TEXT, "b.md": "b\n"})
    ana.remove("a.md"), ana.put(name, f"{mark}{TEXT}quokka\n")
    bo.edit("a.md", "two", "2"), bo.sync()
    assert "the team has an earlier copy" in ana.sync().warnings[0]
    assert ana.files()[name] == f"{mark}{TEXT.replace('two', '2')}quokka\n"
    ana.put(name, f"{mark}something else entirely, quokka\n"), ana.sync()
    assert team.shared() == {"a.md", "b.md"} and "quokka" not in team.everything_ever_sent()


def test_catalog_lines_about_what_stays_home_stay_home_too(team):
    ana, bo = team.start({"MEMORY.md": "# Index\n"})
    ana.policy = lambda file: "block" if file == "blocked.md" else None
    hidden = (
        "- [Me](./Me%20Too.md) - quokka\n  more quokka\n- [[by name]] quokka\n"
        "- [b](blocked.md) quokka\n"
    )
    ana.put("me too.md", "---\ntype: user\n---\n"), ana.put("blocked.md", "b\n")
    ana.put("x.md", "---\nname: By Name\nprivate: true\n---\n")
    ana.put("a.md", "a\n")
    ana.put("MEMORY.md", f"# Index\n{hidden}- [a](a.md) - for all\n")
    bo.put("b.md", "b\n"), bo.put("MEMORY.md", "# Index\n- [b](b.md) - from bo\n")
    bo.sync(), ana.sync(), bo.sync()
    shared = "# Index\n- [b](b.md) - from bo\n- [a](a.md) - for all\n"
    assert bo.files()["MEMORY.md"] == shared
    assert ana.files()["MEMORY.md"].replace(hidden, "") == shared != ana.files()["MEMORY.md"]

    tip = team.tip()
    ana.remove("me too.md", "x.md"), ana.sync(), ana.sync()
    assert team.tip() == tip and "quokka" not in team.everything_ever_sent()


def test_a_records_line_goes_out_once_the_record_does(team):
    ana, _ = team.start({"a.md": PRIVATE, "MEMORY.md": "# Index\n- [a](a.md)\n"})
    ana.put("a.md", "public\n")
    assert team.converge()["MEMORY.md"] == "# Index\n- [a](a.md)\n"


def test_a_private_record_that_loses_its_name_keeps_its_secret_and_its_line(team):
    ana, bo = team.start({"a.md": f"{PRIVATE}quokka\n", "MEMORY.md": "# I\n- [a](a.md) quokka\n"})
    bo.put("a.md", "the team's\n"), bo.sync()
    ana.sync(), ana.sync()
    assert ana.files()["a.md"] == "the team's\n" and f"{PRIVATE}quokka\n" in ana.files().values()
    assert "quokka" not in team.everything_ever_sent()


def test_paths_from_the_remote_never_leave_the_store(team):
    [ana] = team.start({"a.md": "a\n"}, size=1)
    with Repo(team.remote) as remote:
        blob, big = Blob.from_string(b"text\n"), Blob.from_string(b"x" * (MAX_RECORD_BYTES + 1))
        inner, old = Tree(), remote[b"refs/heads/main"]
        inner.add(b"escaped.md", 0o100644, blob.id)
        tree = remote[old.tree].copy()
        for name in (b"..", b".git", b".", b"GIT~1"):
            tree.add(name, 0o40000, inner.id)
        odd = (b"x" * 300 + b".md", b"\xff.md", b"a\nb.md", b"..\\up.md", b"good.md")
        for name in odd:
            tree.add(name, 0o100644, blob.id)
        tree.add(b"big.md", 0o100644, big.id), tree.add(b"link.md", 0o120000, blob.id)
        tree.add(b"module.md", 0o160000, b"1" * 40)
        commit = Commit.from_string(old.as_raw_string())
        commit.tree, commit.parents = tree.id, [old.id]
        for each in (blob, big, inner, tree, commit):
            remote.object_store.add_object(each)
        remote.refs[b"refs/heads/main"] = commit.id
    ana.put("b.md", "b\n")
    summary = ana.sync()
    assert {path.name for path in ana.folder.iterdir()} - {BOOKMARK_FILE} == {
        "a.md",
        "b.md",
        "good.md",
    }
    assert not list(team.root.rglob("escaped.md"))
    assert "unsafe names" in summary.warnings[0] and list(summary.held) == ["big.md"]
    assert ana.outcome.error is None and not summary.unpushed


def test_blocked_paths_are_synced_in_neither_direction(team):
    ana, bo = team.start({"hr/old.md": "old\n", "hr/gone.md": "gone\n", "a.md": "a\n"})
    ana.policy = lambda file: "block" if file.startswith("hr/") else None
    ana.put("hr/mine.md", "mine\n"), ana.remove("hr/gone.md")
    bo.put("hr/old.md", "new\n"), bo.put("hr/theirs.md", "theirs\n")
    bo.sync(), ana.sync()
    assert ana.files() == {"hr/old.md": "old\n", "hr/mine.md": "mine\n", "a.md": "a\n"}
    assert team.shared() == {"hr/old.md", "hr/gone.md", "hr/theirs.md", "a.md"}


def test_under_review_changes_wait_while_ours_go_out(team):
    ana, bo = team.start({"a.md": TEXT, "b.md": "b\n", "c.md": "c\n"})
    ana.policy = lambda file: "ask"
    bo.edit("a.md", "one", "1"), bo.remove("b.md"), bo.put("new.md", "new\n"), bo.sync()
    ana.edit("a.md", "five", "5")
    before = ana.files()
    assert ana.sync().in_review == 3 and ana.files() == before
    bo.sync()
    assert bo.files()["a.md"] == "1\ntwo\nthree\nfour\n5\n"

    ids = {each.change.file: id for id, each in ana.waiting().items()}
    ana.sync(verdicts={ids["a.md"]: False, ids["b.md"]: True, ids["new.md"]: True})
    assert ana.files().keys() == {"a.md", "c.md", "new.md"} and not ana.waiting()

    ana.edit("a.md", "three", "3"), ana.sync(), bo.sync()
    assert not ana.waiting(), "our own edit must not bring a rejected change up again"
    assert ana.files()["a.md"] == "one\ntwo\n3\nfour\n5\n"
    assert bo.files()["a.md"] == "1\ntwo\n3\nfour\n5\n"


def test_an_approval_does_not_cover_what_the_teammate_changed_since(team):
    ana, bo = team.start({"a.md": "a\n"})
    ana.policy = lambda file: "ask"
    bo.put("a.md", "seen\n"), bo.sync(), ana.sync()
    [seen] = ana.waiting()
    bo.put("a.md", "unseen\n"), bo.sync()
    assert ana.sync(verdicts={seen: True}).in_review == 1 and ana.files() == {"a.md": "a\n"}
