"""Merging `MEMORY.md`, which never clashes: agents read no conflict copy of it."""

from collections import Counter
from contextlib import suppress

from memd.records.encoding import lines_of, newline_of
from memd.records.merge.lines import Clash, Woven, merge_lines, weave
from memd.records.merge.matching import differences
from memd.records.merge.outline import Outline
from memd.records.merge.repeats import LINK, links_once, whole_links


def merge_catalog(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    if not base:
        base = _common_ground(ours, theirs)
    versions = base, ours, theirs
    with suppress(Clash):
        return links_once(versions, merge_lines(*versions))
    old, mine, other = (whole_links(_whole_fences(lines)) for lines in versions)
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
    return ["".join([*outline.path(at), line]) for at, line in enumerate(outline.lines)]


def _whole_fences(lines: list[str]) -> list[str]:
    """The lines, but each fenced block in one string, so that no code ends up outside its fence."""
    outline = Outline(lines)
    units: list[list[str]] = []
    for line, parent in zip(lines, outline.parents, strict=True):
        if parent is not None and outline.blocks[parent].kind == "fence":
            units[-1].append(line)
        else:
            units.append([line])
    return ["".join(unit) for unit in units]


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
        heading = block if block and block.kind == "heading" else None
        if heading:
            current = _above(current, heading.level)
        wanted = merged.path(at)
        if at in woven.astray:
            side, source = woven.astray[at]
            if side.origins[source] is None or (side.wrote(source) and not heading):
                wanted = side.outline.path(source)
        if wanted != current and not line.isspace():
            for again in _headings_between(current, wanted):
                if written and not written[-1].isspace():
                    written.append(newline_of(line))
                written.append(again)
            if at and merged.lines[at - 1].isspace():
                written.append(merged.lines[at - 1])
            current = wanted
        if heading:
            current = {**current, line + heading.mark: heading.level}
        written.append(line)
    return written


def _headings_between(current: dict[str, int], wanted: dict[str, int]) -> list[str]:
    """The fewest that lead from one path to the other."""
    headings = list(wanted)
    for depth in reversed(range(len(headings))):
        if list(_above(current, wanted[headings[depth]])) == headings[:depth]:
            return headings[depth:]
    return headings


def _above(path: dict[str, int], level: int) -> dict[str, int]:
    """What stays open of a path at a new heading of this level."""
    return {text: each for text, each in path.items() if each < level}
