"""The one commit of a round: its files, its date, and what its message tells teammates."""

import time

from memd.records.files import is_record
from memd.sync import trailers
from memd.sync.contents import Contents
from memd.sync.folder import Folder
from memd.sync.git.commits import build_commit
from memd.sync.git.objects import Raw
from memd.sync.holds import goes_back
from memd.sync.ledger import ChangeGroup, FileChange, Ledger
from memd.sync.plan import Sides
from memd.sync.sender import Sender
from memd.sync.workspace import Workspace


class RoundCommit:
    def __init__(
        self, space: Workspace, ledger: Ledger, sides: Sides, folder: Folder, contents: Contents
    ) -> None:
        self._space, self._ledger, self._sides = space, ledger, sides
        self._folder, self._contents = folder, contents

    def objects(self, groups: list[ChangeGroup], sender: Sender, template: str) -> list[Raw]:
        """The commit comes last. There are none if there is nothing to send."""
        ledger = self._ledger
        changes = [change for group in groups for change in group.outgoing]
        if not (changes or sender.is_probing or (ledger.owed and ledger.tip)):
            return []
        deleted = {change.file for change in changes if change.result is None}
        now = time.time()
        edited: dict[str, int] = {}
        files: dict[str, bytes | None] = {}
        for change in changes:
            files[change.file] = self._contents[change.result] if change.result else None
            if change.result:
                modified = self._folder.modified(change.file) or now
                edited[change.file] = int(max(0, min(modified, now)))
        dated = int(now) if deleted else max(edited.values(), default=int(now))
        accepted = ledger.owed | self._acceptances(changes, deleted)
        if sender.is_probing:
            template = template.replace("{summary}", "see whether the host takes a push")
        message = trailers.compose(template, changes, accepted, edited, dated)
        return build_commit(
            self._space.objects, ledger.tip, files, sender.committer, message, dated
        )

    def _acceptances(self, changes: list[FileChange], deleted: set[str]) -> set[str]:
        """The tokens that tell teammates which of a commit's losses were meant."""
        ledger, sides = self._ledger, self._sides
        meant = deleted & (ledger.deliberate | ledger.renames.keys())
        # Deleting every record has passed our own guard, so teammates need not ask about it.
        if deleted and not any(map(is_record, sides.theirs.keys() - deleted)):
            meant = deleted
        tokens = set(map(trailers.acceptance, meant))
        for change in changes:
            file, id = change.file, change.result
            is_meant = id == ledger.meant.get(file)
            if id and is_meant and goes_back(sides, self._space.history, file, id):
                tokens.add(trailers.acceptance_of_return(file, id))
        return tokens
