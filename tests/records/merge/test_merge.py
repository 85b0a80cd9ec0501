import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.fixes import patterns
from memd.records.merge import merge
from memd.records.names import copy_name, original_of
from memd.records.record import PATTERNS_FOLDER, parse


def merged(base, ours, theirs, file="note.md"):
    result = merge(file, None if base is None else base.encode(), ours.encode(), theirs.encode())
    return None if result is None else result.decode()


def headers(base, ours, theirs):
    wrap = "---\n{}\n---\nbody\n".format
    result = merged(None if base is None else wrap(base), wrap(ours), wrap(theirs))
    return result and result.removeprefix("---\n").removesuffix("\n---\nbody\n")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"),
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\n", "a\nours\n", "a\ntheirs\n", "a\ntheirs\nours\n"),
        ("a\nlast\n", "a\nlast one\nboth\n", "a\nlast\nboth\n", "a\nlast one\nboth\n"),
        ("a", "a\nours", "a\ntheirs", "a\ntheirs\nours"),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nnew\nc\n", "a\nnew\nc\n"),
        ("", "ours\n", "theirs\n", "theirs\nours\n"),
        ("a\nb\n", "a\r\nb\r\n", "a\nb\nc\n", "a\r\nb\r\nc\r\n"),
        ("a\r\n-\nb\r\n", "A\r\n-\nb\r\n", "a\r\n-\nB\r\n", "A\r\n-\nB\r\n"),
        ("a\n", "---\ntags: [x]\n---\na\n", "a\nb\n", "---\ntags: [x]\n---\na\nb\n"),
        ("a\nb\n", "a\nours\n", "a\ntheirs\n", None),
        ("a\nb\n", "a\n", "a\nb, but better\n", None),
        ("a\nb\nc\n", "a and b\nc\n", "a\nB\nc\n", None),
        (None, "ours\n", "theirs\n", None),
        (None, "same\r\n", "same\n", "same\n"),
        ("a\n", "a\nours\nboth\n", "a\ntheirs\nboth\n", "a\ntheirs\nboth\nours\nboth\n"),
        ("a\n", "a\nb\nc\n", "a\nx\nb\nc\ny\n", "a\nx\nb\nc\ny\n"),
        ("a\n", "a\nb\nc\n", "a\nb\nx\nc\n", "a\nb\nx\nc\nb\nc\n"),
        ("a\n", "b\nc\n", "b\n", "b\nc\n"),
        ("a\n\n# B\n", "a\nb\n\nc\n\n# B\n", "a\n\nc\n\n# B\n", "a\nb\n\nc\n\n# B\n"),
        ("a\n\n# B\n", "a\n", "a\n\nnew\n\n# B\n", "a\n\nnew\n\n"),
        ("Go on.\n", "Go on if\nit is red.\n", "Go on.\nAsk.\n", "Go on if\nit is red.\nAsk.\n"),
        (
            "Tag it, Then Go\n",
            "Tag it,\nThen Go\n",
            "Tag it, Then Go\nx\n",
            "Tag it,\nThen Go\nx\n",
        ),
    ],
)
def test_bodies(base, ours, theirs, result):
    assert merged(base, ours, theirs) == result


@pytest.mark.parametrize(
    "entry",
    [
        "\n## {0}\nStatus: open\n```sh\nmake\n./{0}\n```\n",
        "\nBug {0}\nStatus: open\n",
        "- {0}\n  owner: ops\n  - urgent\n",
        "\n## {0}\n\n### Status\n\nResolved.\n",
        "\n**{0}?**\n\nNo.\n",
        "\n## Entry\n\nBy {0}\n",
        "\n|h|\n|-|\n|{0}|\n",
        "Date: today\n{0}\n---\n",
    ],
)
def test_entries_added_at_once_each_keep_all_their_lines(entry):
    section = entry.format
    both = merged("log\n", "log\n" + section("ours"), "log\n" + section("theirs"))
    assert both == "log\n" + section("theirs") + section("ours")
    old = "log\n" + section("one") + section("two")
    both = merged(old, old + section("ours"), old + section("theirs"))
    assert both == old + section("theirs") + section("ours")


def test_an_edit_does_not_land_in_a_new_entry_that_starts_like_the_old():
    entry = "## Entry\nState: open\nBy {}\n\n".format
    closed = entry("one").replace("open", "closed")
    assert merged(entry("one"), closed, entry("two") + entry("one")) == entry("two") + closed


@pytest.mark.parametrize(
    ("base", "plain", "opening"),
    [
        ("## A\n- a\n", "- b\n", "## B\n- c\n"),
        ("## A\n- a\n", "- b\n", "## B\n- b\n"),
        ("## A\n", "### Below\n", "## B\n"),
        ("A\n===\na\n", "b\n", "\nB\n===\n"),
        ("|h|\n|-|\n", "|row|\n", "\nText\n"),
        ("- a\n", "  - below\n", "- b\n"),
        ("Do:\n- a\n", "- b\n", "\nNever:\n- c\n"),
    ],
)
def test_an_addition_does_not_capture_the_other(base, plain, opening):
    assert merged(base, base + plain, base + opening) == base + plain + opening
    assert merged(base, base + opening, base + plain) == base + plain + opening


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("# A\na\n# B\nb\n", "# A\na\n# B\nb\nnew\n", "# A\na\n"),
        ("# A\na\nb\n", "# A\na\nb, edited\n", "# A\na\n# B\nb\n"),
        ("# A\n# B\n## C\nc\n", "# A\n# B\n## C\nc\nnew\n", "# A\n## C\nc\n"),
        ("```\na\n```\nb\n", "```\na\nnew\n```\nb\n", "b\n"),
        ("a\nb\n", "a\nnew\nb\n", "```\na\nb\n```\n"),
        ("a\n\n|h|\n|-|\n", "a\n\n|h|\n|-|\n|new|\n", "a\n"),
        ("- a\n- b\n", "- a\n- b\n  - new\n", "- a\n"),
        ("a\nb\nc\nd\n", "b\nc\nd\n", "b\nc\nd\na\n"),
        ("a\nb\nc\nd\n", "A\nb\nc\nd\n", "b\nc\nd\na\n"),
        ("a\nb\nc\nd\n", "b\nc\na\nd\n", "b\nc\nd\na\n"),
    ],
)
def test_a_change_whose_surroundings_are_gone_clashes(base, ours, theirs):
    assert merged(base, ours, theirs) is None and merged(base, theirs, ours) is None


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("## Stagnig", "## Staging", True),
        ("## 2. Deploy", "## 3. Deploy", True),
        ("## ServerA", "## ServerB", False),
        ("## Alice", "## Aline", False),
        ("**Staging**", "**Production**", False),
        ("## Deploymnt rules", "## Deployment Rules:", True),
        ("# Rules", "# Team rules", True),
        ("1. [ ] Deploy", "2. [x] Deploy (ops)", True),
        ("```\n# staging", "```sh\n# production", True),
        ("## Staging", "## Production", False),
        ("# Staging", "# Production", False),
        ("## Incident 41", "## Incident 42", False),
        ("## Supported", "## Unsupported", False),
        ("## Deploy", "## Deploy to production", False),
        ("# Allowed", "# Not allowed", False),
        ("- On staging", "- On production", False),
        ("- When you are on staging", "- When you are on production", False),
        ("Allowed:", "Forbidden:", False),
        ("Allowed:", "Allowed for now:", True),
    ],
)
def test_a_line_stays_below_an_evident_rewording_only(old, new, is_same):
    result = merged(f"{old}\n  - a\n", f"{old}\n  - a\n  - b\n", f"{new}\n  - a\n")
    assert result == (f"{new}\n  - a\n  - b\n" if is_same else None)


@pytest.mark.parametrize(
    ("first", "new"),
    [("- Run the linter", "- Run the tests"), ("Traps:", "Pitfalls:"), ("Traps:", "Traps: two")],
)
def test_edits_of_an_item_or_label_and_of_a_line_below_it_are_independent(first, new):
    result = merged(f"{first}\n  - old\n", f"{first}\n  - new\n", f"{new}\n  - old\n")
    assert result == f"{new}\n  - new\n"


@pytest.mark.parametrize("theirs", ["# Title\n## A\n", "## Renamed\n", "## A\n### Below\n"])
def test_a_correction_is_independent_of_new_or_reworded_headings_above_it(theirs):
    assert merged("## A\nx\nold\n", "## A\nx\nnew\n", f"{theirs}x\nold\n") == f"{theirs}x\nnew\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("**Staging**\n\nResets.\n", "\nWipe it.\n", "\n**Production**\n\nHas users.\n"),
        ("Staging:\nResets.\n", "Wipe it.\n", "Production:\nHas users.\n"),
        ("> ## Staging\n", "> Wipe it.\n", "> ## Production\n"),
        ("> [!note] Staging\n", "> Wipe it.\n", "> [!note] Production\n"),
        ("```yaml\nstaging:\n", "  wipe: true\n", "production:\n  host: p\n"),
        ("Deploy on Mondays\n", "except in December.\n", "\nRotate keys monthly\n"),
    ],
)
def test_what_carries_on_the_text_above_comes_before_a_new_subject(base, ours, theirs):
    for one, other in ((ours, theirs), (theirs, ours)):
        assert merged(base, base + one, base + other) == base + ours + theirs


def test_new_code_does_not_follow_a_label_that_was_reworded():
    base = "On staging, run:\n\n```\nmake\n```\n"
    ours, theirs = base.replace("make", "make\nwipe"), base.replace("staging", "production")
    assert merged(base, ours, theirs) is None


def test_an_addition_follows_its_list_when_words_come_between_that_and_its_label():
    result = merged("Traps:\n- a\n", "Traps:\n- a\n- b\n", "Traps:\nSo far,\n- a\n")
    assert result == "Traps:\nSo far,\n- a\n- b\n"


def test_scattered_edits_merge_where_no_line_is_unique():
    base = ["### Status\n", "\n", "Resolved.\n", "\n"] * 400
    ours, theirs, both = list(base), list(base), list(base)
    for at in range(2, len(base), 16):
        ours[at] = both[at] = "Reopened.\n"
        theirs[at + 8] = both[at + 8] = "Resolved.\nTwice.\n"
    assert merged(*map("".join, (base, ours, theirs))) == "".join(both)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("a: 1\nb: 1", "a: 2 # why\nb: 1", "a: 1\nb:   '2'", "a: 2 # why\nb:   '2'"),
        ("a: 1", "a: 1\n# ours\nb: x: y", "a: 1\nc: *", "a: 1\nc: *\n# ours\nb: x: y"),
        ("a: 1\nb: 1", "b: 1", "a: 1\nb: 2", "b: 2"),
        ("tags: [a, b]", "tags: [b, Ours]", "tags: [a, b, c]", "tags: [b, c, Ours]"),
        ("tags: a", "tags: a, b # note", "tags: [a, c]", "tags: [a, c, b] # note"),
        ("tags:\n- a", "tags:\n- a\n- b", "tags:\n- a\n- c", "tags:\n- a\n- c\n- b"),
        ("k:\n- a", "k:\n- a\n- b\n- c", "k:\n- a\n- c\n- d", "k:\n- a\n- c\n- d\n- b"),
        ("tags:\n- a", "tags:\n- b", "tags:\n- c", "tags: [c, b]"),
        ("m:\n  a: 1\n  b: 1", "m:\n  a: 2\n  b: 1", "m:\n  a: 1\n  b: 2", "m:\n  a: 2\n  b: 2"),
        ("m: {a: 1, b: 1}", "m: {a: 2, b: 1}", "m: {a: 1, b: x}", "m: {a: 2, b: x}"),
        ("m: {z: '07'}", "m: {z: '07', a: 1}", "m: {z: '07', b: 2}", 'm: {z: "07", b: 2, a: 1}'),
        ("n: 1\ntags: [a]", "n: 1", "n: 1\ntags: [a, c]", "n: 1\ntags: [c]"),
        ("tags:\n- a", "tags:\n# why\n- b", "tags: [a, c]", None),
        ("d: x", 'd: "x"', "d: y", "d: y"),
        (
            "updated: 2030-01-01",
            "updated: 2030-03-01",
            "updated: 2030-02-01",
            "updated: 2030-03-01",
        ),
        (None, "n: x\nby:\n  ana: 1", "n: x\nby:\n  bo: 2", "n: x\nby:\n  bo: 2\n  ana: 1"),
        (None, "n: x\nby:\n  ana: 1", "n: x\nby:\n  ana: 2", None),
        ("priority: 3", "priority: 4", "priority: 5", None),
        ("a: 1\nb: 1", "b: 1", "a: 2\nb: 1", None),
        ("a: 1", "a: 1 # ours", "a: 2 # theirs", None),
        ("d: >\n  one two", "d: >\n  one 2", "d: >\n  1 two", None),
    ],
)
def test_headers(base, ours, theirs, result):
    assert headers(base, ours, theirs) == result


def learned(member, solution, message="KeyError: 'id'"):
    problem = patterns.Problem("error", message)
    file = f"{PATTERNS_FOLDER}{problem.name}.md"
    data, added = patterns.with_solution(file, patterns.blank(problem), solution, "a trace")
    return file, patterns.with_tally(data, added, member, patterns.Tally(member, learned=1))


def test_two_new_records_of_one_pattern_are_united(team):
    ana, bo = team.start({})
    file, _ = learned("ana", "Use get.")
    (
        ana.put(*learned("ana", "Use get.\nThen rerun.")),
        bo.put(*learned("bo", "Set it.\nThen rerun.")),
    )
    files = team.converge()
    assert list(files) == [file] and files[file].count("a trace") == 1
    solutions = patterns.solutions_in(file, files[file].encode())
    assert {each.text: list(each.tallies) for each in solutions} == {
        "Use get.\nThen rerun.": ["ana"],
        "Set it.\nThen rerun.": ["bo"],
    }


def test_only_patterns_of_one_signature_are_united():
    signed = "---\nsignature: {}\n---\n{}\n".format
    assert merged(None, signed("a b", "x"), signed("a c", "y"), "patterns/p.md") is None
    assert merged(None, signed("Regards", "x"), signed("Regards", "y"), "mail.md") is None


def test_a_section_that_both_add_to_a_pattern_stands_once():
    one, two, both = (f"\n## Solution {key * 6}\n\nRerun.\n" for key in "abc")
    assert merged("", both + one, two + both, "patterns/p.md") == two + both + one


A, B, C = (f"- [{name}]({name}.md) - about {name}\n" for name in "abc")
A1, A2 = (A.replace("about", word) for word in ("all about", "just about"))
MORE = "  and more\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        (A, A1 + B, A2 + B, A2 + A1 + B),
        ("# I\n", f"# I\n{A}{B}", f"# I\n{B}{C}", f"# I\n{B}{C}{A}"),
        (A, B + A, A + B, B + A),
        ("", A + MORE + B + MORE, C + A + MORE, C + A + MORE + B + MORE),
        (A + MORE, A1 + MORE, A2 + MORE, A2 + MORE + A1 + MORE),
        (B + A + MORE, B + A + "  and less\n", B, B + A + "  and less\n"),
        (A + B + C, B + C, B + C + A, B + C),
        (A + B + C, A1 + B + C, B + C + A, A1 + B + C),
        (A, A + "\nOne?\n\nNo.\n", A + "\nTwo?\n\nNo.\n", A + "\nTwo?\n\nNo.\n\nOne?\n\nNo.\n"),
        ("# X\n# Y\ny\n", "# X\n# Y\ny\nnew\n", "# X\n", "# X\n\n# Y\nnew\n"),
        ("# X\nx\ny\n", "# X\nx\nnew\ny\n", "# Z\nx\ny\n", "# Z\nx\n\n# X\nnew\n\n# Z\ny\n"),
        (None, f"# I\n{A}", f"# I\n{B}", f"# I\n{B}{A}"),
        (None, f"# I\n{A}## J\n{C}", f"# I\n{B}## J\n{C}", f"# I\n{B}{A}## J\n{C}"),
    ],
)
def test_a_catalog_never_clashes(base, ours, theirs, result):
    assert merged(base, ours, theirs, "x/MEMORY.md") == result


def test_a_line_under_a_repeated_heading_does_not_double_when_it_arrives_again():
    base, theirs = "# X\nx\n", "# Z\nx\n"
    ours = base + "\nnew\n"
    first = merged(base, ours, theirs, "MEMORY.md")
    assert first == merged(base, ours, first, "MEMORY.md") == "# Z\nx\n\n# X\n\nnew\n"


@pytest.mark.parametrize(
    ("mark", "codec"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_the_encoding_stays(mark, codec):
    texts = ("é\n-\nb\n", "É\n-\nb\n", "é\n-\nB\n", "É\n-\nB\n")
    *sides, result = (mark + text.encode(codec) for text in texts)
    assert merge("a.md", *sides) == result


def test_bytes_that_are_no_text_are_not_merged():
    assert merge("a.md", b"a\n-\nb\n", b"A\0\xff\xc3\xa9\n-\nb\n", b"a\n-\nB\n") is None


@pytest.mark.parametrize("file", ["a.md", "x/a.b.MARKDOWN", "é" * 126 + ".md"])
def test_a_copy_fits_beside_its_original(file):
    copy = copy_name(file, b"text")
    assert len(copy.encode()) <= 255 and file.startswith(original_of(copy).rpartition(".")[0])
    assert copy_name(copy, b"other").count(".conflict-") == 1


lines = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "# h\n", "```\n", "---\n", "k: v\n"]))


@st.composite
def edit_of(draw, base, who):
    edited = list(base)
    for number in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(edited)))
        new = draw(st.sampled_from([[], [f"{who}{number}\n"], [f"k{number}: {who}{number}\n"]]))
        edited[at : at + draw(st.integers(0, 2))] = new
    return edited


@given(st.data(), lines, st.sampled_from(["note.md", "MEMORY.md"]))
def test_a_merge_keeps_each_new_line_once_and_invents_none(data, base, file):
    ours, theirs = data.draw(edit_of(base, "ours")), data.draw(edit_of(base, "theirs"))
    result = merged("".join(base), "".join(ours), "".join(theirs), file)
    if result is None:
        assert file != "MEMORY.md" and base not in (ours, theirs)
    else:
        kept = result.splitlines(keepends=True)
        assert set(kept) <= {*ours, *theirs, "\n"}
        for line in {*ours, *theirs} - set(base):
            may_be_heading = file == "MEMORY.md" and "---\n" in base  # which may be repeated
            assert kept.count(line) == 1 or (may_be_heading and line in kept)


tags = st.sets(st.sampled_from("abcdef"), min_size=1).map(sorted)


@given(tags, tags, tags, st.sampled_from([("[", ", ", "]"), ("\n  - ", "\n  - ", "")]))
def test_tags_merge_as_sets(base, ours, theirs, style):
    opening, between, closing = style
    texts = (f"---\ntags: {opening}{between.join(t)}{closing}\n---\n" for t in (base, ours, theirs))
    result = parse("a.md", merged(*texts).encode()).header.tags
    assert set(result) == {*ours, *theirs} - (set(base) - (set(ours) & set(theirs)))
