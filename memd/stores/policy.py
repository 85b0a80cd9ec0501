"""What the user lets agents and teammates do to a path."""

import functools
import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memd.api.policy import Verdict
from memd.config import PolicyConfig
from memd.errors import InvalidInput
from memd.records.names import fold

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


_FOLDERS_BEFORE_WILDCARD = re.compile(r"[^*?\[\\]*(?:/|$)")


@dataclass(frozen=True)
class Policy:
    """The policy as it applies under one folder: a store or a code root.

    Globs are those of `.gitignore`, without regard to case. One that starts with `~/`, or with `/`
    and has several parts, may also name an absolute path.
    """

    config: PolicyConfig = field(default_factory=PolicyConfig)
    root: Path = Path("/")

    def blocks(self, file: str) -> bool:
        return self.config.level != "disabled" and self._matches(self.config.always_block, file)

    def check(self, file: str) -> Verdict:
        if self.blocks(file):
            return "block"
        asks = self.config.level == "strict" and not self._matches(self.config.auto_approve, file)
        return "ask" if asks else "allow"

    def _matches(self, globs: tuple[str, ...], file: str) -> bool:
        if not globs:
            return False
        relative, absolute = _fold(file), _fold(f"{self.root}/{file}".lstrip("/"))
        for rule in reversed(_rules(globs)):  # the last glob that matches decides
            if rule.relative.match_file(relative) or (
                rule.absolute is not None and rule.absolute.match_file(absolute)
            ):
                return not rule.is_exception
        return False


def valid_glob(typed: str) -> str:
    glob = typed.strip()
    if not glob.removeprefix("!") or not glob.isprintable() or _compile(glob) is None:
        raise InvalidInput(f"{typed!r} is no glob. Write it as in .gitignore, such as 'drafts/'.")
    return glob


class _Rule(NamedTuple):
    relative: "GitIgnoreSpec"
    absolute: "GitIgnoreSpec | None"
    is_exception: bool


@functools.lru_cache(maxsize=16)
def _rules(globs: tuple[str, ...]) -> list[_Rule]:
    rules = []
    for typed in map(str.strip, globs):
        glob = re.sub(r"^\./", "/", typed.removeprefix("!"))
        # A broken glob in the config must not stop every scan: it names a path letter for letter.
        relative = _compile(glob) or _compile(_literal(glob))
        # `/home` alone is a store's own folder of that name, not all that is under /home.
        is_absolute = re.match(r"~/|/[^/]+/.", glob)
        absolute = _compile(_resolved(glob)) if is_absolute else None
        if relative:
            rules.append(_Rule(relative, absolute, typed.startswith("!")))
    return rules


def _compile(glob: str) -> "GitIgnoreSpec | None":
    """Not the matcher of `records.ignoring`, where, as in git, `?` is a byte and not a letter."""
    from pathspec import GitIgnoreSpec  # slow to import, and most users set no glob

    try:
        spec = GitIgnoreSpec.from_lines([re.sub("^#", r"\\#", _fold(glob))])
    except (ValueError, re.error):
        return None
    return spec if any(pattern.include is not None for pattern in spec.patterns) else None


def _resolved(glob: str) -> str:
    """Stores go by their real paths, so links among a glob's leading folders are followed."""
    folders = found[0] if (found := _FOLDERS_BEFORE_WILDCARD.match(glob)) else ""
    rest = glob.removeprefix(folders)
    real = _literal(os.path.realpath(os.path.expanduser(folders.replace("\0", ""))))
    return f"{real.rstrip('/')}/{rest}" if rest else real


def _literal(text: str) -> str:
    return re.sub(r"[*?\[\]\\!]", r"\\\g<0>", text)


def _fold(text: str) -> str:
    """A letter that would fold into two, such as ß, stays one, so that `?` and `[äß]` match it."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFC", text).lower()
    return "".join(fold(letter) if len(fold(letter)) == 1 else letter for letter in letters)
