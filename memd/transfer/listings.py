"""A page's code, without the line numbers that a highlighter has put beside it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement

from memd.transfer.markup import BLOCKS, discard

_GUTTER_CLASS = re.compile(
    r"line[-_]?(?:no|num)|gutter(?!s|-(?:[sxy0-9]|md|lg))|blob-num|\bln[t-]?\b", re.IGNORECASE
)
# Without a style sheet, a highlighter keeps its numbers from being copied, or sets them apart.
_GUTTER_STYLE = re.compile(r"user-select: ?none|padding|margin-right")
_NUMBERS = re.compile(r"[\s0-9]*")
_LINE_NUMBER = re.compile(r"\s*+[0-9]++[.:]?\s*+")
_MAX_STEP = 10
_TABLE_PARTS = ["thead", "tbody", "tfoot", "tr", "td", "th"]


def remove_gutters(page: BeautifulSoup) -> None:
    """Those in a column of their own. `code_in` leaves out the numbers that start a line."""
    for table in page.find_all("table"):
        if not table.find("table") and (rows := _numbered_rows(table)):
            _unfold(page, table, rows)
    for block in page.find_all("pre"):
        for beside in (block.find_previous_sibling(), block.find_next_sibling()):
            # With a `<code>` it is a listing itself, whose class only asks for numbers.
            if beside and _has_gutter_class(beside) and _holds_numbers(beside) and not beside.code:
                discard(beside)


def code_in(block: Tag) -> str:
    """The text with its indentation, whether its lines end in a newline, a `<br>` or a `</div>`."""
    parts = ["\n"]
    numbers: dict[int, NavigableString] = {}  # by their place among the parts
    for node in _nodes_and_ends(block):
        at_line_start = parts[-1].endswith("\n")
        if isinstance(node, Tag):
            if node.name == "br" or (node.name in BLOCKS and not at_line_start):
                parts.append("\n")
            elif node.name in ("td", "th") and not at_line_start:
                parts.append("\t")
        elif node is None:
            if not at_line_start:
                parts.append("\n")
        elif type(node) is NavigableString:
            if at_line_start and _is_line_number(node):
                numbers[len(parts)] = node
            else:
                parts.append(str(node))
    is_marked = any(each.find_parent(_has_gutter_class) for each in [*numbers.values()][:1])
    if not is_marked and not _may_number_lines(re.findall("[0-9]+", " ".join(numbers.values()))):
        for place, number in numbers.items():  # only its style made it look like one
            parts[place - 1] += number
    return "".join(parts)[1:]


def _nodes_and_ends(root: Tag) -> Iterator[PageElement | None]:
    """All inside it, in order, with `None` at the end of each block."""
    waiting: list[PageElement | None] = [*reversed(root.contents)]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Tag):
            if node.name in BLOCKS:
                waiting.append(None)
            waiting += reversed(node.contents)


def _is_line_number(text: NavigableString) -> bool:
    is_left_blank = not text.strip(" ")  # where only every fifth line is numbered, say
    tag = text.parent if is_left_blank or _LINE_NUMBER.fullmatch(text) else None
    if tag and tag.name == "a" and len(tag.contents) == 1 and not _is_gutter(tag):
        if tag.get("href") in (f"#{text}", f"#L{text}"):  # a link to its own line
            return True
        tag = tag.parent
    if tag is None or tag.name not in ("span", "a", "small") or len(tag.contents) > 1:
        return False
    return _has_gutter_class(tag) if is_left_blank else _is_gutter(tag)


def _numbered_rows(table: Tag) -> list[tuple[Tag, Tag]]:
    """Each row's gutter and code. There are none if it is a table of data."""
    rows: list[tuple[Tag, Tag]] = []
    for row in table.find_all("tr"):
        cells = row.find_all(["td", "th"], recursive=False)
        if len(cells) == 1 and not rows:
            continue  # the file's name
        if len(cells) != 2 or row.find("tr") or not _is_gutter_cell(*cells):
            return []
        rows.append((cells[0], cells[1]))
    return rows


def _is_gutter_cell(cell: Tag, code: Tag) -> bool:
    if not _holds_numbers(cell):
        return False
    tags, numbers = [cell, *cell.find_all()], cell.get_text(" ").split()
    if any(tag.has_attr("data-line-number") for tag in tags):  # the style sheet draws it
        return True
    if not numbers:
        return False
    if cell.pre and code.pre:
        return any(map(_is_gutter, tags)) or _counts_up(numbers)
    return any(map(_has_gutter_class, tags))


def _unfold(page: BeautifulSoup, table: Tag, rows: list[tuple[Tag, Tag]]) -> None:
    first = rows[0][1]
    if len(rows) > 1 or not first.pre:
        lines = [code_in(code).removesuffix("\n") for _, code in rows]
        for _, code in rows:
            code.clear()
        # Outside a `<pre>`, only spaces that do not break can indent.
        first.append(page.new_tag("pre", string="\n".join(lines).replace("\xa0", " ")))
    for gutter, _ in rows:
        gutter.clear()
    for part in (table, *table.find_all(_TABLE_PARTS)):
        part.name = "div"


def _is_gutter(tag: Tag) -> bool:
    return _has_gutter_class(tag) or bool(_GUTTER_STYLE.search(str(tag.get("style"))))


def _has_gutter_class(tag: Tag) -> bool:
    return any(_GUTTER_CLASS.search(name) for name in tag.get_attribute_list("class"))


def _holds_numbers(tag: Tag) -> bool:
    return all(_NUMBERS.fullmatch(text) for text in tag.strings)


def _may_number_lines(numbers: list[str]) -> bool:
    """They may skip, as where every fifth line is numbered."""
    steps = (len(a + b) < 20 and 0 < int(b) - int(a) <= _MAX_STEP for a, b in pairwise(numbers))
    return numbers == ["1"] or (len(numbers) > 1 and all(steps))


def _counts_up(numbers: list[str]) -> bool:
    steps = (len(a) < 10 and str(int(a) + 1) == b for a, b in pairwise(numbers))
    return len(numbers) > 1 and all(steps)
