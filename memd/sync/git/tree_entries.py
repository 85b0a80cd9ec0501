"""The entries of a tree's bytes, each as `MODE NAME`, a zero and 20 bytes.

A store is mostly one flat folder, of which a commit changes one entry. So two trees are compared as
bytes first, and only the stretch that differs is split.
"""

import re
from collections.abc import Iterator

# What is no entry ends the search, which would else begin again at each of its bytes.
_ENTRY = re.compile(rb"([0-7]{1,8} [^\0]*+\0.{20})|.+", re.DOTALL)
_WHOLE_ENTRIES = re.compile(rb"(?:[^\0]*+\0.{20})*", re.DOTALL)


def entries_of(tree: bytes) -> list[bytes]:
    entries: list[bytes] = _ENTRY.findall(tree)
    return entries if all(entries[-1:]) else entries[:-1]


def each_entry(tree: bytes) -> Iterator[bytes]:
    return (match[1] for match in _ENTRY.finditer(tree) if match[1])


def differing_entries(old: bytes, new: bytes) -> tuple[set[bytes], set[bytes]]:
    """Those that only `old` has, and those that only `new` has."""
    start = _last_boundary(old, _shared_start(old, new))
    old, new = old[start:], new[start:]
    # An id may hold any bytes, so where an entry begins shows only when reading from the front.
    old_end = _last_boundary(old, len(old) - _shared_end(old, new))
    if entry := _ENTRY.match(old, old_end):
        old_end = entry.end()
    new_end = old_end + len(new) - len(old)
    if new_end >= 0 and _last_boundary(new, new_end) == new_end:
        old, new = old[:old_end], new[:new_end]
    before, after = set(entries_of(old)), set(entries_of(new))
    return before - after, after - before


def _last_boundary(tree: bytes, limit: int) -> int:
    """The end of the last entry that lies wholly before `limit`."""
    match = _WHOLE_ENTRIES.match(tree, 0, limit)
    return match.end() if match else 0


def _shared_start(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _shared_end(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[-middle : len(one) - low] == other[-middle : len(other) - low]:
            low = middle
        else:
            high = middle - 1
    return low
