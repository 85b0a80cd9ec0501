"""Finding the memory folders of other tools, and the project of each."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memd.errors import TooLarge
from memd.records import infer
from memd.records.encoding import decode
from memd.records.files import MEMORY_CATALOG, is_markdown, read_file
from memd.records.rules import StoreRules
from memd.records.scan import scan
from memd.repositories import place_of
from memd.stores.layout import real
from memd.stores.projects import project_of

_MAX_SLUG = 200  # Claude Code cuts a longer one here, and adds a hash
_LOADED_LINES, _LOADED_BYTES = 200, 25_000  # what Claude Code reads of a `MEMORY.md`
_NEVER_TRACKED = ".claude/agent-memory-local"
_IN_PROJECT = {
    "claude-agents": ".claude/agent-memory",
    "claude-agents-local": _NEVER_TRACKED,
    "serena": ".serena/memories",
    "cursor": ".cursor/rules",
}


class Places(NamedTuple):
    home: Path
    claude: Path
    claude_state: Path  # `.claude.json`, which lists the folders that it has worked in
    infer: Path
    bee: Path | None = None  # BEE_STORE_DIR


class Folder(NamedTuple):
    tool: str
    path: Path
    key: str | None = None  # the tool's own name for the project; `None` for a global folder
    project: Path | None = None  # `None` beside a key: its checkout was not found
    in_checkout: str | None = None  # its place, if it is among the project's own files
    is_ambiguous: bool = False  # its key fits several projects

    @property
    def may_be_tracked(self) -> bool:
        return self.in_checkout not in (None, _NEVER_TRACKED)


def find_folders(places: Places, cwd: Path | None, known: Iterable[Path] = ()) -> list[Folder]:
    """An outer folder comes after those inside it. `known` holds checkouts that memd knows of."""
    listed = _settings(places.claude_state).get("projects")
    project = project_of(cwd) if cwd else None
    # Claude Code keeps one memory for all work trees of a repository.
    here = [project.lasting_root] if project else []
    named = map(Path, filter(os.path.isabs, listed if isinstance(listed, dict) else ()))
    checkouts = [path for path in (*here, *known, *named) if os.path.isdir(path)]
    folders = [*_claude(places, checkouts, here), *_bee(places, checkouts)]
    checkouts += [folder.project for folder in folders if folder.project]
    working = [real(cwd), *([project.root] if project else [])] if cwd else []
    folders += _infer(places, [*checkouts, *working])
    if _has_records(places.claude / "agent-memory"):
        folders.append(Folder("claude-agents", places.claude / "agent-memory"))
    if cwd:
        folders += _in_project(here[0] if here else real(cwd), places.home)
    unique: dict[Path, Folder] = {}
    for folder in folders:
        unique.setdefault(path := real(folder.path), folder._replace(path=path))
    return list(unique.values())


def store_name(folder: Folder) -> str:
    """From the origin where there is one, so that teammates arrive at the same name."""
    project = project_of(folder.project) if folder.project else None
    if project and project.origin:
        label = place_of(project.origin).rpartition("/")[2]
    else:
        label = folder.project.name if folder.project else folder.key or ""
    return re.sub(r"\W+", "-", f"{folder.tool} {label.lower()[-60:]}").strip("-")


def is_loaded_by_claude(folder: Path) -> bool:
    """Whether it is Claude Code's own, with a `MEMORY.md` that a conversation starts with whole."""
    if not folder.match("projects/*/memory"):
        return False
    try:
        return read_file(folder / MEMORY_CATALOG, _LOADED_BYTES).count(b"\n") <= _LOADED_LINES
    except (OSError, TooLarge):
        return False


def slug_of(path: Path | str) -> str:
    """The rule of Claude Code and bee. It loses information, so a slug has no one inverse."""
    return re.sub(r"[^a-zA-Z0-9]", "-", str(path))


def folder_of(slug: str, checkouts: Sequence[Path]) -> Path | None:
    """The one folder that a slug stands for: a known checkout, else one on the disk."""
    cut = len(slug) > _MAX_SLUG
    fitting = {
        path
        for path in checkouts
        if slug_of(path) == slug or (cut and slug_of(path)[:_MAX_SLUG] == slug[:_MAX_SLUG])
    }
    found = fitting or set(_spelled(slug[1:], Path("/")) if slug.startswith("-") else ())
    found = {path for path in found if os.path.exists(path / ".git")} or found
    return found.pop() if len(found) == 1 else None


def _spelled(slug: str, base: Path) -> Iterator[Path]:
    for entry in _subfolders(base):
        name = slug_of(entry.name)
        if name == slug:
            yield entry
        elif slug.startswith(f"{name}-"):
            yield from _spelled(slug[len(name) + 1 :], entry)


def _claude(places: Places, checkouts: list[Path], here: list[Path]) -> Iterator[Folder]:
    for project in _subfolders(places.claude / "projects"):
        # This project's is taken even while it is empty, to receive what teammates share.
        if _has_markdown(project / "memory") or project.name in map(slug_of, here):
            checkout = folder_of(project.name, checkouts)
            yield Folder("claude", project / "memory", project.name, checkout)
    if moved := _moved_memory(places.claude / "settings.json"):
        yield Folder("claude", moved)
    # Not a project's committed settings.json: a repository must not choose what memd reads.
    for checkout in checkouts:
        if moved := _moved_memory(checkout / ".claude/settings.local.json"):
            yield Folder("claude", moved, slug_of(checkout), checkout)


def _moved_memory(settings: Path) -> Path | None:
    folder = _settings(settings).get("autoMemoryDirectory")
    if not isinstance(folder, str) or not os.path.isabs(os.path.expanduser(folder)):
        return None
    return real(folder) if os.path.isdir(real(folder)) else None


def _bee(places: Places, checkouts: list[Path]) -> Iterator[Folder]:
    bee = places.home / ".bee"
    bound = [(path, path.name) for path in _subfolders(bee / "store") if path.name.startswith("-")]
    bound += [(path / "memory", path.name) for path in _subfolders(bee / "projects")]
    for path, slug in bound:
        if _has_markdown(path):
            yield Folder("bee", path, slug, folder_of(slug, checkouts))
    for path in filter(None, (places.bee, bee / "store", bee / "memory")):
        if _has_markdown(path):
            yield Folder("bee", path)


def _infer(places: Places, checkouts: list[Path]) -> Iterator[Folder]:
    by_origin: dict[str, Path] = {}
    by_name: dict[str, dict[str, Path]] = {}  # each name's projects, by their slugs
    for checkout in checkouts:
        # What is bound to the home would show in every project below it.
        if checkout.is_relative_to(places.infer) or real(places.home).is_relative_to(checkout):
            continue
        project = project_of(checkout)
        if project and project.origin:
            key = infer.slug_of("-".join(place_of(project.origin).split("/")[-2:]))
            by_origin.setdefault(key, project.root)
        if not (project and infer.names_after_origin(project.origin)):
            identity, root = (project.slug, project.root) if project else (str(checkout), checkout)
            by_name.setdefault(infer.slug_of(checkout.name), {}).setdefault(identity, root)
    for path in _subfolders(places.infer):
        if not path.name.startswith(".") and _has_markdown(path):
            key = infer.slug_of(path.name)
            fitting = [by_origin[key]] if key in by_origin else [*by_name.get(key, {}).values()]
            bound = fitting[0] if len(fitting) == 1 else None
            yield Folder("infer", path, path.name, bound, is_ambiguous=len(fitting) > 1)
    if _has_markdown(places.infer):
        yield Folder("infer", places.infer)


def _in_project(root: Path, home: Path) -> Iterator[Folder]:
    if real(home).is_relative_to(root):  # those folders are the user's, and no project's
        return
    for tool, place in _IN_PROJECT.items():
        if _has_records(root / place):
            yield Folder(tool, root / place, root.name, root, place)


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(decode(path.read_bytes()).text)
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if os.path.isdir(entry)]


def _has_records(folder: Path) -> bool:
    """At any depth."""
    return os.path.isdir(folder) and bool(scan(real(folder), StoreRules()).files)


def _has_markdown(folder: Path) -> bool:
    return any(is_markdown(entry.name) for entry in _entries(folder))
