import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memd.records.editing import written
from memd.records.record import parse, parse_tags
from memd.records.times import age, format_time, staleness

CLEAN = "---\nname: rota\ndescription: Déjà vu – “again”\ntags: [ops, db]\npriority: 4\n---\nÉté.\n"


def read(lines):
    return parse("file.md", f"---\n{lines}\n---\nBody.\n".encode()).header


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("---\n", "---  \n").encode(),
        CLEAN.replace("4\n---", "4\n...").encode(),
        CLEAN.replace("name:", "Name :").replace("priority: ", "PRIORITY:").encode(),
        CLEAN.replace("[ops, db]", "\n  - Ops\n  - '#db'").encode(),
        CLEAN.replace("[ops, db]", "\n- #ops\n- #db").encode(),
        CLEAN.replace("[ops, db]", "#ops #db").encode(),
        CLEAN.replace("[ops, db]", "[#ops, #db]").encode(),
        CLEAN.replace("[ops, db]", "ops; db").encode(),
        CLEAN.replace("[ops, db]", "[ops,\n  db,\n]").encode(),
        CLEAN.replace("[ops, db]", "[“ops”, “db”]").encode(),
        CLEAN.replace("vu ", "vu\n  ").encode(),
        CLEAN.replace("Déjà", ">\n  Déjà").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(data):
    found, clean = parse("a.md", data), parse("a.md", CLEAN.encode())
    assert found.body == clean.body == "Été.\n"
    for field in ("name", "description", "tags", "priority", "problems"):
        assert getattr(found.header, field) == getattr(clean.header, field)


@pytest.mark.parametrize(
    "text",
    [
        "Rule: tag first",
        "See ticket #12 for why",
        '"Done" means merged',
        "*.lock files are generated",
        "[WIP] billing",
        "[WIP]",
        "{{placeholder}}",
        "> 5 items is too many",
        "&c and more",
        "!important",
        "@team owns this",
        "12:30",
        "no",
    ],
)
def test_a_description_keeps_every_word(text):
    header = read(f"description: {text}\npriority: 5")
    assert (header.description, header.priority, header.problems) == (text, 5, ())


@pytest.mark.parametrize(
    ("lines", "tags", "priority"),
    [
        ("type: user", ("personal",), 3),
        ("type: Feedback", ("guidance",), 5),
        ("type: feedback\npriority: low", ("guidance",), 2),
        ("metadata:\n\ttype: reference\n\tnote: a: b", ("external",), 2),
        ("metadata: {type: project}", ("project",), 3),
        ("type: feedback\ntags: [ci]", ("ci",), 3),
        ("priority: MUST", (), 5),
        ("priority: '4.0' # raised", (), 4),
    ],
)
def test_types_and_priority_words(lines, tags, priority):
    header = read(lines)
    assert (header.tags, header.priority, header.problems) == (tags, priority, ())


@pytest.mark.parametrize(
    "text",
    [
        "2031-12-25",
        "2031/12/25",
        "25.12.2031",
        "12/25/2031",
        "25 Dec 2031",
        "2031-12-25T02:00+02:00",
    ],
)
def test_dates_in_any_clear_spelling(text):
    assert format_time(read(f"expires: {text}").expires) == "2031-12-25T00:00:00Z"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("expires: 01/02/2031", "several dates"),
        ("expires: May 2031", "several dates"),
        ("expires: soon", "no date"),
        ("priority: 0", "priority"),
        ("paths: a*b*c*d*e*f*g*h", "more than six"),
        ("name: a\nname: b", "twice"),
        ("name: a\n\njust words", "has no key"),
        ("deep: " + "[" * 40 + "]" * 40, "nested"),
        ("big: " + "x" * 70_000, "64 KiB"),
        ("a: &a [xxxxxxxx, xxxxxxxx]\n" + "".join(
            f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n"
            for old, new in zip("abcdefgh", "bcdefghi", strict=True)
        ), "aliases"),
    ],
)  # fmt: skip
def test_what_is_unclear_is_a_problem_and_not_a_guess(lines, cause):
    header = read(lines)
    assert cause in " ".join(header.problems)
    assert (header.expires, header.priority) == (None, 3)


def test_endless_nesting_spoils_no_other_key():
    assert read("deep: " + "[" * 60_000 + "\npriority: 4").priority == 4


def test_small_aliases_work():
    assert read("base: &shared [ops]\ntags: *shared").tags == ("ops",)


def test_two_rules_around_prose_are_no_header():
    text = "---\nA note to self: mind the gap.\n---\nMore.\n"
    assert parse("a.md", text.encode()).body == text


def test_unknown_keys_are_kept():
    header = read("Owner: Ops\nmetadata:\n  area: [db, ci]\ncontent: x")
    assert [header.get(key) for key in ("owner", "metadata.area", "content")] == [
        "Ops",
        ["db", "ci"],
        "x",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "---\nprivate: Yes\n---\n",
        "---\nPrivate : 1\n---\n",
        "---\nprivate: si\n---\n",
        "---\nprivate: true\nprivate: false\n---\n",
        "---\nmetadata: {private: on}\n---\n",
        "---\nname: unclosed\nprivate: true\nBody",
    ],
)
def test_private_fails_closed(text):
    assert parse("a.md", text.encode()).header.private


def test_private_can_be_no_and_personal_goes_by_type_too():
    assert not read("private: false # shared").private
    assert read("type: user\ntags: [editor]").personal
    assert parse("a.md", b"---\nname: unclosed\ntype: user\nBody").header.personal


def test_links_outside_code():
    body = (
        "[[One|alias]] [two](sub/two%20b.md#top) `[[no]]` [web](https://x.example/a.md) ![[p.png]]"
    )
    assert parse("a.md", body.encode()).header.links == ("One", "sub/two b.md")


@pytest.mark.parametrize("sent", ['["DB", "ops"]', "db, ops", "db ops", ["db,ops"], "['db','ops']"])
def test_tags_as_agents_send_them(sent):
    assert parse_tags(sent) == ("db", "ops")


def test_age_and_staleness():
    day = 86400
    assert [age(0, days * day) for days in (0, 1, 9)] == ["today", "yesterday", "9 days ago"]
    assert "3 days ago" in staleness(0, 3 * day)
    assert staleness(5, 4) is None


YAML_LIKE = st.lists(
    st.sampled_from(
        [*"[]{}:,-#&*!|>'\"\\\t\n\r\x00é", "\n", ": ", "  ", "---", "tags", "expires", "1"]
    )
).map("".join)


@given(st.one_of(st.binary(), YAML_LIKE.map(lambda text: f"---\nname: {text}\n---\nend".encode())))
def test_any_bytes_give_a_record(data):
    header = parse("a.md", data).header
    assert header.name
    assert 1 <= header.priority <= 5


WORDS = st.text("abc XYZ:#'\"[]{},*&é-", min_size=1, max_size=30).filter(str.strip)


@given(st.dictionaries(st.sampled_from(["a", "b", "c"]), WORDS | st.lists(WORDS), min_size=1))
def test_strict_yaml_reads_as_pyyaml_wrote_it(values):
    assert read(yaml.safe_dump(values, allow_unicode=True, width=20)).extra == values


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n---\nname: x\nprivate: true\n---\nBody.",
        "<!-- made by a tool -->\n---\nprivate: true\n---\nBody.",
        '+++\ntitle = "x"\nprivate = true\n+++\nBody.',
        '---\n{"name": "x", "private": true}\n---\nBody.',
        "—\nname: x\nprivate: yes\n—\nBody.",
    ],
)
def test_a_header_that_is_not_read_is_reported_and_stays_private(text):
    header, body, _ = parse("file.md", text.encode())
    assert (header.name, header.private, body) == ("file", True, text)
    assert "read as text" in header.problems[0]
    assert parse("file.md", written(text.encode(), "file", {}, "New.")).header.private


def test_an_example_of_a_header_is_no_problem():
    assert not parse("file.md", b"Like so:\n```\n---\nname: x\n---\n```\n").header.problems


def test_a_private_record_copied_into_a_body_stays_private():
    body = "---\nprivate: true\n---\nBody.\n"
    record = parse("file.md", written(None, "file", {}, body))
    assert (record.header.private, record.body) == (True, body)


def test_tags_in_braces_and_an_offset_from_gmt():
    header = read("tags: {db, ops}\nexpires: May 01 2031 02:00:00 GMT+0200")
    assert (header.tags, format_time(header.expires)) == (("db", "ops"), "2031-05-01T00:00:00Z")


def test_json_escapes_give_whole_characters_only():
    header = read(r'description: "Go \ud83d\ude80"' "\n" r"""tags: '["\ud83d", "db"]'""")
    assert header.description == "Go 🚀"
    assert "".join(header.tags).encode().endswith(b"db")  # half a pair cannot be stored


@pytest.mark.parametrize(
    ("line", "private"),
    [
        ("metadata: {private: yes", True),
        ("metadata: {type: project, private: yes", True),
        ("metadata: {private: no}", False),
        ("description: Keys, private: never share", False),
    ],
)
def test_private_counts_in_a_map_that_was_left_open(line, private):
    assert parse("a.md", f"---\n{line}\n---\nBody.\n".encode()).header.private == private
