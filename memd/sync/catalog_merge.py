"""Merging `MEMORY.md`, which never clashes: agents read no conflict copy of it."""

from collections import Counter
from contextlib import suppress

from memd.records.encoding import lines_of, newline_of
from memd.sync.entries import LINK, links_once, whole_links
from memd.sync.lines import Clash, Woven, merge_lines, weave
from memd.sync.matching import differences
from memd.sync.outline import Outline


def merge_catalog(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    versions = base or _common_ground(ours, theirs), ours, theirs
    with suppress(Clash):
        return links_once(versions, merge_lines(*versions))
    old, mine, other = map(whole_links, versions)
    woven = weave(old, mine, other, keep_both=True)
    merged = _under_their_headings(woven, _left_over(woven, old, mine, other))
    return links_once(versions, lines_of("".join(merged)))


def _common_ground(ours: list[str], theirs: list[str]) -> list[str]:
    """A base for two new catalogs: what both have alike from the top, a heading or a link on."""
    mine, other = Outline(ours), Outline(theirs)
    gaps = differences(_with_headings(mine), _with_headings(other))
    differing = {at for gap in gaps for at in gap.old}
    breaks = {gap.old.start for gap in gaps}
    ground = []
    is_shared = True
    for at, line in enumerate(ours):
        kind = mine.blocks[at].kind if at in mine.blocks else None
        if at in breaks or kind == "fence":
            is_shared = False
        if at not in differing and (kind == "heading" or LINK.match(line)):
            is_shared = True
        if is_shared:
            ground.append(line)
    return ground


def _with_headings(outline: Outline) -> list[str]:
    return ["".join([*_path(outline, at), line]) for at, line in enumerate(outline.lines)]


def _left_over(woven: Woven, base: list[str], ours: list[str], theirs: list[str]) -> set[int]:
    """Lines that are there only because one side moved what the other changed, or moved too."""
    old, mine, other = Counter(base), Counter(ours), Counter(theirs)
    seen: Counter[str] = Counter()
    left_over = set()
    for at, line in enumerate(woven.outline.lines):
        seen[line] += 1
        is_single = old[line] == 1 and max(mine[line], other[line]) == 1
        block = woven.outline.blocks.get(at)
        is_statement = any(map(str.isalnum, line)) and (not block or block.kind == "item")
        if is_single and is_statement and seen[line] > min(mine[line], other[line]):
            left_over.add(at)
    return left_over


def _under_their_headings(woven: Woven, skipped: set[int]) -> list[str]:
    """The lines, with a heading written again wherever one would else fall under another."""
    merged = woven.outline
    written: list[str] = []
    current: dict[str, int] = {}  # the path of headings so far
    for at, line in enumerate(merged.lines):
        if at in skipped:
            continue
        block = merged.blocks.get(at)
        is_heading = block is not None and block.kind == "heading"
        if block and is_heading:
            current = {text: level for text, level in current.items() if level < block.level}
        wanted = _path(*woven.astray.get(at, (merged, at)))
        is_code = any(merged.blocks[each].kind == "fence" for each in merged.ancestors(at))
        if wanted != current and not (line.isspace() or is_code):
            for heading in _headings_between(list(current), list(wanted)):
                if written and not written[-1].isspace():
                    written.append(newline_of(line))
                written.append(heading)
            current = wanted
        if block and is_heading:
            current = {**current, line + block.mark: block.level}
        written.append(line)
    return written


def _path(outline: Outline, at: int) -> dict[str, int]:
    """The text and level of each heading above a line."""
    path = {}
    for line in outline.headings(at):
        path[outline.lines[line] + outline.blocks[line].mark] = outline.blocks[line].level
    return path


def _headings_between(current: list[str], wanted: list[str]) -> list[str]:
    for depth, heading in enumerate(wanted):
        if current[depth : depth + 1] != [heading]:
            return wanted[depth:]
    return wanted[-1:]  # only repeating a heading ends the sections below it
