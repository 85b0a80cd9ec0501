"""What the user lets agents and teammates do to a path."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from memd.config import PolicyConfig

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Verdict = Literal["allow", "ask", "block"]


@dataclass(frozen=True)
class Policy:
    """The policy as it applies under one folder: a store or a code root.

    Globs are those of `.gitignore`, without regard to case. One that starts with `/` or `~/` may
    also name an absolute path.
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
        return bool(globs) and _compile(globs, self.root).match_file(file.lower())


@functools.lru_cache(maxsize=256)
def _compile(globs: tuple[str, ...], root: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to import, and most users set no glob

    lines = []
    for glob in globs:
        lines.append(glob)
        if glob.startswith(("/", "~/")) and (relative := _relative(Path(glob).expanduser(), root)):
            lines.append(relative)
    return GitIgnoreSpec.from_lines(line.lower() for line in lines)


def _relative(glob: Path, root: Path) -> str | None:
    """What is left of an absolute glob below `root`, or `None` if it points elsewhere."""
    rest = list(glob.parts[1:])
    for name in root.parts[1:]:
        if not rest or rest[0] == "**":
            break
        if not Path(name.lower()).match(rest.pop(0).lower()):
            return None
    return "/" + "/".join(rest or ["**"])
