"""What an edit changed, as the lines of a unified diff without the files' names."""

import os
from collections.abc import Iterator
from itertools import dropwhile

from memd.agents.payloads import MAX_TEXT, as_list, as_object, first
from memd.api import Json

_MAX_FILE_CHARACTERS = 1_000_000


def change_of(arguments: Json, result: Json, patch: str, cwd: str) -> str:
    """Ends with a whole line, since half of a credential would not be recognised."""
    kept, room = [], MAX_TEXT
    for line in _lines(arguments, result, patch, cwd):
        room -= len(line) + 1
        if room < 0:
            break
        if line.startswith((" ", "-", "+", "@@")):
            kept.append(line)
    return "\n".join(kept)


def _lines(arguments: Json, result: Json, patch: str, cwd: str) -> Iterator[str]:
    diff = first(result, "diff") or first(as_object(result.get("returnDisplay")), "fileDiff")
    if patch:
        yield from patch.splitlines()
    elif diff:
        yield from dropwhile(lambda line: not line.startswith("@@"), diff.splitlines())
    elif hunks := as_list(result.get("structuredPatch")):
        for hunk in hunks:
            yield "@@"
            yield from map(str, as_list(as_object(hunk).get("lines")))
    elif content := first(arguments, "content", "file_text", "new_source"):
        yield from (f"+{line}" for line in content.splitlines())
    else:
        edits = as_list(arguments.get("edits") or arguments.get("replacements")) or [arguments]
        for edit in edits:
            yield from _replacement(arguments | as_object(edit), cwd)


def _replacement(edit: Json, cwd: str) -> Iterator[str]:
    from difflib import unified_diff

    old = first(edit, "old_string", "old_str", "oldString")
    new = first(edit, "new_string", "new_str", "newString")
    file = os.path.join(cwd, first(edit, "file_path", "filePath", "path"))
    before, after = _rest_of_lines(file, new)
    versions = ((before + text + after)[: 2 * MAX_TEXT].splitlines() for text in (old, new))
    diff = unified_diff(next(versions), next(versions), lineterm="")
    return dropwhile(lambda line: not line.startswith("@@"), diff)


def _rest_of_lines(file: str, new: str) -> tuple[str, str]:
    """A replaced word says little alone, and a password is known only by the name beside it."""
    if not new or not os.path.isfile(file):
        return "", ""
    try:
        with open(file, encoding="utf-8", errors="replace") as source:
            text = source.read(_MAX_FILE_CHARACTERS)
    except OSError:
        return "", ""
    if text.count(new) != 1:
        return "", ""
    before, _, after = text.partition(new)
    return before.rpartition("\n")[2], "" if new.endswith("\n") else after.partition("\n")[0]
