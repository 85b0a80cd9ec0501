"""A typed call for each method. `python -m tests.api.generate` writes this file."""

# mypy: warn-return-any=False

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from memd.environment import full_path

TYPE_CHECKING = False  # a client loads no declaration that it does not use, nor typing
if TYPE_CHECKING:
    from typing import Any, Literal

    from memd.api.activity import Activity
    from memd.api.checkout import Checked
    from memd.api.code import CodeResult, CodeRootStatus
    from memd.api.conversations import AgentAnswer, ConversationListing, Digest, LoggedConversation
    from memd.api.daemon import SshAgent, Status, Stopped
    from memd.api.fixes import AfterRun, Matches, Mined, Reported
    from memd.api.policy import PathVerdict, PolicySettings, Reviewed, ReviewListing
    from memd.api.records import (
        Doubts,
        Findings,
        Listing,
        Location,
        Record,
        RecordsChanged,
        TrashListing,
        Written,
    )
    from memd.api.rubrics import Answer, Rubric, RubricListing, ScoreEntry, ScoreListing
    from memd.api.search import Context, SearchResult
    from memd.api.stores import Adopted, Reindexed, Removed, StoreStatus
    from memd.api.sync import (
        Conflicts,
        Diff,
        History,
        RemoteChecks,
        Resolved,
        Shared,
        SharePlan,
        SyncResult,
        Undone,
        Unshared,
    )
    from memd.api.transfer import Ingested, TransferReport

Folder = str | os.PathLike[str]


class Calls:
    """`None` leaves a parameter out."""

    def call(self, method: str, /, **params: object) -> Any:
        raise NotImplementedError

    def _stream(self, method: str, /, **params: object) -> Iterator[Any]:
        raise NotImplementedError

    def list(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        tags: Sequence[str] | str | None = None,
        where: Mapping[str, object] | None = None,
        author: str | None = None,
        limit: int | None = 200,
        offset: int | None = 0,
        facets: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Listing:
        """Lists records, newest first, expired ones too. `facets` adds the 200 commonest `tags`
        and `authors` of the stores."""
        return self.call("list", **_given(locals()))

    def get(self, id: str, *, text: bool | None = False) -> Record:
        """Reads a record from disk. `withheld` is true for a version that the team has purged.
        `text` adds the whole file, header and all."""
        return self.call("get", **_given(locals()))

    def lookup(
        self,
        name: str,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Location:
        """Finds the one record with this id, path or name."""
        return self.call("lookup", **_given(locals()))

    def write(
        self,
        name: str | None,
        description: str | None,
        body: str,
        *,
        store: str | None = None,
        tags: Sequence[str] | str | None = None,
        priority: int | str | None = None,
        expires: str | None = None,
        private: bool | None = None,
        personal: bool | None = None,
        overwrite: bool | None = False,
        if_revision: str | None = None,
        paths: Sequence[str] | str | None = None,
        supersedes: Sequence[str] | str | None = None,
        by_person: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Written:
        """Saves a record, which is then on disk and keyword-searchable. `similar` lists
        near-duplicates in its store, and `near` the records here that are on the same
        subject. With `overwrite` or `if_revision`, fields that are not given stay, the
        `description` too."""
        return self.call("write", **_given(locals()))

    def edit(
        self, id: str, text: str, if_revision: str, *, by_person: bool | None = False
    ) -> Written:
        """Replaces the whole `text` of a record that is still at `if_revision`, or is missing if
        that is empty. The file keeps its encoding and line endings. A description that only
        repeated the old first line follows the text."""
        return self.call("edit", **_given(locals()))

    def append(
        self,
        id: str,
        text: str,
        *,
        by_person: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Written:
        """Adds text to the end of a record, on a new line."""
        return self.call("append", **_given(locals()))

    def delete(self, id: str, *, by_person: bool | None = False) -> Written:
        """Moves a record to the trash."""
        return self.call("delete", **_given(locals()))

    def restore(self, id: str, *, by_person: bool | None = False) -> Written:
        """Brings back the newest version in the trash. A record that is there goes to the trash."""
        return self.call("restore", **_given(locals()))

    def feedback(
        self,
        id: str,
        verdict: Literal["helpful", "wrong", "clear"],
        why: str | None = None,
        *,
        by_person: bool | None = False,
    ) -> Written:
        """Marks a record or a fix as helpful or wrong, for the whole team. `clear` takes back
        all marks as wrong."""
        return self.call("feedback", **_given(locals()))

    def trash(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> TrashListing:
        """Lists the records that are gone and can be restored, newest first."""
        return self.call("trash", **_given(locals()))

    def tidy(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Findings:
        """Reports what a person may want to clean up. It changes nothing."""
        return self.call("tidy", **_given(locals()))

    def doubts(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Doubts:
        """Lists the records that are marked wrong, and those that the code had outgrown at the
        last look at each checkout, unless a person has since found them helpful. It runs no
        git."""
        return self.call("doubts", **_given(locals()))

    def subscribe(self, stores: Sequence[str] | str | None = None) -> Iterator[RecordsChanged]:
        """Answers `{}`, and from then on sends a `changed` notification with the ids of each
        change. The Python client yields those."""
        return self._stream("subscribe", **_given(locals()))

    def search(
        self,
        query: str,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        tags: Sequence[str] | str | None = None,
        where: Mapping[str, object] | None = None,
        author: str | None = None,
        limit: int | None = 5,
        mode: Literal["hybrid", "keyword", "semantic", "structural"] | None = "hybrid",
        hint_tags: Sequence[str] | str | None = None,
        exclude: Sequence[str] | str | None = None,
        include_expired: bool | None = False,
        now: str | None = None,
        typing: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> SearchResult:
        """Finds records, the best first. A `weak` hit is only the nearest, and may be beside the
        point."""
        return self.call("search", **_given(locals()))

    def context(
        self,
        query: str | None = "",
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        budget: int | None = 2000,
        exclude: Sequence[str] | str | None = None,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Context:
        """Gives the records that bear on a prompt, as text of at most `budget` characters.
        Without a query, it gives the standing guidance."""
        return self.call("context", **_given(locals()))

    def check(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        since: str | None = None,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Checked:
        """Finds the records that name a path or symbol which the repository at `cwd` once had,
        and its checkout no longer has."""
        return self.call("check", **_given(locals()))

    def store_add(
        self,
        path: Folder,
        *,
        name: str | None = None,
        project: Folder | None = None,
        remote: str | None = None,
        branch: str | None = None,
        catalog: Literal["auto", "index", "memory", "none"] | None = None,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> StoreStatus:
        """Adds a folder, or changes its settings, and returns once it is keyword-searchable. A
        branch of code, such as that of the project at `cwd`, is refused."""
        return self.call("store.add", **_given(locals(), "path", "project"))

    def store_remove(self, name: str) -> Removed:
        """Takes a store out of the config. Its files stay."""
        return self.call("store.remove", **_given(locals()))

    def reindex(self, *, store: str | None = None) -> Reindexed:
        """Builds the index again from the files."""
        return self.call("reindex", **_given(locals()))

    def adopt(
        self,
        *,
        claude_config_dir: Folder | None = None,
        bee_store_dir: Folder | None = None,
        infer_variables: Mapping[str, str] | None = None,
        dry_run: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Adopted:
        """Makes stores of other tools' memory folders, where they are."""
        return self.call("adopt", **_given(locals(), "claude_config_dir", "bee_store_dir"))

    def sync(
        self,
        store: str | None = None,
        *,
        deletions: Literal["accept", "restore"] | None = None,
        allow: Sequence[str] | None = None,
    ) -> SyncResult:
        """Returns after a whole round that began after the call. A failure is a state, not an
        error. `allow` lists ids, or files as `held` names them."""
        return self.call("sync", **_given(locals()))

    def sync_check(self) -> RemoteChecks:
        """Tries each remote with the daemon's own environment and credentials. It changes
        nothing."""
        return self.call("sync.check")

    def share_plan(
        self,
        *,
        store: str | None = None,
        remote: str | None = None,
        branch: str | None = None,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> SharePlan:
        """Says what `share` would do. It changes nothing, and does not call the remote. `remote`
        is empty if only the `others` can be joined."""
        return self.call("share.plan", **_given(locals()))

    def share(
        self,
        *,
        store: str | None = None,
        remote: str | None = None,
        branch: str | None = None,
        fingerprint: str | None = None,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Shared:
        """Sets sync up without asking, and returns after the first round. With a long history it
        returns once the team's records are here, in the state `pending`."""
        return self.call("share", **_given(locals()))

    def unshare(
        self, *, store: str | None = None, cwd: Folder | None = None, store_dir: str | None = None
    ) -> Unshared:
        """Stops syncing a store, by default that of `cwd`. The files stay on both sides."""
        return self.call("unshare", **_given(locals()))

    def conflicts(self, store: str | None = None) -> Conflicts:
        """Lists the records that have a conflict copy."""
        return self.call("conflicts", **_given(locals()))

    def conflicts_diff(self, id: str) -> Diff:
        """Compares a record with its copy. The id is the copy's, or that of a record with just
        one."""
        return self.call("conflicts.diff", **_given(locals()))

    def resolve(
        self,
        id: str,
        keep: Literal["current", "copy"],
        *,
        if_revisions: Sequence[str] | None = None,
        by_person: bool | None = False,
    ) -> Resolved:
        """Leaves one version under the record's name. The other goes to the trash."""
        return self.call("resolve", **_given(locals()))

    def history(self, id: str, *, limit: int | None = 50, diff: bool | None = False) -> History:
        """Lists a synced record's versions, newest first."""
        return self.call("history", **_given(locals()))

    def history_restore(self, id: str, at: str, *, by_person: bool | None = False) -> Written:
        """Makes a record what it was at a revision. That is a new edit, which syncs as any does."""
        return self.call("history.restore", **_given(locals()))

    def history_undo(
        self,
        rev: str,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        by_person: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Undone:
        """Takes back all that one revision changed, as new edits. Later edits stay; a record in
        which they clash with that is left as it is, and listed in `failed`."""
        return self.call("history.undo", **_given(locals()))

    def activity(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        since: str | None = None,
        author: str | None = None,
        limit: int | None = 50,
        id: str | None = None,
        rev: str | None = None,
        days: int | None = 0,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Activity:
        """Lists who changed which record, newest first, in local stores too. `authors` are all
        who have changed these stores. `days` counts the changes of so many last days, by the
        local clock and up to 999 each."""
        return self.call("activity", **_given(locals()))

    def activity_undo(self, id: str, rev: str, *, by_person: bool | None = False) -> Undone:
        """Takes back one change to one record, as `history.undo` does for a whole revision."""
        return self.call("activity.undo", **_given(locals()))

    def learn(
        self,
        error: str,
        solution: str,
        *,
        kind: Literal["error", "code", "refactoring"] | None = "error",
        store: str | None = None,
        by_person: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Written:
        """Records the fix for an error, as a pattern."""
        return self.call("learn", **_given(locals()))

    def fix(
        self, error: str, *, cwd: Folder | None = None, store_dir: str | None = None
    ) -> Matches:
        """Looks up the fixes for an error, or for a whole log."""
        return self.call("fix", **_given(locals()))

    def fix_report(
        self, id: str, worked: bool, *, solution: str | None = None, by_person: bool | None = False
    ) -> Reported:
        """Counts that a solution worked or failed. `solution` is a `key`; by default, that of
        the one which `fix` offers."""
        return self.call("fix.report", **_given(locals()))

    def learn_from(self, path: Folder, *, topics: Sequence[str] | str | None = None) -> Mined:
        """Mines a transcript, or a folder of them, for fixes and rules."""
        return self.call("learn.from", **_given(locals(), "path"))

    def learn_ran(
        self,
        command: str,
        status: int,
        started: float,
        cwd: Folder,
        *,
        output: str | None = "",
        store_dir: str | None = None,
    ) -> AfterRun:
        """Says that a command has ended in a shell. It gives the sure fixes for a failure, or
        the patterns that a pass taught; of those, the `unreviewed` ones wait in `memd
        review`."""
        return self.call("learn.ran", **_given(locals()))

    def agent_event(
        self,
        kind: Literal[
            "start", "prompt", "reply", "tool_succeeded", "tool_failed", "tool_started", "end"
        ],
        conversation: str,
        *,
        agent: str | None = "",
        source: str | None = "",
        text: str | None = "",
        tool: str | None = "",
        command: str | None = None,
        file: str | None = None,
        interrupted: bool | None = False,
        files: Sequence[str] | None = None,
        change: str | None = "",
        parent: str | None = "",
        subagent: str | None = "",
        subagent_type: str | None = "",
        task: str | None = "",
        deadline: float | None = None,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> AgentAnswer:
        """Tells of an event in an agent's conversation, and gives text for its context. Records
        that are ready only after `deadline`, a Unix time, do not count as given."""
        return self.call("agent.event", **_given(locals()))

    def conversations_list(
        self,
        *,
        all: bool | None = False,
        limit: int | None = 20,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> ConversationListing:
        """Lists the logged conversations of the project at `cwd`, newest first."""
        return self.call("conversations.list", **_given(locals()))

    def conversations_resume(
        self, id: str | None = None, *, cwd: Folder | None = None, store_dir: str | None = None
    ) -> Digest:
        """Gives a digest from which an agent can pick the work up. The start of an id is enough;
        without one, it takes the latest at `cwd`."""
        return self.call("conversations.resume", **_given(locals()))

    def conversations_show(
        self, id: str | None = None, *, cwd: Folder | None = None, store_dir: str | None = None
    ) -> LoggedConversation:
        """Gives all that is logged of a conversation. Records that were `given` at no turn, as
        at the start or when a file was read, make an event of the tool `memd`."""
        return self.call("conversations.show", **_given(locals()))

    def conversations_save(
        self,
        id: str | None = None,
        *,
        name: str | None = None,
        store: str | None = None,
        overwrite: bool | None = False,
        by_person: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Written:
        """Saves a conversation's digest as a record."""
        return self.call("conversations.save", **_given(locals()))

    def policy_get(self) -> PolicySettings:
        """Gives the policy in force."""
        return self.call("policy.get")

    def policy_set(
        self,
        *,
        level: Literal["disabled", "enabled", "strict"] | None = None,
        auto_approve: Sequence[str] | None = None,
        always_block: Sequence[str] | None = None,
        remove: Sequence[str] | None = None,
    ) -> PolicySettings:
        """Sets the level, adds globs to the lists, or removes globs from both. It returns once
        the stores' indexes follow that."""
        return self.call("policy.set", **_given(locals()))

    def policy_check(
        self, path: str, *, cwd: Folder | None = None, store_dir: str | None = None
    ) -> PathVerdict:
        """Says what the policy does with a path, or with a record's id."""
        return self.call("policy.check", **_given(locals()))

    def review_list(self) -> ReviewListing:
        """Lists the changes that wait."""
        return self.call("review.list")

    def review_approve(
        self,
        ids: Sequence[str],
        *,
        text: str | None = None,
        supersedes: Sequence[str] | None = None,
        by_person: bool | None = False,
    ) -> Reviewed:
        """Lets changes happen. One that fails still waits. An unknown id fails the call before
        anything is decided. With one suggestion's id, `text` is saved in place of its words,
        as an agent's write unless `by_person`, and its record `supersedes` those ids."""
        return self.call("review.approve", **_given(locals()))

    def review_reject(self, ids: Sequence[str]) -> Reviewed:
        """Turns changes down, and fails as approving does."""
        return self.call("review.reject", **_given(locals()))

    def rubric_list(
        self,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> RubricListing:
        """Lists rubrics, read from disk."""
        return self.call("rubric.list", **_given(locals()))

    def rubric_get(
        self,
        name: str,
        *,
        stores: Sequence[str] | str | None = None,
        all: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Rubric:
        """Finds a rubric by id or name. A project's rubric hides a global one of the same name."""
        return self.call("rubric.get", **_given(locals()))

    def rubric_approve(self, id: str, commands: Sequence[str]) -> None:
        """Lets a rubric run exactly these commands on this machine. The daemon never runs one."""
        self.call("rubric.approve", **_given(locals()))

    def quality_add(
        self,
        rubric: str,
        items: Sequence[Answer],
        *,
        commit: str | None = None,
        dirty: bool | None = False,
        note: str | None = "",
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> ScoreEntry:
        """Scores a rubric's answers, and keeps the score."""
        return self.call("quality.add", **_given(locals()))

    def quality_list(
        self,
        *,
        rubric: str | None = None,
        all: bool | None = False,
        limit: int | None = 30,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> ScoreListing:
        """Lists the latest scores, oldest first. The limit is for each rubric and project."""
        return self.call("quality.list", **_given(locals()))

    def export(self, path: Folder, *, overwrite: bool | None = False) -> TransferReport:
        """Packs all stores, the config and the scores."""
        return self.call("export", **_given(locals(), "path"))

    def import_(
        self, path: Folder, *, place: Mapping[str, str] | None = None, dry_run: bool | None = False
    ) -> TransferReport:
        """Unpacks an export. `place` maps its stores to absolute paths of folders. What was
        imported is keyword-searchable on return."""
        return self.call("import", **_given(locals(), "path"))

    def import_boring(
        self,
        *,
        path: Folder | None = None,
        brain: Folder | None = None,
        dry_run: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> TransferReport:
        """Converts Boring's data into the brain. `brain` is the client's `BORING_BRAIN_PATH`."""
        return self.call("import.boring", **_given(locals(), "path", "brain"))

    def ingest(
        self,
        source: str,
        body: str,
        *,
        title: str | None = "",
        name: str | None = None,
        store: str | None = None,
        by_person: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> Ingested:
        """Saves a document as a record. `body` is markdown: the daemon fetches and converts
        nothing."""
        return self.call("ingest", **_given(locals()))

    def code_index(
        self,
        root: Folder | None = None,
        *,
        wait: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> CodeRootStatus:
        """Starts indexing and watching `root`, or else the project around `cwd`. With `wait`, it
        returns once that is keyword-searchable."""
        return self.call("code.index", **_given(locals(), "root"))

    def code_reload(
        self,
        root: Folder | None = None,
        *,
        force: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> CodeRootStatus:
        """Returns once the root's index is current. `force` builds it again."""
        return self.call("code.reload", **_given(locals(), "root"))

    def code_search(
        self,
        root: Folder | None,
        query: str,
        *,
        limit: int | None = 10,
        expand: bool | None = False,
        cwd: Folder | None = None,
        store_dir: str | None = None,
    ) -> CodeResult:
        """Finds code. A `file` is relative to the root, and lines count from 1."""
        return self.call("code.search", **_given(locals(), "root"))

    def status(self, *, cwd: Folder | None = None, store_dir: str | None = None) -> Status:
        """Describes the daemon, its stores and their problems. `review`, `conflicts` and `held`
        count what waits for a person. `invitation` tells of team memory at `cwd` that is not
        joined."""
        return self.call("status", **_given(locals()))

    def settle(self) -> None:
        """Returns once all that was on disk at the call is in every index and catalog, vectors
        included, unless the model has failed."""
        self.call("settle")

    def stop(self) -> Stopped:
        """Tells the daemon to end. It first sends the last edits, for up to eight seconds."""
        return self.call("stop")

    def ssh_agent(self) -> SshAgent:
        """Looks for an ssh agent again, and says which is in use."""
        return self.call("ssh.agent")


def _given(arguments: dict[str, Any], *paths: str) -> dict[str, Any]:
    given = {name: value for name, value in arguments.items() if name != "self"}
    return given | {name: full_path(given[name]) for name in paths if given[name] is not None}
