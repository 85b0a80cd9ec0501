"""memd's commit messages: a subject for people, and trailers for teammates' daemons."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence

from memd.sync.ledger import FileChange, Id
from memd.wording import counted

# An edit older than its commit by less than this gets no trailer. Ages are told in days.
_SLACK_SECONDS = 3600
_MAX_EDIT_TRAILERS = 10_000
_TOKENS_PER_LINE = 5
_NAMED_FILES = 3
_ACCEPTED = re.compile(r"^Memd-Accepted: (.*)$", re.MULTILINE)
_TOKEN = re.compile(r"\b[0-9a-f]{12}\b")
_EDITED = re.compile(r"^Memd-Edited: (\d{1,11}) (.*)$", re.MULTILINE)


def acceptance(file: str, version: Id | None = None) -> str:
    """Stands for the deletion of a file, or for the loss of one version, and gives away neither."""
    return hashlib.blake2b(file.encode() + b"\0" + (version or b""), digest_size=6).hexdigest()


def acceptance_of_return(file: str, version: Id) -> str:
    """Stands for a file's going back to this old or empty version."""
    return acceptance(file, b"back " + version)


def compose(
    template: str,
    changes: Sequence[FileChange],
    accepted: Collection[str],
    edited: Mapping[str, int],
    dated: int,
) -> str:
    """The message of a commit whose author's date is `dated`."""
    subject = template.replace("{summary}", _summary(changes)).replace("\0", "").strip()
    tokens = sorted(accepted)
    starts = range(0, len(tokens), _TOKENS_PER_LINE)
    lines = [f"Memd-Accepted: {' '.join(tokens[i : i + _TOKENS_PER_LINE])}\n" for i in starts]
    older = sorted((time, file) for file, time in edited.items() if time < dated - _SLACK_SECONDS)
    lines += [f"Memd-Edited: {time} {file}\n" for time, file in older[:_MAX_EDIT_TRAILERS]]
    if lines:
        lines.insert(0, "\n")
    return f"{subject or _summary(changes)}\n" + "".join(lines)


def is_by_memd(subject: str) -> bool:
    """By the default message. With one of the user's own, there is no telling."""
    return subject.startswith("memd: ")


def parse(message: str) -> tuple[list[str], dict[str, int]]:
    """The tokens that a commit accepts, and when its files were edited."""
    accepted = [token for line in _ACCEPTED.findall(message) for token in _TOKEN.findall(line)]
    return accepted, {file: int(time) for time, file in _EDITED.findall(message)}


def _summary(changes: Sequence[FileChange]) -> str:
    files: dict[str, list[str]] = {"add": [], "update": [], "delete": []}
    for change in changes:
        if change.result is None:
            files["delete"].append(change.file)
        else:
            files["update" if change.theirs else "add"].append(change.file)
    parts = []
    for verb, names in files.items():
        if names:
            what = ", ".join(names) if len(changes) <= _NAMED_FILES else counted(len(names), "file")
            parts.append(f"{verb} {what}")
    return "; ".join(parts) or "accept deletions"
