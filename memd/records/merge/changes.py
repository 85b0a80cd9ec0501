"""What one side did to the base, as its author would tell it.

A diff runs an edited line together with what was added beside it, breaks an addition on its blank
lines, and puts it anywhere among repeated lines. Here each addition is one gap, in its own place.
"""

from collections.abc import Iterator, Sequence

from memd.records.merge.matching import Gap, differences, find, joined, split
from memd.records.merge.outline import Outline

_MIN_LIKENESS = 0.5
_MAX_PAIRED_LINES = 50  # pairing takes quadratic time, so more than this is one rewrite


class Side:
    """One side's text, and where the lines of the base are in it."""

    def __init__(self, base: Outline, outline: Outline, changes: list[Gap]) -> None:
        self.base, self.outline, self.lines = base, outline, outline.lines
        self.changes = changes
        # Its line of the base for each line that it kept or edited.
        self.origins: list[int | None] = []
        # What it added before each line of the base, and after the last, starts and stops here.
        self._starts, self._stops = [0], [0]
        self.rewritten: set[int] = set()  # lines of the base that it rewrote with the one before
        done = 0
        for old, new in self.changes:
            self._keep(range(done, old.start))
            self._change(old, new)
            done = old.stop
        self._keep(range(done, len(base.lines)))

    def added_before(self, at: int) -> range:
        return range(self._starts[at], self._stops[at])

    def version_of(self, start: int, stop: int) -> range:
        """What these lines of the base became, without what was added before or after them."""
        return range(self._stops[start], self._starts[stop])

    def wrote(self, at: int) -> bool:
        """Whether it added or edited this line of its own."""
        origin = self.origins[at]
        return origin is None or self.lines[at] != self.base.lines[origin]

    def text(self, span: Sequence[int]) -> list[str]:
        return [self.lines[at] for at in span]

    def _keep(self, old: range) -> None:
        following = range(len(self.origins) + 1, len(self.origins) + len(old) + 1)
        self.origins += old
        self._starts += following
        self._stops += following

    def _change(self, old: range, new: range) -> None:
        self.origins += [None] * len(new)
        self._starts += [new.stop] * len(old)
        self._stops += [new.stop] * len(old)
        self._stops[-1] = new.stop
        if old and new:
            self.origins[new.start] = old.start
            self.rewritten.update(old[1:])


def sides_of(base: list[str], ours: list[str], theirs: list[str]) -> tuple[Side, Side]:
    old, mine, other = Outline(base), Outline(ours), Outline(theirs)
    our_changes, their_changes = _changes(old, mine), _changes(old, other)
    _line_up(old, mine, our_changes, _added(theirs, their_changes))
    _line_up(old, other, their_changes, _added(ours, our_changes))
    return Side(old, mine, our_changes), Side(old, other, their_changes)


def _added(lines: list[str], changes: list[Gap]) -> dict[int, list[str]]:
    """Each addition, by the line of the base before which it stands."""
    return {old.start: lines[new.start : new.stop] for old, new in changes if not old}


def _line_up(
    base: Outline, side: Outline, changes: list[Gap], others: dict[int, list[str]]
) -> None:
    """Slides each addition to where the other side has it too, so that it does not double."""
    for number, change in enumerate(changes):
        if change.old:
            continue
        for shift in sorted(_shifts(base, side, changes, number), key=abs):
            old, new = _shifted(change, shift)
            added = others.get(old.start)
            if added and find(side.lines[new.start : new.stop], added) is not None:
                changes[number] = Gap(old, new)
                break


def _changes(base: Outline, side: Outline) -> list[Gap]:
    old, new = base.lines, side.lines
    changes: list[Gap] = []
    for gap in _across_blank_lines(old, differences(old, new)):
        for change in _edits_apart(old, new, gap):
            while changes and _continues(old, new, changes[-1], change):
                last = changes.pop()
                change = joined(last, _shifted(change, last.old.stop - change.old.start))
            changes.append(change)
    for number, change in enumerate(changes):
        changes[number] = _best_placed(base, side, change, _shifts(base, side, changes, number))
    return changes


def _across_blank_lines(old: Sequence[str], gaps: list[Gap]) -> list[Gap]:
    """A blank line matches any other, which says nothing about the lines around it."""
    wider: list[Gap] = []
    for gap in gaps:
        if wider and all(old[at].isspace() for at in range(wider[-1].old.stop, gap.old.start)):
            wider[-1] = joined(wider[-1], gap)
        else:
            wider.append(gap)
    return wider


def _edits_apart(old: Sequence[str], new: Sequence[str], gap: Gap) -> Iterator[Gap]:
    pairs = _edited_lines(old, new, gap)
    for number, between in enumerate(split(gap, pairs)):
        yield from differences(old, new, between)
        if number < len(pairs):
            i, j = pairs[number]
            if old[i] != new[j]:
                yield Gap(range(i, i + 1), range(j, j + 1))


def _edited_lines(old: Sequence[str], new: Sequence[str], gap: Gap) -> list[tuple[int, int]]:
    """Each old line with the new one that is most like it."""
    if not 0 < min(len(gap.old), len(gap.new)) <= _MAX_PAIRED_LINES:
        return []
    before = {i: _trigrams(old[i]) for i in gap.old if not old[i].isspace()}
    after = {j: _trigrams(new[j]) for j in gap.new if not new[j].isspace()}
    candidates = []
    for i in before:
        for j in after:
            if (likeness := _likeness(before[i], after[j])) >= _MIN_LIKENESS:
                candidates.append((-likeness, i, j))
    pairs: list[tuple[int, int]] = []
    for _, i, j in sorted(candidates):
        is_in_order = all((i - k) * (j - n) > 0 for k, n in pairs)
        if is_in_order and not (_runs_on(before[i], after, j) or _runs_on(after[j], before, i)):
            pairs.append((i, j))
    return sorted(pairs)


def _runs_on(line: set[str], others: dict[int, set[str]], at: int) -> bool:
    """Whether a part of the line is in a neighbour of its counterpart, as after wrapping anew."""
    alone = _likeness(line, others[at])
    neighbours = (others[near] for near in (at - 1, at + 1) if near in others)
    return any(_likeness(line, others[at] | neighbour) > alone for neighbour in neighbours)


def _trigrams(line: str) -> set[str]:
    text = f" {line.strip().casefold()} "
    return {text[at : at + 3] for at in range(len(text) - 2)}


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))


def _continues(old: Sequence[str], new: Sequence[str], last: Gap, change: Gap) -> bool:
    """Whether both add, or both delete, and the second can slide up to the first."""
    distance = change.old.start - last.old.stop
    if not change.old and len(last.new) > len(last.old):
        return _room_above(new, change.new, distance) == distance
    if not change.new and not last.new:
        return _room_above(old, change.old, distance) == distance
    return False


def _shifts(base: Outline, side: Outline, changes: list[Gap], number: int) -> range:
    """By how many lines a change can slide, up or down, and still give the same text."""
    old, new = changes[number]
    if old and new:
        return range(1)
    floor = changes[number - 1].old.stop if number else 0
    ceiling = changes[number + 1].old.start if number + 1 < len(changes) else len(base.lines)
    lines, span = (base.lines, old) if old else (side.lines, new)
    up = _room_above(lines, span, old.start - floor)
    return range(-up, _room_below(lines, span, ceiling - old.stop) + 1)


def _best_placed(base: Outline, side: Outline, change: Gap, shifts: range) -> Gap:
    """The last of the places that cut into the fewest blocks."""
    outline, span = (base, change.old) if change.old else (side, change.new)

    def cost(shift: int) -> int:
        return _cut_cost(outline, span.start + shift) + _cut_cost(outline, span.stop + shift)

    return _shifted(change, min(reversed(shifts), key=cost))


def _cut_cost(outline: Outline, at: int) -> int:
    """Two for each block that is cut before this line, and one for a paragraph."""
    lines = outline.lines
    if at == len(lines):
        return 0
    if lines[at].isspace():
        return 2 * outline.depths[min(at + 1, len(lines) - 1)]
    return 2 * outline.depths[at] + (at > 0 and not lines[at - 1].isspace())


def _room_above(lines: Sequence[str], span: range, most: int) -> int:
    room = 0
    while room < most and lines[span.start - room - 1] == lines[span.stop - room - 1]:
        room += 1
    return room


def _room_below(lines: Sequence[str], span: range, most: int) -> int:
    room = 0
    while room < most and lines[span.start + room] == lines[span.stop + room]:
        room += 1
    return room


def _shifted(change: Gap, by: int) -> Gap:
    return Gap(*(range(span.start + by, span.stop + by) for span in change))
