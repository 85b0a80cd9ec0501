"""What each line of a markdown text stands under."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

# A label is a line such as "Never:" above a block, or a bold line in place of a heading.
Kind = Literal["heading", "fence", "table", "item", "label"]

ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-{2,})\s*$")
_FENCE = re.compile(rf"(?:{ITEM.pattern})?\s*+(`{{3,}}+(?!.*`)|~{{3,}}+)[^\r\n]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+$")
_LABEL = re.compile(r"\S.*:[*_]*\s*$")
_BOLD_LINE = re.compile(r"(?:\*\*[^*]++\*\*|__[^_]++__):?\s*$")


class Block(NamedTuple):
    kind: Kind
    level: int = 0  # of a heading, or the margin of an item
    mark: str = ""  # the underline of a heading, what closes a fence, or what makes a label bold


class Outline:
    """A "line" may also be a whole fenced block, which then opens none."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.blocks: dict[int, Block] = {}  # by the line that opens each
        self.parents: list[int | None] = []
        self.depths: list[int] = []
        self._open: list[int] = []
        self._known: dict[Block, Block] = {}  # shared, or a long text keeps the collector busy
        for at, line in enumerate(lines):
            if self._innermost("fence"):
                self._read_code(line)
            elif line.isspace() or self._is_underline(at):
                self._close("table")
                self._place()
            else:
                self._read_text(at, line)

    def ancestors(self, at: int) -> Iterator[int]:
        """The lines that open the blocks around this one, from the inside out."""
        parent = self.parents[at]
        while parent is not None:
            yield parent
            parent = self.parents[parent]

    def path(self, at: int) -> dict[str, int]:
        """The text and level of each heading above this line, from the outside in."""
        path = {}
        for line in reversed(list(self.ancestors(at))):
            block = self.blocks[line]
            if block.kind == "heading":
                path[self.lines[line] + block.mark] = block.level
        return path

    def _read_code(self, line: str) -> None:
        self._place()
        mark, text = self.blocks[self._open[-1]].mark, line.strip()
        if text.startswith(mark) and not text.strip(mark[0]):
            self._open.pop()

    def _read_text(self, at: int, line: str) -> None:
        margin = _margin(line)
        if "|" not in line or _HEADING.match(line):
            self._close("table")
        while (item := self._innermost("item")) and item.level >= margin:
            self._close("item")
        block = self._block_opened(at, line)
        while (label := self._innermost("label")) and self._ends_label(label, at, block):
            self._close("label")
        if block and block.kind == "heading":
            while (heading := self._innermost("heading")) and heading.level >= block.level:
                self._close("heading")
        self._place()
        if block:
            self.blocks[at] = self._known.setdefault(block, block)
            self._open.append(at)

    def _block_opened(self, at: int, line: str) -> Block | None:
        following = self.lines[at + 1] if at + 1 < len(self.lines) else ""
        if self._innermost("table"):
            return None
        if fence := _FENCE.fullmatch(line.rstrip()):
            return Block("fence", mark=fence[1])
        if ITEM.match(line):
            return Block("item", _margin(line))
        if "|" in line and _TABLE_RULE.match(following):
            return Block("table")
        if self._innermost("item"):
            return None
        if heading := _HEADING.match(line):
            return Block("heading", len(heading[1]))
        if _UNDERLINE.match(following) and not _UNDERLINE.match(line):
            if "=" in following:
                return Block("heading", 1, following)
            if self._starts_paragraph(at):  # below a longer text, dashes are meant as a rule
                return Block("heading", 2, following)
        if _BOLD_LINE.match(line):
            return Block("label", mark=line[:2])
        return Block("label") if _LABEL.match(line) else None

    def _ends_label(self, label: Block, at: int, block: Block | None) -> bool:
        """A bold one lasts until the next. Another covers a list, or the one block below it."""
        if block and block.kind == "heading":
            return True
        if block and block.kind == "label":
            return bool(block.mark) or not label.mark
        if label.mark or ITEM.match(self.lines[at]) or not self.lines[at - 1].isspace():
            return False
        return not all(self.lines[line].isspace() for line in range(self._open[-1] + 1, at))

    def _starts_paragraph(self, at: int) -> bool:
        before = self.lines[at - 1] if at else ""
        return not before.strip() or bool(_HEADING.match(before) or _UNDERLINE.match(before))

    def _is_underline(self, at: int) -> bool:
        return at - 1 in self.blocks and self.blocks[at - 1].mark == self.lines[at]

    def _innermost(self, kind: Kind) -> Block | None:
        if self._open and self.blocks[self._open[-1]].kind == kind:
            return self.blocks[self._open[-1]]
        return None

    def _close(self, kind: Kind) -> None:
        if self._innermost(kind):
            self._open.pop()

    def _place(self) -> None:
        self.parents.append(self._open[-1] if self._open else None)
        self.depths.append(len(self._open))


def _margin(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
