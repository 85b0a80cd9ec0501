"""Nothing of a record that stays home reaches the remote, by any route."""

import pytest

from tests.harness import put
from tests.sync.members import PRIVATE, TOKEN

PUBLIC = {"a.md": "walrus\n", "MEMORY.md": "# Index\n\n- [a](a.md) - walrus\n"}
STAYING = {
    "private": {"my pay.md": f"{PRIVATE}x\n"},
    "personal": {"my pay.md": "---\ntype: user\n---\nx\n"},
    "ignored": {".gitignore": "my*\n", "my pay.md": "x\n"},
    "held": {"my pay.md": f"{TOKEN}\n"},
    "not yet written": {},
}
LINES = [
    "- [x](my%20pay.md) - quokka",
    "- [x](<my pay.md>) - quokka",
    '1. [x](./My%20Pay.md#top "title") quokka',
    "- [x](../notes/my%20pay.md) quokka",
    "- [[my pay]] quokka",
    "- [[my pay#Heading|alias]] quokka",
    "- ![[my pay.md]] quokka",
    '- <a href="my pay.md">x</a> quokka',
    "- [x][pay] quokka\n\n[pay]: my%20pay.md",
    "- [a](a.md) and [x](my%20pay.md) quokka",
    "| [x](my%20pay.md) | quokka |",
    "> - [x](my%20pay.md)\n> quokka",
    "- [x](my%20pay.md) - it wraps,\nquokka",
    "- quokka, and it wraps\n  [x](my%20pay.md)",
    "- [x\n  y](my%20pay.md) quokka",
    "- [x](my%20pay.md)\n  - quokka\n\n    quokka",
    "## [x](my%20pay.md)\n\n### Details\n\nquokka\n\n## Others",
]


def start(team, files):
    [ana] = team.start(PUBLIC, size=1)
    for file, text in files.items():
        ana.put(file, text)
    return ana


def has_leaked(team):
    return "quokka" in team.everything_ever_sent().lower()


@pytest.mark.parametrize("kind", STAYING)
def test_no_form_of_catalog_line_goes_out_without_its_record(team, kind):
    ana = start(team, STAYING[kind])
    for number, line in enumerate(LINES):
        shared = f"- [a](a.md) - for all, {number}\n"
        ana.put("MEMORY.md", catalog := f"# Index\n\n{line}\n\n{shared}")
        ana.sync()
        assert not has_leaked(team) and "pay" not in team.everything_ever_sent().lower(), line
        assert shared in team.git("show", "main:MEMORY.md") and ana.files()["MEMORY.md"] == catalog


@pytest.mark.parametrize(
    "line",
    [
        "- `salary` quokka",
        "**Pay talk** quokka",
        "### salary\nquokka",
        "- see notes:salary, quokka",
        "| quokka | salary |",
        "- [[Plan v1.2]] quokka",
    ],
)
def test_a_catalog_line_may_name_its_record_without_a_link(team, line):
    record = "---\nname: Pay talk\nprivate: true\n---\n"
    start(team, {"salary.md": record, "MEMORY.md": f"{PUBLIC['MEMORY.md']}\n{line}\n"}).sync()
    assert not has_leaked(team)


def test_a_private_line_does_not_pass_to_a_teammates_record_of_that_name(team):
    ana = start(team, {"p.md": PRIVATE, "MEMORY.md": PUBLIC["MEMORY.md"] + "- [p](p.md) quokka\n"})
    ana.sync(), ana.remove("p.md"), ana.sync()
    team.by_hand(lambda clone: put(clone / "p.md", "the team's\n"))
    ana.sync(), ana.sync(), ana.sync()
    assert ana.files()["p.md"] == "the team's\n" and not has_leaked(team)


def test_a_held_record_stays_so_while_it_is_rewritten(team):
    ana = start(team, {"quokka.md": f"{TOKEN}\n"})
    ana.sync(), ana.put("quokka.md", ""), ana.sync()
    assert not has_leaked(team)
    ana.put("quokka.md", "Ask Ops for the token.\n"), ana.sync()
    assert "quokka.md" in team.shared()


def test_a_line_written_before_its_record_goes_out_with_it(team):
    ana = start(team, {"MEMORY.md": (catalog := PUBLIC["MEMORY.md"] + "- [b](b.md) - heron\n")})
    assert "b.md" in ana.sync().warnings[0] and "heron" not in team.everything_ever_sent()
    ana.put("b.md", "b\n")
    assert not ana.sync().warnings and team.git("show", "main:MEMORY.md") == catalog


def test_allowing_a_catalog_lets_out_dead_links_but_no_private_line(team):
    lines = "- [b](b.md) - heron\n- [me](me.md) - quokka\n"
    ana = start(team, {"MEMORY.md": PUBLIC["MEMORY.md"] + lines, "me.md": PRIVATE})
    ana.sync(allow=("MEMORY.md",))
    assert "heron" in team.everything_ever_sent() and not has_leaked(team)


def test_a_description_may_name_a_projects_file_but_no_private_record(team):
    lines = "- [a](a.md) - as in conventions.md\n", "- [a](a.md) - quokka, see me.md\n"
    start(team, {"me.md": PRIVATE, "MEMORY.md": "".join(lines)}).sync()
    assert team.git("show", "main:MEMORY.md") == lines[0]


def test_a_catalogs_own_words_and_links_to_the_web_go_out(team):
    catalog = (
        "# Index\n\nSee README.md, docs/setup.md and [it](https://example.com/a.md).\n- Fact\n"
    )
    assert not start(team, {"MEMORY.md": catalog}).sync().warnings
    assert team.git("show", "main:MEMORY.md") == catalog


@pytest.mark.parametrize("name", ["MEMORY copy.md", "old/MEMORY.md", "MEMORY.bak.md", "list.md"])
@pytest.mark.parametrize("record", [{"me.md": PRIVATE}, {}])
def test_a_copy_of_a_catalog_takes_no_private_line_along(team, name, record):
    catalog = PUBLIC["MEMORY.md"] + "- [me](me.md) - quokka\n"
    ana = start(team, record | {"MEMORY.md": catalog, name: catalog})
    ana.sync(), ana.sync()
    assert not has_leaked(team) and ana.files()[name] == catalog


def test_a_record_may_quote_another_stores_catalog(team):
    assert not start(team, {"b.md": "# Memory Index\n\n- [x](x.md) - theirs\n"}).sync().held


@pytest.mark.parametrize("stage", ["", "---\n", "---\nname: quokka\n", "\0\0\0\0"])
def test_a_private_path_stays_so_until_a_whole_version_says_otherwise(team, stage):
    line = "- [x](quokka.md)\n"
    ana = start(team, {"quokka.md": f"{PRIVATE}x\n", "MEMORY.md": PUBLIC["MEMORY.md"] + line})
    ana.sync(), ana.remove("quokka.md"), ana.sync(), ana.put("quokka.md", stage), ana.sync()
    assert not has_leaked(team)
    ana.put("quokka.md", "for all\n"), ana.sync()
    assert "quokka.md" in team.shared() and line in team.git("show", "main:MEMORY.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ignore_files_apply_as_in_git(team, encoding):
    rules = "# mine\r\ndrafts/\r\n*.local.md\r\n!keep.local.md\r\n".encode(encoding)
    ignored = ["drafts/x.md", "ops/drafts/y.md", "b.local.md", "ops/z.md"]
    shared = ["keep.local.md", "z.md", "ops/deep/z.md"]
    files = dict.fromkeys(ignored, "quokka\n") | dict.fromkeys(shared, "heron\n")
    ana = start(team, {".gitignore": rules, "ops/.gitignore": "/z.md\n"} | files)
    assert not ana.sync().held and team.shared() == {*PUBLIC, *shared}
    ana.remove(".gitignore"), ana.sync()
    assert team.shared() == {*PUBLIC, *shared, *ignored} - {"ops/z.md"}


@pytest.mark.parametrize(
    "rules",
    ["gehälter.md\n".encode() + b"# Bob\x92s\n", "gehälter.md\r\n".encode("utf-16-le")],
)
def test_an_ignore_file_in_a_broken_encoding_still_keeps_its_records_home(team, rules):
    ana = start(team, {".gitignore": rules, "gehälter.md": "quokka\n"})
    ana.sync()
    assert team.shared() == {*PUBLIC}


def test_ignoring_a_shared_record_keeps_the_teams_copy_and_our_clashing_words(team):
    ana, bo = team.start(PUBLIC)
    ana.put(".gitignore", "a.md\n"), ana.put("a.md", "quokka\n")
    assert "earlier copy" in ana.sync().warnings[0]
    bo.put("a.md", "heron\n"), bo.sync(), ana.sync(), ana.sync()
    assert not has_leaked(team) and {"quokka\n", "heron\n"} < set(ana.files().values())


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        (".gitattributes", "vault/** filter=git-crypt diff=git-crypt\n"),
        (".gitattributes", "*.md filter=crypt\r\n/*.md !filter\r\n"),
        (".gitattributes", '[attr]hush filter=sops\n"vault/my *" hush\n'),
        ("vault/.gitattributes", "* filter=git-agecrypt\n"),
    ],
)
def test_what_git_would_encrypt_is_held(team, file, rules):
    ana = start(team, {"vault/my pay.md": "quokka\n", "b.md": "b\n"})
    ana.put("MEMORY.md", PUBLIC["MEMORY.md"] + "- [quokka](vault/my%20pay.md)\n")
    team.by_hand(lambda clone: (put(clone / file, rules), put(clone / "vault/my c.md", "cipher")))
    assert "encrypt" in ana.sync().held["vault/my pay.md"]
    assert not has_leaked(team) and "b.md" in team.shared() and "vault/my c.md" not in ana.files()


@pytest.mark.parametrize("mark", ["tags: [personal]", "type: user", "metadata:\n  type: user"])
def test_an_overwrite_keeps_a_record_personal(team, daemon, mark):
    ana = daemon("ana")
    for body in ("quokka", "---\nname: me\n---\nquokka\n"):
        put(ana.notes / "me.md", f"---\n{mark}\n---\nx\n"), ana.settle()
        ana.ok(
            "remember", "--store", "notes", "--name", "me", "--overwrite", "--tag", "a", input=body
        )
        assert ana.sync()["held"] == [] and "quokka" in (ana.notes / "me.md").read_text()
    assert not has_leaked(team)
    ana.client.write("me", "Me", "heron", store="notes", overwrite=True, personal=False)
    ana.sync()
    assert team.shared() == {"me.md"}


def test_remember_says_at_once_what_will_be_held(team, daemon):
    ana = daemon("ana")
    put(ana.notes / ".gitignore", "draft*\n")

    def remember(*arguments):
        return ana.run("remember", "--store", "notes", *arguments).stderr

    said = remember(f"The release job uses {TOKEN}")
    assert "held back" in said and "GitHub token" in said and TOKEN not in said
    assert ".gitignore" in remember("Ask for a raise", "--name", "draft")
    assert "held" not in remember("Rotate the password monthly") + remember(TOKEN, "--private")
    assert not any(TOKEN[4:12].lower() in path.name.lower() for path in ana.notes.iterdir())
