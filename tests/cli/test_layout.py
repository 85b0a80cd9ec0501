import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from memd.cli.tables import lines_of
from memd.cli.wrapping import whole, width_of, wrap
from memd.records.times import DAY, format_time
from memd.wording import ago

NOW = 1_800_000_000
WORDS = st.lists(st.text("aé-/:한🚀", min_size=1, max_size=25), min_size=1, max_size=20)


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (59, "just now"),
        (-20, "just now"),
        (60, "1 minute ago"),
        (3599, "59 minutes ago"),
        (DAY - 1, "23 hours ago"),
        (DAY, "yesterday"),
        (30 * DAY, "30 days ago"),
        (31 * DAY, "1 month ago"),
        (364 * DAY, "11 months ago"),
        (800 * DAY, "2 years ago"),
        (-DAY, "tomorrow"),
        (-3 * DAY, "in 3 days"),
    ],
)
def test_a_time_reads_as_an_age(seconds, expected):
    assert ago(format_time(NOW - seconds), NOW) == expected


def test_odd_times_have_an_age_or_stay_as_they_are():
    assert ago("1970-01-01", 2 * DAY) == "2 days ago"
    assert ago("0001-01-01T00:00:00Z").endswith(" years ago")
    assert ago("soon") == "soon"


@given(WORDS, st.integers(1, 60), st.integers(0, 8))
def test_wrapping_keeps_every_word_and_overflows_only_for_one(words, width, hang):
    lines = wrap(" ".join(words), width, hang)
    assert " ".join(lines).split() == words
    assert all(wcswidth(line) <= width or " " not in line for line in lines)


def test_a_width_is_in_cells():
    narrow = "".join(map(chr, [*range(0xAE, 0x300), *range(0x370, 0x483), *range(0x2190, 0x2200)]))
    assert width_of(narrow) == wcswidth(narrow)
    family = "\N{WOMAN}\u200d\N{WOMAN}\u200d\N{GIRL}"
    texts = ["\x1b[1m日本\x1b[0m", "e\u0301", family, "\t한"]
    assert list(map(width_of, texts)) == [4, 1, 2, 2]


def test_commands_and_marked_paths_stay_on_one_line():
    assert wrap("Now run `memd store add x` again", 22, hang=2) == [
        "Now run",
        "  `memd store add x`",
        "  again",
    ]
    assert wrap(f"It is in {whole('/My Notes/a b')}.", 16) == ["It is in", "/My Notes/a b."]


def test_a_snippet_cut_inside_backticks_still_wraps():
    assert wrap("…cut` and more words `x`", 12) == ["…cut` and", "more words", "`x`"]


def test_japanese_wraps_between_letters_but_not_in_an_id():
    assert wrap("金曜日は禁止。確認する", 12) == ["金曜日は禁", "止。確認する"]
    assert wrap("see notes:日本語のメモ", 12) == ["see", "notes:日本語のメモ"]


def test_a_table_is_stacked_only_when_its_columns_do_not_fit():
    def drawn(width):
        return list(lines_of(rows, ["about"], "id", width, lambda text, _: text))

    rows = [
        {"id": "notes:日本", "n": "3", "tags": "", "about": "Deploy from main, and not on Fridays"},
        {"id": "notes:a b", "n": "12", "tags": "", "about": ""},
    ]
    assert drawn(46) == [
        "id          n   about",
        "notes:日本  3   Deploy from main, and not on",
        "                Fridays",
        "notes:a b   12",
    ]
    assert drawn(45) == [
        "notes:日本",
        "    n: 3",
        "    Deploy from main, and not on Fridays",
        "notes:a b",
        "    n: 12",
    ]
