"""One round: survey the folder, merge it with the tip, push one commit, write the results.

Each file has three versions: ours on the disk, theirs at the remote's tip, and the base from which
both descend. Making a `Round` surveys the disk and makes the bases true for the tip. `run` then

1. plans a result for each file that differs, unless it is left alone or part of a hold;
2. commits the results that the outgoing filter lets out, saves that as the intent, and pushes;
3. has the daemon write the results, except those that wait in `memd review`;
4. moves each base as far as both sides got, and saves the ledger.

The rules it keeps:
- The intent is on disk before anything else changes, so a crash at any step can be made good.
- A push succeeds only on the tip that it was built on. History is linear and has no merge state.
- A file is written only if it still is what the round read, and what it was goes to the trash.
- A file is deleted only if it is absent from a readable folder. What cannot be read is left alone.
- A base moves only to content that both sides are known to descend from.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from memd.records.files import is_record, is_store_file
from memd.records.names import fold
from memd.records.rules import StoreRules
from memd.records.scan import UNSURE, covers
from memd.sync import guards, reasons, review, trailers
from memd.sync.baseline import finish_intent, follow_remote
from memd.sync.bookmark import Bookmark
from memd.sync.contents import Contents
from memd.sync.encryption import Encrypted, attributes_in
from memd.sync.folder import Folder
from memd.sync.git import limits
from memd.sync.git.code_branch import Branch, holds_code
from memd.sync.git.commits import record_history
from memd.sync.git.failures import Refusal, RemoteError
from memd.sync.git.limits import PastLimit, size_of
from memd.sync.git.objects import Raw
from memd.sync.git.trees import LIMIT, Listing
from memd.sync.git.unpacking import BLOB
from memd.sync.holds import Holds
from memd.sync.jobs import DaemonCallbacks, Outcome, Restriction, RoundJob, Write
from memd.sync.ledger import (
    LEDGER_FILE,
    PAUSED_FILE,
    ChangeGroup,
    FileChange,
    Id,
    Intent,
    Ledger,
    Search,
    Summary,
    load,
    save,
)
from memd.sync.outgoing_filter import CONFINED, OutgoingFilter, remember_marks
from memd.sync.plan import Planner, Sides, move_bases
from memd.sync.round_commit import RoundCommit
from memd.sync.sender import Sender
from memd.sync.workspace import Workspace

_WRITES_AT_ONCE = 100
_BYTES_AT_ONCE = 16 * 2**20
# `memd forget` fills the trash just before the file goes, and a survey may fall in between.
_FORGETTING_NS = 2 * 10**9


class Round:
    """With `fetched` false, it goes by the last tip that it knew, and sends nothing."""

    def __init__(
        self, job: RoundJob, space: Workspace, daemon: DaemonCallbacks, fetched: bool
    ) -> None:
        self._job, self._space, self._daemon = job, space, daemon
        target, history = job.target, space.history
        self._root = Path(target.root)
        self._ledger = ledger = _opened_ledger(space.folder)
        self._summary = Summary()
        self._may_pull = self._folder_is_gone = False
        self._incoming_bytes = 0
        self._restricted: dict[str, Restriction] = {}
        self._contents = Contents(space.blob)
        self._rules = StoreRules(target.inner_stores)
        self._was_paused = (space.folder / PAUSED_FILE).exists()
        self._folder = Folder(self._root, self._rules, ledger.seen, self._contents, daemon)
        self._bookmark = Bookmark.read(self._root)
        self._contents.sources.append(self._folder.content)
        self._seen_before, ledger.seen = ledger.seen, self._folder.seen

        is_current = (ledger.remote, ledger.tip) == (target.address, self._tip)
        known = fetched or is_current
        self._tree = space.listing(self._tip) if known else Listing(dict(ledger.bases))
        self._is_code = known and self._holds_code()
        is_in_step = is_current and not ledger.intent and self._bookmark.serial == ledger.serial
        self._may_write = (fetched or is_in_step) and not self._is_code
        theirs = self._tree.files
        self._summary.attributes = attributes_in(theirs, space.objects)
        self._encrypted = Encrypted(self._summary.attributes)
        self._filter = OutgoingFilter(ledger, target, theirs, self._contents, self._folder.unread)
        self._filter.allow(job.decisions.allow)
        ours = {file: seen.id for file, seen in ledger.seen.items()}
        ours |= self._filter.shareable_catalogs()
        if fetched and self._may_write:
            if self._bookmark.is_ahead_of(ledger):
                absent = {f for f in theirs.keys() - ours.keys() if not self._folder.is_unknown(f)}
                self._bookmark.mend(ledger, ours, absent, history)
            finish_intent(ledger, ours, history, self._contents)
            follow_remote(ledger, space, target.address, self._tip, ours, theirs)
        self._sides = Sides(ledger.bases, ours, theirs, self._contents, self._filter.confines)

    @property
    def _tip(self) -> Id | None:
        return self._space.history.tip

    def run(self, sender: Sender, sends: bool) -> Outcome:
        """If the remote refuses the push, it raises and has changed no file."""
        ledger, outcome = self._ledger, Outcome(noticed=self._folder.noticed)
        sender.begin(ledger, sends)
        groups: list[ChangeGroup] = []
        ready: list[ChangeGroup] = []
        if self._is_code:
            self._summary.stopped = reasons.code_branch(self._job.target.config.branch)
        else:
            groups, ready = self._plan(sender)
        if self._would_outgrow(ready):
            self._summary.stopped = reasons.too_many_files(LIMIT)
        if self._summary.stopped:
            sends = False
        for group in ready:
            group.sent = sends
        writable = self._writable(groups)
        landed = False
        if self._may_write and (groups or (sends and (ledger.owed or sender.is_probing))):
            new = self._commit(ready, sender) if sends else []
            ledger.intent = intent = Intent(new[-1].id if new else None, groups)
            self._space.objects.add([*self._future_bases(groups), *new])
            if new or writable:
                self._save()
            if new:
                failure = self._push(sender, new, ready)
                outcome.note(failure)
                landed = failure is None
            intent.written = self._write(writable)
            outcome.noticed += intent.written
            move_bases(ledger, groups, landed, intent.written)
            if outcome.error is None:  # else only the next fetch shows whether it landed
                ledger.intent = None
            missed = {change.file for changes in writable for change in changes} - intent.written
            stuck = {*self._summary.held, *self._folder.open}
            outcome.again = bool(missed) and missed.isdisjoint(stuck)
        if not landed:
            self._summary.unpushed += [change.file for group in ready for change in group.outgoing]
        self._conclude()
        before = self._seen_before
        outcome.seen = {
            file: seen for file, seen in ledger.seen.items() if before.get(file) is not seen
        }
        outcome.seen |= dict.fromkeys(before.keys() - ledger.seen.keys())
        outcome.tip, outcome.untidy, outcome.summary = ledger.tip, ledger.purge, self._summary
        return outcome

    def _holds_code(self) -> bool:
        """The verdict stands until the branch gains or loses a file that is none of a store."""
        ledger, target, history = self._ledger, self._job.target, self._space.history
        files = self._tree.files
        case = (target.address, target.project, len(files) - sum(map(is_store_file, files)))
        if history.tip and ledger.judged != case:
            is_new = ledger.judged is None or ledger.judged[0] != target.address
            is_by_memd = trailers.is_by_memd(history.first_subject)
            branch = Branch(target.config.branch, files, history, is_by_memd)
            if holds_code(branch, target.project, is_new=is_new):
                return True
            ledger.judged = case
        return False

    def _plan(self, sender: Sender) -> tuple[list[ChangeGroup], list[ChangeGroup]]:
        """A group for each file that is not held, and those of them that may go out."""
        ledger, sides = self._ledger, self._sides
        differing = sides.differing()
        files = self._manageable(differing)
        self._note_requests(files)
        self._find_our_renames(files)
        their_renames = sides.renames(sides.theirs, files)
        files -= self._held(files, differing - files, their_renames)
        self._filter.keep_back(filter(is_record, differing - files))

        planner = Planner(sides, ledger.renames, their_renames, self._crowded_out(files))
        records = set(filter(is_record, files))
        groups = planner.plan(records)
        ready = [group for group in groups if self._may_go_out(group, sender)]
        if files - records:  # only now is it known which records catalogs and verdicts may speak of
            sides.ours |= self._filter.shareable_catalogs()
            others = planner.plan(files - records)
            groups += others
            ready += (group for group in others if self._may_go_out(group, sender))
        return groups, ready

    def _would_outgrow(self, groups: list[ChangeGroup]) -> bool:
        """A branch that is past the limit would stop the whole team."""
        changes = [change for group in groups for change in group.outgoing]
        added = [change.file for change in changes if change.theirs is None]
        removed = [change.file for change in changes if change.result is None]
        return bool(added) and self._tree.extent_with(added, removed).is_past_limit

    def _find_our_renames(self, files: set[str]) -> None:
        """A renamed file that is held may change beyond recognition, and is still that file."""
        ledger, sides = self._ledger, self._sides
        gone, present = sides.gone(sides.ours, files), files & sides.ours.keys()
        known = {old: new for old, new in ledger.renames.items() if old in gone and new in present}
        rest = files - {*known, *known.values()}
        ledger.renames = known | sides.renames(sides.ours, rest, ledger.deliberate)

    def _note_requests(self, files: set[str]) -> None:
        """What memd was asked to delete or restore is meant, however much it is."""
        ledger, sides = self._ledger, self._sides
        gone = sides.gone(sides.ours, files) - ledger.deliberate
        if unexplained := [*gone, *filter(sides.is_our_edit, files)]:
            for file in self._daemon.requested(unexplained, ledger.forgets_since_ns):
                if file in sides.ours:
                    ledger.meant[file] = sides.ours[file]
                else:
                    ledger.deliberate.add(file)

    def _held(
        self, files: set[str], left_alone: set[str], their_renames: dict[str, str]
    ) -> set[str]:
        ledger, bookmark, pulls = self._ledger, self._bookmark, self._job.target.config.pull
        is_older = bookmark.serial < ledger.serial
        holds = Holds(
            ledger,
            self._sides,
            self._space.history,
            self._job.decisions.deletions,
            in_doubt=is_older or self._was_paused or self._folder.was_rewritten,
            older_bases=bookmark.bases if is_older and bookmark.serial else None,
        )
        held = holds.check(
            files, left_alone, their_renames if pulls else None, self._folder.is_missing
        )
        self._summary.held |= held.reasons
        self._summary.undecided = len(held.reasons)
        if held.branch_is_gone:
            self._summary.stopped = reasons.BRANCH_GONE
        self._may_pull = pulls and not held.folder_is_gone
        self._folder_is_gone = held.folder_is_gone
        return held.reasons.keys() | held.catalogs

    def _manageable(self, files: set[str]) -> set[str]:
        kept = list(filter(is_store_file, files))
        safe = [file for file in kept if guards.is_safe(file) and covers(self._rules, file)]
        odd = [file for file in kept if not guards.is_safe(file) and "/." not in f"/{file}"]
        if odd:
            warning = f"The remote has {len(odd)} file(s) with unsafe names. They are left alone."
            self._summary.warnings.append(warning)
        self._summary.held |= self._folder.unreadable
        self._restricted = self._daemon.restrictions(safe) if safe else {}
        return {file for file in safe if not self._is_left_alone(file)}

    def _is_left_alone(self, file: str) -> bool:
        if self._restricted.get(file) == "open":
            self._folder.open.add(file)
        if self._restricted.get(file) in ("block", "open") or self._folder.is_unknown(file):
            return True
        seen, theirs = self._ledger.seen.get(file), self._sides.theirs.get(file)
        if (seen and seen.mark == "generated") or self._filter.is_unfinished(file):
            return True
        if file in self._encrypted:
            if self._sides.is_our_edit(file) and not self._filter.is_confined(file):
                self._summary.held[file] = reasons.ENCRYPTED
            return True
        if theirs is None:
            is_displaced = not self._tree.has_room_for(file)
            if is_displaced and seen:
                self._summary.held[file] = reasons.NO_ROOM
            return is_displaced
        if theirs in (self._sides.bases.get(file), self._sides.ours.get(file)):
            return False
        data = self._contents.get(theirs)
        if data is None and theirs in self._space.objects:
            self._summary.held[file] = reasons.TOO_LARGE
            return True
        data = self._contents[theirs] if data is None else data
        self._incoming_bytes += len(data)
        if self._incoming_bytes > limits.MAX_INCOMING_BYTES:
            limit = size_of(limits.MAX_INCOMING_BYTES)
            raise PastLimit(f"its new records pass the limit of {limit}")
        return guards.is_generated(file, data)

    def _crowded_out(self, files: set[str]) -> set[str]:
        """The team's new files whose names this disk cannot tell from those of files that stay."""
        sides = self._sides
        new = [f for f in files - sides.ours.keys() if sides.theirs.get(f) != sides.bases.get(f)]
        taken = list(filter(self._folder.answers_to, new))
        if not taken:
            return set()
        staying = set()
        for file, id in sides.ours.items():
            if is_record(file) and (file in sides.theirs or id != sides.bases.get(file)):
                staying.add(fold(file))
        staying -= {fold(self._ledger.renames.get(file, "")) for file in taken}
        return {file for file in taken if fold(file) in staying and is_record(file)}

    def _may_go_out(self, group: ChangeGroup, sender: Sender) -> bool:
        if not group.outgoing:
            return False
        if objection := self._filter.objection(group):
            if objection.reason != CONFINED:
                self._summary.held[objection.file] = objection.reason
            return False
        if reason := sender.reason_to_hold(group):
            self._summary.held[group.changes[0].file] = reason
        elif sender.defers(group):
            self._summary.unpushed += (change.file for change in group.outgoing)
        else:
            return True
        self._filter.keep_group_back(group)
        return False

    def _writable(self, groups: list[ChangeGroup]) -> list[list[FileChange]]:
        """For each group, the changes that may be written now. The others wait for review."""
        verdicts = self._ledger.verdicts | self._job.decisions.verdicts
        pulled = groups if self._may_pull else []
        writable, asked = review.cleared(pulled, self._restricted, verdicts, self._contents)
        if self._may_pull and self._may_write:
            verdicts = {id: verdict for id, verdict in verdicts.items() if id in asked}
        self._ledger.verdicts = verdicts
        waiting = {id: change for id, change in asked.items() if id not in verdicts}
        review.publish(self._space.folder, waiting, self._contents, self._space.history)
        self._summary.in_review = len(waiting)
        return writable

    def _commit(self, groups: list[ChangeGroup], sender: Sender) -> list[Raw]:
        commit = RoundCommit(self._space, self._ledger, self._sides, self._folder, self._contents)
        return commit.objects(groups, sender, self._job.target.config.commit_message)

    def _future_bases(self, groups: list[ChangeGroup]) -> Iterator[Raw]:
        """Our versions that no commit holds. Each is a base if only the remote gets the result."""
        for group in groups:
            if group.outgoing and not group.sent:
                continue
            for change in group.changes:
                stored = (change.theirs, change.result, self._sides.bases.get(change.file))
                if change.ours and change.ours not in stored:
                    yield Raw(change.ours, BLOB, self._contents[change.ours])

    def _push(
        self, sender: Sender, new: list[Raw], groups: list[ChangeGroup]
    ) -> RemoteError | None:
        try:
            sender.push(self._space.objects, new, self._ledger.tip, groups)
        except Refusal:
            raise
        except RemoteError as error:
            return error
        record_history(self._space.objects, self._space.history, new[-1].id)
        self._ledger.tip = new[-1].id
        self._ledger.owed.clear()
        return None

    def _write(self, writable: list[list[FileChange]]) -> set[str]:
        seen, written = self._ledger.seen, set()
        for batch in self._batches(writable):
            report = self._daemon.write(batch)
            written.update(report.done)
            self._summary.held |= report.failed
            self._folder.open.update(report.open)
            for write in chain.from_iterable(batch):
                if write.file not in written:
                    continue
                if write.new is None:
                    del seen[write.file]
                else:
                    seen[write.file] = guards.inspect(write.file, write.new)
        return written

    def _batches(self, writable: list[list[FileChange]]) -> Iterator[list[list[Write]]]:
        batch: list[list[Write]] = []
        size = 0
        for changes in writable:
            writes = []
            for change in changes:
                old = self._ledger.seen.get(change.file)
                new = self._filter.for_disk(change)
                writes.append(Write(change.file, old.id if old else None, new))
                size += len(new or b"")
            batch.append(writes)
            if len(batch) == _WRITES_AT_ONCE or size > _BYTES_AT_ONCE or changes is writable[-1]:
                yield batch
                batch, size = [], 0

    def _conclude(self) -> None:
        ledger, sides, summary = self._ledger, self._sides, self._summary
        for file, seen in ledger.seen.items():
            if seen.edit is None and ledger.bases.get(file) == seen.id:
                ledger.seen[file] = replace(seen, edit=self._space.history.edit_of(file, seen.id))
        if ledger.deliberate:
            present = ledger.seen.keys() & sides.theirs.keys()
            ledger.deliberate = (ledger.deliberate & ledger.bases.keys()) - present
        ledger.renames = {old: new for old, new in ledger.renames.items() if old in ledger.bases}
        ledger.meant = {
            file: id
            for file, id in ledger.meant.items()
            if id != ledger.bases.get(file) and id in (sides.ours.get(file), sides.theirs.get(file))
        }
        ledger.allowed = {
            file: kept
            for file, kept in ledger.allowed.items()
            if file in ledger.seen or self._folder.is_unknown(file)
        }
        for file in ledger.refusals.held.keys() - summary.held.keys():
            if sides.ours.get(file) == sides.theirs.get(file) and not self._folder.is_unknown(file):
                del ledger.refusals.held[file]
        if not summary.unpushed:
            ledger.refusals.search = Search()
        with_secrets = (f for f in summary.held if f in ledger.seen and ledger.seen[f].secrets)
        summary.warnings += self._filter.warnings(with_secrets)
        summary.open, summary.withheld = sorted(self._folder.open), sorted(ledger.rewound)
        ledger.summary = summary
        if self._may_write and not ledger.intent and not self._folder_is_gone:
            self._bookmark.update(self._root, ledger)
        self._save()
        if self._was_paused and self._may_write:
            (self._space.folder / PAUSED_FILE).unlink(missing_ok=True)

    def _save(self) -> None:
        ledger, surveyed_ns = self._ledger, self._folder.surveyed_ns
        # A file that came may be a forgotten one that is back. Should it vanish, that is news.
        if ledger.seen.keys() - self._seen_before.keys():
            ledger.forgets_since_ns = surveyed_ns
        elif self._folder.noticed:
            ledger.forgets_since_ns = max(ledger.forgets_since_ns, surveyed_ns - _FORGETTING_NS)
        save(self._space.folder / LEDGER_FILE, ledger)


def _opened_ledger(folder: Path) -> Ledger:
    """What older guards made of a file is not trusted, but a mark that they found is kept."""
    ledger = load(folder / LEDGER_FILE, Ledger)
    if ledger.inspection != guards.INSPECTION:
        remember_marks(ledger)
        ledger.seen = {f: replace(seen, stamp=UNSURE, id=b"") for f, seen in ledger.seen.items()}
        ledger.inspection = guards.INSPECTION
    return ledger
