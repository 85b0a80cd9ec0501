"""Pushing a round's commit, and finding out which record a host refuses.

A scanner refuses a whole push for one record. So after a refusal the changes go in parts, each in a
round of its own: first all but those that the host names, or else half of them, and so on.

A change is held only if the host refuses it alone just after taking another push. If there is no
other change to show that with, a commit that changes nothing does. A host that refuses even that
refuses everything: nothing is held, and each retry is one plain push.
"""

import re
from collections.abc import Collection, Container

from msgspec.structs import replace

from memd.sync import reasons
from memd.sync.git.committer import Committer
from memd.sync.git.failures import Refusal, RemoteError
from memd.sync.git.objects import Objects, Raw
from memd.sync.git.remote import Remote
from memd.sync.ledger import ChangeGroup, FileChange, Id, Ledger, Refusals, Refused

MAX_PUSHES = 6  # in one go, after which it waits a minute
_PAUSE_SECONDS = 60.0
_MAX_MISSES = 3  # refusals in a row, before it asks whether the host takes anything
_RETRIES_PER_PROBE = 5  # the host may have relented, except for one record
_VARYING = re.compile(r"\S*\d\S*|https?://\S+")  # such as a commit's id, or a link for this push


class Sender:
    """Serves all rounds of one job. A change is known by the first file of its group."""

    def __init__(self, remote: Remote, committer: Committer, allowed: Collection[str]) -> None:
        self.committer = committer
        self.has_pushed = False
        self.is_probing = False  # the round's commit is to change nothing
        self._remote, self._allowed = remote, allowed
        self._known = Refusals()
        self._has_begun = self._sends = False
        self._only: Container[str] | None = None  # else all but the accused may go
        self._pushed: list[FileChange] | None = None
        self._last_words = ""
        self._verdicts = self._misses = 0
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
        return file in self._known.accused if self._only is None else file not in self._only

    def push(
        self, objects: Objects, new: list[Raw], old_tip: Id | None, groups: list[ChangeGroup]
    ) -> None:
        self.has_pushed, self._pushed = True, [group.changes[0] for group in groups]
        self._remote.push(objects, new, old_tip)
        self._verdicts += 1
        self._host_takes_pushes, self._known.of_everything = True, 0
        for change in self._pushed:
            self._known.held.pop(change.file, None)

    def round_passed(self) -> bool:
        """After a round that met no failure: whether another must follow."""
        known, only = self._known, self._only
        if not self._sends:
            return False
        if self.is_probing:
            self.is_probing = False
            if not self._host_takes_pushes:  # the round had a reason of its own to send nothing
                return False
        elif only is not None:
            known.suspects = [file for file in known.suspects if file not in only]
            known.accused = [file for file in known.accused if file not in only]
        elif known.accused:
            if self._host_takes_pushes:
                self._only = known.accused[:1]
            else:
                self._probe()
            return True
        else:
            return False
        self._choose()
        return True

    def was_refused(self, refusal: Refusal) -> RemoteError | None:
        """Takes the host's firm no to the last push. Without an error, another round follows."""
        known, changes = self._known, self._pushed
        self._verdicts += 1
        self._misses += 1
        self._last_words = refusal.words
        if changes is None or not refusal.may_be_about_content:
            return self._give_up(refusal)
        if known.of_everything or not changes:
            known.of_everything += 1
            if not changes or known.of_everything % _RETRIES_PER_PROBE:
                return self._give_up(refusal)
            self._probe()
            return None
        if len(changes) == 1:
            self._blame(changes[0], refusal.words)
        else:
            self._narrow([change.file for change in changes])
        self._choose()
        if self._misses >= _MAX_MISSES and not self._host_takes_pushes:
            self._probe()
        return None

    def must_pause(self, is_late: bool) -> bool:
        """Whether a search has had its share of pushes, or of time."""
        return self._verdicts >= MAX_PUSHES or (is_late and self._verdicts > 0)

    def unfinished(self) -> RemoteError:
        error = RemoteError(reasons.searching(self._last_words))
        error.pause_seconds = _PAUSE_SECONDS
        return error

    def _blame(self, change: FileChange, words: str) -> None:
        known, file = self._known, change.file
        earlier = known.held.get(file)
        is_as_before = earlier and _VARYING.sub("", earlier.words) == _VARYING.sub("", words)
        has_given_a_reason = bool(self._remote.last_words.strip())
        known.suspects = []
        known.accused = [other for other in known.accused if other != file]
        if self._host_takes_pushes or (is_as_before and has_given_a_reason):
            known.held[file] = Refused(change.result, words)
        else:
            known.accused.append(file)

    def _narrow(self, files: list[str]) -> None:
        """A host that names all the files only lists them."""
        known, said = self._known, self._remote.last_words
        named = [file for file in files if _is_named(file, said)]
        if len(named) in (0, len(files)):
            named = [file for file in files if file in known.held]  # in an earlier version
        if 0 < len(named) < len(files):
            known.accused, known.suspects = [*known.accused, *named], []
        else:
            known.suspects = files

    def _choose(self) -> None:
        self._only = _first_half(self._known.suspects) or None

    def _probe(self) -> None:
        self.is_probing, self._only = True, ()

    def _give_up(self, refusal: Refusal) -> Refusal:
        self._known.suspects, self._known.accused = [], []
        self.is_probing, self._only = False, None
        return refusal


def _first_half(files: list[str]) -> set[str]:
    return set(files[: (len(files) + 1) // 2])


def _is_named(file: str, said: str) -> bool:
    pattern = rf"(?<![\w.-]){re.escape(file)}(?![\w-])"
    return file in said and re.search(pattern, said) is not None
