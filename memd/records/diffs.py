"""The difference between two versions of a file, as people read it."""

import difflib

from memd.records.encoding import decode, lines_of, with_newlines
from memd.records.merge.matching import differences


def diff(old_name: str, new_name: str, old: bytes | None, new: bytes | None) -> str:
    """Neither the encoding nor the kind of line ending shows in it."""
    before, after = (lines_of(with_newlines(decode(data or b"").text)) for data in (old, new))
    return "".join(f"{line}\n" for line in diff_lines(old_name, new_name, before, after))


def diff_lines(
    old_name: str, new_name: str, before: list[str], after: list[str], context: int = 3
) -> list[str]:
    """A unified diff. difflib's own takes quadratic time where many lines have changed."""
    lines = []
    for hunk in _Matcher(before, after).get_grouped_opcodes(context):
        (_, old_start, _, new_start, _), (_, _, old_stop, _, new_stop) = hunk[0], hunk[-1]
        lines.append(f"@@ -{_span(old_start, old_stop)} +{_span(new_start, new_stop)} @@")
        for kind, i, old_end, j, new_end in hunk:
            if kind == "equal":
                lines += (f" {line}" for line in before[i:old_end])
            else:
                lines += (f"-{line}" for line in before[i:old_end])
                lines += (f"+{line}" for line in after[j:new_end])
    names = [f"--- {old_name}", f"+++ {new_name}"] if lines else []
    return names + [line.removesuffix("\n") for line in lines]


class _Matcher(difflib.SequenceMatcher[str]):
    """Matches lines as a merge does."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._blocks = []
        i = j = 0
        for old, new in differences(before, after):
            self._blocks.append(difflib.Match(i, j, old.start - i))
            i, j = old.stop, new.stop
        self._blocks.append(difflib.Match(i, j, len(before) - i))

    def get_matching_blocks(self) -> list[difflib.Match]:
        return self._blocks


def _span(start: int, stop: int) -> str:
    """An empty one is named by the line before it."""
    if stop - start == 1:
        return str(stop)
    return f"{start + 1 if stop > start else start},{stop - start}"
