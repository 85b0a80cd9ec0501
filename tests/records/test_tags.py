import pytest

from memd.records.catalogs import index_text
from memd.records.privacy import privacy_of
from memd.records.record import parse


def implied(text):
    return parse("a.md", text.encode()).header.implied_tags


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#Ops first, and last #db.", "db ops"),
        ("## Keys #ops\r\n> **#on-call**", "on-call ops"),
        ("#area/db/pg/", "area area/db area/db/pg"),
        ("---\ntags: [area/db, ops]\n---\n#ops", "area"),
        ("#नियम। #配備、次 #cafe\u0301 #🔥", "café नियम 配備 🔥"),
        ("#e2e #2fa #decade #y1984", "2fa decade e2e y1984"),
        ("- one\n\n    - two #ops\n\t- three #db", "db ops"),
        ("Wrapped\n    line #ops", "ops"),
        ("A lone ` and <code> tag #ops", "ops"),
        ("````\n```\n#no\n````\n#ops", "ops"),
        ("```x``` #ops\n#db", "db ops"),
    ],
)
def test_tags_in_the_text_and_parents_are_implied(text, tags):
    assert implied(text) == tuple(tags.split())


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n## Part\n#!/bin/sh",
        "See #88, #1/2 and #12-#14 in C# or a#b \\#c &#x41;",
        "color: #fff, #F00 #1a2b3c #ffeedd #1a2b3c80",
        "https://x.org/#top [a](#top) [b]( #top) [[note #top]] [[#top]]",
        "Run `cc #flag` or ``a ` #flag`` or `x`#flag",
        "```c\n#include <x.h>\n```",
        "1. Step\n   ~~~\n   #include\n   ~~~",
        "> ```\n> #include\n> ```",
        "```\nnever closed\n#include",
        "Text\n\n    #include\n\n\t#define",
        "# Title\n    #include",
        '<pre>\n#include\n</pre> <!-- #old --> <p style="color: #abc">',
        "---\ndescription: From #ops\n#comment\n---\nText",
    ],
)
def test_code_numbers_colours_and_addresses_are_no_tags(text):
    assert implied(text) == ()


@pytest.mark.parametrize(
    "text", ["#guidance #personal #private", "---\ntags: [guidance/git, personal/health]\n---\n"]
)
def test_an_implied_tag_decides_nothing(text):
    header = parse("a.md", text.encode()).header
    assert {"guidance", "personal"} <= set(header.filter_tags)
    assert (header.is_rule, header.priority, privacy_of(text.encode())) == (False, 3, "")
    assert f"| a | {', '.join(header.tags) or '—'} | 3 |" in index_text([header])


def test_a_type_gives_its_tag_beside_those_in_the_text():
    header = parse("a.md", b"---\ntype: feedback\n---\n#ops").header
    assert (header.tags, header.priority, header.implied_tags) == (("guidance",), 5, ("ops",))
