import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from memd.records.links import links_in
from memd.ui.markdown import rendered

TAGS = "p a span em strong s code pre ul ol li blockquote hr br h2 h3 h4 h5 h6 table thead tbody"
PIECES = [
    *"[]()<>!*_`\\|#&\"' \n:-",
    *["[[", "]]", "](", "![", "```", "\n\n", "javascript:x", "JaVa\tScript:x", "data:text/html,x"],
    *["<script>", "<img src=x onerror=x>", "//h/x", "http://h/x", "a.md", "edit?id=s:a", "&#106;"],
    "| a | b |\n|:-:|--:|\n",
]


def soup(text):
    links = [
        {"target": target, "id": f"s:{target}"} for target in links_in(text) if "gone" not in target
    ]
    return BeautifulSoup(rendered(text, links), "html.parser")


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_brings_markup_or_an_address_of_its_own(text):
    for tag in soup(text).find_all():
        assert tag.name in [*TAGS.split(), "tr", "th", "td"]
        assert tag.attrs.keys() <= {"href", "title", "rel", "target", "class", "start"}
        assert tag.get("href", "http://").startswith(("http://", "record?id="))


@pytest.mark.parametrize(
    ("text", "label", "href"),
    [
        ("[[deploy]]", "deploy", "record?id=s%3Adeploy"),
        ("[[deploy#Steps|the steps]]", "the steps", "record?id=s%3Adeploy"),
        ("[x](<my notes/é.md>)", "x", "record?id=s%3Amy+notes%2F%C3%A9.md"),
        ("[x](https://example.com/a)", "x", "https://example.com/a"),
        ("![a chart](https://example.com/a.png)", "[Image: a chart]", "https://example.com/a.png"),
        ("[[gone]]", "gone", None),
        ("[x](forget?id=s:a)", "x", None),
        ("`[[deploy]]`", "[[deploy]]", None),
    ],
)
def test_links(text, label, href):
    found = soup(text)
    assert found.get_text().strip() == label and (found.a and found.a["href"]) == href


def test_wrapped_lines_are_joined_but_a_labelled_one_stands_alone():
    assert len(soup("One\ntwo.\n**Why:** three\n**four** five").find_all("br")) == 1


def test_a_very_long_text_is_shown_whole_and_plain():
    text = "<b>*a*</b> " * 30_000
    assert soup(text).pre.get_text() == text


def test_invisible_characters_are_spelled_out():
    text = "a\u202eb &#x2066; `\U000e0041` 👩\u200d💻"
    assert soup(text).get_text().strip() == "a<U+202E>b <U+2066> <U+E0041> 👩\u200d💻"
