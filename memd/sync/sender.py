"""Pushing a round's commit, and finding out which record a host refuses.

A scanner refuses a whole push for one record. So after a refusal the changes go in parts, each in a
round of its own: first all but those that the host names, or else half of them, and so on.

A change is held only if the host refuses it alone just after taking another push. If there is no
other change to show that with, a probe does: a commit that changes nothing. A host that refuses
even that, or every part in a long search, refuses everything. Then nothing is held, and a retry is
one plain push.
"""

import re
from collections.abc import Container

from msgspec.structs import replace

from memd.sync import reasons
from memd.sync.git.committer import Committer
from memd.sync.git.failures import Refusal, RemoteError
from memd.sync.git.objects import Objects, Raw
from memd.sync.git.remote import Remote
from memd.sync.jobs import RoundJob
from memd.sync.ledger import ChangeGroup, FileChange, Id, Ledger, Refusals, Refused, Search
from memd.sync.schedule import PUSHES_A_MINUTE

_PAUSE_SECONDS = 61.0  # after its share of pushes, until a whole share is free again
_MISSES_BEFORE_PROBE = 3
_MAX_MISSES = 3 * PUSHES_A_MINUTE  # without one change that the host took
_REFUSALS_PER_SAMPLE = 5  # a host that refused everything may now refuse just one record
# Such as a commit's id, or a link for this push.
_VARYING = re.compile(r"(?<!\S)\S*\d\S*|https?://\S+")


class Sender:
    """Serves all rounds of one job. A change is known by the first file of its group."""

    def __init__(self, remote: Remote, committer: Committer, job: RoundJob) -> None:
        self.committer = committer
        self.pushes = 0
        self.is_probing = False  # the round's commit is to change nothing
        self._remote, self._allowed = remote, job.decisions.allow
        self._max_pushes = max(1, job.max_pushes)
        self._known = Refusals()
        self._has_begun = self._sends = False
        self._only: Container[str] | None = None  # else all but the accused may go
        self._pushed: list[FileChange] | None = None
        self._last_words = ""
        self._verdicts = 0
        self._host_takes_pushes = False

    def begin(self, ledger: Ledger, sends: bool) -> None:
        """What earlier rounds of the job have found out goes into this one's ledger."""
        if not self._has_begun:
            self._has_begun, self._known = True, ledger.refusals
            held = self._known.held
            held |= {file: replace(held[file], id=b"") for file in self._allowed if file in held}
            self._choose()
        ledger.refusals = self._known
        self._pushed, self._sends = None, sends

    def reason_to_hold(self, group: ChangeGroup) -> str | None:
        change = group.changes[0]
        refused = self._known.held.get(change.file)
        if refused is None or refused.id != change.result:
            return None
        return reasons.refused(refused.words, is_deletion=change.result is None)

    def defers(self, group: ChangeGroup) -> bool:
        """Whether a change must wait for a later push of the search."""
        if not self._sends:
            return False
        file = group.changes[0].file
        if self._only is None:
            return file in self._known.search.accused
        return file not in self._only

    def push(
        self, objects: Objects, new: list[Raw], old_tip: Id | None, groups: list[ChangeGroup]
    ) -> None:
        self.pushes += 1
        self._pushed = [group.changes[0] for group in groups]
        self._remote.push(objects, new, old_tip)
        self._verdicts += 1
        self._host_takes_pushes, self._known.of_everything = True, 0
        for change in self._pushed:
            self._known.held.pop(change.file, None)
            self._known.search.has_sent = True

    def round_passed(self) -> bool:
        """After a round that met no failure: whether another must follow."""
        search, only = self._known.search, self._only
        if not self._sends:
            return False
        if self.is_probing:
            self.is_probing = False
            self._choose()
            return self._host_takes_pushes  # else the round had its own reason to send nothing
        if only is not None:
            search.suspects = [file for file in search.suspects if file not in only]
            search.accused = [file for file in search.accused if file not in only]
            self._choose()
        elif not search.accused:
            return False
        elif self._host_takes_pushes:
            self._only = search.accused[:1]
        else:
            self._probe()
        return True

    def was_refused(self, refusal: Refusal) -> RemoteError | None:
        """Takes the host's firm no to the last push. Without an error, another round follows."""
        known, search, changes = self._known, self._known.search, self._pushed
        self._verdicts += 1
        self._last_words = refusal.words
        if changes is None or not refusal.may_be_about_content:
            return self._give_up(refusal)
        search.misses += 1
        is_in_vain = search.misses >= _MAX_MISSES and not search.has_sent
        if is_in_vain:
            known.held = {file: it for file, it in known.held.items() if file not in search.found}
        if known.of_everything or is_in_vain or not changes:
            known.of_everything += 1
            if not changes or known.of_everything % _REFUSALS_PER_SAMPLE:
                return self._give_up(refusal)
            self._sample(changes, known.of_everything // _REFUSALS_PER_SAMPLE)
            return None
        if len(changes) == 1:
            self._blame(changes[0], refusal.words)
        else:
            self._narrow([change.file for change in changes])
        self._choose()
        if self._verdicts >= _MISSES_BEFORE_PROBE and not self._host_takes_pushes:
            self._probe()
        return None

    def must_pause(self, is_late: bool) -> bool:
        """Whether a search has had its share of pushes, or of time."""
        return self._verdicts >= self._max_pushes or (is_late and self._verdicts > 0)

    def unfinished(self) -> RemoteError:
        return RemoteError(reasons.searching(self._last_words), pause_seconds=_PAUSE_SECONDS)

    def _blame(self, change: FileChange, words: str) -> None:
        held, search, file = self._known.held, self._known.search, change.file
        earlier = held.get(file)
        is_as_before = earlier and _VARYING.sub("", earlier.words) == _VARYING.sub("", words)
        has_given_a_reason = bool(self._remote.last_words.strip())
        search.suspects = []
        search.accused = [other for other in search.accused if other != file]
        if self._host_takes_pushes or (is_as_before and has_given_a_reason):
            held[file] = Refused(change.result, words)
            search.found.append(file)
        else:
            search.accused.append(file)

    def _narrow(self, files: list[str]) -> None:
        """A host that names all the files only lists them."""
        search, said = self._known.search, self._remote.last_words
        named = [file for file in files if _is_named(file, said)]
        if len(named) in (0, len(files)):
            named = [file for file in files if file in self._known.held]  # in an earlier version
        if 0 < len(named) < len(files):
            search.accused, search.suspects = [*search.accused, *named], []
        else:
            search.suspects = files

    def _choose(self) -> None:
        suspects = self._known.search.suspects
        self._only = set(suspects[: (len(suspects) + 1) // 2]) or None

    def _sample(self, changes: list[FileChange], turn: int) -> None:
        """Each change gets its turn to be tried alone, and so does the probe."""
        place = turn % (len(changes) + 1)
        if place < len(changes):
            self._only = [changes[place].file]
        else:
            self._probe()

    def _probe(self) -> None:
        self.is_probing, self._only = True, ()

    def _give_up(self, refusal: Refusal) -> Refusal:
        self._known.search = Search()
        self.is_probing, self._only = False, None
        return refusal


def _is_named(file: str, said: str) -> bool:
    pattern = rf"(?<![\w.-]){re.escape(file)}(?![\w-])"
    return file in said and re.search(pattern, said) is not None
