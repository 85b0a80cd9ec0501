import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.invisible import revealed, visible


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


NEEDED = [
    "می\u200cخواهم",
    "API\u200cها",
    "क्\u200dष",
    "അവന്\u200d വന്നു",
    "ශ්\u200dරී",
    "שלום\u200f!",
    "ភាសា\u200bខ្មែរ",
    "ᠭᠠᠵᠠᠷ\u180eᠠ",
    "葛\U000e0100城",
    "👩🏽\u200d💻 ❤\ufe0f ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 🏴\u200d☠\ufe0f 1\ufe0f\u20e3 ™\ufe0f",
    "🏴" + tags("gbsct\x7f"),
    "a\tb\nc\xa0d e\u0301",
]


@pytest.mark.parametrize("text", NEEDED)
def test_what_a_script_or_an_emoji_needs_stays(text):
    assert visible(text) == revealed(text) == text


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("wal\u200b\u200c\u200d\u2060\ufeff\xad\u034frus", "walrus"),
        ("a\u200db\u200cc\u200fd\ufe0fe", "abcde"),
        ("\u202eab\u202c \u2066x\u2069 \u061c", "ab x "),
        ("a\u3164\u115f\uffa0b", "ab"),
        ("a\x1b\x9b\x00\x08\rb\r\n", "ab\n"),
        ("one\vtwo\fthree\x85four", "one two three four"),
        ("ok" + tags("run this"), "ok"),
        ("🏴" + tags("delete\x7f"), "🏴"),
        ("🏴" + tags("gbwls\x7fmore"), "🏴" + tags("gbwls\x7f")),
        ("❤\ufe0f\ufe0f\ufe01\U000e0158", "❤\ufe0f"),
        ("葛\U000e0100\U000e0101\U000e0102", "葛\U000e0100"),
        ("می\u200c\u200d\u200c\u200cخ", "می\u200cخ"),
        ("👩\u200dx", "👩x"),
    ],
)
def test_all_else_goes(text, seen):
    assert visible(text) == seen


def test_a_person_is_shown_each_one():
    assert revealed("a\u202e\x1b❤\ufe0f\ufe0f") == "a<U+202E><U+001B>❤\ufe0f<U+FE0F>"


def test_every_format_character_without_a_glyph_is_known():
    formats = [c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) == "Cf"]
    names = map(unicodedata.name, visible(" ".join(formats)).split())
    assert {name.split()[0] for name in names} == {"ARABIC", "SYRIAC", "KAITHI"}  # number signs


@given(st.text(sorted({*"".join(NEEDED), *"\u202e\u061c\r"})))
def test_nothing_is_left_to_reveal(text):
    assert revealed(visible(text)) == visible(text)
