"""Two people edit generated markdown. A real parser says what each line then stands under."""

import itertools
import random
import re
from dataclasses import dataclass, field

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memd.records.merge import merge
from memd.records.merge.matching import differences
from memd.sync.catalog_lines import with_hidden_lines

PARSER = MarkdownIt("commonmark").enable("table")
WORD = re.compile(r"\w+\d+z")
SEEDS = st.integers(0, 2**32)
BLOCKS = (
    ("Text {}\n",),
    ("Text {}\n", "Text {}\n"),
    ("Resolved.\n",),
    ("- Item {}\n", "  - Part {}\n", "  - Urgent\n", "- Item {}\n"),
    ("| Head {} |\n", "|---|\n", "| Row {} |\n"),
    ("```sh\n", "# Remark {}\n", "make\n", "```\n"),
)
HEADINGS = ("## Topic {}\n", "### Topic {}\n", "### Status\n", "Topic {}\n-----\n")
LEAVES = ("Text", "  - Part", "| Row", "# Remark")


@dataclass
class Author:
    """Edits a text in slots: slot N is line N of the base, with what the author adds after it."""

    name: str
    dice: random.Random
    slots: list[str] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.base, self.slots = self.slots, list(self.slots)
        self.words = (f"{self.name}{number}z" for number in itertools.count())

    @property
    def text(self):
        return "".join(self.slots)

    def fill(self, line):
        return line.format(next(self.words))

    def block(self):
        return ["\n", *map(self.fill, self.dice.choice(BLOCKS))]

    def section(self):
        lines = ["\n", self.fill(self.dice.choice(HEADINGS))]
        for _ in range(self.dice.randint(1, 2)):
            lines += self.block()
        return lines

    def add(self, at, text):
        self.slots[at] += text
        self.additions.append(text)

    def add_line(self, at):
        if self.base[at].startswith(LEAVES):
            self.add(at, WORD.sub(next(self.words), self.base[at]))

    def correct(self, at):
        if self.base[at].startswith(LEAVES):
            self.slots[at] = WORD.sub(rf"\g<0> {next(self.words)}", self.slots[at], count=1)

    def delete_line(self, at):
        if self.base[at].startswith(LEAVES):
            self.slots[at] = ""

    def add_blocks(self, at):
        end = self.end_of_section(at)
        self.add(end - 1, "".join([self.fill("\nText {}\n"), *self.block(), *self.block()]))

    def add_entry(self, at):
        self.add(
            self.end_of_section(at) - 1, self.fill("\n## Entry {}\n") + "".join(self.section())
        )

    def add_heading(self, at):
        if self.base[at] == "\n":
            self.add(at, self.fill("## Topic {}\n\n"))

    def rename(self, at):
        if "Topic" in self.base[at]:
            self.slots[at] = WORD.sub(next(self.words), self.slots[at], count=1)

    def delete_section(self, at):
        start = self.end_of_section(at)
        end = self.end_of_section(start + 1)
        text = "".join(self.slots[start:end])
        self.slots[start:end] = [""] * len(self.slots[start:end])
        return text

    def move_section(self, at):
        text = self.delete_section(at)
        self.slots[self.end_of_section(self.dice.randrange(len(self.base))) - 1] += text

    def end_of_section(self, at):
        starts = (n - 1 for n, line in enumerate(self.base) if re.match("##|Topic", line))
        return next((start for start in starts if start > at), len(self.base))

    def act(self, actions, places):
        for at in self.dice.sample(places, min(len(places), self.dice.randint(1, 4))):
            self.dice.choice(actions)(self, at)


SMALL_EDITS = (Author.add_line, Author.correct, Author.delete_line)
ADDITIONS = (Author.add_line, Author.add_blocks, Author.add_entry)
UPHEAVALS = (Author.add_heading, Author.rename, Author.delete_section, Author.move_section)


def authors(seed):
    dice = random.Random(seed)
    first, lines = Author("old", dice), ["# Title\n"]
    for _ in range(dice.randint(1, 4)):
        lines += first.section()
    return lines, Author("ours", dice, lines), Author("theirs", dice, lines)


def merged(base, ours, theirs, file="note.md"):
    result = merge(file, "".join(base).encode(), ours.text.encode(), theirs.text.encode())
    return None if result is None else result.decode()


def surroundings(text, kinds=("list_item_open", "table_open", "fence")):
    """For each word, the first lines of the headings and blocks that it stands in."""
    lines = text.splitlines()
    headings, blocks = [{} for _ in lines], [[] for _ in lines]
    for token in PARSER.parse(text):
        if token.type == "heading_open":
            start = token.map[0]
            above = {tag: line for tag, line in headings[start].items() if tag < token.tag}
            headings[start:] = [above] + [
                above | {token.tag: lines[start]} for _ in lines[start + 1 :]
            ]
        elif token.type in kinds:
            for at in range(token.map[0] + 1, token.map[1]):
                blocks[at].append(lines[token.map[0]])
    return {
        word: [*headings[at].values(), *blocks[at]]
        for at, line in enumerate(lines)
        for word in WORD.findall(line)
    }


def check_own_words(author, result):
    written, found = surroundings(author.text), surroundings(result)
    for word in written:
        if word.startswith(author.name):
            assert found[word] == written[word]


def check_additions(author, result):
    for addition in author.additions:
        assert addition not in author.text or addition.strip("\n") in result


@given(SEEDS)
def test_a_merge_keeps_additions_whole_and_in_place_and_deletions_deleted(seed):
    base, ours, theirs = authors(seed)
    for author in (ours, theirs):
        author.act(SMALL_EDITS + ADDITIONS + UPHEAVALS, range(len(base)))
    if (result := merged(base, ours, theirs)) is not None:
        for author in (ours, theirs):
            check_additions(author, result)
            check_own_words(author, result)
            deleted = set(WORD.findall("".join(base))) - set(WORD.findall(author.text))
            assert deleted.isdisjoint(WORD.findall(result))
        assert len(WORD.findall(result)) == len(set(WORD.findall(result)))


@given(SEEDS)
def test_a_catalog_keeps_each_new_line_under_its_heading(seed):
    base, ours, theirs = authors(seed)
    ours.act(ADDITIONS, range(len(base)))
    theirs.act(ADDITIONS + UPHEAVALS, range(len(base)))
    result = merged(base, ours, theirs, "MEMORY.md")
    for author in (ours, theirs):
        written, found = surroundings(author.text, ["fence"]), surroundings(result, ["fence"])
        for word in re.findall(rf"(?:Text|Item|Part|Row|Remark) ({author.name}\d+z)", author.text):
            assert found[word] == written[word]


@given(SEEDS)
def test_a_one_sided_edit_stands_byte_for_byte(seed):
    base, idle, author = authors(seed)
    author.act(SMALL_EDITS + ADDITIONS + UPHEAVALS, range(len(base)))
    assert merged(base, idle, author) == merged(base, author, idle) == author.text
    idle.slots[0] = author.slots[0].replace("# Title", "# TITLE")[:8]
    assert merged(base, idle, author) == author.text.replace("# Title", "# TITLE")


@given(SEEDS)
def test_edits_of_different_lines_never_clash(seed):
    base, ours, theirs = authors(seed)
    places = ours.dice.sample(range(len(base)), len(base))
    ours.act(SMALL_EDITS, places[::2])
    theirs.act(SMALL_EDITS, places[1::2])
    slots = zip(base, ours.slots, theirs.slots, strict=True)
    both = "".join(other if mine == old else mine for old, mine, other in slots)
    assert sorted(merged(base, ours, theirs).splitlines()) == sorted(both.splitlines())


@given(SEEDS)
def test_entries_that_both_append_never_clash(seed):
    base, ours, theirs = authors(seed)
    for author in (ours, theirs):
        author.correct(author.dice.randrange(author is ours, len(base), 2))
        author.add_entry(len(base))
    assert merged(base, ours, theirs).endswith(theirs.additions[0] + ours.additions[0])


@given(SEEDS)
def test_additions_that_arrive_again_change_nothing(seed):
    base, ours, theirs = authors(seed)
    for author in (ours, theirs):
        author.act(ADDITIONS, range(len(base)))
    if (result := merged(base, ours, theirs)) is not None:
        both = Author("both", ours.dice, [result])
        assert merged(base, both, theirs) == merged(base, ours, both) == result


@given(SEEDS)
def test_withheld_lines_go_back_whole_and_change_nothing_else(seed):
    dice = random.Random(seed)
    names = itertools.count()

    def entry(who):
        link = f"- [{who}]({who}{next(names)}.md)\n"
        return dice.choice([link, link + "  see the wiki\n"])

    shared = [dice.choice([entry("old"), f"## Topic {n}\n", "\n"]) for n in range(8)]
    hidden = [entry("hidden") for _ in range(3)]
    on_disk, result = list(shared), list(shared)
    for each in hidden:
        on_disk.insert(dice.randint(0, len(on_disk)), each)
        at = dice.randint(0, len(result))
        result[at : at + dice.randint(0, 2)] = dice.choice([[], [entry("new")], ["## New\n"]])
    text = with_hidden_lines(*("".join(each).encode() for each in (on_disk, shared, result)))
    entries = re.findall(r"(?m)^.*\n(?:  .*\n)*", text.decode())
    assert [each for each in entries if each not in hidden] == result
    assert [each for each in entries if each in hidden] == [e for e in on_disk if e in hidden]


@given(*[st.lists(st.sampled_from(["a\n", "b\n", "c\n", "d\n"]), max_size=200)] * 2)
def test_the_differences_turn_one_text_into_the_other(old, new):
    text = list(old)
    for gap in reversed(differences(old, new)):
        text[gap.old.start : gap.old.stop] = new[gap.new.start : gap.new.stop]
    assert text == new
