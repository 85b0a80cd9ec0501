"""Whether a checkout has lost what a name stands for. What it has worked out, it keeps."""

import os
from typing import NamedTuple

from memd.checkout.definitions import removed_definitions
from memd.checkout.files import PathSet, Status, Tree, ignored_among, read_tree, versions_of
from memd.checkout.git import Git, GitFailed
from memd.checkout.history import MAX_COMMITS, MAX_PATCHES, PATCH, History
from memd.checkout.moves import Moves
from memd.checkout.names import Name
from memd.checkout.subjects import Subject
from memd.checkout.uses import Uses


class Loss(NamedTuple):
    to: str | None = None  # where a path has moved


class Outdated(NamedTuple):
    subject: Subject
    losses: dict[str, Loss]  # by the name as the record has it


class Inspector:
    def __init__(self) -> None:
        self._status = Status(None, {}, frozenset())
        self._history, self.unread = History(), 0
        self._tree = Tree({}, ())
        self._versions: dict[str, str] = {}
        self._present = PathSet(())
        self._uses = Uses()
        self._undefined: set[str] | None = None
        self._conclusions: dict[Name, Loss | None] = {}
        self._last: tuple[list[Subject], list[Outdated]] | None = None
        self._lacks_files = False

    def look_at(self, git: Git, status: Status, history: History) -> None:
        unread = len(history.unread)
        if status == self._status and history is self._history and unread == self.unread:
            return
        if status.head != self._status.head:
            self._tree = read_tree(git, status.head) if status.head else Tree({}, ())
        self._status, self._versions = status, versions_of(self._tree, status)
        if self._versions.keys() != self._present.files:
            self._present = PathSet(self._versions)
        self._history, self.unread = history, unread
        self._conclusions, self._undefined, self._last = {}, None, None

    def outdated(self, git: Git, subjects: list[Subject]) -> list[Outdated]:
        if self._last is None or self._last[0] != subjects:
            self._judge(git, {name for subject in subjects for name in subject.names})
            outdated = []
            for subject in subjects:
                conclusions = ((name.text, self._conclusions[name]) for name in subject.names)
                if losses := {text: loss for text, loss in conclusions if loss is not None}:
                    outdated.append(Outdated(subject, losses))
            self._last = subjects, sorted(outdated, key=lambda each: each.subject.id)
        return self._last[1]

    def limits(self, of_symbols: bool) -> list[str]:
        """Why something may have been missed."""
        history, notes = self._history, []
        if history.is_cut:
            notes.append(f"Only the newest {MAX_COMMITS:,} commits were read.")
        if of_symbols and self.unread:
            notes.append(f"{self.unread:,} older commits are still being searched for symbols.")
        elif of_symbols and len(history.commits) > MAX_PATCHES:
            notes.append(f"Only the newest {MAX_PATCHES:,} commits were searched for symbols.")
        if history.lacks_contents or self._lacks_files:
            notes.append("This clone lacks some contents, so something may be missed.")
        return notes

    def _judge(self, git: Git, names: set[Name]) -> None:
        new = names - self._conclusions.keys()
        lost = self._lost_paths(git, [name for name in new if name.is_path])
        lost |= self._lost_symbols(git, [name for name in new if not name.is_path])
        self._conclusions.update((name, lost.get(name)) for name in new)

    def _lost_paths(self, git: Git, names: list[Name]) -> dict[Name, Loss]:
        history = self._history
        deleted = PathSet(self._status.deleted & self._tree.blobs.keys())
        missing = {}
        for name in names:
            path = name.text.rstrip("/").removeprefix(f"{git.root}/".lstrip("/"))
            if self._present.fitting(path):
                continue
            former = {*history.paths.fitting(path), *deleted.fitting(path)}
            if former and not self._lives_on(git, path, former):
                missing[name] = {path} if path in former else former
        if not missing:
            return {}
        paths = set().union(*missing.values())
        folders = paths & (history.paths.folders | deleted.folders)
        ignored = ignored_among(git, (f"{p}/" if p in folders else p for p in paths))
        ignored = {path.rstrip("/") for path in ignored}
        moves = Moves(git, history, self._tree, self._status, self._present)
        destinations = moves.destinations(paths - ignored)
        lost = {}
        for name, former in missing.items():
            if not former & ignored:
                ends = {destinations.get(path) for path in former}
                lost[name] = Loss(ends.pop() if len(ends) == 1 else None)
        return lost

    def _lives_on(self, git: Git, name: str, former: set[str]) -> bool:
        """Outside git's sight, in a submodule that is not checked out, or with an extension."""
        submodules = tuple(f"{folder}/" for folder in self._absent_submodules())
        if any(path.startswith(submodules) or os.path.lexists(git.root / path) for path in former):
            return True
        return self._present.has_stem(name)

    def _absent_submodules(self) -> set[str]:
        return set(self._tree.submodules) - self._present.folders

    def _lost_symbols(self, git: Git, names: list[Name]) -> dict[Name, Loss]:
        if not names:
            return {}
        if self._undefined is None:
            self._undefined = self._history.undefined() | self._undefined_by_edits(git)
        suspects = ({name.text for name in names} & self._undefined) - self._present.stems
        if not suspects:
            return {}
        unused = None
        if not self._absent_submodules() & self._history.paths.folders:  # code has moved there
            unused = self._uses.unused(git, self._versions, suspects)
        self._lacks_files = unused is None
        return {name: Loss() for name in names if unused and name.text in unused}

    def _undefined_by_edits(self, git: Git) -> set[str]:
        status = self._status
        if not status.head or not (status.deleted or status.changed.keys() & self._tree.blobs):
            return set()
        try:
            patch = git.run_on_files("diff-index", *PATCH, status.head, "--")
        except GitFailed as failure:
            patch = failure.output
        return {symbol for _, symbols in removed_definitions(patch) for symbol in symbols}
