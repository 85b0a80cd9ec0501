"""Where in a project a record applies, by the globs in its header.

They read as in a `.gitignore` at the project's root, with `{a,b}` for alternatives.
One with more than six `*`, not counting a `**` for folders, matches nothing.
"""

import functools
import re
from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Globs = tuple[str, ...]

_AFTER_BRACE = re.compile(r"(?<=[{}])")
_WILDCARD = re.compile(r"[*?\[]")
_STARS_IN_A_NAME = re.compile(r"(?<!\*)(?!(?<![^/])\*\*(?![^/]))\*+")  # any run but `/**/`
_MAX_STARS = 6  # each one multiplies the ways in which a name is tried
_EVERYTHING = {"*", "**", "**/*"}
_NOTHING = {"", "~", "null"}


def parse_globs(values: Iterable[str]) -> Globs:
    """Each value is one glob, or several with commas between them."""
    globs = []
    for value in values:
        value = value.strip()
        if value.startswith("[") and value.endswith("]"):  # a list that YAML refused for its `*`
            value = value[1:-1]
        pieces = _AFTER_BRACE.split(value)  # a comma in braces separates alternatives, not globs
        lines = "".join(p if p.endswith("}") else p.replace(",", "\n") for p in pieces)
        globs += [glob.strip().strip("\"'`“”") for glob in lines.split("\n")]
    return tuple(glob for glob in dict.fromkeys(globs) if glob not in _NOTHING)


def has_too_many_stars(glob: str) -> bool:
    return glob.count("*") > _MAX_STARS and not _lines((glob.removeprefix("!"),))


def covers_everything(globs: Globs) -> bool:
    return bool(globs) and _EVERYTHING.issuperset(globs)


def covers(globs: Globs, file: str) -> bool:
    return _compiled(globs).match_file(file)


@functools.lru_cache(maxsize=10_000)  # each start asks of every record
def covers_folder(globs: Globs, folder: str) -> bool:
    """Whether they hold for any file there, whatever its name. The root is ""."""
    return covers(globs, f"{folder}/…")


def reaches_into(globs: Globs, folder: str) -> bool:
    """Whether they may hold for some file in or below a folder."""
    here = f"{folder}/".lstrip("/")
    bases = [f"{base}/".lstrip("/") for base in bases_of(globs)]
    return any(here.startswith(base) or base.startswith(here) for base in bases)


def bases_of(globs: Globs) -> set[str]:
    """For each glob, the path before its first wildcard."""
    bases = set()
    for line in _lines(globs):
        if not line.startswith("!"):
            parts = line.split("/") if line.startswith("/") else []
            fixed = takewhile(lambda part: not _WILDCARD.search(part), parts)
            bases.add("/".join(fixed).strip("/"))
    return bases


@functools.lru_cache(maxsize=1000)
def _lines(globs: Globs) -> list[str]:
    import bracex

    lines = ["*"] if globs and all(glob.startswith("!") for glob in globs) else []
    for glob in globs:
        try:
            alternatives = bracex.expand(glob, keep_escapes=True)
        except (bracex.ExpansionLimitException, RecursionError):
            alternatives = [glob]
        for typed in alternatives:
            sign = "!" if typed.startswith("!") else ""
            path = re.sub(r"\\(?![\[\]])", "/", typed.removeprefix("!")).removeprefix("./")
            path, stars = _STARS_IN_A_NAME.subn("*", path)
            if stars > _MAX_STARS:
                continue
            # `*.sql`, `pom.xml` and `Makefile` mean any folder, but `api` is the one at the root.
            if "/" in path.rstrip("/") or not re.search(r"[*?.]|^[A-Z]\w+file$", path):
                path = "/" + path.lstrip("/")
            lines.append(sign + path)
            if "[" in path:  # as in `app/[id]/page.tsx`
                lines.append(sign + re.sub(r"(?<!\\)([\[\]])", r"\\\1", path))
    return lines


@functools.lru_cache(maxsize=1000)
def _compiled(globs: Globs) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to import, and most records have no globs

    try:
        return GitIgnoreSpec.from_lines(_lines(globs))
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines([])
