"""Telling a branch of code from a branch of memory, by what it holds."""

import itertools
import os
import posixpath
import re
import stat
from collections import deque
from collections.abc import Collection, Container, Iterable, Iterator
from typing import NamedTuple

from dulwich.objects import Commit, ObjectID, Tree
from dulwich.repo import Repo

from memd.records.files import is_markdown
from memd.sync.ledger import Id

_SOURCE = re.compile(
    r"\.(?:py|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|clj[sc]?|c|cc|[ch]pp|cxx|h"
    r"|cs|fs|vb|swift|mm?|rb|php|p[lm]|lua|exs?|erl|hs|ml|dart|zig|nim|jl|r|sol|tf|sql"
    r"|ipynb|html|s?css|tpl)\Z"
)
_SHELL_SCRIPTS = (".sh", ".ps1")
_HELPERS = re.compile(r"(?:scripts?|tools?|bin|hooks?|ci|templates?|attachments?|assets)/", re.I)
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.py|package\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?"
    r"|Gemfile|composer\.json|mix\.exs|CMakeLists\.txt|Package\.swift|pubspec\.yaml|[^/]+\.sln"
    r"|Chart\.yaml"
)
# Any repository may have these, so they say nothing.
_CUSTOMARY = re.compile(
    r"(?:README|LICEN[CS]E|COPYING|NOTICE|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT|CODEOWNERS|SECURITY"
    r"|AGENTS|CLAUDE|GEMINI)(?:\.\w+)?",
    re.I,
)
_MIN_SOURCES = 3
_MAX_HELPERS = 5
_NOTES_PER_SOURCE = 4  # a project with a manifest may have so many more documents than sources
_MAX_COMMITS, _MAX_FILES = 500, 2000


class Branch(NamedTuple):
    name: str
    files: Collection[str]
    commits: Container[Id]  # those of its history that are known
    is_by_memd: bool  # the earliest of them is


def holds_code(branch: Branch, project: str | None, *, is_new: bool = True) -> bool:
    """Whether it is the project's own code or, for a branch that `is_new`, looks like any code."""
    files = [file for file in branch.files if _is_telling(file)]
    sources = _count_sources(files)
    if is_new and sources and not branch.is_by_memd:
        notes = sum(map(is_markdown, files))
        if not notes or (sources > notes and sources >= _MIN_SOURCES):
            return True
        has_manifest = any(_MANIFEST.fullmatch(posixpath.basename(file)) for file in files)
        if has_manifest and sources * _NOTES_PER_SOURCE >= notes:
            return True
    # The user may have checked out the memory itself.
    if project is None or (not sources and (branch.is_by_memd or branch.name.startswith("memd"))):
        return False
    return _is_of_project(branch, project)


def has_sources(branch: Branch) -> bool:
    return _count_sources(filter(_is_telling, branch.files)) > 0


def _is_of_project(branch: Branch, project: str) -> bool:
    """Whether it has a commit of HEAD or, as a shallow clone knows few, most of its files."""
    try:
        with Repo.discover(project) as repository:
            head = repository.head()
            history = itertools.islice(_ancestors(repository, head), _MAX_COMMITS)
            if any(id in branch.commits for id in history):
                return True
            paths = set(itertools.islice(_paths(repository, head), _MAX_FILES))
    except Exception:  # no commit yet, or a form of repository that dulwich does not know
        return False
    telling = {path for path in paths if not is_markdown(path)} or paths
    return len(telling.intersection(branch.files)) > len(telling) / 2


def _ancestors(repository: Repo, head: ObjectID) -> Iterator[Id]:
    pending, seen = deque([head]), {head}
    while pending:
        yield (id := pending.popleft())
        if id in repository.object_store and isinstance(commit := repository[id], Commit):
            pending += (parent for parent in commit.parents if parent not in seen)
            seen.update(commit.parents)


def _paths(repository: Repo, head: ObjectID) -> Iterator[str]:
    commit = repository[head]
    assert isinstance(commit, Commit)
    pending = deque([("", commit.tree)])
    while pending:
        prefix, id = pending.popleft()
        tree = repository[id] if id in repository.object_store else None
        if not isinstance(tree, Tree):
            continue
        for name, mode, child in tree.iteritems():
            path = prefix + os.fsdecode(name)
            if stat.S_ISDIR(mode) and not name.startswith(b"."):
                pending.append((f"{path}/", child))
            elif stat.S_ISREG(mode) and _is_telling(path):
                yield path


def _is_telling(file: str) -> bool:
    name = posixpath.basename(file)
    return not name.startswith(".") and not _CUSTOMARY.fullmatch(name)


def _count_sources(files: Iterable[str]) -> int:
    """A repository of memory may well have a few scripts."""
    sources = helpers = 0
    for file in files:
        if file.endswith(_SHELL_SCRIPTS):
            helpers += 1
        elif _SOURCE.search(file.lower()):
            if _HELPERS.match(file):
                helpers += 1
            else:
                sources += 1
    return sources + max(0, helpers - _MAX_HELPERS)
