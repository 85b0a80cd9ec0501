"""Three-way merging of headers, key by key. A key that one side left alone keeps its bytes."""

import re
from collections import Counter
from contextlib import suppress

from memd.records.encoding import lines_of, newline_of
from memd.records.header import render
from memd.records.loose_yaml import MAX_DEPTH, Block, Value, blocks_of, load
from memd.records.merge.lines import Clash, merge_lines, pick
from memd.records.merge.repeats import values_once
from memd.records.record import WRITER_KEY, parse_tags
from memd.records.times import parse_time

# A key, or the text of a comment, and how many like it came before.
_Place = tuple[str, int]

_TAG_KEYS = ("tags", "tag")
# Editors and agents stamp these on every save, so any two edits would clash.
_TIME_KEY = re.compile(
    r"(?:last[_ -]?|date[_ -])?(?:updated|modified|edited|ingested)(?:[_ -]?(?:at|on))?"
)
_TIME_STAMP = re.compile(rf"\b{_TIME_KEY.pattern}[\"']?:[^\r\n}}#]*")
_REMARK = re.compile(r"(?<![ \t])[ \t]+#[ \t][^\r\n]*")


def merge_headers(base: str, ours: str, theirs: str, depth: int = 0) -> str:
    with suppress(Clash):
        return pick(base, ours, theirs)
    if depth > MAX_DEPTH or len({_margin(text) for text in (ours, theirs) if text.strip()}) > 1:
        raise Clash
    old, mine, other = _places(base), _places(ours), _places(theirs)
    merged = []
    for place in _order(old, mine, other):
        try:
            block = pick(old.get(place), mine.get(place), other.get(place))
            merged.append(block.text if block else "")
        except Clash:
            sides = [side.get(place) or _without_tags(old[place]) for side in (mine, other)]
            if place[0] == WRITER_KEY and (writer := _joint_writer(sides)):
                merged.append(writer.text)
                continue
            merged.append(_merge_key(old.get(place), sides[0], sides[1], depth))
            _check_words(old.get(place), sides, merged[-1])
    return "".join(merged)


def _joint_writer(sides: list[Block]) -> Block | None:
    """What a person and an agent have written at once is no longer the person's alone."""
    by_writer = {str(_value(side)).partition(" ")[0]: side for side in sides}
    if by_writer.keys() - {"agent", "person"}:
        return None
    return by_writer.get("agent") or by_writer["person"]


def _without_tags(removed: Block) -> Block:
    """Removing the key empties a set of tags. Any other key cannot be removed and changed."""
    if removed.key.strip().lower() not in _TAG_KEYS:
        raise Clash
    return blocks_of(f"{removed.text[: removed.value_start]} []{newline_of(removed.text)}")[0]


def _check_words(base: Block | None, sides: list[Block], merged: str) -> None:
    """A value written anew lacks what the reader skips, such as a comment among its lines."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", _TIME_STAMP.sub("", text.lower())))

    if words("".join(side.text for side in sides)) - words(f"{base.text if base else ''}{merged}"):
        raise Clash


def _places(header: str) -> dict[_Place, Block]:
    counts: Counter[str] = Counter()
    places = {}
    for block in blocks_of(header):
        name = block.key.strip().lower() or block.text
        places[name, counts[name]] = block
        counts[name] += 1
    return places


def _order(
    old: dict[_Place, Block], mine: dict[_Place, Block], other: dict[_Place, Block]
) -> list[_Place]:
    """Their order. A key that only we have follows its neighbour, and what they added there."""
    theirs, position = list(other), 0
    positions = {place: at for at, place in enumerate(theirs)}
    ours_only = []
    for place in mine:
        if place in other:
            position = positions[place] + 1
            continue
        while position < len(theirs) and not (theirs[position] in old or theirs[position] in mine):
            position += 1
        positions[place] = position
        ours_only.append(place)
    return sorted([*ours_only, *theirs], key=positions.__getitem__)  # in a tie, ours stay first


def _merge_key(base: Block | None, ours: Block, theirs: Block, depth: int) -> str:
    old, mine, other = _value(base), _value(ours), _value(theirs)
    key = theirs.key.strip().lower()
    first, *their_rest = lines_of(theirs.text)
    our_first, *our_rest = lines_of(ours.text)
    old_rest = lines_of(base.text)[1:] if base else []
    opens_block = first[theirs.value_start :].strip()[:1] in ("", "|", ">", "#")
    if first == our_first and opens_block and our_rest and their_rest:
        if isinstance(mine, dict) and isinstance(other, dict):
            nested = ("".join(rest) for rest in (old_rest, our_rest, their_rest))
            return first + merge_headers(next(nested), next(nested), next(nested), depth + 1)
        is_list = isinstance(mine, list) and isinstance(other, list)
        if (old_rest or (is_list and not old)) and _margin(our_rest[0]) == _margin(their_rest[0]):
            with suppress(Clash):
                rest = merge_lines(old_rest, our_rest, their_rest)
                if is_list:
                    rest = values_once((old_rest, our_rest, their_rest), rest)
                return first + "".join(rest)

    # From here on the value is written anew, on one line, where only one remark has room.
    remarks = set(_REMARK.findall(theirs.text))
    remarks |= set(_REMARK.findall(ours.text)) - set(_REMARK.findall(base.text if base else ""))
    merged = _merge_values(key, old, mine, other)
    for value, block in ((other, theirs), (mine, ours)):
        if merged == value and remarks <= set(_REMARK.findall(block.text)):
            return block.text
    if len(remarks) > 1:
        raise Clash
    lead = theirs.text[: theirs.value_start]
    value_text = _render(merged, ours.text + theirs.text)
    return f"{lead} {value_text}{''.join(remarks)}{newline_of(theirs.text)}"


def _merge_values(
    key: str, base: "Value | None", ours: "Value | None", theirs: "Value | None"
) -> "Value | None":
    with suppress(Clash):
        return pick(base, ours, theirs)
    if ours is None or theirs is None:
        raise Clash
    if key in _TAG_KEYS:
        old, mine, other = _tags(base or ""), _tags(ours), _tags(theirs)
        dropped = old.keys() - (mine.keys() & other.keys())
        return [spelled for tag, spelled in (other | mine).items() if tag not in dropped]
    if isinstance(ours, dict) and isinstance(theirs, dict):
        nested = base if isinstance(base, dict) else {}
        values = {
            name: _merge_values(name, nested.get(name), ours.get(name), theirs.get(name))
            for name in theirs | ours
        }
        return {name: value for name, value in values.items() if value is not None}
    if _TIME_KEY.fullmatch(key) and isinstance(ours, str) and isinstance(theirs, str):
        with suppress(ValueError):
            return max(theirs, ours, key=parse_time)
    raise Clash


def _render(value: "Value | None", typed: str) -> str:
    """The reader makes a string of every scalar. A number or date has quotes only if `typed` so."""
    quoted = set(re.split("['\"]", typed)[1:-1])

    def as_typed(found: re.Match[str]) -> str:
        return found[0] if found[1] in quoted else found[1]

    return re.sub(r'(?<=[ \[])"(\d[\d.-]*|true|false)"', as_typed, f" {render(value)}")[1:]


def _tags(value: Value) -> dict[str, str]:
    """Each tag as it was spelled, by what it means."""
    items = value if isinstance(value, list) else re.split(r"[,;\s]+", str(value))
    spelled = {item.lower(): item for item in items if isinstance(item, str)}
    return {tag: spelled.get(tag, tag) for tag in parse_tags(value)}


def _value(block: Block | None) -> "Value | None":
    return next(iter(load(block.text)[0].values()), None) if block else None


def _margin(text: str) -> str:
    first = next((line for line in lines_of(text) if line.strip()[:1] not in ("", "#")), "")
    return first[: len(first) - len(first.lstrip())]
