import json
import re

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memd.errors import InvalidInput
from memd.records import editing
from memd.records.header import patch, render, split
from memd.records.record import parse

LINES = ["# a comment", "", "owner: Ops: all", "globs: **/*.py", "list:\n  - a\n  - b", "tags: [x]"]
TEXT = st.text(st.characters(codec="utf-8"), max_size=40)
TYPED = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"]
WORDS = st.sampled_from([*TYPED, "No", "1.10"]) | st.text(
    "aé_1 .,/()+'-:#{}\"\\\n\x1b\x85🚀", max_size=6
)
KEYS = st.text("aé1 -:#", max_size=8)


@given(st.text(st.sampled_from([*"-.:a \n\r", "---\n"][:-1])) | TEXT)
def test_the_parts_add_up_to_the_text(text):
    for whole in (text, f"---\n{text}", f"---\nname: x\n{text}\n---\n{text}"):
        assert "".join(split(whole)[:4]) == whole


@given(
    st.lists(st.sampled_from(LINES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(0, len(LINES)),
    TEXT.filter(str.strip),
)
def test_a_patch_changes_its_own_line_alone(lines, newline, place, description):
    def document(own):
        head = "\n".join(["name: x", *lines[:place], own, *lines[place:]])
        return f"---\n{head}\n---\nBody\n---\nname: no\n".replace("\n", newline)

    before, after = document("MINE").split("MINE")
    patched = patch(document("Description: old\n  wrapped"), {"description": description})
    assert patched.startswith(f"{before}Description: ")
    assert patched.endswith(after)
    assert parse("a.md", patched.encode()).header.description == description.strip().strip("~")


@given(TEXT | st.lists(TEXT, min_size=1) | st.integers(1, 5))
def test_what_memd_writes_is_strict_yaml(value):
    assert yaml.safe_load(split(patch("", {"key": value})).header) == {"key": value}


def as_released(value, plain=r"[^\W\d][\w .,/()+'-]*(?<! )"):
    """How the first release wrote a value. Teammates who still run it make the same files."""
    item = r"[^\W\d][\w./+-]*"
    if isinstance(value, dict):
        pairs = (f"{as_released(k, item)}: {as_released(v, item)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(as_released(each, item) for each in value) + "]"
    if isinstance(value, str) and re.fullmatch(plain, value) and value.lower() not in TYPED:
        return value
    unprintable = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
    return re.sub(
        unprintable, lambda c: f"\\u{ord(c[0]):04x}", json.dumps(value, ensure_ascii=False)
    )


@settings(max_examples=500)
@given(
    st.recursive(
        WORDS | TEXT | st.integers() | st.booleans() | st.none(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(KEYS, inner),
        max_leaves=6,
    )
)
@example("a long line, " * 500 + "end")
@example([["pattern"]] * 2)
@example({"long" * 50: 0.25})
def test_values_are_written_as_every_release_writes_them(value):
    assert render(value) == as_released(value)


def test_a_remark_stays_and_none_removes_a_key():
    text = "---\npriority: 2  # for now\nold: x\n---\nBody"
    assert patch(text, {"priority": 4, "old": None}) == "---\npriority: 4  # for now\n---\nBody"


def test_a_broken_header_never_gets_a_second_one():
    with pytest.raises(InvalidInput, match="closing"):
        patch("---\nname: x\nBody", {"priority": 4})


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_append_keeps_the_encoding_and_the_line_endings(codec):
    assert editing.appended("café\r\nend".encode(codec), "né\nx") == (
        "café\r\nend\r\nné\r\nx\r\n".encode(codec)
    )


def test_a_body_that_looks_like_a_header_stays_the_body():
    body = "---\nprivate: true\n---\ntext\n"
    assert parse("a.md", editing.written(None, "a", {"description": "d"}, body)).body == body


def test_a_dash_within_a_line_of_a_broken_list_stays():
    header = parse("a.md", b"---\nsteps:\n- [a\n  read - then write\n---\n").header
    assert header.get("steps") == ["[a", "read - then write"]
