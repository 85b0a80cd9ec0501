"""Applies the guards to what a round would send. Nothing enters a commit except through here."""

import functools
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from memd.records.encoding import decode, lines_of
from memd.records.files import is_markdown, is_record, is_verdict
from memd.records.ignoring import IgnoredRecords
from memd.records.names import original_of
from memd.records.secrets import fingerprints
from memd.records.verdicts import parse_verdict
from memd.sync import catalog_lines, guards, reasons
from memd.sync.catalog_lines import Obstacle, Targets
from memd.sync.contents import Contents
from memd.sync.jobs import Target
from memd.sync.ledger import ChangeGroup, FileChange, Id, Ledger, blob_id

# The reason for keeping back a private, personal or ignored file, which is as it should be.
CONFINED = ""
_ANY_RECORD = "a-new-record.md"
_VANISHED = ".vanished"  # the name of no record


class Objection(NamedTuple):
    file: str
    reason: str


class OutgoingFilter:
    def __init__(
        self,
        ledger: Ledger,
        target: Target,
        theirs: Mapping[str, Id],
        contents: Contents,
        unread: Collection[str],
    ) -> None:
        """`unread` are the files that are there, but that the round has not read."""
        self._ledger = ledger
        self._root = target.root
        self._share_personal = bool(target.config.share_personal)
        self._theirs = theirs
        self._contents = contents
        self._ignored = IgnoredRecords(Path(target.root))
        self._kept_back = set(unread)
        self._dead_links: dict[str, set[str]] = {}  # by catalog
        self._lines_with_dead_links: set[str] = set()
        self._ignored_edits: set[str] = set()
        self._allowed_now: Collection[str] = ()
        remember_marks(ledger)

    def allow(self, files: Collection[str]) -> None:
        """Lets out what these files hold now, short of words on a record that stays here."""
        self._allowed_now = files
        for file in files:
            if seen := self._ledger.seen.get(file):
                self._ledger.allowed.setdefault(file, set()).update(seen.secrets or ())

    def keep_back(self, files: Iterable[str]) -> None:
        """These do not go out in this round, so no new line about them may."""
        self._kept_back.update(files)

    def shareable_catalogs(self) -> dict[str, Id]:
        """Our side of each catalog that has changed: without the lines that stay here."""
        catalogs = {}
        for file, seen in self._ledger.seen.items():
            is_catalog = file.endswith(guards.CATALOGS) and not is_record(file)
            if is_catalog and seen.mark != "generated" and seen.id != self._ledger.bases.get(file):
                catalogs[file] = self._contents.put(self._without_hidden_lines(file))
        return catalogs

    def confines(self, file: str, data: bytes) -> bool:
        return guards.is_confined(guards.inspect(file, data).mark, self._share_personal)

    def is_confined(self, file: str) -> bool:
        return self._is_marked(file) or guards.is_ignored(file, self._ignored)

    def is_unfinished(self, file: str) -> bool:
        """Whether a file was private, and its present version is too broken to say."""
        seen = self._ledger.seen.get(file)
        if seen is None or seen.id == self._ledger.bases.get(file):
            return False
        return not seen.mark and self._is_marked(file)

    def for_disk(self, change: FileChange) -> bytes | None:
        """A change's result, with a catalog's hidden lines put back."""
        seen = self._ledger.seen.get(change.file)
        result = self._contents[change.result] if change.result else None
        if seen is None or change.ours is None or seen.id == change.ours:
            return result
        on_disk, ours = self._contents[seen.id], self._contents[change.ours]
        return catalog_lines.with_hidden_lines(on_disk, ours, result or b"")

    def objection(self, group: ChangeGroup) -> Objection | None:
        """The file that keeps a group from going out, and the reason."""
        objection = self._objection(group)
        if objection:
            self.keep_group_back(group)
        return objection

    def keep_group_back(self, group: ChangeGroup) -> None:
        self.keep_back(change.file for change in group.changes)
        # Our version loses its name to the team's. Its lines must not pass to that one.
        copy, original = group.changes[0].file, group.changes[-1].file
        if original_of(copy) == original:
            _repoint_lines(self._ledger, original, copy)

    def warnings(self, held_back: Iterable[str]) -> list[str]:
        notes = [reasons.dead_links(file, dead) for file, dead in self._dead_links.items() if dead]
        if _ANY_RECORD in self._ignored:
            notes.append(reasons.ALL_IGNORED)
        # Keeping a file back leaves alone what the team has of it, so the user should know.
        kept = dict.fromkeys(held_back, "held back") | dict.fromkeys(self._ignored_edits, "ignored")
        for file, (mark, _) in self._ledger.marked.items():
            if file in self._ledger.seen and self._is_marked(file):
                kept[file] = mark
        old_names = {new: old for old, new in self._ledger.renames.items()}
        for file, why in sorted(kept.items()):
            name = old_names.get(file, file)
            if name in self._theirs:
                notes.append(reasons.earlier_copy(file, why, name))
        return notes

    def _objection(self, group: ChangeGroup) -> Objection | None:
        for change in group.changes:
            if change.ours and self._is_marked(change.file):
                return Objection(change.file, CONFINED)
            if change.ours and guards.is_ignored(change.file, self._ignored):
                self._ignored_edits.add(change.file)
                return Objection(change.file, CONFINED)
        files = [change.file for change in group.changes]
        for change in group.outgoing:
            if change.result is None:
                continue
            seen = self._ledger.seen.get(change.file)
            if seen is None or seen.id != change.result:
                seen = guards.inspect(change.file, self._contents[change.result])
            if guards.is_confined(seen.mark, self._share_personal):
                return Objection(change.file, CONFINED)
            if is_verdict(change.file) and not self._is_about_shared(change.result):
                return Objection(change.file, CONFINED)
            if kind := self._new_secret(seen.secrets, files):
                return Objection(change.file, reasons.credential(kind))
            if is_record(change.file) and self._copies_hidden_lines(
                change.file, change.result, files
            ):
                return Objection(change.file, reasons.COPY_OF_CATALOG)
        return None

    def _is_marked(self, file: str) -> bool:
        mark, _ = self._ledger.marked.get(file, ("", ()))
        return guards.is_confined(mark, self._share_personal)

    def _is_shared(self, file: str) -> bool:
        seen = self._ledger.seen.get(file)
        if file in self._kept_back or self.is_confined(file):
            return False
        if seen is None:
            return file in self._theirs
        return not self._new_secret(seen.secrets, [file])

    def _is_about_shared(self, id: Id) -> bool:
        """A verdict names its record, and its reason may well quote it."""
        verdict = parse_verdict(self._contents[id])
        if verdict is None or guards.is_confined(verdict.privacy, self._share_personal):
            return False
        return self._is_shared(verdict.record)

    def _new_secret(self, secrets: Mapping[str, str] | None, files: list[str]) -> str | None:
        """The kind of one that the user has not allowed, and that the team's version lacks."""
        if not secrets:
            return None
        new = secrets.keys() - self._allowed(files)
        for file in files:
            if id := self._theirs.get(file):
                text = decode(self._contents.get(id) or b"").text
                new -= fingerprints(f"{file}\n{text}").keys()
        return secrets[min(new)] if new else None

    def _allowed(self, files: list[str]) -> set[str]:
        return {each for file in files for each in self._ledger.allowed.get(file, ())}

    def _copies_hidden_lines(self, file: str, id: Id, files: list[str]) -> bool:
        text = decode(self._contents[id]).text
        hidden = self._lines_with_dead_links | self._ledger.hidden_lines.keys()
        lines = catalog_lines.copied_lines(file, text, self._team_has(files), self._targets, hidden)
        digests = {blob_id(line.encode(errors="replace")).decode() for line in lines}
        if digests and file in self._allowed_now:
            self._ledger.allowed[file] |= digests
        return not digests <= self._allowed(files)

    def _without_hidden_lines(self, catalog: str) -> bytes:
        ledger, data = self._ledger, self._contents[self._ledger.seen[catalog].id]
        source, team_has = decode(data), self._team_has([catalog])
        allowed = self._allowed([catalog])
        found = catalog_lines.unshared_lines(catalog, source.text, team_has, self._targets, allowed)
        shared = {line.strip() for line in lines_of(team_has)}
        kept, dead_links = [], set()
        for number, line in enumerate(lines_of(source.text)):
            obstacle = found.get(number)
            # A line outlives its record or the rest of its entry, and is no less private for that.
            earlier = ledger.hidden_lines.get(line.strip())
            if earlier and line.strip() not in shared and not self._is_shared(earlier):
                obstacle = Obstacle(earlier, is_record=True)
            if obstacle is None:
                kept.append(line)
            elif obstacle.is_record:
                ledger.hidden_lines[line.strip()] = obstacle.target
            else:
                dead_links.add(obstacle.target)
                self._lines_with_dead_links.add(line.strip())
        if catalog in self._allowed_now and dead_links:
            ledger.allowed[catalog] |= dead_links
            self._lines_with_dead_links.clear()
            return self._without_hidden_lines(catalog)
        self._dead_links[catalog] = dead_links
        return data if "".join(kept) == source.text else source.encode("".join(kept))

    def _team_has(self, files: list[str]) -> str:
        ids = {side.get(file) for side in (self._ledger.bases, self._theirs) for file in files}
        return "\n\n".join(decode(self._contents.get(id) or b"").text for id in filter(None, ids))

    @functools.cached_property
    def _targets(self) -> Targets:
        ledger, unseen = self._ledger, (*self._theirs, *self._kept_back)
        names: dict[str, tuple[str, ...]] = dict.fromkeys(filter(is_markdown, unseen), ())
        names |= {file: seen.names for file, seen in ledger.seen.items()}
        names |= {file: known for file, (_, known) in ledger.marked.items()}
        return Targets(self._root, names, self._is_shared)


def remember_marks(ledger: Ledger) -> None:
    """A path that was private stays so until a whole, readable version says otherwise."""
    for file, seen in ledger.seen.items():
        if seen.mark == "private" or seen.mark == "personal":
            ledger.marked[file] = (seen.mark, seen.names)
        elif seen.is_whole and file in ledger.marked:
            del ledger.marked[file]
            if seen.id == ledger.bases.get(file):  # a teammate's record has taken the name
                _repoint_lines(ledger, file, _VANISHED)


def _repoint_lines(ledger: Ledger, old: str, new: str) -> None:
    """The hidden lines about one file are now about another."""
    for line, file in ledger.hidden_lines.items():
        if file == old:
            ledger.hidden_lines[line] = new
