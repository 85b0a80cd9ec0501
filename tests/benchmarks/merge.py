"""Merging a journal of 3 MB against one of 300 kB: python -m tests.benchmarks.merge

There are three kinds of journal with repeated lines, each edited at its ends and all over. The
times are of the CPU.
"""

import random
import sys
import time

from memd.records.merge import merge
from tests.benchmarks import measure as m

SMALL, LARGE = 300_000, 3_000_000
STATUS = "\n### Status\n\nResolved.\n"
ENTRIES_PER_EDIT = 100


def incident(number):
    return f"\n## Incident {number}\n\n{random.Random(number).choice(m.sentences())}\n{STATUS}"


def few_kinds(number):
    return f"\n## Incident\n\n{random.Random(number).choice(m.sentences()[:4])}\n{STATUS}"


def all_alike(number):
    return f"\n## Incident\n{STATUS}"


def versions(entry, size, is_scattered):
    """The base, ours, theirs, and a text with the changes of both."""
    base, length = [], 0
    while length < size:
        base.append(entry(len(base)))
        length += len(base[-1])
    ours, theirs, both = list(base), list(base), list(base)
    for at in range(0, len(base) - ENTRIES_PER_EDIT, ENTRIES_PER_EDIT) if is_scattered else ():
        ours[at] = both[at] = base[at].replace("Resolved.", "Reopened.")
        later = at + ENTRIES_PER_EDIT // 2
        theirs[later] = both[later] = base[later] + "Twice.\n"
    first, last, other = (f"\n## By {name}\n{STATUS}" for name in ("ana", "bo", "cy"))
    texts = base, [first, *ours, last], [*theirs, other], [first, *both, other, last]
    return ["".join(["# Journal\n", *text]).encode() for text in texts]


def cpu_seconds(base, ours, theirs, both):
    start = time.process_time()
    merged = merge("journal.md", base, ours, theirs)
    seconds = time.process_time() - start
    assert sorted(merged.splitlines()) == sorted(both.splitlines())
    return seconds


def main():
    is_met = True
    for entry in (incident, few_kinds, all_alike):
        for where, is_scattered in (("at the ends", False), ("scattered", True)):
            large, small = (versions(entry, size, is_scattered) for size in (LARGE, SMALL))
            turns = [(cpu_seconds(*large), cpu_seconds(*small)) for _ in range(3)]
            times = map(min, zip(*turns, strict=True))
            is_met &= m.report_ratio(f"{entry.__name__}, edits {where}", *times, 15)
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
