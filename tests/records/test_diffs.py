import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from memd.records.diffs import diff_lines

LINES = st.lists(st.sampled_from(["a", "b", "c", ""]), max_size=20)
NUMBERS = st.sets(st.integers(0, 30))


@given(LINES, LINES, st.integers(0, 3))
def test_a_diff_turns_the_old_lines_into_the_new(before, after, context):
    patched, done = [], 0
    for line in diff_lines("old", "new", before, after, context)[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            patched += before[done:start]
            done = start
            continue
        if line[0] != "+":
            assert line[1:] == before[done]
            done += 1
        if line[0] != "-":
            patched.append(line[1:])
    assert patched + before[done:] == after


@given(NUMBERS, NUMBERS, st.integers(0, 3))
def test_the_format_is_the_standard_one(old, new, context):
    before, after = ([str(number) for number in sorted(side)] for side in (old, new))
    standard = difflib.unified_diff(before, after, "old", "new", n=context, lineterm="")
    assert diff_lines("old", "new", before, after, context) == list(standard)
